"""Scores of the two sides, and the error counts they give at a threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from audit_core.arrays import Floats, Ints
from audit_core.errors import InputError, check_count

_LANDMARKS = 5


@dataclass(frozen=True, kw_only=True)
class Counts:
    """An attack's answers at one threshold: `tp` and `fn` on runs with the target, `fp` and `tn` on runs without."""

    tp: int
    fn: int
    fp: int
    tn: int

    def __post_init__(self) -> None:
        for name, count in vars(self).items():
            check_count(name, count, 0, 10**12)
        if self.tp + self.fn == 0 or self.fp + self.tn == 0:
            raise InputError("Both sides need runs: tp + fn and fp + tn must each be at least 1.")

    @property
    def smallest(self) -> int:
        """The least of the four counts, which limits how well μ can be estimated from them."""
        return min(self.tp, self.fn, self.fp, self.tn)

    @property
    def mu_hat(self) -> float:
        """The point estimate of μ. It is no bound, and can be negative."""
        return float(mu_estimate(tp=self.tp, fp=self.fp, n_in=self.tp + self.fn, n_out=self.fp + self.tn))


def mu_estimate(*, tp: ArrayLike, fp: ArrayLike, n_in: int, n_out: int) -> Floats:
    """Φ⁻¹(TPR) − Φ⁻¹(FPR). A rate of 0 or 1 is moved in by half a run, to keep it finite."""
    return ndtri(np.clip(tp, 0.5, n_in - 0.5) / n_in) - ndtri(np.clip(fp, 0.5, n_out - 0.5) / n_out)


def tail_ranks(runs: int) -> Ints:
    """1, 2, 4, … up to half of the `runs`: where a tail is cut. Fixed beforehand, so each has an exact limit."""
    return 2 ** np.arange(max(1, runs.bit_length() - 1))


@dataclass(frozen=True, eq=False)
class Scores:
    """Each side in ascending order, so that nothing computed from it depends on row order."""

    outs: Floats
    ins: Floats

    @classmethod
    def of(cls, out_scores: ArrayLike, in_scores: ArrayLike) -> Self:
        """Check and sort the scores of runs without and with the target. An empty side or a NaN is an InputError."""
        return cls(_sorted("out_scores", out_scores), _sorted("in_scores", in_scores))

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of runs without the target, and the number with it."""
        return len(self.outs), len(self.ins)

    def negated(self) -> "Scores":
        """The scores times −1, so that a test of the upper tail reads the lower one."""
        return Scores(-self.outs[::-1], -self.ins[::-1])

    def swapped(self) -> "Scores":
        """The two sides exchanged, so that a test in one direction reads the other."""
        return Scores(self.ins, self.outs)

    def split(self, one_in: int, rng: np.random.Generator) -> tuple["Scores", "Scores"]:
        """One score in `one_in` from each side, chosen at random, and the rest."""
        salted = np.random.default_rng([int(rng.integers(2**63)), *self._salt()])
        parts = [np.split(salted.permutation(side), [len(side) // one_in]) for side in (self.outs, self.ins)]
        few, rest = (Scores.of(*sides) for sides in zip(*parts, strict=True))
        return few, rest

    def _salt(self) -> list[int]:
        """How many in scores lie below each of a few out scores.

        Without it one seed would pick the same ranks in every audit. It differs between audits, but rests on order
        alone, so it stays when a spreadsheet rounds the scores.
        """
        landmarks = self.outs[np.arange(1, _LANDMARKS + 1) * len(self.outs) // (_LANDMARKS + 1)]
        return np.searchsorted(self.ins, landmarks).tolist()

    def above(self, thresholds: ArrayLike) -> tuple[Ints, Ints]:
        """False and true positives when a score strictly above the threshold means member."""
        fp, tp = (len(side) - np.searchsorted(side, thresholds, "right") for side in (self.outs, self.ins))
        return np.asarray(fp), np.asarray(tp)

    def counts(self, threshold: float) -> Counts:
        """The right and wrong answers when a score strictly above `threshold` means member."""
        fp, tp = (int(count) for count in self.above(threshold))
        return Counts(tp=tp, fn=len(self.ins) - tp, fp=fp, tn=len(self.outs) - fp)

    def wrong_pairs(self, *, tie: float = 0.5) -> float:
        """The Mann–Whitney count of wrongly ordered pairs, in which an out run outscores an in run.

        Each tie adds `tie` to the count.
        """
        below, not_above = (np.searchsorted(self.ins, self.outs, side).sum() for side in ("left", "right"))
        return float(below + tie * (not_above - below))


def _sorted(name: str, scores: ArrayLike) -> Floats:
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}.") from error
    if values.ndim != 1 or not values.size:
        raise InputError(f"{name} must be one non-empty list of numbers; got shape {values.shape}.")
    if np.isnan(values).any():
        raise InputError(f"{name} contains NaN. Give every run a score, failed runs too.")
    return np.sort(values)
