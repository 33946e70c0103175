"""How each kind of Subject becomes code that a host can trace. No other module of this package tells them apart."""

import base64
import gc
import linecache
import pickle
import sys
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np

from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.code import Code
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.releases import SELECTED, Batch
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import Pair

# The simulation is audited code that lives in this project. dpmm's engine is not: there, only dpmm's lines count.
_SIMULATION = [f"audit_core.subjects.{name}" for name in ("simulated", "marginals.adaptive", "marginals.sampler")]
_LONGEST_BUILT_IN_FIT = 86_400.0


@dataclass(frozen=True)
class Traceable:
    """A Subject, as one trace hands it to its hosts."""

    subject: Subject
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex)  # each trace gets new hosts
    sources: dict[str, str] = field(default_factory=dict, repr=False)  # of live functions, by file or notebook cell
    started: float = field(default_factory=time.time, repr=False)

    @classmethod
    def of(cls, subject: Subject) -> "Traceable":
        """In the process that holds the user's objects, since only that one knows the text of a notebook's cells."""
        if not isinstance(subject, Hosted):
            return cls(subject)
        if subject.code.path:
            return cls(subject, sources=dict(subject.code.cells))
        # A function that travels as bytecode loses the name of its file, so it is looked for among the living ones.
        pickled, codes = (
            subject.code.content,
            (each.__code__ for each in gc.get_objects() if type(each) is FunctionType),
        )
        files = {
            code.co_filename for code in codes if code.co_linetable in pickled and code.co_name.encode() in pickled
        }
        return cls(subject, sources={file: "".join(linecache.getlines(file)) for file in sorted(files)})

    @property
    def is_users(self) -> bool:
        """Whether it is a user's own code, and not an engine or a library that we call."""
        return isinstance(self.subject, Hosted) and self.subject.code.is_users

    @property
    def is_foreign(self) -> bool:
        """Whether it is a user's or an installed library's. The plain Reading is known to suit our engines."""
        return isinstance(self.subject, Hosted | Installed)

    def with_few_iterations(self) -> "Traceable | None":
        """The same with its library's own inference, cut short. None if no shortcut stands in for that."""
        if not (isinstance(self.subject, Hosted) and self.subject.code.shortcut):
            return None
        return replace(self, subject=replace(self.subject, code=replace(self.subject.code, only_few_iterations=True)))

    @property
    def path(self) -> str:
        """Of the file that the user named, if any."""
        return self.subject.code.path if isinstance(self.subject, Hosted) else ""

    def hosting(self) -> "Hosting":
        """On the machine that will run it, since a library's environment is built there."""
        subject = self.subject
        if isinstance(subject, Installed) or (isinstance(subject, Dpmm) and subject.is_elsewhere):
            subject = subject.hosted()
        setup: dict[str, Any] = {"sources": self.sources, "own_modules": [], "trace": self.load_id}
        if isinstance(subject, Hosted):
            setup |= {"is_built_in": False, **subject.setup}
            return Hosting(subject, subject.code, subject.style, setup)
        setup |= {"is_built_in": True, "own_modules": _SIMULATION if isinstance(subject, Simulated) else []}
        code = Code(
            name=subject.engine,
            content=pickle.dumps(built_in_play),
            search_path=tuple(sys.path),
            timeout=_LONGEST_BUILT_IN_FIT,
            load_id=self.load_id,
        )
        return Hosting(subject, code, "engine", setup)

    def source(self, file: str) -> str:
        """The text of a file of audited code; empty if it cannot be had."""
        if isinstance(self.subject, Hosted) and file == self.path and not self.subject.code.cells:
            return self.subject.code.content.decode("utf-8-sig", errors="replace")
        linecache.checkcache(file)
        return self.sources.get(file) or "".join(linecache.getlines(file))

    def line(self, file: str, number: int) -> str:
        """One line of that."""
        lines = self.source(file).split("\n")
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""


@dataclass(frozen=True)
class Hosting:
    subject: Subject
    code: Code
    what: str  # names the code in messages
    setup: dict[str, Any]

    def table(self, pair: Pair, member: int) -> Any:
        """One of the Pair's tables, as the host takes it."""
        if isinstance(self.subject, Hosted):
            return self.subject.encoded_table(pair, member)
        return base64.b64encode(pickle.dumps((self.subject, pair, member))).decode()

    def offered(self, pair: Pair) -> dict[str, Any]:
        """What a user's code may ask for beside the table."""
        return self.subject.offered(pair) if isinstance(self.subject, Hosted) else {}


def built_in_play(subject: Subject, pair: Pair, member: int) -> Callable[[np.random.Generator], dict[str, Any]]:
    """Called in the host: one fit of a built-in engine on one table, and all that it releases."""
    player, raised = subject.player(pair), _raised_by_dpmm() if isinstance(subject, Dpmm) else []
    if player.batched:  # such a player may calibrate on both tables at its first run, which is no part of a fit
        player.release(member, 1, np.random.default_rng())

    def play(rng: np.random.Generator) -> dict[str, Any]:
        released = player.release(member, 1, rng)
        if raised:
            raise raised.pop()
        run = released if isinstance(released, Batch) else released[0]
        # The other derived numbers are an attacker's, who knows both tables.
        selected = {name: np.asarray(value) for name, value in run.derived.items() if name.startswith(SELECTED)}
        content: dict[str, Any] = {"measured": dict(run.measured), "selected": selected}
        if isinstance(run, Batch):
            return content | {"rows": run.rows, "row_count": run.rows.shape[-1], "files": {}}
        content |= {"rows": [[name, values] for name, values in run.rows], "types": list(run.types)}
        return content | {"row_count": len(run.rows[0][1]), "model": dict(run.model), "files": dict(run.files)}

    return play


@cache
def _raised_by_dpmm() -> list[Exception]:
    """The engine turns dpmm's exceptions into Releases, which lose their lines. In a host, they are also put here."""
    whole_fit: Any = import_module("audit_core.subjects.libraries.dpmm.whole_fit")
    fit_once, raised = whole_fit.fit_once, []

    def keeping_exceptions(*arguments: Any) -> Any:
        try:
            return fit_once(*arguments)
        except Exception as error:
            raised.append(error)
            raise

    whole_fit.fit_once = keeping_exceptions
    return raised
