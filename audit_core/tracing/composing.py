"""Adding charges up to a share of the budget. Each claim has its own currency.

| Claim | `spent` |
|---|---|
| `approx`, δ = 0 | the sum of ε, in the direction in which that is greater |
| `approx`, δ > 0 | the least ε at which the steps together keep δ |
| `zcdp` | the sum of ρ |
| `gdp` | the same, or more where steps that are not Gaussian break the Gaussian curve |
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

from audit_core.arrays import Floats
from audit_core.privacy import accounting
from audit_core.privacy.claims import Claim
from audit_core.tracing import amplifying
from audit_core.tracing.charges import Charge, Losses
from audit_core.tracing.ledger import TOLERANCE

_GRID = 2**15
_POINTS_OF_A_PART = 64  # at least, across the typical part's range
_REACH = 5  # in units of the root of the parts' squared ranges. By Hoeffding, a sum strays so far once in e^50
_MOST_PARTS = 3000  # different ones. Each takes a Fourier transform
_SLACK_OF_BOUNDS = 1.5  # what the conversion from ρ may overstate
_LEAST_DELTA = 1e-12  # the Fourier transform's own rounding is not far below
_NEGLIGIBLE = 1e-20
_ENDLESS = 700.0  # a loss above this counts as infinite


def spent(charges: Sequence[Charge], claim: Claim) -> float:
    """The share of the claim's budget that these charges use together."""
    if claim.kind == "approx":
        return least_epsilon(charges, claim.delta) / claim.epsilon
    share = sum(charge.rho for charge in charges) / claim.rho
    if share > 1 + TOLERANCE and (least := sum(charge.least_rho for charge in charges) / claim.rho) <= 1 + TOLERANCE:
        share = least  # a tighter rule than the usual one clears it
    if claim.kind == "gdp" and any(charge.losses for charge in charges) and share < 100:
        share = max(share, accounting.rho_from_mu(_least_mu(charges)) / claim.rho)
    return share


def may_be_within(charges: Sequence[Charge], claim: Claim) -> bool:
    """Whether `spent` is only an upper bound, and too near the budget to show that they are over it."""
    if claim.kind != "approx" or not claim.delta or not any(charge.losses for charge in charges):
        return False
    is_exact = claim.delta >= _LEAST_DELTA and _delta_curve(charges) is not None
    return not is_exact and spent(charges, claim) < _SLACK_OF_BOUNDS


def shares(charges: Sequence[Charge], claim: Claim) -> Floats:
    """`spent`, divided among the charges. At δ > 0 ε does not add up, so it is divided as ρ would be."""
    by_epsilon = claim.kind == "approx" and (not claim.delta or all(math.isfinite(each.epsilon) for each in charges))
    weights = np.array([charge.epsilon if by_epsilon else charge.rho for charge in charges], dtype=float)
    total, is_finite = spent(charges, claim), np.isfinite(weights)
    if is_finite.all() and math.isfinite(total):
        return weights * total / (weights.sum() or 1)
    # The others are shown as they would be alone.
    parts = np.zeros(len(charges))
    if is_finite.any() and not is_finite.all():
        parts[is_finite] = shares([charge for charge, keep in zip(charges, is_finite, strict=True) if keep], claim)
    unbounded = ~is_finite if not is_finite.all() else weights == weights.max()
    parts[unbounded] = max(total - parts.sum(), 0) / unbounded.sum() if math.isfinite(total) else math.inf
    return parts


def least_epsilon(charges: Sequence[Charge], delta: float) -> float:
    """The least ε for which the charges together are (ε, δ)-DP."""
    bound = max(sum(charge.epsilons[side] for charge in charges) for side in (0, 1))
    if not delta or not charges:
        return float(bound)
    if any(charge.rate < 1 for charge in charges):
        return amplifying.least_epsilon(charges, delta)
    rho = sum(charge.least_rho for charge in charges)
    if not any(charge.losses for charge in charges):
        mu = accounting.mu_from_rho(rho)
        return accounting.epsilon_from_mu(mu=mu, delta=delta) if mu < 1e4 else rho
    # Each bound holds, so the least does. They also guard the numerical one against its own rounding.
    if rho < 1e4:
        bound = min(bound, accounting.epsilon_from_rho(rho=rho, delta=delta))
    if delta < _LEAST_DELTA or not (curve := _delta_curve(charges)):
        return bound
    if curve(0) <= delta:
        return 0.0
    if curve(high := min(bound, _ENDLESS)) >= delta:
        return bound
    return float(brentq(lambda epsilon: curve(epsilon) - delta, 0, high, rtol=1e-7))


