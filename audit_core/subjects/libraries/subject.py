"""A public library as a Subject: its adapter, hosted in the library's own environment."""

import hashlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from audit_core.errors import InputError, check_flag
from audit_core.limits import DEFAULT_TIMEOUT
from audit_core.privacy import conversions
from audit_core.privacy.claims import RELATIONS, Claim
from audit_core.subjects.base import Player, Reuse, Scope, Subject
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.hosted_adapter import IN_HOST, HostedOnFirstUse, hosted_adapter
from audit_core.subjects.libraries.library import SHORTCUT, Algorithm, Cause, Library, PublicLibrary
from audit_core.subjects.option_text import Option
from audit_core.tables.pair import Pair

_SCRIPT = """{code}

def play(table, schema, folder):
    returned = synthesize(table, {schema}, folder, np.random.default_rng(), {arguments})
    rows, numbers = returned if isinstance(returned, tuple) else (returned, [])
    return rows, {{"": numbers}}
"""
# What a script needs not: the imports of the adapter's neighbours.
_NOT_IN_A_SCRIPT = re.compile(r"^(from (__future__|public_schema) import|import shortcut)[^\n]*\n", re.M)


@dataclass(frozen=True, kw_only=True)
class Installed(Subject, PublicLibrary):
    """One algorithm of a library that is called through its adapter."""

    name: str
    algorithm_name: str
    python: str = ""  # in place of the environment that would be built
    timeout: float = DEFAULT_TIMEOUT
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)  # each audit gets a new host

    def __post_init__(self) -> None:
        super().__post_init__()
        allowed = list(self.library.defaults)
        if self._facts.has_shortcut:
            allowed += ["stock", "few_iterations"]
        for name, value in self.options:
            if name not in allowed:
                raise InputError(f"{self._full_name} has no option {name!r}; it takes {', '.join(allowed) or 'none'}.")
            check_flag(name, value)
        if self.delta == 0 and self._facts.claim != "pure":
            raise InputError(f"{self._full_name} cannot give δ = 0. Choose a δ between 0 and 1.")

    @property
    def library(self) -> Library:
        return LIBRARIES[self.name].for_algorithm(self.algorithm)

    @property
    def algorithm(self) -> str:
        return self.algorithm_name

    @property
    def _facts(self) -> Algorithm:
        return self.library.algorithms[self.algorithm]

    @property
    def _full_name(self) -> str:
        return f"{self.name}:{self.algorithm}"

    @property
    def is_stock(self) -> bool:
        """Whether all of the library's own code runs, with no shortcut."""
        return not self._facts.has_shortcut or bool(dict(self.options).get("stock"))

    @property
    def engine(self) -> str:
        return f"{self._full_name}-stock" if self.is_stock else self._full_name

    @property
    def takes_codes(self) -> bool:
        return False

    @property
    def identity(self) -> tuple[object, ...]:
        return self.engine, self.options, self.synthetic_rows

    @property
    def reuse(self) -> Reuse:
        adapter = (self.library.folder / "adapter.py").read_bytes()
        key = hashlib.sha256(repr((self.library.pins, adapter, self.python)).encode()).hexdigest()
        return Reuse(key=key, only_resumes=bool(self.python))

    def settings(self) -> dict[str, Any]:
        host = {"python": self.python} if self.python else {}
        library = {"library": self._full_name, **host, "timeout": self.timeout}
        return library | self._budget_and_options() | {"synthetic_rows": self.synthetic_rows}

    def _promise(self, relation: str, kind: str) -> Claim:
        has_own_keys = self.library.share_of_delta_for_keys and not dict(self.options).get("public_schema")
        usual = "zcdp" if self._facts.claim == "zcdp" and not has_own_keys else "approx"
        delta = 0.0 if self._facts.claim == "pure" else self.delta
        return Claim(kind=kind or usual, epsilon=self.epsilon, delta=delta, relation=relation)

    def scope(self, relation: str) -> Scope:
        library = self.library
        what = library.distribution if self.python else f"{library.distribution} {library.version}"
        promise = library.promise
        claim = f"{self.name} claims, in {promise.where}: “{promise.quotation}”"
        if not promise.relation:
            claim += " It does not say which tables are neighbours."
        elif relation != promise.relation:
            claim += f" It makes no such claim for {RELATIONS[relation]}, which was tested here."
        calibration = f"Its noise is sized for {RELATIONS[library.calibrated_for]}: {library.claim_source}"
        scope = Scope(
            evidence_about=f"{what} end to end, untouched",
            notes=[claim, calibration, *library.departures_of(self.algorithm, dict(self.options))],
            not_tested=[f"Timing, printed text and objects in memory. {library.saves}"],
        )
        if not self.is_stock:
            scope.evidence_about = f"{what}: its own preprocessing, calibration, selection, noise and sampling"
            shortcut = f"Its own inference. {SHORTCUT} Option stock=true plays the untouched library."
            scope.not_tested.insert(0, shortcut)
        return scope

    def cause_of(self, kind: LeakKind, pair: Pair, pair_kind: str) -> Cause | None:
        if self.python:
            return None  # another environment may hold another version
        return self.library.cause_of(kind, {"algorithm": self.algorithm, **dict(self.options)})

    def untouched(self) -> "Installed | None":
        return None if self.is_stock else replace(self, options=(*self.options, ("stock", True)))

    def _arguments(self, *, stock: bool) -> dict[str, Option]:
        claim = self.claim(self.library.relation)
        budget = {"epsilon": self.epsilon, "delta": claim.delta, "rho": claim.rho if claim.delta else None}
        if self.library.share_of_delta_for_keys and claim.delta:
            rest = claim.delta * (1 - self.library.share_of_delta_for_keys)
            budget["rho_beside_keys"] = conversions.rho_from_budget(epsilon=self.epsilon, delta=rest)
            budget["delta_of_keys"] = claim.delta - rest
        return {
            **budget,
            "rows": self.synthetic_rows,
            "algorithm": self.algorithm,
            **self.library.defaults,
            **dict(self.options),
            "stock": stock,
        }

    def script(self, pair: Pair) -> str:
        files = (IN_HOST / "public_schema.py", self.library.folder / "adapter.py")
        code = "\n\n".join(_NOT_IN_A_SCRIPT.sub("", path.read_text(encoding="utf-8")) for path in files)
        return _SCRIPT.format(
            code=code,
            schema="with_fine_edges(schema)" if pair.private else "schema",
            arguments=", ".join(f"{key}={value!r}" for key, value in self._arguments(stock=True).items()),
        )

    def prepare(self, say: Callable[[str], None]) -> None:
        if not self.python:
            python_for(self.library, say)

    def hosted(self) -> Hosted:
        """Its adapter, as code for a host."""
        arguments = self._arguments(stock=self.is_stock)
        return hosted_adapter(self.library, arguments, python=self.python, timeout=self.timeout, load_id=self.load_id)

    def player(self, pair: Pair) -> Player:
        return HostedOnFirstUse(self.hosted, pair)
