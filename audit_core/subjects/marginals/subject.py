"""What the simulator and dpmm have in common: the algorithm's settings, and the accounting that they imply."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from audit_core.errors import InputError, check_choice, check_count
from audit_core.limits import EPSILON_RANGE
from audit_core.privacy import conversions
from audit_core.privacy.claims import REPLACE, Claim
from audit_core.subjects.base import Scope, Subject
from audit_core.subjects.marginals.graphs import Graph, fixed_graph
from audit_core.tables.pair import Pair

GENERATORS = ("mst", "aim", "privbayes")
GRAPHS = ("fixed", "adaptive")
# A replaced record moves two counts of a marginal, which doubles a measurement's ρ. It moves a selection score by
# two, which makes that step's ρ four times as large. MST selects with a third of ρ, and AIM with a tenth.
_SELECTION_SHARE = {"mst": 1 / 3, "aim": 1 / 10}


@dataclass(frozen=True, kw_only=True)
class MarginalSubject(Subject):
    """A Subject whose algorithm is known, so that an attack need not learn it from the audited runs."""

    generator: str = "mst"
    graph: str = "fixed"
    order: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("generator", self.generator, GENERATORS)
        check_choice("graph", self.graph, GRAPHS)
        check_count("order", self.order, 1, 3)
        object.__setattr__(self, "order", int(self.order))
        if self.delta == 0:
            raise InputError(f"{self.engine} adds Gaussian noise, which cannot give δ = 0. Choose a δ between 0 and 1.")
        if self.graph == "adaptive" and self.order != 1:
            raise InputError("An adaptive graph selects its own marginals, so it takes no order.")
        if self.generator == "privbayes" and self.graph == "fixed":
            raise InputError("PrivBayes needs dpmm with an adaptive graph.")

    @property
    def takes_codes(self) -> bool:
        return True

    @property
    def rho(self) -> float:
        """What it calibrates its noise to."""
        return conversions.rho_from_budget(epsilon=self.epsilon, delta=self.delta)

    @property
    def compresses(self) -> bool:
        """Whether values that look rare are merged after the first marginals."""
        return bool(dict(self.options).get("compress"))

    @property
    def identity(self) -> tuple[object, ...]:
        shape = (self.generator, self.graph, self.order, self.synthetic_rows, *self._interface())
        return self.engine, shape, self.options, ""  # any change to this tuple changes the runs of every seed

    def _interface(self) -> tuple[str, str]:
        return "model", "given"

    def _pure_budget(self) -> float | None:
        """The whole ε, where some of it is not accounted in ρ."""
        return None

    def composed_rho(self, relation: str) -> float | None:
        """The ρ of the model and of a private step before it together. None if it has no such step, or no ρ."""
        return None

    def _model_rho(self, relation: str) -> float:
        return self._stretch * self.rho if relation == REPLACE else self.rho

    def settings(self) -> dict[str, Any]:
        shape = {"graph": self.graph, "order": self.order, "synthetic_rows": self.synthetic_rows}
        return {"engine": self.engine, "generator": self.generator, **self._budget_and_options(), **shape}

    def _promise(self, relation: str, kind: str) -> Claim:
        pure = self._pure_budget()
        epsilon, delta = pure or self.epsilon, self.delta
        if relation == REPLACE:
            if pure:  # a replacement is a removal and an addition
                epsilon, delta = 2 * epsilon, (1 + math.exp(epsilon)) * delta
            else:
                epsilon = conversions.epsilon_from_rho(rho=self._model_rho(relation), delta=delta)
            if epsilon > EPSILON_RANGE[1] or delta >= 1:
                raise InputError("For a replaced record this budget promises next to nothing. Lower ε or δ.")
        epsilon = max(epsilon, EPSILON_RANGE[0])
        return Claim(kind=kind or self._strongest_claim, epsilon=epsilon, delta=delta, relation=relation)

    @property
    def _strongest_claim(self) -> str:
        if self._pure_budget():
            return "approx"
        return "gdp" if self.graph == "fixed" else "zcdp"

    @property
    def _stretch(self) -> float:
        return 2 + 2 * (_SELECTION_SHARE[self.generator] if self.graph == "adaptive" else 0)

    def _algorithms_scope(self, relation: str) -> Scope:
        """What holds whichever engine plays it."""
        scope = Scope(evidence_about="the algorithm")
        if relation == REPLACE:
            claim = self.claim(relation)
            how = "two such steps" if self._pure_budget() else f"{self._stretch:.3g} times the ρ"
            scope.caveats.append(
                f"The noise is calibrated for adding or removing a record. A replaced record costs {how}, so the "
                f"claim tested is what follows from that: ε = {claim.epsilon:.3g} at δ = {claim.delta:.3g}."
            )
        if self.graph == "fixed":
            scope.not_tested.append(
                "MST's and AIM's own selection, budget splitting and domain compression (compress, which dpmm turns "
                "on by default): the graph was fixed and ρ split equally."
            )
        elif not self.compresses:
            scope.not_tested.append("Domain compression, which was off.")
            if "compress" not in dict(self.options):
                scope.notes.append(
                    "Domain compression is off here, but on by default in dpmm. Option compress=true turns it on."
                )
        return scope

    def known_graph(self, pair: Pair) -> Graph | None:
        """Its marginals, if they are fixed and a release is their noisy counts and rows drawn from those."""
        return fixed_graph(pair.schema, self.generator, self.order) if self.graph == "fixed" else None

    @abstractmethod
    def twin(self, pair: Pair) -> Subject | None:
        """A fast and faultless simulation of it, on which an attack can be trained; None if there is none."""

    def due_sigma(self, graph: Graph) -> float:
        """The noise on each count when ρ is split equally among the marginals.

        A record moves one count of each marginal by 1, and Gaussian noise on that costs 1 / 2σ².
        """
        return math.sqrt(len(graph.cliques) / (2 * self.rho))
