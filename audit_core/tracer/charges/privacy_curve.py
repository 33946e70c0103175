"""δ as a function of ε for many steps together, with a bound on each side. dp_accounting composes them on a grid.

Each loss is shared between the grid points on either side of it, so that its chance under both laws is kept. The true
step is a post-processing of that one, so the result is an upper bound (Doroshenko et al., "Connect the Dots", 2022).
The sharing adds an independent error to each loss, in a range of one spacing h and with a mean below h²/8. Hoeffding's
inequality limits their sum, which makes a lower bound of the same result. Rounding down would give one too, but its
error grows with the number of steps, and not with the root of it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from audit_core.arrays import Floats
from audit_core.threads import loaded
from audit_core.tracer.charges.losses import ENDLESS, Gaussian, Laplace, Loss, Ways

EFFORTS = range(3)  # each has a grid 8 times as fine as the last, and 4 times as many bands
_BANDS = {Gaussian: 32, Laplace: 1024}  # a sampled step has a long tail, and so takes many more points
_MOST_KINDS = 20_000
_POINTS, _MOST_POINTS, _MOST_WORK = 2**14, 2**21, 2**22
_SPACING = 0.02  # of a typical step's deviation. The sum's variance then grows by a ten-thousandth at most
_NEGLIGIBLE = 1e-5  # of δ, for each way of cutting tails
_ROUNDING = 1e-16  # of the Fourier transforms, for each step
_MOST_REPEATS = 1024  # at once. Beyond it, dp_accounting allots far more points than the sum needs

Steps = Mapping[Ways, int]  # how often each loss is paid


@dataclass(frozen=True)
class _Sum:
    """The summed loss in one direction."""

    masses: Any  # dp_accounting's distribution of the loss, less `offset`
    offset: float  # also the greatest finite loss
    spacing: float
    count: int
    cut: float  # the chance that was moved up from the tails, at most

    def _rounding(self) -> float:
        return _ROUNDING * (self.count + 100)

    def at_most(self, epsilon: float) -> float:
        return float(self.masses.get_delta_for_epsilon(epsilon - self.offset)) + self._rounding()

    def at_least(self, epsilon: float) -> float:
        chance = 1e-3 * max(self.at_most(epsilon), _ROUNDING)
        likely = self.spacing * (self.count * self.spacing / 8 + math.sqrt(-self.count * math.log(chance) / 2))
        delta = max(self.at_most(epsilon + self.count * self.spacing), self.at_most(epsilon + likely) - chance)
        return delta - self.cut - 2 * self._rounding()


def upper_curve(steps: Steps, delta: float, effort: int) -> "Curve | None":
    """Its `at_most` holds for the steps, and is close near `delta`. None if they are of too many kinds."""
    banded = _banded(steps, effort, is_upper=True)
    return _curve(frozenset(banded.items()), delta, effort) if len(banded) <= _MOST_KINDS else None


def lower_curve(steps: Steps, delta: float, effort: int) -> "Curve":
    """Its `at_least` holds for the steps. Of too many kinds it takes the dearest, since each step only adds to δ."""
    banded = list(_banded(steps, effort, is_upper=False).items())
    if len(banded) > _MOST_KINDS:
        banded = sorted(banded, key=lambda item: item[0][0].variance() * item[1])[-_MOST_KINDS:]
    return _curve(frozenset(banded), delta, effort)


@dataclass(frozen=True)
class Curve:
    """Bounds on the δ that goes with each ε, in whichever direction that is greater."""

    sums: tuple[_Sum, ...]

    def at_most(self, epsilon: float) -> float:
        """The upper bound."""
        return max(each.at_most(epsilon) for each in self.sums)

    def at_least(self, epsilon: float) -> float:
        """The lower bound."""
        return max(each.at_least(epsilon) for each in self.sums)

    @property
    def greatest_loss(self) -> float:
        """Beyond this ε, δ falls no further."""
        return max(0.0, *(each.offset for each in self.sums))


def _banded(steps: Steps, effort: int, *, is_upper: bool) -> Counter[Ways]:
    """Where noise has many sizes, each becomes the greatest or the least of its band. A greater size loses more."""
    banded: Counter[Ways] = Counter()
    families: dict[Gaussian | Laplace, dict[float, int]] = defaultdict(dict)
    for ways, times in steps.items():
        if isinstance(loss := ways[0], (Gaussian, Laplace)):
            families[replace(loss, size=0.0)][loss.size] = times
        else:
            banded[ways] = times
    for family, counts in families.items():
        sizes = np.array(sorted(counts))
        for band in _bands(sizes, _BANDS[type(family)] * 4**effort):
            loss = replace(family, size=float(band[-1 if is_upper else 0]))
            banded[loss.ways() if isinstance(loss, Gaussian) else (loss, loss)] = sum(counts[size] for size in band)
    return banded


def _bands(sizes: Floats, most: int) -> list[Floats]:
    """Cut sorted sizes into the narrowest bands of which there are at most `most`. Near twins always share one."""
    width = 1e-5
    while True:
        # Cost goes with the square of a size, so small ones can do with wider bands. But one outlier must not take all.
        places = np.floor(np.log1p(sizes**2 / (np.median(sizes**2) or 1)) / width)
        if len(cuts := np.flatnonzero(np.diff(places)) + 1) < most:
            return np.split(sizes, cuts)
        width *= 1.2


@lru_cache(maxsize=2 * len(EFFORTS))
def _curve(steps: frozenset[tuple[Ways, int]], delta: float, effort: int) -> Curve:
    sides = (0,) if all(forward == backward for (forward, backward), _ in steps) else (0, 1)
    # A set's order differs from one process to the next, and the last digits would follow it.
    ordered = sorted(steps, key=lambda item: (item[0][0].variance(), item[1]))
    return Curve(tuple(_summed([(ways[side], times) for ways, times in ordered], delta, effort) for side in sides))


def _summed(steps: list[tuple[Loss, int]], delta: float, effort: int) -> _Sum:
    dense = loaded("dp_accounting.pld.pld_pmf").DensePLDPmf
    times = np.array([each for _, each in steps])
    count, negligible = int(times.sum()), _NEGLIGIBLE * max(delta, _ROUNDING)
    extents = np.clip([loss.extent(negligible / count) for loss, _ in steps], -ENDLESS, ENDLESS)
    widths = extents[:, 1] - extents[:, 0]
    deviation = math.sqrt(times @ np.minimum([loss.variance() for loss, _ in steps], widths**2))
    span = min(times @ widths, 20 * deviation + 2 * widths.max())
    spacing = min(span / _POINTS, _SPACING * deviation / math.sqrt(count)) / 8**effort
    spacing = max(spacing, span / _MOST_POINTS, widths.sum() / _MOST_WORK, 1e-12)

    tail = max(negligible / len(steps), 10 * _ROUNDING)
    grids = [_on_grid(loss, low, high, spacing) for (loss, _), (low, high) in zip(steps, extents, strict=True)]
    if (finite := math.exp(times @ np.log1p([-endless for _, endless in grids]))) < 10 * _NEGLIGIBLE:
        # dp_accounting fails where cutting the tails leaves nothing.
        return _Sum(dense(spacing, 0, np.zeros(1), 1.0, True), 0.0, spacing, count, cut=finite + negligible)
    parts = [
        _repeated(dense(spacing, 1 - len(masses), masses, endless, True), repeats, tail)
        for (masses, endless), (_, repeats) in zip(grids, steps, strict=True)
    ]
    while len(parts) > 1:  # in pairs, so that most transforms are short
        pairs = zip(parts[::2], parts[1::2], strict=False)
        parts = [first.compose(second, tail) for first, second in pairs] + parts[len(parts) // 2 * 2 :]
    return _Sum(parts[0], float(times @ extents[:, 1]), spacing, count, cut=2 * negligible + 5 * tail * len(steps))


def _on_grid(loss: Loss, low: float, high: float, spacing: float) -> tuple[Floats, float]:
    """The chances at points that end at `high`, so that the greatest loss is not rounded; and the chance beyond it."""
    points = high - spacing * np.arange(math.floor((high - low) / spacing) + 2, -1, -1)
    p, q = loss.above(points)
    between = np.maximum(-np.diff(p), 0)
    raised = np.clip((between + np.diff(q) * np.exp(points[:-1])) / -math.expm1(-spacing), 0, between)
    return np.append(between - raised, 0) + np.append(max(1 - p[0], 0), raised), min(float(p[-1]), 1 - _ROUNDING)


def _repeated(masses: Any, times: int, tail: float) -> Any:
    """The sum of so many copies, less tails of twice `tail` at most."""
    if times == 1:
        return masses
    if times <= _MOST_REPEATS:  # finding the tails takes longer than a short transform
        return masses.self_compose(times, tail if times * masses.size > 4 * _POINTS else 0)
    blocks, rest = divmod(times, _MOST_REPEATS)
    total = _repeated(_repeated(masses, _MOST_REPEATS, tail / 4 / blocks), blocks, tail / 4)
    return total.compose(_repeated(masses, rest, tail / 4)) if rest else total
