"""The promise that a verdict tests."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from audit_core.arrays import Floats
from audit_core.checks import check_choice
from audit_core.privacy import accounting, curves

CLAIMS = ("gdp", "zcdp", "approx")


@dataclass(frozen=True, kw_only=True)
class Claim:
    """An advertised (ε, δ), read as μ-GDP, as ρ-zCDP or as it stands."""

    kind: str
    epsilon: float
    delta: float

    def __post_init__(self) -> None:
        check_choice("claim", self.kind, CLAIMS)
        accounting.check_budget(epsilon=self.epsilon, delta=self.delta)

    @property
    def rho(self) -> float:
        return accounting.rho_from_budget(epsilon=self.epsilon, delta=self.delta)

    @property
    def mu_implied(self) -> float:
        return accounting.mu_from_rho(self.rho)

    @property
    def mu_direct(self) -> float:
        return accounting.mu_from_budget(epsilon=self.epsilon, delta=self.delta)

    @property
    def label(self) -> str:
        if self.kind == "gdp":
            return f"μ-GDP with μ = {self.mu_implied:.3g}"
        if self.kind == "zcdp":
            return f"ρ-zCDP with ρ = {self.rho:.3g}"
        return f"(ε, δ)-DP with ε = {self.epsilon:g}, δ = {self.delta:g}"

    def least_fnr(self, fpr: ArrayLike) -> Floats:
        if self.kind == "gdp":
            return curves.gdp_fnr(fpr, mu=self.mu_implied)
        if self.kind == "zcdp":
            return curves.zcdp_fnr(fpr, rho=self.rho)
        return curves.approx_fnr(fpr, epsilon=self.epsilon, delta=self.delta)

    @property
    def fnr_at_nodes(self) -> Floats:
        """The curve at `curves.FPR_NODES`."""
        return _fnr_at_nodes(self)

    @property
    def best_accuracy(self) -> float:
        """The curves are symmetric, so the best attacker stands where FPR equals FNR."""
        candidates = np.interp(0, curves.FPR_NODES - self.fnr_at_nodes, curves.FPR_NODES)
        nearby = np.clip(candidates * np.linspace(0.97, 1.03, 121), 0, 1)
        return float(1 - np.min(nearby + self.least_fnr(nearby)) / 2)


@lru_cache(maxsize=256)
def _fnr_at_nodes(claim: Claim) -> Floats:
    return claim.least_fnr(curves.FPR_NODES)