def _least_mu(charges: Sequence[Charge]) -> float:
    """The least μ whose Gaussian curve lies above that of the charges, wherever δ is large enough to compute."""
    if not (curve := _delta_curve(charges)):
        return 0.0
    mu = accounting.mu_from_accuracy((1 + min(curve(0), 1 - 1e-12)) / 2)
    for epsilon in mu * np.linspace(0.25, 5, 20):
        delta = curve(epsilon)
        if 1e-8 < delta < 1 and accounting.EPSILON_RANGE[0] <= epsilon <= accounting.EPSILON_RANGE[1]:
            mu = max(mu, accounting.mu_from_budget(epsilon=float(epsilon), delta=delta))
    return mu


def _delta_curve(charges: Sequence[Charge]) -> Callable[[float], float] | None:
    """δ as a function of ε, from the distribution of the summed privacy loss. None if there are too many parts."""
    parts = [both for charge in charges for both in charge.losses]
    if len({forward.values.tobytes() for forward, _ in parts}) > _MOST_PARTS:
        return None
    mu = accounting.mu_from_rho(sum(charge.gaussian_rho for charge in charges))
    is_symmetric = all(forward is backward for forward, backward in parts)
    sums = [_summed([both[side] for both in parts]) for side in ((0,) if is_symmetric else (0, 1))]

    def curve(epsilon: float) -> float:
        # The mass that is missing from the sum is that of an infinite loss.
        return max(
            float(_gaussian_delta(mu, epsilon - total.values) @ total.chances) + endless for total, endless in sums
        )

    return curve


def _gaussian_delta(mu: float, epsilons: Floats) -> Floats:
    if not mu:
        return -np.expm1(np.minimum(epsilons, 0))
    return ndtr(mu / 2 - epsilons / mu) - np.exp(epsilons + log_ndtr(-mu / 2 - epsilons / mu))


def _summed(parts: list[Losses]) -> tuple[Losses, float]:
    """The sum of independent losses on a grid, and the chance that it is infinite."""
    alike: dict[bytes, Losses] = {}
    log_finite = 0.0
    for part in parts:
        is_endless = part.values > _ENDLESS
        if (endless := float(part.chances[is_endless].sum())) >= 1 - 1e-12:
            return Losses(np.zeros(1), np.zeros(1)), 1.0
        log_finite += part.times * math.log1p(-endless)
        keep = ~is_endless & (part.chances > _NEGLIGIBLE)
        values, chances = part.values[keep], part.chances[keep]
        key = values.tobytes() + chances.tobytes()
        alike[key] = Losses(values, chances, part.times + (alike[key].times if key in alike else 0))
    return _convolved(list(alike.values())), -math.expm1(log_finite)


def _convolved(parts: list[Losses]) -> Losses:
    """The grid covers only where the sum can fall. The transform is circular, so it may begin anywhere."""
    count = sum(part.times for part in parts)
    lowest = sum(part.times * part.values.min() for part in parts)
    span = sum(part.times * np.ptp(part.values) for part in parts)
    mean = sum(part.times * np.average(part.values, weights=part.chances) for part in parts)
    reach = _REACH * math.sqrt(sum(part.times * np.ptp(part.values) ** 2 for part in parts))
    size = max(_GRID, 2 ** math.ceil(math.log2(2 * _REACH * _POINTS_OF_A_PART * math.sqrt(count or 1))))
    if span <= 2 * reach:
        spacing, skipped = (span or 1.0) / (size - 2 - min(count, size // 2)), 0
    else:
        spacing = 2 * reach / size
        skipped = max(0, math.floor((mean - reach - lowest) / spacing))
    transform = np.ones(size // 2 + 1, dtype=complex)
    for part in parts:
        # Each value is shared between its two neighbours on the grid, which keeps the mean.
        below, beyond = np.divmod((part.values - part.values.min()) / spacing, 1)
        places = np.r_[below, below + 1].astype(int)
        masses = np.bincount(places, np.r_[part.chances * (1 - beyond), part.chances * beyond], size)
        transform *= np.fft.rfft(masses) ** part.times
    chances = np.roll(np.fft.irfft(transform, size), -skipped)
    keep = chances > 1e-16
    return Losses((lowest + spacing * (skipped + np.arange(size, dtype=float)))[keep], chances[keep])
