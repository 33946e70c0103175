"""dpmm's models and pipelines as a Subject. Nothing imports dpmm itself until a run is played."""

import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from audit_core.checks import InputError, check_between, check_choice
from audit_core.option_text import Option
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.claims import REPLACE
from audit_core.subjects.base import Player, Reuse, Scope, Subject
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.dpmm import scope, script
from audit_core.subjects.libraries.dpmm.about import LIBRARY
from audit_core.subjects.libraries.dpmm.options import OUR_OPTIONS, PIPELINE_OPTIONS, check_options
from audit_core.subjects.libraries.library import Cause, Library, PublicLibrary
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.subjects.simulated import twin_of
from audit_core.tables.pair import Pair

INTERFACES = ("model", "pipeline")
DOMAINS = ("given", "inferred")
BINNING_EPSILON = 0.1  # what dpmm's pipelines spend on binning by default, on top of ε
_TAKEN_BY_PIPELINE = (*PIPELINE_OPTIONS, "compress", "n_jobs", "max_model_size")
_CLASS_NAMES = {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}


def why_absent() -> str:
    """Empty where dpmm is installed beside this package."""
    if find_spec("dpmm"):
        return ""
    return (
        "The dpmm engines need dpmm 0.1.9, which installs on Python 3.11 only, and it is not installed in this "
        f"Python {sys.version_info.major}.{sys.version_info.minor}. Use Python 3.11 or the simulated engine, "
        "or give --library dpmm:mst, which builds an environment for it."
    )


@dataclass(frozen=True, kw_only=True)
class AsLibrary:
    """What `--library dpmm` may say beyond `--engine dpmm`: where to find dpmm, if it is not installed here."""

    python: str = ""
    timeout: float
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)  # each audit gets a new host


@dataclass(frozen=True, kw_only=True)
class Dpmm(MarginalSubject, PublicLibrary):
    """`stock` leaves dpmm untouched. Otherwise its slow inference, which only post-processes, is replaced."""

    stock: bool = False
    interface: str = "model"
    domain: str = "given"
    as_library: AsLibrary | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("interface", self.interface, INTERFACES)
        check_choice("domain", self.domain, DOMAINS)
        if self.graph == "fixed" and self._interface() != ("model", "given"):
            raise InputError("Pipelines and an inferred domain need an adaptive graph.")
        kind: dict[str, Any] = {"generator": self.generator, "graph": self.graph}
        check_options(dict(self.options), **kind, pipeline=self.is_pipeline, stock=self.stock)
        check_between("proc_epsilon", self.binning_epsilon or 0, 0, EPSILON_RANGE[1] - self.epsilon)

    @property
    def library(self) -> Library:
        return LIBRARY

    @property
    def algorithm(self) -> str:
        return self.generator

    @property
    def engine(self) -> str:
        name = f"dpmm:{self.generator}" if self.as_library else "dpmm"
        return f"{name}-stock" if self.stock else name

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

    @property
    def is_elsewhere(self) -> bool:
        """Whether dpmm runs in another interpreter than this one."""
        return self.as_library is not None and bool(self.as_library.python or why_absent())

    @property
    def identity(self) -> tuple[object, ...]:
        return self.stock, self.is_elsewhere, *super().identity[1:]

    @property
    def reuse(self) -> Reuse:
        if self.as_library and self.as_library.python:
            return Reuse(key=self.as_library.python, only_resumes=True)
        return Reuse(key=repr(LIBRARY.pins) if self.is_elsewhere else "")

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

    def settings(self) -> dict[str, Any]:
        if self.as_library:
            return self._settings_as_library(self.as_library)
        settings = super().settings()
        if self.graph == "adaptive":
            settings |= {"interface": self.interface, "domain": self.domain}
        return settings

    def _settings_as_library(self, spelling: AsLibrary) -> dict[str, Any]:
        settings: dict[str, Any] = {"library": f"dpmm:{self.generator}"}
        if spelling.python:
            settings["python"] = spelling.python
        settings |= {"timeout": spelling.timeout, "epsilon": self.epsilon, "delta": self.delta}
        options = dict(option for option in self.options if option != ("store", True))
        if self.stock:
            options["stock"] = True
        if options:
            settings["options"] = options
        return settings | {"synthetic_rows": self.synthetic_rows}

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

    def scope(self, relation: str) -> Scope:
        return scope.of_dpmm(self, self._algorithms_scope(relation))

    def script(self, pair: Pair) -> str:
        return script.calling(self)

    def cause_of(self, kind: LeakKind, pair: Pair, pair_kind: str) -> Cause | None:
        if self.as_library and self.as_library.python:
            return None  # another environment may hold another version
        options = dict(self.options)
        rounds, gaps = options.get("rounds"), np.isnan(pair.rows)
        # A pipeline fills the gaps before it looks for constant columns.
        least, greatest = np.fmin.reduce(pair.rows), np.fmax.reduce(pair.rows)
        circumstances: dict[str, Option] = {
            "algorithm": self.generator,
            "interface": self.interface,
            "domain": self.domain,
            "pair": pair_kind,
            "bins_without_privacy": self.binning_epsilon is None,
            "has_too_few_rounds": isinstance(rounds, int) and rounds < 0.9 * len(pair.schema),
            "target_has_the_only_gap": bool(np.any(np.isnan(pair.target) & ~gaps.any(axis=0))),
            "target_ends_a_constant_column": bool(np.any((least == greatest) & (np.abs(pair.target - least) > 0))),
        }
        return LIBRARY.cause_of(kind, options | circumstances)

    def untouched(self) -> "Dpmm | None":
        return None if self.stock else replace(self, stock=True)

    def prepare(self, say: Callable[[str], None]) -> None:
        if self.as_library and self.is_elsewhere and not self.as_library.python:
            from audit_core.subjects.libraries.environments import python_for

            python_for(LIBRARY, say)

    def twin(self, pair: Pair) -> Subject | None:
        return twin_of(self, pair) if self.takes_codes and self.domain == "given" else None

    def player(self, pair: Pair) -> Player:
        # An environment of dpmm's own imports this module, and lacks what starts a host.
        from audit_core.subjects.libraries.dpmm.players import player_for

        return player_for(self, pair)
