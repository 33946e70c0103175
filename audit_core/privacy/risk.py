"""What a guarantee allows an attacker, for a person with several rows and for several releases.

An attacker who would succeed with probability b without a person's rows succeeds with at most 1 − f(b) with them, where
f is the tradeoff curve. That bounds membership inference, singling out and attribute inference alike (Kulynych and
others, 2025).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtrc, expit

from audit_core.arrays import Floats
from audit_core.errors import check_count
from audit_core.limits import EPSILON_RANGE, MOST_RELEASES, MOST_ROWS_PER_PERSON
from audit_core.privacy import conversions, curves
from audit_core.privacy.claims import Claim

_LEAST_ERROR = 1e-12
PAPER_DELTA = 0.01
_LARGEST_DEFAULT_DELTA = 1e-6
_MOST_ROWS_GIVEN_AWAY = 0.1  # on average, by a mechanism that publishes each row with probability δ


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """What holds for one person over all releases.

    `kind` is that of a Claim. `epsilon`, `delta` and `row_rho` are for one row and one release: "approx" reads the
    first two, and the other kinds the last.
    """

    kind: str
    epsilon: float
    delta: float
    row_rho: float
    rows_per_person: int = 1
    releases: int = 1

    def __post_init__(self) -> None:
        check_count("rows-per-person", self.rows_per_person, 1, MOST_ROWS_PER_PERSON)
        check_count("releases", self.releases, 1, MOST_RELEASES)

    @classmethod
    def of(cls, claim: Claim, *, rows_per_person: int = 1, releases: int = 1) -> "Guarantee":
        """What follows from a claim about one row and one release."""
        budget = {"epsilon": claim.epsilon, "delta": claim.delta, "row_rho": claim.rho}
        return cls(kind=claim.kind, **budget, rows_per_person=rows_per_person, releases=releases)

    @property
    def rho(self) -> float | None:
        """k²mρ, for k rows and m releases. None under "approx"."""
        return None if self.kind == "approx" else self.rows_per_person**2 * self.releases * self.row_rho

    @property
    def mu(self) -> float | None:
        """kμ√m. None unless the claim is "gdp"."""
        return conversions.mu_from_rho(self.rho) if self.kind == "gdp" and self.rho is not None else None

    def success(self, base_rate: float) -> float:
        """The most that an attacker can reach who would otherwise succeed with probability `base_rate`."""
        if self.mu is not None:
            return 1 - float(curves.gdp_fnr(base_rate, mu=self.mu))
        if self.rho is not None:
            return 1 - float(curves.zcdp_fnr(base_rate, rho=self.rho))
        # Each of the person's rows lifts the chance once more (Dong, Roth and Su's group privacy).
        without, within = _composed_corners(self.epsilon, self.delta, self.releases)
        for _ in range(self.rows_per_person):
            base_rate = float(np.interp(base_rate, without, within))
        return base_rate

    @property
    def accuracy(self) -> float:
        """How often any attacker can be right at most, when in and out are equally likely."""
        return _accuracy(self)


@lru_cache(maxsize=256)  # a page asks for every point's again after each fit
def _accuracy(guarantee: Guarantee) -> float:
    """The curves are symmetric, so the best attacker errs as often on either side."""

    def excess(error: float) -> float:
        return guarantee.success(error) - (1 - error)

    if excess(_LEAST_ERROR) >= 0:
        return 1.0
    return 1 - float(brentq(excess, _LEAST_ERROR, 0.5, xtol=1e-10))


def _composed_corners(epsilon: float, delta: float, releases: int) -> tuple[Floats, Floats]:
    """The best attacks' chances of saying "in", without and with a row, against so many (ε, δ)-DP releases.

    The worst case is a randomised response in each release, which also gives the row away with probability δ. An
    attack counts the responses that point to the row (Kairouz, Oh and Viswanath).
    """
    more_than = np.arange(releases, -2, -1)
    without, within = (bdtrc(more_than, releases, expit(sign * epsilon)) for sign in (-1, 1))
    hidden = (1 - delta) ** releases
    return np.append(hidden * without, 1), np.append(1 - hidden + hidden * within, 1)


def largest_epsilon(is_tolerable: Callable[[float], bool]) -> float | None:
    """The largest ε that `is_tolerable`, to one part in 100,000 and never above. None if even the least is not."""
    low, high = EPSILON_RANGE
    if not is_tolerable(low):
        return None
    if is_tolerable(high):
        return high
    while high > low * (1 + 1e-5):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if is_tolerable(middle) else (low, middle)
    return low


def default_delta(rows: int = 1, *, is_lesson: bool = False) -> float:
    """The δ of every command and page where none is given.

    Publishing each row with probability δ keeps (0, δ)-DP, so δ must be well below one over the rows. This is the
    largest power of ten that is at most a hundredth of that, and at most 1e-6. Only a lesson, which is about nobody's
    code, table or release, takes the paper's δ.
    """
    if is_lesson:
        return PAPER_DELTA
    return min(float(f"1e-{math.ceil(math.log10(rows)) + 2}"), _LARGEST_DEFAULT_DELTA)


def is_large_delta(delta: float, rows: int) -> bool:
    """Whether δ is above a tenth of one over the rows, and so not well below it."""
    return delta * rows > _MOST_ROWS_GIVEN_AWAY * (1 + 1e-9)
