"""Composing steps on Poisson batches with all others, by dp_accounting's privacy loss distributions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from audit_core.tracing.charges import Charge, Losses

_MOST_LEVELS = 12
_MOST_POINTS, _FINEST_SPACING = 20_000, 1e-4
_GREATEST_MU = 20.0  # a step that moves further is charged as this, which is far beyond any budget


def _levels(mus: Sequence[float]) -> list[tuple[float, int]]:
    """A few values of μ, each with how many steps it stands for. None is above its steps', so nobody is accused."""
    ordered, ratio = np.sort(mus)[::-1], 1.002
    while True:
        bands = np.floor(np.log(ordered[0] / ordered) / math.log(ratio))
        if len(distinct := np.unique(bands)) <= _MOST_LEVELS:
            return [(float(ordered[bands == band].min()), int((bands == band).sum())) for band in distinct]
        ratio **= 1.5


@lru_cache(maxsize=64)
def _gaussian(mu: float, rate: float, times: int, spacing: float) -> Any:
    from dp_accounting.pld.privacy_loss_distribution import from_gaussian_mechanism  # it takes a second to import

    return from_gaussian_mechanism(1 / mu, sampling_prob=rate, value_discretization_interval=spacing).self_compose(
        times
    )


def _on_grid(losses: Losses, spacing: float) -> tuple[dict[int, float], float]:
    """The chance of each multiple of `spacing`, and that of a loss too large for the grid."""
    is_endless = losses.values > _MOST_POINTS * spacing
    places = np.round(np.maximum(losses.values[~is_endless] / spacing, -_MOST_POINTS)).astype(int)
    chances: dict[int, float] = defaultdict(float)
    for place, chance in zip(places.tolist(), losses.chances[~is_endless].tolist(), strict=True):
        chances[place] += chance
    return chances, float(losses.chances[is_endless].sum())


def _other(forward: Losses, backward: Losses, spacing: float) -> Any:
    from dp_accounting.pld.privacy_loss_distribution import PrivacyLossDistribution

    (removing, endless), (adding, endless_adding) = _on_grid(forward, spacing), _on_grid(backward, spacing)
    return PrivacyLossDistribution.create_from_rounded_probability(
        removing or {0: 0.0},
        endless,
        spacing,
        rounded_probability_mass_function_add=adding or {0: 0.0},
        infinity_mass_add=endless_adding,
        symmetric=False,
    ).self_compose(forward.times)


def least_epsilon(charges: Sequence[Charge], delta: float) -> float:
    """The least ε for which they are (ε, δ)-DP together. All that one batch feeds is one subsampled Gaussian step."""
    rhos: dict[tuple[int | None, float], float] = defaultdict(float)
    for charge in charges:
        rhos[charge.batch, charge.rate] += charge.gaussian_rho
    mus: dict[float, list[float]] = defaultdict(list)
    for (_, rate), rho in rhos.items():
        if rho and rate:
            mus[rate].append(min(math.sqrt(2 * rho), _GREATEST_MU))
    others = [both for charge in charges for both in charge.losses]
    # The grid must reach the greatest loss of any one step.
    reaches = [mu * (mu + 20) for own in mus.values() for mu in own]
    reaches += [float(abs(each.values[np.isfinite(each.values)]).max(initial=0)) for both in others for each in both]
    spacing = max(_FINEST_SPACING, float(f"{1.1 * max(reaches, default=0) / _MOST_POINTS:.1e}"))
    parts = [_gaussian(mu, rate, times, spacing) for rate, own in mus.items() for mu, times in _levels(own)]
    parts += [_other(*both, spacing) for both in others]
    if not parts:
        return 0.0
    return float(reduce(lambda first, second: first.compose(second), parts).get_epsilon_for_delta(delta))
