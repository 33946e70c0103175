"""The privacy loss of one step: L = log P/Q of an outcome drawn from P. P and Q are its laws on the two tables."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from audit_core.arrays import Floats

ENDLESS = 700.0  # a greater loss counts as infinite: the other steps make up for it less than once in e^500


class Loss(Protocol):
    """Equal losses compare equal, so that they can be counted."""

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        """The chances, under P and under Q, that L is greater than each of these."""

    def extent(self, negligible: float) -> tuple[float, float]:
        """L is finite and beyond each of these ends with a chance of at most `negligible`."""

    def variance(self) -> float:
        """Roughly. It only chooses a grid."""

    def divergences(self, orders: Floats) -> Floats:
        """The Kullback-Leibler divergence, and then Rényi's of each order above 1; or lower bounds on them."""


Ways = tuple[Loss, Loss]  # with the target against without it, and the reverse


@dataclass(frozen=True)
class Listed:
    """A step with few outcomes. The numbers are kept as bytes, which can be hashed."""

    raw_values: bytes
    raw_log_chances: bytes

    @classmethod
    def of(cls, values: Floats, log_chances: Floats) -> "Listed":
        """From each outcome's loss and its log-probability under P."""
        order = np.argsort(values)
        order = order[np.isfinite(log_chances[order])]
        return cls(values[order].tobytes(), log_chances[order].tobytes())

    def _arrays(self) -> tuple[Floats, Floats]:
        return np.frombuffer(self.raw_values), np.frombuffer(self.raw_log_chances)

    def _finite(self) -> tuple[Floats, Floats]:
        values, log_chances = self._arrays()
        return values[values <= ENDLESS], np.exp(log_chances[values <= ENDLESS])

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        values, log_chances = self._arrays()
        counts = len(values) - np.searchsorted(values, losses, side="right")
        p, q = (np.append(0, np.exp(logs[::-1]).cumsum())[counts] for logs in (log_chances, log_chances - values))
        return p, q

    def extent(self, negligible: float) -> tuple[float, float]:
        values, chances = self._finite()
        kept = values[(chances.cumsum() > negligible) & (chances[::-1].cumsum()[::-1] > negligible)]
        return (kept[0], kept[-1]) if kept.size else (0.0, 0.0)

    def variance(self) -> float:
        values, chances = self._finite()
        return float(chances @ values**2)

    def divergences(self, orders: Floats) -> Floats:
        values, log_chances = self._arrays()
        if math.isinf(values[-1]):
            return np.full(len(orders) + 1, math.inf)
        moments = logsumexp(log_chances + np.outer(orders - 1, values), axis=1)
        return np.append(np.exp(log_chances) @ values, moments / (orders - 1))


@dataclass(frozen=True)
class Laplace:
    """Noise of scale 1 on inputs `size` apart. L = size − 2x for noise x between the inputs, and is flat outside."""

    size: float

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        noise = (self.size - losses) / 2
        within = np.clip(noise, 0, self.size)
        chances = 1 - np.exp(-within) / 2, np.exp(within - self.size) / 2
        p, q = (np.where(noise <= 0, 0, np.where(noise > self.size, 1, each)) for each in chances)
        return p, q

    def extent(self, negligible: float) -> tuple[float, float]:
        return max(-self.size, self.size + 2 * math.log(negligible)), self.size

    def variance(self) -> float:
        return min(self.size, 2) ** 2

    def mean(self) -> float:
        """It is also the least ρ of this noise (Harrison and Manurangsi, 2025)."""
        return self.size + math.expm1(-self.size)

    def divergences(self, orders: Floats) -> Floats:
        fall = np.expm1(-(2 * orders - 1) * self.size)
        return np.append(self.mean(), self.size + np.log1p(fall * (orders - 1) / (2 * orders - 1)) / (orders - 1))


@dataclass(frozen=True)
class Geometric:
    """Whole noise k, with chances in proportion to exp(−|k| / scale), on inputs a whole `distance` apart."""

    distance: float
    scale: float

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        noise = np.ceil((self.distance / self.scale - losses) * self.scale / 2) - 1  # the greatest that loses more
        within, total = np.clip(noise, 0, self.distance), 1 + math.exp(-1 / self.scale)
        chances = 1 - np.exp(-(within + 1) / self.scale) / total, np.exp((within - self.distance) / self.scale) / total
        p, q = (np.where(noise < 0, 0, np.where(noise >= self.distance, 1, each)) for each in chances)
        return p, q

    def extent(self, negligible: float) -> tuple[float, float]:
        return Laplace(self.distance / self.scale).extent(negligible)

    def variance(self) -> float:
        return Laplace(self.distance / self.scale).variance()

    def mean(self) -> float:
        """It is also the least ρ of this noise (Harrison and Manurangsi, 2025)."""
        epsilon = self.distance / self.scale
        return max(0.0, epsilon + math.expm1(-epsilon) / (self.scale * math.sinh(min(1 / self.scale, ENDLESS))))

    def divergences(self, orders: Floats) -> Floats:
        # The moment's terms between the two inputs are a geometric series.
        stay, decay = math.exp(-1 / self.scale), (2 * orders - 1) / self.scale
        between = np.exp(-decay) * np.expm1(-decay * (self.distance - 1)) / np.expm1(-decay)
        moments = (1 + np.exp(-decay * self.distance) - math.expm1(-1 / self.scale) * between) / (1 + stay)
        return np.append(self.mean(), self.distance / self.scale + np.log(moments) / (orders - 1))


