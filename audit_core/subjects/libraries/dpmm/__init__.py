"""dpmm's models and pipelines as a Subject. Nothing imports dpmm itself until a run is played."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from audit_core.checks import InputError, check_between, check_choice
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.subjects.base import Player, Subject
from audit_core.subjects.libraries.dpmm import advice
from audit_core.subjects.libraries.dpmm.options import PIPELINE_OPTIONS, check_options
from audit_core.subjects.marginals.sampling import seconds_to_synthesise
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.subjects.releases import Batch, Release
from audit_core.subjects.simulated import twin_of
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY

if TYPE_CHECKING:
    from audit_core.subjects.libraries.dpmm.fixed import FixedGraph
    from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

INTERFACES = ("model", "pipeline")
DOMAINS = ("given", "inferred")
BINNING_EPSILON = 0.1  # what dpmm's pipelines spend on binning by default, on top of ε
_TAKEN_BY_PIPELINE = (*PIPELINE_OPTIONS, "compress", "n_jobs", "max_model_size")
_CLASS_NAMES = {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}
_SECONDS_PER_NOISY_CELL = 4e-4
_SECONDS_PER_STOCK_FIT = 30.0
_SECONDS_PER_ADAPTIVE_COLUMN = {"mst": 0.008, "aim": 0.014, "privbayes": 0.008}


def why_absent() -> str:
    """Empty where the dpmm engines can run."""
    if find_spec("dpmm"):
        return ""
    return (
        "The dpmm engines need dpmm 0.1.9, which installs on Python 3.11 only, and it is not installed in this "
        f"Python {sys.version_info.major}.{sys.version_info.minor}. Use Python 3.11 or the simulated engine, "
        "or give --library dpmm:mst, which builds an environment for it."
    )


@dataclass(frozen=True, kw_only=True)
class Dpmm(MarginalSubject):
    """`stock` leaves dpmm untouched. Otherwise its slow inference, which only post-processes, is replaced."""

    stock: bool = False
    interface: str = "model"
    domain: str = "given"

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
    def engine(self) -> str:
        return "dpmm-stock" if self.stock else "dpmm"

    @property
    def evidence_about(self) -> str:
        if self.stock:
            return "dpmm end to end, untouched"
        steps = "preprocessing, calibration" if self.is_pipeline else "calibration"
        return f"dpmm's privacy-critical code: its {steps}, counting, noise and, on an adaptive graph, selection"

    @property
    def is_pipeline(self) -> bool:
        return self.interface == "pipeline"

    @property
    def takes_codes(self) -> bool:
        return not self.is_pipeline

    @property
    def compresses(self) -> bool:
        return bool(dict(self.options).get("compress", self.is_pipeline))

    @property
    def stores(self) -> bool:
        return bool(dict(self.options).get("store"))

    @property
    def binning_epsilon(self) -> float | None:
        """None where a pipeline bins without privacy."""
        spent = dict(self.options).get("proc_epsilon", BINNING_EPSILON) if self.is_pipeline else 0.0
        return None if spent is None else float(spent)

    def _interface(self) -> tuple[str, str]:
        return self.interface, self.domain

    def _pure_budget(self) -> float | None:
        return self.epsilon + (self.binning_epsilon or 0) if self.is_pipeline or self.generator == "privbayes" else None

    def settings(self) -> dict[str, Any]:
        adaptive = {"interface": self.interface, "domain": self.domain} if self.graph == "adaptive" else {}
        return super().settings() | adaptive

    def constructor(self) -> tuple[str, dict[str, Any]]:
        """The name of dpmm's class and its arguments. The default n_jobs would fork a pool for every call."""
        settings: dict[str, Any] = {"compress": self.compresses, "n_jobs": 1, **dict(self.options)}
        settings.pop("store", None)
        if self.is_pipeline:
            own = {name: settings.pop(name) for name in _TAKEN_BY_PIPELINE if name in settings}
            settings = own | ({"gen_kwargs": settings} if settings else {})
        name = _CLASS_NAMES[self.generator] + ("Pipeline" if self.is_pipeline else "GM")
        return name, {"epsilon": self.epsilon, "delta": self.delta, **settings}

    def why_this_claim(self, relation: str) -> list[str]:
        return [*advice.about_binning(self), *super().why_this_claim(relation)]

    def notes(self, relation: str) -> list[str]:
        return [*super().notes(relation), *advice.notes(self)]

    def not_tested(self) -> list[str]:
        return [*super().not_tested(), *advice.not_tested(self)]

    def remedy(self, cause: str, pair: Pair) -> str | None:
        return advice.remedy(self, cause, pair)

    def script(self, pair: Pair) -> str:
        return advice.script(self)

    def for_hunt(self) -> Self:
        return replace(self, options=(("store", True), *self.options)) if self.is_pipeline else self

    def twin(self, pair: Pair) -> Subject | None:
        return twin_of(self, pair) if self._interface() == ("model", "given") else None

    def player(self, pair: Pair) -> Player:
        return _DpmmPlayer(self, pair)


class _DpmmPlayer(Player):
    def __init__(self, subject: Dpmm, pair: Pair) -> None:
        if reason := why_absent():
            raise InputError(reason)
        if subject.generator == "aim" and subject.graph == "adaptive" and len(pair.schema) < 2:
            raise InputError("dpmm's AIM needs at least 2 columns.")
        self._subject, self._pair = subject, pair
        graph = subject.known_graph(pair)
        self.batched = bool(graph) and not subject.stock
        if subject.stock:
            self.seconds_per_run = _SECONDS_PER_STOCK_FIT
        elif graph:
            noise = _SECONDS_PER_NOISY_CELL * graph.measured_cells
            self.seconds_per_run = noise + seconds_to_synthesise(graph, subject.synthetic_rows)
        else:
            self.seconds_per_run = _adaptive_seconds(subject, pair)

    @cached_property
    def _fits(self) -> "FixedGraph | WholeFit":
        from audit_core.subjects.libraries.dpmm.fixed import FixedGraph
        from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

        return (FixedGraph if self.batched else WholeFit)(self._subject, self._pair)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        return self._fits.release(member, count, rng)


def _adaptive_seconds(subject: Dpmm, pair: Pair) -> float:
    bins = max(5, math.cbrt(len(pair.values)))
    sizes = [len(column.labels) if column.kind == CATEGORY else bins for column in pair.schema]
    columns = len(sizes) + (int(np.isnan(pair.values).any(axis=0).sum()) if subject.is_pipeline else 0)
    steps = _SECONDS_PER_ADAPTIVE_COLUMN[subject.generator] * columns * (1 + columns / 12) * (1 + subject.is_pipeline)
    return steps + _SECONDS_PER_NOISY_CELL / 2 * float(np.sum(np.square(sizes)))
