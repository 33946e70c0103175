"""One way of calling dpmm: its settings, what follows from them, and the arguments of its constructor."""

from dataclasses import dataclass
from typing import Any

from audit_core.errors import InputError, check_between, check_choice
from audit_core.limits import EPSILON_RANGE
from audit_core.privacy.claims import REPLACE
from audit_core.subjects.libraries.dpmm.options import OUR_OPTIONS, PIPELINE_OPTIONS, check_options
from audit_core.subjects.marginals.subject import MarginalSubject

INTERFACES = ("model", "pipeline")
DOMAINS = ("given", "inferred")
BINNING_EPSILON = 0.1  # what dpmm's pipelines spend on binning by default, on top of ε
_TAKEN_BY_PIPELINE = (*PIPELINE_OPTIONS, "compress", "n_jobs", "max_model_size")
_CLASS_NAMES = {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}


@dataclass(frozen=True, kw_only=True)
class DpmmSettings(MarginalSubject):
    """All that a fit needs to know. `subject.py` adds where the fits run, and what is said of them.

    `stock` leaves dpmm untouched. Otherwise its slow inference, which only post-processes, is replaced.
    """

    stock: bool = False
    interface: str = "model"
    domain: str = "given"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("interface", self.interface, INTERFACES)
        check_choice("domain", self.domain, DOMAINS)
        if self.graph == "fixed" and self._interface() != ("model", "given"):
            raise InputError("Pipelines and an inferred domain need an adaptive graph.")
        check_options(
            dict(self.options), generator=self.generator, graph=self.graph, pipeline=self.is_pipeline, stock=self.stock
        )
        check_between("proc_epsilon", self.binning_epsilon or 0, 0, EPSILON_RANGE[1] - self.epsilon)

    @property
    def is_pipeline(self) -> bool:
        """Whether dpmm bins the table itself."""
        return self.interface == "pipeline"

    @property
    def encodes(self) -> bool:
        """Whether the table is encoded from its schema first, as a careful user would. Only rows are then released."""
        return bool(dict(self.options).get("public_schema"))

    @property
    def takes_codes(self) -> bool:
        return not (self.is_pipeline or self.encodes)

    @property
    def compresses(self) -> bool:
        return bool(dict(self.options).get("compress", not self.takes_codes))

    @property
    def stores(self) -> bool:
        """Whether each fitted pipeline is saved with store(), and its files count as released."""
        return bool(dict(self.options).get("store"))

    @property
    def binning_epsilon(self) -> float | None:
        """None where a pipeline bins without privacy."""
        if not self.is_pipeline:
            return 0.0
        spent = dict(self.options).get("proc_epsilon", BINNING_EPSILON)
        return None if spent is None else float(spent)

    def _interface(self) -> tuple[str, str]:
        return self.interface, self.domain

    def _pure_budget(self) -> float | None:
        if self.takes_codes and self.generator != "privbayes":
            return None
        return self.epsilon + (self.binning_epsilon or 0)

    def composed_rho(self, relation: str) -> float | None:
        """Binning is meant to be pure ε-DP, which is ε²/2 in zCDP (Bun and Steinke). That adds to the model's ρ."""
        if not self.binning_epsilon or self.generator == "privbayes":
            return None
        binning = 2 * self.binning_epsilon if relation == REPLACE else self.binning_epsilon
        return self._model_rho(relation) + binning**2 / 2

    def constructor(self) -> tuple[str, dict[str, Any]]:
        """The name of dpmm's class and its arguments. The default n_jobs would fork a pool for every call."""
        settings: dict[str, Any] = {"compress": self.compresses, "n_jobs": 1}
        settings |= {name: value for name, value in self.options if name not in OUR_OPTIONS}
        if self.is_pipeline:
            of_generator = {name: settings.pop(name) for name in list(settings) if name not in _TAKEN_BY_PIPELINE}
            if of_generator:
                settings["gen_kwargs"] = of_generator
        name = _CLASS_NAMES[self.generator] + ("Pipeline" if self.is_pipeline else "GM")
        return name, {"epsilon": self.epsilon, "delta": self.delta, **settings}