@dataclass(frozen=True)
class Gaussian:
    """Noise of scale 1 on an input that the target moves by `size`, if it is in a batch that takes it at `rate`."""

    size: float
    rate: float = 1.0
    is_reversed: bool = False  # P is the law without the target

    def ways(self) -> Ways:
        """Without sampling, both are the same."""
        return self, replace(self, is_reversed=self.rate < 1)

    def _log_left_out(self) -> float:
        return math.log1p(-self.rate) if self.rate < 1 else -math.inf

    def _log_ratio(self, outcome: float) -> float:
        return float(np.logaddexp(self._log_left_out(), math.log(self.rate) + self.size * (outcome - self.size / 2)))

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        sign = -1 if self.is_reversed else 1
        with np.errstate(divide="ignore"):
            taken = sign * losses + np.log(-np.expm1(np.minimum(self._log_left_out() - sign * losses, 0)))
        outcomes = (taken - math.log(self.rate)) / self.size + self.size / 2
        without = ndtr(-sign * outcomes)
        with_target = (1 - self.rate) * without + self.rate * ndtr(sign * (self.size - outcomes))
        return (without, with_target) if self.is_reversed else (with_target, without)

    def extent(self, negligible: float) -> tuple[float, float]:
        far, far_if_taken = -ndtri(negligible / 2), -ndtri(min(negligible / 2 / self.rate, 0.5))
        if self.is_reversed:
            return -self._log_ratio(far), -self._log_ratio(-far)
        lowest = -far if self.rate < 1 else self.size - far
        return self._log_ratio(lowest), self._log_ratio(max(far, self.size + far_if_taken))

    def variance(self) -> float:
        square = self.size**2
        return min(square, self.rate**2 * math.expm1(min(square, ENDLESS)), self.rate * square * (1 + square / 4))

    def divergences(self, orders: Floats) -> Floats:
        """With sampling, P ≥ rate × N(size, 1) gives a lower bound, which is tight for great orders."""
        rho = self.size**2 / 2
        if self.is_reversed:
            return np.zeros(len(orders) + 1)
        return np.append(rho * (self.rate == 1), np.maximum(orders * (rho + math.log(self.rate) / (orders - 1)), 0))


@dataclass(frozen=True)
class Sampled:
    """A step that sees the target only at `rate`, so that its law with the target is (1 − rate) Q + rate P."""

    inner: Loss  # in the same direction
    rate: float
    is_reversed: bool = False

    def _outer(self, inner: float) -> float:
        sign = -1 if self.is_reversed else 1
        return sign * float(np.logaddexp(math.log1p(-self.rate), math.log(self.rate) + sign * inner))

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        sign = -1 if self.is_reversed else 1
        with np.errstate(divide="ignore", over="ignore"):
            inner = sign * np.log(np.maximum(np.expm1(sign * losses) / self.rate + 1, 0))
        p, q = self.inner.above(np.clip(inner, -2 * ENDLESS, 2 * ENDLESS))
        return (
            (p, (1 - self.rate) * p + self.rate * q) if self.is_reversed else ((1 - self.rate) * q + self.rate * p, q)
        )

    def extent(self, negligible: float) -> tuple[float, float]:
        # The margin keeps an outcome at the very end inside, whatever the rounding.
        low, high = self.inner.extent(negligible)
        if self.is_reversed:
            return self._outer(low), self._outer(ENDLESS if high > 30 else high) + 1e-9
        return math.log1p(-self.rate), self._outer(high) + 1e-9

    def variance(self) -> float:
        return self.rate**2 * self.inner.variance()

    def divergences(self, orders: Floats) -> Floats:
        """Its law is at least rate × P, which gives a lower bound."""
        if self.is_reversed:
            return np.zeros(len(orders) + 1)
        return np.append(
            0, np.maximum(self.inner.divergences(orders)[1:] + orders / (orders - 1) * math.log(self.rate), 0)
        )


@dataclass(frozen=True)
class EitherWay:
    """The least symmetric loss that covers a sampled one in both directions (Dong, Roth and Su, 2022, Section 4)."""

    sampled: Loss

    def above(self, losses: Floats) -> tuple[Floats, Floats]:
        p, q = self.sampled.above(abs(losses))
        return np.where(losses >= 0, p, 1 - q), np.where(losses >= 0, q, 1 - p)

    def extent(self, negligible: float) -> tuple[float, float]:
        high = max(self.sampled.extent(negligible)[1], 0)
        return -high, high

    def variance(self) -> float:
        return self.sampled.variance()

    def divergences(self, orders: Floats) -> Floats:
        return self.sampled.divergences(orders)
