"""The standard error of an audit's estimate, and whether two audits differ by more than chance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from audit_core.game.bounds.rank import WrongShare
from audit_core.game.bounds.scores import Counts

_FEWEST_ERRORS = 10  # with fewer, an estimate is far from normal


@dataclass(frozen=True)
class Estimate:
    """An estimate of the μ that an attack reaches, with its standard `error`.

    `low` and `high` are equal unless the audit's bound was 0, which only says that the estimate lay between them.
    """

    low: float
    high: float
    error: float

    @property
    def middle(self) -> float:
        """The one figure to show for the estimate."""
        return (self.low + self.high) / 2


def rank_error(mu: float, runs: int) -> float:
    """The standard error of μ as estimated from the share of wrongly ordered pairs, Φ(−μ/√2)."""
    slope = math.exp(-(mu**2) / 4) / (2 * math.sqrt(math.pi))
    return WrongShare.gaussian(mu, runs // 2, runs // 2).sd / slope


def estimate_behind(
    bound: float, runs: int, confidence: float, *, counts: Mapping[str, int] | None = None, chi_squared: bool = False
) -> Estimate | None:
    """Recover the estimate from a lower `bound` on so many `runs`, or from its test `counts` if it has them.

    It rests on a normal approximation, so it is None where the attack hardly ever erred or a count is small.
    `chi_squared` says that the bound is the χ² baseline's, and not the rank bound.
    """
    if counts:
        return _estimate_from_counts(Counts(**{name: counts[name] for name in ("tp", "fn", "fp", "tn")}))
    expected_errors = ndtr(-bound / 2) * runs
    if not chi_squared and expected_errors < _FEWEST_ERRORS:
        return None
    error = bound / math.sqrt(2 * runs) if chi_squared and bound else rank_error(bound, runs)
    estimate = bound + float(ndtri(confidence)) * error
    return Estimate(estimate if bound else 0.0, estimate, error)


def hardly_errs(bound: float) -> bool:
    """Whether an attack that reaches this μ is right in at least 9 runs of 10."""
    return bool(ndtr(-bound / 2) <= 0.1)


def _estimate_from_counts(test: Counts) -> Estimate | None:
    """μ̂ is a difference of two probits, and the delta method gives the variance of each."""
    if test.smallest < _FEWEST_ERRORS:
        return None
    variance = 0.0
    for accused, size in ((test.tp, test.tp + test.fn), (test.fp, test.fp + test.tn)):
        rate = accused / size
        variance += rate * (1 - rate) / size * 2 * math.pi * math.exp(ndtri(rate) ** 2)
    mu = max(0.0, test.mu_hat)  # an attack that does worse than chance has found no leak, and not a negative one
    return Estimate(mu, mu, math.sqrt(variance))


def p_of_difference(first: Estimate, second: Estimate) -> float:
    """The two-sided p-value of a z-test that both audits estimate the same μ.

    It assumes independent runs. Audits of the same runs differ less, so for them it errs towards luck.
    """
    gap = max(0.0, first.low - second.high, second.low - first.high)
    return float(2 * ndtr(-gap / math.hypot(first.error, second.error)))
