"""A Scenario: all that decides what the generator releases."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from audit_core.checks import InputError, check_between, check_choice, check_count
from audit_core.option_text import Option
from audit_core.privacy.accounting import EPSILON_RANGE, check_budget
from audit_core.privacy.claims import Claim
from audit_core.tables import Neighbours, worst_case

MAX_SYNTHETIC_ROWS = 10_000
GENERATORS = ("mst", "aim", "privbayes")
GRAPHS = ("fixed", "adaptive")
INTERFACES = ("model", "pipeline")
DOMAINS = ("given", "inferred")
PIPELINE_EPSILON = 0.1  # what dpmm's pipelines spend on binning by default, on top of ε

# What a result from each engine is evidence about.
ENGINES = {
    "simulated": "the mathematics only; no line of dpmm ran",
    "dpmm": "dpmm's privacy-critical code: its calibration, counting, noise and, on an adaptive graph, selection",
    "dpmm-stock": "dpmm end to end, untouched",
    "mechanism": "your own function, as it was called",
}


@dataclass(frozen=True, kw_only=True)
class Mechanism:
    """A user's function. Its code travels with the Scenario, so workers need no copy of the file."""

    name: str
    code: bytes = field(repr=False)  # the file's source or, with no `path`, a pickle made by this process
    path: str = ""
    python: str = ""
    search_path: tuple[str, ...] = field(default=(), repr=False)
    timeout: float = 300.0
    load: str = field(default="", repr=False)  # new for each audit: what the code imports may have changed


@dataclass(frozen=True, kw_only=True)
class Scenario:
    epsilon: float = 1.0
    delta: float = 0.01
    tables: Neighbours = field(default_factory=worst_case)
    engine: str = "dpmm"
    generator: str = "mst"
    graph: str = "fixed"
    order: int = 1
    synthetic_rows: int = 50
    options: tuple[tuple[str, Option], ...] = ()
    mechanism: Mechanism | None = None
    interface: str = "model"
    domain: str = "given"

    def __post_init__(self) -> None:
        check_budget(epsilon=self.epsilon, delta=self.delta)
        check_choice("engine", self.engine, ENGINES)
        check_choice("generator", self.generator, GENERATORS)
        check_choice("graph", self.graph, GRAPHS)
        check_choice("interface", self.interface, INTERFACES)
        check_choice("domain", self.domain, DOMAINS)
        check_count("order", self.order, 1, 3)
        check_count("synthetic rows", self.synthetic_rows, 1, MAX_SYNTHETIC_ROWS)
        # Equal settings must have one spelling, because that spelling seeds the runs.
        for name, kind in (("epsilon", float), ("delta", float), ("order", int), ("synthetic_rows", int)):
            object.__setattr__(self, name, kind(getattr(self, name)))
        options = dict(self.options)
        if self.engine == "simulated" and options.get("fault", "") in (None, "none"):
            del options["fault"]
        object.__setattr__(self, "options", tuple(sorted(options.items())))
        self._check_combination()

    def _check_combination(self) -> None:
        if (self.engine == "mechanism") != (self.mechanism is not None):
            raise InputError("The mechanism engine and a mechanism go together; give both or neither.")
        if self.order > len(self.tables.columns):
            raise InputError(f"Order {self.order} needs {self.order} columns; got {len(self.tables.columns)}.")
        if self.graph == "adaptive" and self.engine == "simulated":
            raise InputError("The simulated engine has fixed graphs only. Use engine dpmm for an adaptive one.")
        if self.graph == "adaptive" and self.order != 1:
            raise InputError("An adaptive graph selects its own marginals, so it takes no order.")
        full_dpmm = self.graph == "adaptive" and not self.mechanism
        if not full_dpmm and (self.generator == "privbayes" or (self.interface, self.domain) != ("model", "given")):
            raise InputError("PrivBayes, pipelines and an inferred domain need dpmm with an adaptive graph.")
        if self.interface == "pipeline":
            check_between("proc_epsilon", self._binning_epsilon, 0, EPSILON_RANGE[1] - self.epsilon)

    @property
    def _binning_epsilon(self) -> Option:
        spent = dict(self.options).get("proc_epsilon", PIPELINE_EPSILON)
        return (spent or 0.0) if self.interface == "pipeline" else 0.0

    @property
    def is_fixed_graph(self) -> bool:
        return self.graph == "fixed" and not self.mechanism

    def claim(self, kind: str = "") -> Claim:
        """The claim of that kind or, by default, the strongest that the generator's proof gives."""
        if not kind:
            uses_zcdp = not self.mechanism and self.generator != "privbayes" and self.interface == "model"
            kind = "gdp" if self.is_fixed_graph else "zcdp" if uses_zcdp else "approx"
        return Claim(kind=kind, epsilon=self.epsilon + float(self._binning_epsilon or 0), delta=self.delta)

    @cached_property
    def digest(self) -> str:
        """The same on every machine, so that a seed means the same runs everywhere."""
        shape = (self.generator, self.graph, self.order, self.synthetic_rows, self.interface, self.domain)
        function = self.mechanism.name if self.mechanism else ""
        text = repr((self.epsilon, self.delta, self.tables.digest, self.engine, shape, self.options, function))
        return hashlib.sha256(text.encode()).hexdigest()
