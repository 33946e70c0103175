"""The law of one random number, so that a fit can be given any of its outcomes, each with a known chance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from . import terms

_QUANTILES: dict[str, Callable[[Any], Any]] = {
    terms.UNIFORM: lambda chances: chances,
    terms.GAUSSIAN: np.vectorize(NormalDist().inv_cdf, otypes=[float]),
    terms.LAPLACE: lambda chances: np.sign(0.5 - chances) * np.log(2 * np.minimum(chances, 1 - chances)),
    terms.EXPONENTIAL: lambda chances: -np.log1p(-chances),
    terms.GUMBEL: lambda chances: -np.log(-np.log(chances)),
}
_NEAREST_TO_AN_END = 15  # in powers of ten


@dataclass(frozen=True)
class Law:
    quantile: Callable[[Any], Any]
    cuts: Sequence[float] = ()  # the chances at which one outcome ends and the next begins
    outcomes: int = 0  # how many there are, if all are equally likely


def of_noise(family: str, centre: Any, scale: Any, grid: float) -> Law:
    """`centre` plus `scale` times a standard number, on the `grid` if there is one."""

    def quantile(chances: Any) -> Any:
        noise = scale * _QUANTILES[family](chances)
        return centre + ((np.ceil if family == terms.EXPONENTIAL else np.round)(noise / grid) * grid if grid else noise)

    return Law(quantile)


def of_whole_numbers(least: int, count: int) -> Law:
    """Each of `count` numbers from `least` on is as likely as the others."""
    return Law(lambda chances: least + np.floor(chances * float(count)), outcomes=count)


def of_weights(weights: Any) -> Law:
    """A position among the weights."""
    cuts = (np.cumsum(weights) / np.sum(weights))[:-1]
    return Law(lambda chances: np.searchsorted(cuts, chances, side="right"), cuts.tolist())


def far_out(law: Law, shape: tuple[int, ...], rng: Any, lean: float) -> Any:
    """Outcomes that chance seldom gives: near the ends, and near the middle, where a sampler may fold its range.

    `lean` is the share that go to the lower end, so that a loop which waits for one side can go on for long.
    """
    near = 10 ** -rng.uniform(0.3, _NEAREST_TO_AN_END, shape)
    end = np.where(rng.random(shape) < lean, near, 1 - near)
    return law.quantile(np.where(rng.random(shape) < min(lean, 1 - lean) / 2, (end + 0.5) % 1, end))
