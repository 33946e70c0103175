"""How much luck moves an audit, and whether two audits differ by more."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from audit_core.bounds.rank import WrongShare
from audit_core.bounds.scores import Counts

_FEWEST_ERRORS = 10  # with fewer, an estimate is far from normal


@dataclass(frozen=True)
class Estimate:
    """Of the μ that an attack reaches. A bound of 0 only says that the estimate lay from `low` to `high`."""

    low: float
    high: float
    error: float

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


def rank_error(mu: float, runs: int) -> float:
    """The standard error of μ as estimated from the share of wrongly ordered pairs, Φ(−μ/√2)."""
    slope = math.exp(-(mu**2) / 4) / (2 * math.sqrt(math.pi))
    return WrongShare.gaussian(mu, runs // 2, runs // 2).sd / slope


def estimate_behind(
    bound: float, runs: int, confidence: float, *, counts: Mapping[str, int] | None = None, chi_squared: bool = False
) -> Estimate | None:
    """From a lower bound on `runs`, or from its test `counts`. None where the attack hardly ever erred."""
    if counts:
        test = Counts(**{name: counts[name] for name in ("tp", "fn", "fp", "tn")})
        if test.smallest < _FEWEST_ERRORS:
            return None
        rates = ((test.tp / (test.tp + test.fn), test.tp + test.fn), (test.fp / (test.fp + test.tn), test.fp + test.tn))
        variance = sum(rate * (1 - rate) / size * 2 * math.pi * math.exp(ndtri(rate) ** 2) for rate, size in rates)
        return Estimate(test.mu_hat, test.mu_hat, math.sqrt(variance))
    if not chi_squared and ndtr(-bound / 2) * runs < _FEWEST_ERRORS:
        return None
    error = bound / math.sqrt(2 * runs) if chi_squared and bound else rank_error(bound, runs)
    estimate = bound + float(ndtri(confidence)) * error
    return Estimate(estimate if bound else 0.0, estimate, error)


def p_of_difference(first: Estimate, second: Estimate) -> float:
    """Two-sided, for independent runs. Audits of the same runs differ less, so for them it errs towards luck."""
    gap = max(0.0, first.low - second.high, second.low - first.high)
    return float(2 * ndtr(-gap / math.hypot(first.error, second.error)))
