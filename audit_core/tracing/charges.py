"""What one call costs, in each of the currencies in which a claim can be made."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from audit_core.arrays import Floats
from audit_core.tracing.in_host import terms

_UNBOUNDED = (math.inf, math.inf)
_LAPLACE_POINTS = 128
_WIDEST_DISCRETE_SIGMA = 50  # beyond it, a Gaussian on whole numbers is as good as a continuous one


@dataclass(frozen=True)
class Losses:
    """A distribution of the privacy loss, which is paid `times` times."""

    values: Floats
    chances: Floats
    times: int = 1


@dataclass(frozen=True, kw_only=True)
class Charge:
    epsilons: tuple[float, float]  # the greatest privacy loss, with the target and without it
    rho: float  # as zCDP, by the usual rule for its kind
    least_rho: float  # by the tightest rule that is known for its kind
    gaussian_rho: float = 0.0  # the part of ρ that `losses` leaves out
    losses: tuple[tuple[Losses, Losses], ...] = ()  # of independent parts, each in both directions
    distance: float = 0.0
    batch: int | None = None  # the draw of the one batch through which the target reaches it
    rate: float = 1.0  # the chance that the target is in that batch

    @property
    def epsilon(self) -> float:
        """As pure ε-DP."""
        return max(self.epsilons)


def gaussian(distances: Floats, scales: Floats, *, is_whole: bool = False) -> Charge:
    """Gaussian noise of these scales, on inputs that moved by these distances."""
    rho, distance = float(np.sum((distances / scales) ** 2) / 2), float(np.linalg.norm(distances))
    if not is_whole or scales.max() > _WIDEST_DISCRETE_SIGMA:
        return Charge(epsilons=_UNBOUNDED, rho=rho, least_rho=rho, gaussian_rho=rho, distance=distance)
    losses = tuple((each, each) for each in map(_discrete_gaussian, distances, scales))
    return Charge(epsilons=_UNBOUNDED, rho=rho, least_rho=rho, losses=losses, distance=distance)


def _discrete_gaussian(distance: float, sigma: float) -> Losses:
    points = np.arange(-math.ceil(9 * sigma), math.ceil(9 * sigma) + 1)
    values = (distance**2 - 2 * points * distance) / (2 * sigma**2)
    return Losses(values, np.exp(log_softmax(-(points**2) / (2 * sigma**2))))


def laplace(distances: Floats, scales: Floats, *, is_whole: bool = False) -> Charge:
    """Laplace noise, or two-sided geometric noise if it `is_whole`."""
    epsilons = distances / scales
    # The tight ρ of both is the mean of the privacy loss (Harrison and Manurangsi, 2025).
    least = epsilons * np.tanh(epsilons / 2) if is_whole else epsilons + np.expm1(-epsilons)
    distinct, counts = np.unique(np.column_stack([distances, scales]), axis=0, return_counts=True)
    make = _geometric_losses if is_whole else _laplace_losses
    losses = [make(distance, scale, int(count)) for (distance, scale), count in zip(distinct, counts, strict=True)]
    return Charge(
        epsilons=(float(epsilons.sum()), float(epsilons.sum())),
        rho=float(np.sum(epsilons**2) / 2),
        least_rho=float(least.sum()),
        losses=tuple((each, each) for each in losses),
        distance=float(distances.sum()),
    )


def _laplace_losses(distance: float, scale: float, times: int) -> Losses:
    """The loss is ε for noise that points away from the other input, and falls to −ε on the way to it."""
    epsilon = distance / scale
    edges = np.linspace(0, epsilon, _LAPLACE_POINTS + 1)
    values = np.r_[epsilon, epsilon - (edges[:-1] + edges[1:]), -epsilon]
    return Losses(values, np.r_[0.5, -np.diff(np.exp(-edges)) / 2, math.exp(-epsilon) / 2], times)


def _geometric_losses(distance: float, scale: float, times: int) -> Losses:
    if distance > _LAPLACE_POINTS:
        return _laplace_losses(distance, scale, times)
    stay, steps = math.exp(-1 / scale), np.arange(round(distance) + 1)
    chances = stay**steps * (1 - stay) / (1 + stay)
    chances[[0, -1]] = 1 / (1 + stay), stay ** steps[-1] / (1 + stay)
    return Losses((distance - 2 * steps) / scale, chances, times)


def choice(odds: list[tuple[Floats, Floats]], times: int = 1) -> Charge:
    """Independent choices, each made `times` times. `odds` has the log-probabilities of each on both tables."""
    forward = backward = rho = least_rho = widest = 0.0
    losses = []
    for first, second in odds:
        possible = np.isfinite(first) | np.isfinite(second)
        first, second = first[possible], second[possible]
        ratios = first - second
        largest = float(abs(ratios).max())
        spread = float(np.ptp(ratios)) if math.isfinite(largest) else math.inf
        forward, backward = forward + float(ratios.max()), backward - float(ratios.min())
        rho, widest = rho + spread**2 / 8, max(widest, spread)
        least_rho += min(_bounded_range_rho(spread), largest * math.tanh(largest / 2))
        losses.append((Losses(ratios, np.exp(first), times), Losses(-ratios, np.exp(second), times)))
    return Charge(
        epsilons=(times * forward, times * backward),
        rho=times * rho,
        least_rho=times * least_rho,
        losses=tuple(losses),
        distance=widest,
    )


def _bounded_range_rho(spread: float) -> float:
    """The greatest divergence that any weights allow when their log-ratios have this range. It is just below η²/8."""
    if spread < 1e-2 or math.isinf(spread):
        return spread**2 / 8
    return spread * math.exp(-spread) / -math.expm1(-spread) + spread + math.log(-math.expm1(-spread) / spread) - 1


def odds_of_maximum(family: str, scores: Floats) -> Floats:
    """The log-probability that each score is the greatest, once each has standard noise of the family added."""
    if family == terms.GUMBEL:
        return log_softmax(scores)
    # The winner's noisy score is integrated out.
    lowest = 0 if family == terms.EXPONENTIAL else -40
    noise = np.arange(lowest + 0.005, 25, 0.01)[:, np.newaxis] + (scores.max() - scores)
    with np.errstate(all="ignore"):
        if family == terms.EXPONENTIAL:
            log_below = np.log1p(-np.exp(-noise))
        else:
            log_below = np.where(noise < 0, noise - math.log(2), np.log1p(-np.exp(-abs(noise)) / 2))
        return log_softmax(logsumexp(log_below.sum(axis=1, keepdims=True) - log_below - abs(noise), axis=0))
