"""What one call costs, in each of the currencies in which a claim can be made."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, logsumexp

from audit_core.arrays import Floats
from audit_core.tracer.charges.losses import Geometric, Laplace, Listed, Ways
from audit_core.tracer.in_host import terms

_UNBOUNDED = (math.inf, math.inf)
_FARTHEST = 1e100  # in scales. Its square is still a float
_WIDEST_DISCRETE_SIGMA = 50  # beyond it, a Gaussian on whole numbers is as good as a continuous one


@dataclass(frozen=True, kw_only=True)
class Charge:
    epsilons: tuple[float, float]  # the greatest privacy loss, with the target and without it
    rho: float  # as zCDP, by the usual rule for its kind
    least_rho: float  # by the tightest rule that is known for its kind
    gaussian_rho: float = 0.0  # the part of ρ that `losses` leaves out
    losses: tuple[tuple[Ways, int], ...] = ()  # of independent parts, each with how often it is paid
    distance: float = 0.0
    batch: int | None = None  # the draw of the one batch through which the target reaches it
    rate: float = 1.0  # the chance that the target is in that batch
    is_either_way: bool = False  # a record is replaced, so either table may be the one that the batch tells of
    promised_delta: float | None = None  # nothing is known of it but its ρ, which fails with this chance

    @property
    def epsilon(self) -> float:
        """As pure ε-DP."""
        return max(self.epsilons)


def given_away(with_target: float, without: float) -> Charge:
    """With these chances each table has an outcome that the other cannot give. Otherwise nothing shows."""
    with np.errstate(divide="ignore"):
        first, second = np.log([[1 - with_target, with_target, 0], [1 - without, 0, without]])
    return choice([(first, second)])


def pure(epsilons: Sequence[float], delta: float = 0.0) -> Charge:
    """Steps that are known only to keep each its ε. Randomised response is the worst such (Kairouz et al., 2015)."""
    odds = [log_softmax([epsilon, 0.0]) for epsilon in epsilons]
    charge = choice([(each, each[::-1]) for each in odds])
    return together(charge, given_away(delta, delta)) if delta else charge


def concentrated(rho: float, delta: float) -> Charge:
    """A step that is known only to keep ρ, but with a chance of δ."""
    return Charge(epsilons=_UNBOUNDED, rho=rho, least_rho=rho, promised_delta=delta)


def together(first: Charge, second: Charge) -> Charge:
    """Of one step that has both parts."""
    return replace(
        first,
        epsilons=(first.epsilons[0] + second.epsilons[0], first.epsilons[1] + second.epsilons[1]),
        rho=first.rho + second.rho,
        least_rho=first.least_rho + second.least_rho,
        gaussian_rho=first.gaussian_rho + second.gaussian_rho,
        losses=first.losses + second.losses,
    )


def _finite(distances: Floats, scales: Floats) -> Floats:
    """No noise hides an input that is infinite, or not a number, on one table alone."""
    return np.fmin(distances, _FARTHEST * scales)


def gaussian(distances: Floats, scales: Floats, *, is_whole: bool = False) -> Charge:
    """Gaussian noise of these scales, on inputs that moved by these distances."""
    distances = _finite(distances, scales)
    rho, distance = float(np.sum((distances / scales) ** 2) / 2), float(np.linalg.norm(distances))
    is_discrete = is_whole & (scales <= _WIDEST_DISCRETE_SIGMA)
    losses = [
        (_discrete_gaussian(*step), times) for *step, times in _alike(distances[is_discrete], scales[is_discrete])
    ]
    return Charge(
        epsilons=_UNBOUNDED,
        rho=rho,
        least_rho=rho,
        gaussian_rho=float(np.sum((distances / scales)[~is_discrete] ** 2) / 2),
        losses=tuple(((loss, loss), times) for loss, times in losses),
        distance=distance,
    )


def _alike(distances: Floats, scales: Floats) -> list[tuple[float, float, int]]:
    """Each distance and scale that occur together, and how often."""
    counts = Counter(zip(distances.tolist(), scales.tolist(), strict=True))
    return [(distance, scale, times) for (distance, scale), times in counts.items()]


def _discrete_gaussian(distance: float, sigma: float) -> Listed:
    points = np.arange(-math.ceil(12 * sigma), math.ceil(12 * sigma) + 1)
    values = distance * (distance - 2 * points) / (2 * sigma**2)
    return Listed.of(values, log_softmax(-(points**2) / (2 * sigma**2)))


def laplace(distances: Floats, scales: Floats, *, is_whole: bool = False) -> Charge:
    """Laplace noise, or two-sided geometric noise if it `is_whole`."""
    distances = _finite(distances, scales)
    epsilons = distances / scales
    losses: list[tuple[Geometric | Laplace, int]] = [
        (Geometric(distance, scale) if is_whole else Laplace(distance / scale), times)
        for distance, scale, times in _alike(distances, scales)
    ]
    return Charge(
        epsilons=(float(epsilons.sum()), float(epsilons.sum())),
        rho=float(np.sum(epsilons**2) / 2),
        least_rho=sum(loss.mean() * times for loss, times in losses),
        losses=tuple(((loss, loss), times) for loss, times in losses),
        distance=float(distances.sum()),
    )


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
        losses.append(((Listed.of(ratios, first), Listed.of(-ratios, second)), times))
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


UNBOUNDED = given_away(1.0, 1.0)
