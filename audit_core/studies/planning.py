"""Answers that need no game: how many runs an audit takes, and what a budget means."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit_core.bounds.rank import WrongShare, bound_from_wrong_pairs
from audit_core.bounds.verdict import detectable_mu
from audit_core.checks import InputError
from audit_core.privacy import accounting
from audit_core.privacy.claims import Claim

# Round numbers from 20 to two billion.
_ROUND_RUNS = sorted({lead * 10**power for lead in range(20, 200, 2) for power in range(8)})
MOST_PLANNED_RUNS = _ROUND_RUNS[-1]


def _fewest_runs(enough: Callable[[int], bool]) -> int | None:
    position = bisect_left(_ROUND_RUNS, True, key=lambda runs: enough(runs // 2))
    return _ROUND_RUNS[position] if position < len(_ROUND_RUNS) else None


def runs_for_tightness(*, mu: float, share: float, confidence: float = 0.9) -> int | None:
    """Runs at which the tight bound of a likelihood-ratio attack typically reaches `share` of μ."""

    def enough(each: int) -> bool:
        typical = WrongShare.gaussian(mu, each, each).mean * each * each
        return bound_from_wrong_pairs(typical, each, each, confidence) >= share * mu

    return _fewest_runs(enough)


def runs_to_catch(claim: Claim, *, noise_share: float) -> int | None:
    """Runs at which the verdict probably catches a generator that adds only this share of its due noise."""
    leak = claim.mu_implied / noise_share
    return _fewest_runs(lambda each: (detectable_mu(claim, each, each) or np.inf) <= leak)


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """One guarantee in every notation. The zCDP route is MST's and AIM's; the direct one is exact for Gaussians."""

    rho: float
    mu: float
    epsilon_via_rho: float
    epsilon_direct: float

    @classmethod
    def of(cls, *, mu: float, delta: float) -> "Conversion":
        rho = accounting.rho_from_mu(mu)
        return cls(
            rho=rho,
            mu=mu,
            epsilon_via_rho=accounting.epsilon_from_rho(rho=rho, delta=delta),
            epsilon_direct=accounting.epsilon_from_mu(mu=mu, delta=delta),
        )

    @classmethod
    def given(cls, notation: str, value: float, *, delta: float) -> "Conversion":
        """From a "mu", a "rho", or the ε of a "budget" as MST and AIM would spend it."""
        if notation == "budget":
            mu = Claim(kind="gdp", epsilon=value, delta=delta).mu_implied
            return replace(cls.of(mu=mu, delta=delta), epsilon_via_rho=value)
        return cls.of(mu=value if notation == "mu" else accounting.mu_from_rho(value), delta=delta)

    @property
    def accuracy(self) -> float:
        return accounting.accuracy_from_mu(self.mu)

    @property
    def epsilon_is_allowed(self) -> bool:
        return accounting.EPSILON_RANGE[0] <= self.epsilon_via_rho <= accounting.EPSILON_RANGE[1]


def extra_noise(claim: Claim) -> float:
    """How much larger σ is for the detour through zCDP, as a share of the σ that the budget needs."""
    return claim.mu_direct / claim.mu_implied - 1


def detour_costs(*, epsilon: float, delta: float) -> pd.DataFrame:
    """Over the usual range of ε, widened to take in this one."""
    span = np.geomspace(min(epsilon, 0.05), max(epsilon, 50), 40)
    claims = [Claim(kind="gdp", epsilon=each, delta=delta) for each in span]
    return pd.DataFrame([{"epsilon": claim.epsilon, "extra": extra_noise(claim)} for claim in claims])


def epsilons_for_accuracy(*, accuracy: float, delta: float) -> tuple[Conversion, float | None]:
    """The largest ε that holds every attacker to this accuracy: for Gaussian noise, and for any mechanism at all."""
    if not 0.5 < accuracy < 1:
        raise InputError(f"The attacker's accuracy must be above 50% and below 100%; got {accuracy:.1%}.")
    # On the (ε, δ) curve the best attacker errs with probability (1 − δ) / (1 + e^ε).
    odds = (1 - delta) / (1 - accuracy) - 1
    gaussian = Conversion.of(mu=accounting.mu_from_accuracy(accuracy), delta=delta)
    return gaussian, float(np.log(odds)) if odds > 1 else None
