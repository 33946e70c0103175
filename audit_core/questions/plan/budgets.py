"""What a budget means in each notation, and which budget a risk allows."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import numpy as np
import pandas as pd

from audit_core.errors import InputError
from audit_core.limits import EPSILON_RANGE
from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim
from audit_core.privacy.risk import largest_epsilon


def rounded_down(value: float, digits: int = 3) -> float:
    """To so many significant `digits`, never upwards: a largest allowed value must stay allowed."""
    return float(Context(digits, ROUND_FLOOR).create_decimal(f"{value:.12f}"))


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """One guarantee in every notation. The zCDP route is MST's and AIM's; the direct one is exact for Gaussians."""

    rho: float
    mu: float
    epsilon_via_rho: float
    epsilon_direct: float

    @classmethod
    def of(cls, *, mu: float, delta: float) -> "Conversion":
        """The guarantee of Gaussian noise with this μ, with both values of ε taken at `delta`."""
        rho = conversions.rho_from_mu(mu)
        return cls(
            rho=rho,
            mu=mu,
            epsilon_via_rho=conversions.epsilon_from_rho(rho=rho, delta=delta),
            epsilon_direct=conversions.epsilon_from_mu(mu=mu, delta=delta),
        )

    @classmethod
    def given(cls, notation: str, value: float, *, delta: float) -> "Conversion":
        """From a "mu", a "rho", or the ε of a "budget" as MST and AIM would spend it."""
        if notation == "budget":
            mu = Claim(kind="gdp", epsilon=value, delta=delta).mu_implied
            return replace(cls.of(mu=mu, delta=delta), epsilon_via_rho=value)
        return cls.of(mu=value if notation == "mu" else conversions.mu_from_rho(value), delta=delta)

    @property
    def accuracy(self) -> float:
        """How often the best attacker is right when in and out are equally likely."""
        return conversions.accuracy_from_mu(self.mu)

    @property
    def epsilon_is_allowed(self) -> bool:
        """Whether `epsilon_via_rho` lies in the range that a Claim accepts."""
        return EPSILON_RANGE[0] <= self.epsilon_via_rho <= EPSILON_RANGE[1]


def extra_noise(claim: Claim) -> float:
    """How much larger σ is for the detour through zCDP, as a share of the σ that the budget needs."""
    return claim.mu_direct / claim.mu_implied - 1


def detour_costs(*, epsilon: float, delta: float) -> pd.DataFrame:
    """The `extra_noise` as columns `epsilon` and `extra`, over the usual range of ε widened to take in this one."""
    span = np.geomspace(min(epsilon, 0.05), max(epsilon, 50), 40)
    claims = [Claim(kind="gdp", epsilon=each, delta=delta) for each in span]
    return pd.DataFrame([{"epsilon": claim.epsilon, "extra": extra_noise(claim)} for claim in claims])


@dataclass(frozen=True, kw_only=True)
class LargestEpsilons:
    """For each kind of generator, the largest ε that holds every attacker to some accuracy. None where no ε does."""

    whole: float | None  # MST or AIM with their selection, which promise only ρ-zCDP
    fixed_graph: float | None
    gaussian: float | None  # calibrated directly
    anything: float | None


def epsilons_for_accuracy(*, accuracy: float, delta: float) -> LargestEpsilons:
    """The budgets at this δ under which the best attacker is right at most this often."""
    if not 0.5 < accuracy < 1:
        raise InputError(f"The attacker's accuracy must be above 50% and below 100%; got {accuracy:.1%}.")
    noise = Conversion.of(mu=conversions.mu_from_accuracy(accuracy), delta=delta)
    # On the (ε, δ) curve the best attacker errs with probability (1 − δ) / (1 + e^ε). So even ε = 0 may allow too much.
    odds = (1 - delta) / (1 - accuracy) - 1
    delta_is_tolerable = odds > 1 - 1e-12

    def holds_under_zcdp(epsilon: float) -> bool:
        """The curve is symmetric, so the best attacker errs as often on either side."""
        return bool(Claim(kind="zcdp", epsilon=epsilon, delta=delta).least_fnr(1 - accuracy) >= 1 - accuracy)

    return LargestEpsilons(
        whole=largest_epsilon(holds_under_zcdp),
        fixed_graph=noise.epsilon_via_rho if noise.epsilon_via_rho > 0 else None,
        gaussian=noise.epsilon_direct if delta_is_tolerable else None,
        anything=max(0.0, round(math.log(odds), 12)) if delta_is_tolerable else None,
    )
