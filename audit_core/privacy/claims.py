"""The promise that a verdict tests."""

import math
from dataclasses import dataclass
from functools import lru_cache

from numpy.typing import ArrayLike

from audit_core.arrays import Floats
from audit_core.errors import InputError, check_between, check_choice, check_probability
from audit_core.limits import CLAIMS, EPSILON_RANGE
from audit_core.privacy import conversions, curves

ADD_REMOVE, REPLACE = "add-remove", "replace"
RELATIONS = {ADD_REMOVE: "adding or removing one record", REPLACE: "replacing one record"}
_OF_A_PERSON = {ADD_REMOVE: "adding or removing all rows of one person", REPLACE: "replacing all rows of one person"}


def difference(relation: str, *, per_person: bool = False) -> str:
    """What neighbouring tables differ by."""
    return (_OF_A_PERSON if per_person else RELATIONS)[relation]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """An advertised (ε, δ) for tables that are neighbours under `relation`.

    `kind` says how it is read: "approx" as it stands, "zcdp" as the ρ that implies it, and "gdp" as the Gaussian
    noise that spends that ρ. δ = 0 is pure ε-DP, which has no ρ and no μ.
    """

    kind: str
    epsilon: float
    delta: float
    relation: str = ADD_REMOVE
    per_person: bool = False  # neighbours differ by all of one person's rows

    def __post_init__(self) -> None:
        check_choice("claim", self.kind, CLAIMS)
        check_choice("relation", self.relation, RELATIONS)
        check_between("ε (epsilon)", self.epsilon, *EPSILON_RANGE)
        check_probability("δ (delta)", self.delta, or_zero=True)
        if self.delta == 0 and self.kind != "approx":
            raise InputError(
                f"A {self.kind} claim needs δ strictly between 0 and 1. With δ = 0 the claim is approx: pure ε-DP."
            )

    @property
    def rho(self) -> float:
        """The largest zCDP budget that implies the advertised (ε, δ). NaN if δ is 0."""
        return conversions.rho_from_budget(epsilon=self.epsilon, delta=self.delta) if self.delta else math.nan

    @property
    def mu_implied(self) -> float:
        """√(2ρ), the μ of Gaussian noise that spends all of `rho`. NaN if δ is 0."""
        return conversions.mu_from_rho(self.rho)

    @property
    def mu_direct(self) -> float:
        """The μ of Gaussian noise that meets (ε, δ) exactly, without the detour through ρ. NaN if δ is 0."""
        return conversions.mu_from_budget(epsilon=self.epsilon, delta=self.delta) if self.delta else math.nan

    @property
    def label(self) -> str:
        """The promise and its relation, to stand in a sentence."""
        if self.kind == "gdp":
            promise = f"μ-GDP with μ = {self.mu_implied:.3g}"
        elif self.kind == "zcdp":
            promise = f"ρ-zCDP with ρ = {self.rho:.3g}"
        elif self.delta:
            promise = f"(ε, δ)-DP with ε = {self.epsilon:.4g}, δ = {self.delta:.4g}"
        else:
            promise = f"pure ε-DP with ε = {self.epsilon:.4g}"
        return f"{promise} for {difference(self.relation, per_person=self.per_person)}"

    def least_fnr(self, fpr: ArrayLike) -> Floats:
        """The share of members that any attack must miss if it accuses this share of non-members."""
        if self.kind == "gdp":
            return curves.gdp_fnr(fpr, mu=self.mu_implied)
        if self.kind == "zcdp":
            return curves.zcdp_fnr(fpr, rho=self.rho)
        return curves.approx_fnr(fpr, epsilon=self.epsilon, delta=self.delta)

    @property
    def fnr_at_nodes(self) -> Floats:
        """`least_fnr` at `curves.FPR_NODES`. The array is cached, so do not change it."""
        return _fnr_at_nodes(self)


@lru_cache(maxsize=256)
def _fnr_at_nodes(claim: Claim) -> Floats:
    return claim.least_fnr(curves.FPR_NODES)
