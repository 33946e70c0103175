"""A lower bound on μ from ranks alone. docs/method.md has the argument."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import bdtr, ndtr, ndtri, rel_entr

from audit_core.arrays import Floats
from audit_core.errors import check_between
from audit_core.game.bounds.scores import Scores
from audit_core.privacy.curves import FPR_NODES, FPR_WEIGHTS, gdp_fnr

_TABULATED_PAIRS = 300
_SIMULATIONS = 4000
_NORMAL_FROM = 25  # runs on the smaller side
_MID_RANKS_FROM = 5  # with a run or two on one side, mid-ranks of binary scores overshoot the truth too often
_MU_CEILING = 15.0


@dataclass(frozen=True)
class WrongShare:
    """The law of the share of wrongly ordered pairs, for scores whose ROC is a given symmetric curve."""

    mean: float
    sd: float
    skewness: float
    smaller_side: int

    @classmethod
    def on_curve(cls, fnr_at_nodes: Floats, n_out: int, n_in: int) -> "WrongShare":
        """The moments of the Mann–Whitney statistic, for a tradeoff curve given by its FNR at `FPR_NODES`.

        The mean and the variance are exact, and the skewness is its leading term.
        """
        mean = float(FPR_WEIGHTS @ fnr_at_nodes)
        second, third = (float(FPR_WEIGHTS @ (fnr_at_nodes - mean) ** power) for power in (2, 3))
        variance = (mean * (1 - mean) + (n_out + n_in - 2) * second) / (n_out * n_in)
        sd = math.sqrt(max(variance, 1e-100))
        return cls(mean, sd, third * (n_out**-2 + n_in**-2) / sd**3, min(n_out, n_in))

    @classmethod
    def gaussian(cls, mu: float, n_out: int, n_in: int) -> "WrongShare":
        """The law for `n_out` scores from N(0, 1) against `n_in` from N(μ, 1)."""
        return cls.on_curve(gdp_fnr(FPR_NODES, mu=mu), n_out, n_in)

    def hoeffding_p(self, share: float) -> float:
        """Hoeffding's bound on P(share or less): true at every size, with or without ties."""
        if share >= self.mean:
            return 1.0
        divergence = rel_entr(share, self.mean) + rel_entr(1 - share, 1 - self.mean)
        return math.exp(-self.smaller_side * divergence)

    def normal_p(self, share: float) -> float:
        """P(share or less) by the normal approximation, with a correction for skewness.

        The law leans right, which thins its far left tail but thickens it within one sd. Only the correction that
        raises the probability is applied.
        """
        z = (share - self.mean) / self.sd
        return float(ndtr(z + max(self.skewness, 0) * max(1 - z * z, 0) / 6))


def mu_lower_bound(out_scores: ArrayLike, in_scores: ArrayLike, confidence: float = 0.9) -> float:
    """A lower confidence bound on the μ of whatever produced these scores.

    Higher scores must mean "member", the runs must be independent, and the score must have been
    fixed without seeing them. The result is deterministic and blind to row order.
    """
    return rank_bound(Scores.of(out_scores, in_scores), confidence)


def rank_bound(scores: Scores, confidence: float) -> float:
    """`mu_lower_bound` for scores that are already checked and sorted."""
    check_between("confidence", confidence, 0.5, 1 - 1e-12)
    wrong = scores.wrong_pairs(tie=0.5 if min(scores.sizes) >= _MID_RANKS_FROM else 1)
    return bound_from_wrong_pairs(wrong, *scores.sizes, confidence)


def bound_from_wrong_pairs(wrong: float, n_out: int, n_in: int, confidence: float) -> float:
    """The largest μ under which so few wrong pairs are too unlikely.

    Each candidate stays below the exact bound for `wrong`, so their maximum does too.
    """
    pairs, level = n_out * n_in, 1 - confidence
    if wrong >= pairs / 2:
        return 0.0

    def excess(mu: float) -> float:
        law = WrongShare.gaussian(mu, n_out, n_in)
        p = law.hoeffding_p(wrong / pairs)
        if law.smaller_side >= _NORMAL_FROM:
            p = min(p, law.normal_p((max(wrong, _TABULATED_PAIRS) + 0.5) / pairs))
        return p - level

    bound = 0.0 if excess(0) >= 0 else float(brentq(excess, 0, _MU_CEILING, xtol=1e-10))
    if wrong <= _TABULATED_PAIRS:
        position = _safe_quantile_position(level)
        if position >= 0:
            bound = max(bound, float(_critical_shifts(n_out, n_in)[position, math.ceil(wrong)]))
    return bound


@lru_cache(maxsize=64)
def _safe_quantile_position(level: float) -> int:
    """The last sorted draw that is below the `level` quantile with probability 0.999; −1 if none is."""
    return int(np.sum(bdtr(np.arange(_SIMULATIONS), _SIMULATIONS, level) <= 1e-3)) - 1


@lru_cache(maxsize=8)
def _critical_shifts(n_out: int, n_in: int) -> Floats:
    """Column d holds sorted draws of the least shift μ that leaves at most d wrong pairs.

    That shift is the (d+1)-th largest gap between two standard normal samples. Only the i-th
    and j-th extremes with i·j ≤ d+1 can give it, so the cost does not grow with the samples.
    """
    rng = np.random.default_rng(0)  # fixed, so that the bound is a function of the scores
    depth = _TABULATED_PAIRS + 1
    highest_outs, lowest_ins = (_largest_normals(size, min(size, depth), rng) for size in (n_out, n_in))
    gaps = np.hstack([highest_outs[:, [i]] + lowest_ins[:, : depth // (i + 1)] for i in range(min(n_out, depth))])
    gaps.sort(axis=1)
    return np.sort(gaps[:, ::-1][:, :depth], axis=0)


def _largest_normals(size: int, count: int, rng: np.random.Generator) -> Floats:
    """The `count` largest of `size` standard normals, from the spacings of uniform order statistics."""
    spacings = rng.exponential(size=(_SIMULATIONS, count)).cumsum(axis=1)
    whole = spacings[:, -1:] + rng.gamma(size + 1 - count, size=(_SIMULATIONS, 1))
    return -ndtri(spacings / whole).astype(np.float32)
