"""A user's own code as a Subject: a mechanism on integer codes, or a synthesizer or a script on raw tables."""

import hashlib
import math
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import Claim
from audit_core.subjects.base import Player, Provenance, Reuse, Scope, Subject
from audit_core.subjects.hosted import wire
from audit_core.subjects.hosted.code import Code, round_its_argument
from audit_core.subjects.hosted.process import Host, Lost, hosts
from audit_core.subjects.hosted.stand_alone import stand_alone_play
from audit_core.subjects.releases import Halt, Release
from audit_core.subjects.saved_files import release_folder, saved_files
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair

_BARE = re.compile(r"[\w{}./:=+,-]+")
_SCRIPT = """import inspect
import runpy
import sys

sys.path.insert(0, ".")
subject = runpy.run_path({file!r})[{name!r}]  # {hint}


def play(table, schema, folder):
{call}
    rows, numbers = returned if isinstance(returned, (tuple, list)) else (returned, [])
    if isinstance(numbers, dict):
        return rows, {{f"[{{name}}]": values for name, values in numbers.items()}}
    return rows, {{"": numbers}}
"""
_CALL_MECHANISM = """    domain = {{name: len(column["labels"]) for name, column in schema.items()}}
    returned = subject(table, domain, {epsilon!r}, {delta!r}, np.random.default_rng(), **{options!r})"""
_CALL_SYNTHESIZER = """\
    offered = dict(epsilon={epsilon!r}, delta={delta!r}, schema=schema, rng=np.random.default_rng(), folder=folder)
    declared = inspect.signature(subject).parameters
    arguments = {{name: offered[name] for name in declared if name in offered}} | {options!r}
    if inspect.isclass(subject):
        (model := subject(**arguments)).fit(table)
    returned = model.sample({rows}) if inspect.isclass(subject) else subject(table, **arguments)"""


@dataclass(frozen=True, kw_only=True)
class Hosted(Subject):
    """Code that runs in a host, with its options as keyword arguments."""

    code: Code
    style: str  # "mechanism", "synthesizer" or "script"
    is_published: bool = False  # its release is the one to publish, and may have any size

    @property
    def engine(self) -> str:
        return self.style

    @property
    def takes_codes(self) -> bool:
        return self.style == "mechanism"

    @property
    def identity(self) -> tuple[object, ...]:
        return (
            self.style,
            self.options,
            self.code.name + "".join(self.code.arguments or ()),
            0 if self.takes_codes else self.synthetic_rows,
        )

    @property
    def literals(self) -> frozenset[str]:
        return self.code.literals

    @property
    def reuse(self) -> Reuse:
        code = self.code
        if not code.path:  # a live object has no file to key its runs by
            return Reuse(key=None)
        key = hashlib.sha256(
            repr((code.content, code.cells, code.path, code.python, code.shortcut)).encode()
        ).hexdigest()
        return Reuse(key=key, only_resumes=True)

    def settings(self) -> dict[str, Any]:
        code = self.code
        python = {"python": code.python} if code.python else {}
        rows = {} if self.takes_codes else {"synthetic_rows": self.synthetic_rows}
        name = f"{code.path or 'FILE.py'}:{code.name}"
        if code.arguments is not None:
            name = " ".join(
                word if _BARE.fullmatch(word) else shlex.quote(word) for word in (code.path, *code.arguments)
            )
            rows = rows if "{rows}" in name else {}
        return {self.style: name, **python, "timeout": code.timeout, **self._budget_and_options(), **rows}

    def _promise(self, relation: str, kind: str) -> Claim:
        return Claim(kind=kind or "approx", epsilon=self.epsilon, delta=self.delta, relation=relation)

    def scope(self, relation: str) -> Scope:
        scope = Scope(
            evidence_about=f"your own {'function' if self.takes_codes else self.style}, as it was called",
            not_tested=["Side channels such as printed text, timing and files that compiled code writes."],
        )
        if library := self.code.shortcut:
            scope.not_tested.append(
                f"{library}'s own inference at its full length. It only post-processes noisy values, and in the "
                "version "
                "that we pin, ours stood in for it. Its pools of processes ran as one."
            )
        return scope

    @property
    def setup(self) -> dict[str, Any]:
        """What its host is told beside the code."""
        return {"takes_codes": self.takes_codes, "options": dict(self.options), "is_published": self.is_published}

    def encoded_table(self, pair: Pair, member: int) -> Any:
        """One of the Pair's tables, as its host takes it."""
        return wire.encode_table(pair.table(member, with_person=self.code.is_users))

    def offered(self, pair: Pair) -> dict[str, Any]:
        """What its host may hand it beside a table of this Pair."""
        if self.code.holds_table(pair):
            raise round_its_argument(self.style, "holds a table of its own, in a global or another variable")
        offered = {"epsilon": self.epsilon, "delta": self.delta, "schema": pair.schema.described()}
        return {"offered": offered, "rows": self.synthetic_rows, "is_private": not disclosure.may_cache(pair)}

    def script(self, pair: Pair) -> str:
        if self.code.arguments is not None:
            return stand_alone_play(
                self.code, {"epsilon": self.epsilon, "delta": self.delta, "rows": self.synthetic_rows}
            )
        call = _CALL_MECHANISM if self.takes_codes else _CALL_SYNTHESIZER
        values = {"epsilon": self.epsilon, "delta": self.delta, "options": dict(self.options)}
        return _SCRIPT.format(
            file=self.code.path or "FILE.py",
            name=self.code.name,
            hint="the code that was audited" if self.code.path else "put the audited code in this file",
            call=call.format(**values, rows=self.synthetic_rows),
        )

    def player(self, pair: Pair) -> Player:
        return _HostedPlayer(self, pair)


