"""dpmm's models and pipelines as a Subject. Nothing imports dpmm itself until a run is played."""

import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from audit_core.errors import InputError
from audit_core.subjects.base import Player, Reuse, Scope, Subject
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.dpmm import scope, script
from audit_core.subjects.libraries.dpmm.about import LIBRARY
from audit_core.subjects.libraries.dpmm.local_player import LocalPlayer
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.libraries.library import Cause, Library, PublicLibrary
from audit_core.subjects.option_text import Option
from audit_core.subjects.simulated import twin_of
from audit_core.tables.pair import Pair

# An environment of dpmm's own imports this module, and lacks what installs a library or starts a host.
if TYPE_CHECKING:
    from audit_core.subjects.hosted.subject import Hosted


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
class Dpmm(DpmmSettings, PublicLibrary):
    """Its fits run in this process if dpmm is installed here, or else in an environment that has it."""

    as_library: AsLibrary | None = None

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

    def scope(self, relation: str) -> Scope:
        return scope.of_dpmm(self, self._algorithms_scope(relation), is_elsewhere=self.is_elsewhere)

    def script(self, pair: Pair) -> str:
        return script.script_of(self)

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

    def hosted(self) -> "Hosted":
        """Its adapter, which makes the same Subject anew in the other environment and fits that."""
        from audit_core.subjects.libraries.hosted_adapter import hosted_adapter

        assert self.as_library
        arguments = {
            "epsilon": self.epsilon,
            "delta": self.delta,
            "rows": self.synthetic_rows,
            "algorithm": self.generator,
            "interface": self.interface,
            "stock": self.stock,
            **dict(self.options),
        }
        where = self.as_library
        return hosted_adapter(LIBRARY, arguments, python=where.python, timeout=where.timeout, load_id=where.load_id)

    def player(self, pair: Pair) -> Player:
        if self.generator == "aim" and self.graph == "adaptive" and len(pair.schema) < 2:
            raise InputError("dpmm's AIM needs at least 2 columns.")
        if self.is_elsewhere:
            from audit_core.subjects.libraries.hosted_adapter import HostedOnFirstUse

            return HostedOnFirstUse(self.hosted, pair)
        if reason := why_absent():
            raise InputError(reason)
        return LocalPlayer(self, pair)
