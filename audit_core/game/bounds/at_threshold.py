"""Choosing a threshold, and lower bounds on μ from the error counts it gives."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import betainc, betaincinv, ndtr, ndtri

from audit_core.arrays import Floats, Ints
from audit_core.game.bounds.scores import Counts, Scores, mu_estimate
from audit_core.privacy.curves import FPR_NODES, FPR_WEIGHTS


def _advantage(*, tp: Ints, fp: Ints, n_in: int, n_out: int) -> Floats:
    return tp / n_in - fp / n_out


_MERITS: dict[str, Callable[..., Floats]] = {"advantage": _advantage, "mu": mu_estimate}


def choose_threshold(validation: Scores, rule: str) -> float:
    """The validation score that serves best as a threshold.

    `rule` is "advantage" for the greatest TPR − FPR, or "mu" for the greatest μ̂. A bound at this threshold must be
    computed on other runs.
    """
    candidates = np.unique(np.concatenate([validation.outs, validation.ins]))
    fp, tp = validation.above(candidates)
    n_out, n_in = validation.sizes
    return float(candidates[np.argmax(_MERITS[rule](tp=tp, fp=fp, n_in=n_in, n_out=n_out))])


def rate_upper(count: ArrayLike, trials: int, level: float) -> Floats:
    """The exact one-sided Clopper–Pearson limit: the rate exceeds it with probability at most `level`."""
    counts = np.asarray(count, dtype=float)
    return np.where(counts < trials, betaincinv(counts + 1, np.maximum(trials - counts, 1e-9), 1 - level), 1.0)


def rate_lower(count: ArrayLike, trials: int, level: float) -> Floats:
    """The exact one-sided Clopper–Pearson limit: the rate lies below it with probability at most `level`."""
    return 1 - rate_upper(trials - np.asarray(count, dtype=float), trials, level)


def error_limits(counts: Counts, level: float) -> tuple[float, float]:
    """Upper limits on FPR and FNR that fail, together, with probability at most `level`."""
    fpr = rate_upper(counts.fp, counts.fp + counts.tn, level / 2)
    fnr = rate_upper(counts.fn, counts.fn + counts.tp, level / 2)
    return float(fpr), float(fnr)


def mu_from_errors(*, fpr: float, fnr: float) -> float:
    """The μ whose Gaussian curve passes through these error rates; 0 if they are no better than chance."""
    return max(0.0, float(-ndtri(fpr) - ndtri(fnr)))


def clopper_pearson_bound(counts: Counts, confidence: float) -> float:
    """A lower confidence bound on μ, from exact upper limits on both error rates.

    μ-GDP implies μ ≥ −Φ⁻¹(FPR) − Φ⁻¹(FNR), which falls in both rates. So it still holds at their upper limits, and
    each limit gets half of the level.
    """
    fpr, fnr = error_limits(counts, 1 - confidence)
    return mu_from_errors(fpr=fpr, fnr=fnr)


def bayes_bound(counts: Counts, confidence: float) -> float:
    """The lower posterior quantile of μ = −Φ⁻¹(FPR) − Φ⁻¹(FNR), with a Jeffreys prior on each rate."""
    posteriors = [(counts.fp + 0.5, counts.tn + 0.5), (counts.fn + 0.5, counts.tp + 0.5)]

    def width(shape: tuple[float, float]) -> float:
        """The interquartile range of a beta distribution, in probits."""
        return float(np.ptp(ndtri(betaincinv(*shape, [0.25, 0.75]))))

    # The formula is symmetric in the two rates. Summing over the narrower keeps the integrand smooth.
    narrow, wide = sorted(posteriors, key=width)
    probits = ndtri(betaincinv(*narrow, FPR_NODES[::2]))
    weights = FPR_WEIGHTS[::2] / FPR_WEIGHTS[::2].sum()

    def surplus(mu: float) -> float:
        return float(weights @ betainc(*wide, ndtr(-probits - mu))) - confidence

    if surplus(0) <= 1e-12:
        return 0.0
    return float(brentq(surplus, 0, 40, xtol=1e-9))


COUNT_BOUNDS = {"bayes": bayes_bound, "clopper-pearson": clopper_pearson_bound}