class _HostedPlayer(Player):
    def __init__(self, subject: Hosted, pair: Pair) -> None:
        self._subject, self._pair, self._token = subject, pair, object()
        self._game: dict[str, Any] = {}
        self._vocabulary = disclosure.Vocabulary(pair, subject.literals)

    def release(self, member: int, count: int, rng: np.random.Generator) -> list[Release]:
        return [self._run(member, rng.integers(2**32, size=4).tolist()) for _ in range(count)]

    def rest(self) -> Provenance:
        host = hosts.current
        if host and host.game is self._token and host.close.alive:
            host.game = None
            code, cached = self._subject.code, disclosure.may_cache(self._pair)
            if not cached:
                host.remove_temporary_files()
            with suppress(Lost, Halt):
                reply = host.ask({"files": cached and not code.is_pinned}, code.timeout + 60, "between runs")
                return Provenance(reply["versions"], reply["files"])
        return Provenance()

    def _run(self, member: int, seed: list[int]) -> Release:
        subject = self._subject
        when = f"on the table {'with' if member else 'without'} the target"
        for _ in range(3):
            with suppress(Lost):
                host = hosts.serving(subject.code, subject.style, subject.setup)
                with release_folder(host.folder, is_offered=not subject.takes_codes) as folder:
                    return self._release(self._ask(host, member, seed, folder, when), saved_files(folder), when)
        raise Halt(f"The {subject.style}'s process was killed three times {when}, perhaps for lack of memory.")

    def _ask(self, host: Host, member: int, seed: list[int], folder: Path, when: str) -> dict[str, Any]:
        subject, pair = self._subject, self._pair
        request: dict[str, Any] = {"member": member, "seed": seed, "folder": str(folder)}
        if host.game is not self._token:
            self._game = self._game or {
                "tables": [subject.encoded_table(pair, side) for side in (0, 1)],
                **subject.offered(pair),
            }
            host.game, request["game"] = self._token, self._game
        return host.ask(request, subject.code.timeout, when)

    def _release(self, reply: dict[str, Any], files: dict[str, bytes], when: str) -> Release:
        style = self._subject.style
        if "oversize" in reply:
            raise Halt(f"The {style} returned {reply['oversize']}. Release fewer.")
        if "wrong" in reply:
            raise Halt(
                f"The {style} returned {reply['wrong']} {when}. It must return the synthetic DataFrame, "
                "or that and other numbers: a 1-D array, or a dict of numbers and arrays by name."
            )
        if "error" in reply:
            return self._failure(reply, files)
        columns = [column for _, column in reply["rows"] + reply["index"]]
        opaque = any(
            isinstance(level, dict) and "opaque" in level for each in columns for level in each.get("levels", ())
        )
        return Release(
            rows=[(name, wire.decode_values(column)) for name, column in reply["rows"]],
            types=[self._type_of(column) for _, column in reply["rows"]],
            index=[wire.decode_values(column) for _, column in reply["index"]],
            # A categorical column lists its categories, those that no row has too.
            remarks=reply["remarks"] + "".join(f" {each['levels']}" for each in columns if "ordered" in each),
            measured=self._numbers(np.array(reply["measured"]), reply["names"]),
            files=files,
            unread="objects that have no text" if opaque else "",
            printed=reply["printed"],
        )

    def _numbers(self, flat: Floats, names: list[tuple[str, list[int]]] | None) -> dict[str, Floats]:
        if names is None:
            return {"": flat} if flat.size else {}
        parts = np.split(flat, np.cumsum([math.prod(shape) for _, shape in names]))
        # In brackets, so that no name can be taken for one of the observer's own.
        return {
            f"[{self._vocabulary.shown_name(name)}]": part.reshape(shape)
            for (name, shape), part in zip(names, parts, strict=False)
            if part.size
        }

    def _type_of(self, column: dict[str, Any]) -> str:
        shown = self._vocabulary.shown_name
        held = [shown(kind) for kind in column.get("holds", ()) if kind != "str"]
        return f"{shown(column['type'])} holding {' and '.join(held)}" if held else shown(column["type"])

    def _failure(self, reply: dict[str, Any], files: dict[str, bytes]) -> Release:
        """A class's name that may not be shown becomes part of the text, where an attack still sees it."""
        kind = self._vocabulary.shown_class(reply["error"], reply["written"])
        return Release(
            error=kind,
            message=reply["message"] if kind == reply["error"] else f"{reply['error']}: {reply['message']}",
            raised_at=f"line {reply['line']} of {self._vocabulary.shown_text(reply['file'])}",
            files=files,
            printed=reply["printed"],
        )
