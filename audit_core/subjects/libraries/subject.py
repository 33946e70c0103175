"""A public library as a Subject: its adapter, hosted in the library's own environment."""

import hashlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from audit_core.checks import InputError, check_choice, check_flag
from audit_core.option_text import Option
from audit_core.privacy.claims import RELATIONS, Claim
from audit_core.subjects.base import Player, Provenance, Subject
from audit_core.subjects.hosted.code import DEFAULT_TIMEOUT, load_code
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.library import Cause, Library
from audit_core.tables.pair import Pair

_SHARED = Path(__file__).with_name("in_host")
_SCRIPT = """{code}

def play(table, schema, folder):
    returned = synthesize(table, schema, folder, np.random.default_rng(), {arguments})
    rows, numbers = returned if isinstance(returned, tuple) else (returned, [])
    return rows, {{"": numbers}}
"""
# What a script needs not: the imports of the adapter's neighbours, and the functions that lead to our shortcuts.
_NOT_IN_A_SCRIPT = re.compile(
    r"^from (__future__|public_schema) import [^\n]*\n|^(@cache\n)?def _shorten\b.*?(?=^\S)", re.M | re.S
)


@dataclass(frozen=True, kw_only=True)
class Installed(Subject):
    name: str
    algorithm: str
    python: str = ""  # in place of the environment that would be built
    timeout: float = DEFAULT_TIMEOUT
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)  # each audit gets a new host

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(f"An algorithm of {self.name}", self.algorithm, self.library.algorithms)
        allowed = [*self.library.defaults, *["stock"] * self.library.algorithms[self.algorithm].has_shortcut]
        for name, value in self.options:
            if name not in allowed:
                raise InputError(
                    f"{self.name}:{self.algorithm} has no option {name!r}; it takes {', '.join(allowed) or 'none'}."
                )
            check_flag(name, value)
        if self.delta == 0 and self._kind != "pure":
            raise InputError(f"{self.name}:{self.algorithm} cannot give δ = 0. Choose a δ between 0 and 1.")

    @property
    def library(self) -> Library:
        return LIBRARIES[self.name]

    @property
    def _kind(self) -> str:
        return self.library.algorithms[self.algorithm].claim

    @property
    def is_stock(self) -> bool:
        return not self.library.algorithms[self.algorithm].has_shortcut or bool(dict(self.options).get("stock"))

    @property
    def engine(self) -> str:
        return f"{self.name}:{self.algorithm}" + "-stock" * self.is_stock

    @property
    def evidence_about(self) -> str:
        what = self.library.distribution + ("" if self.python else f" {self.library.version}")
        return (
            f"{what} end to end, untouched"
            if self.is_stock
            else f"{what}: its own preprocessing, calibration, selection, noise and sampling"
        )

    @property
    def takes_codes(self) -> bool:
        return False

    @property
    def identity(self) -> tuple[object, ...]:
        return self.engine, self.options, self.synthetic_rows

    @property
    def code_key(self) -> str:
        adapter = (self.library.folder / "adapter.py").read_bytes()
        return hashlib.sha256(repr((self.library.pins, adapter, self.python)).encode()).hexdigest()

    @property
    def only_resumes(self) -> bool:
        return bool(self.python)

    def settings(self) -> dict[str, Any]:
        host = {"python": self.python} if self.python else {}
        library = {"library": f"{self.name}:{self.algorithm}", **host, "timeout": self.timeout}
        return library | self._budget_and_options() | {"synthetic_rows": self.synthetic_rows}

    def claim(self, relation: str, kind: str = "") -> Claim:
        usual = "zcdp" if self._kind == "zcdp" else "approx"
        return Claim(
            kind=kind or usual,
            epsilon=self.epsilon,
            delta=0.0 if self._kind == "pure" else self.delta,
            relation=relation,
        )

    @property
    def usual_relation(self) -> str:
        return self.library.relation

    @property
    def least_rows(self) -> int:
        return self.library.algorithms[self.algorithm].least_rows

    def notes(self, relation: str) -> list[str]:
        own = self.library.relation
        other = f" It makes no such claim for {RELATIONS[relation]}, which was tested here." * (relation != own)
        return [f"{self.name} is calibrated for {RELATIONS[own]}: {self.library.claim_source}{other}"]

    def not_tested(self) -> list[str]:
        shortcut = ["Its own inference: ours stood in. Option stock=true plays the untouched library."] * (
            not self.is_stock
        )
        return [*shortcut, f"Timing, printed text and objects in memory. {self.library.saves}"]

    def _known(self, cause: str) -> Cause | None:
        return self.library.cause_of(cause, {"algorithm": self.algorithm, **dict(self.options)})

    def remedy(self, cause: str, pair: Pair | None = None) -> str | None:
        return known.remedy if (known := self._known(cause)) else None

    def traced(self, cause: str) -> str:
        # Another environment may hold another version.
        return f"{known.source} {known.warning}".strip() if (known := self._known(cause)) and not self.python else ""

    def untouched(self) -> "Installed | None":
        return None if self.is_stock else replace(self, options=(*self.options, ("stock", True)))

    def _arguments(self, *, stock: bool) -> dict[str, Option]:
        claim = self.claim(self.usual_relation)
        budget = {"epsilon": self.epsilon, "delta": claim.delta, "rho": claim.rho if claim.delta else None}
        return {
            **budget,
            "rows": self.synthetic_rows,
            "algorithm": self.algorithm,
            **self.library.defaults,
            **dict(self.options),
            "stock": stock,
        }

    def script(self, pair: Pair) -> str:
        files = (_SHARED / "public_schema.py", self.library.folder / "adapter.py")
        code = "\n\n".join(_NOT_IN_A_SCRIPT.sub("", path.read_text(encoding="utf-8")) for path in files)
        return _SCRIPT.format(
            code=code, arguments=", ".join(f"{key}={value!r}" for key, value in self._arguments(stock=True).items())
        )

    def prepare(self, say: Callable[[str], None]) -> None:
        if not self.python:
            python_for(self.library, say)

    def hosted(self) -> Hosted:
        """On this machine, which on a cluster is a worker's."""
        python = self.python or str(python_for(self.library))
        code = load_code(
            "synthesizer", f"{self.library.folder / 'adapter.py'}:synthesize", python=python, timeout=self.timeout
        )
        code = replace(code, search_path=(str(_SHARED),), load_id=self.load_id, is_pinned=not self.python)
        options = tuple(self._arguments(stock=self.is_stock).items())
        return Hosted(epsilon=self.epsilon, delta=self.delta, options=options, code=code, style="synthesizer")

    def player(self, pair: Pair) -> Player:
        return _LibraryPlayer(self, pair)


class _LibraryPlayer(Player):
    def __init__(self, subject: Installed, pair: Pair) -> None:
        self._subject, self._pair = subject, pair

    @cached_property
    def _hosted(self) -> Player:
        return self._subject.hosted().player(self._pair)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Any:
        return self._hosted.release(member, count, rng)

    def rest(self) -> Provenance:
        return self._hosted.rest()


def library_subject(named: str, **settings: Any) -> Installed:
    """`named` is NAME or NAME:ALGORITHM; the first algorithm is the default."""
    name, _, algorithm = str(named).casefold().partition(":")
    check_choice("library", name, LIBRARIES)
    return Installed(name=name, algorithm=algorithm or next(iter(LIBRARIES[name].algorithms)), **settings)
