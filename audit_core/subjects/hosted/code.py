"""A user's function or class, made ready to travel to a host. None of it runs in this process."""

import io
import math
import os
import random
import re
import shlex
import shutil
import sys
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd

from audit_core.errors import InputError, check_between
from audit_core.limits import DEFAULT_TIMEOUT, TIMEOUT_RANGE
from audit_core.subjects.hosted.literals import literals_of_file, literals_of_object
from audit_core.subjects.hosted.notebook import cells_of
from audit_core.subjects.releases import Halt
from audit_core.tables.pair import Pair

PLACEHOLDERS = ("data", "out", "epsilon", "delta", "rows")  # in a script's arguments
# The libraries whose folders have a shortcut.py, each with the names by which a source shows that it calls them.
SHORTCUTS = {"dpmm": {"dpmm"}, "smartnoise": {"snsynth"}, "opendp": {"opendp", "mbi"}}
_LEAST_ROWS = 10
_ROWS_OF_A_PART = 100  # a shorter list may be part of the table only if it is just as long


class HeldRows(NamedTuple):
    """A table, an array or a list that is long enough to hold people."""

    rows: int
    columns: frozenset[str]


class TableFile(NamedTuple):
    """The file of the audited table, with its separator and its decimal mark."""

    path: str
    sep: str = ","
    decimal: str = "."


@dataclass(frozen=True, kw_only=True)
class Code:
    """It travels with the Scenario, so workers need no copy of the file."""

    name: str
    content: bytes = field(repr=False)  # the file's source or, with no `path`, a pickle made by this process
    literals: frozenset[str] = field(default=frozenset(), repr=False)  # the strings and names in its source
    held: tuple[HeldRows, ...] = field(default=(), repr=False)  # by a live object, in its globals or otherwise
    path: str = ""
    python: str = ""
    search_path: tuple[str, ...] = field(default=(), repr=False)
    timeout: float = DEFAULT_TIMEOUT
    is_pinned: bool = False  # its environment never changes, so the files that it reads need no watching
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)  # each audit gets a new host
    is_users: bool = False  # and not an engine or an adapter of ours
    arguments: tuple[str, ...] | None = None  # of a script. None for a function or a class
    cells: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # of a script: each one's file name and source
    table_file: TableFile | None = None  # where it reads this, it gets the audit's table
    shortcut: str = ""  # the library whose slow inference is replaced
    only_few_iterations: bool = False  # and that is not replaced, but cut short

    def holds_table(self, pair: Pair) -> bool:
        """Whether it has rows under one of the Pair's column names, or about as many rows as the real table."""
        names, rows = set(pair.schema.names), len(pair.values)
        is_made_up = all(len(name) == 1 for name in names)
        least = max(rows // 2, min(rows, _ROWS_OF_A_PART)) if pair.real_rows else math.inf
        return any(
            names & each.columns or (is_made_up and len(each.columns) > 1) or least <= each.rows <= rows
            for each in self.held
        )


def round_its_argument(what: str, how: str) -> Halt:
    """For code that has the table by another way, and so has the target in every fit."""
    return Halt(
        f"The {what} {how}. If that is the private table, no test can see it leak, since the audit varies only the "
        "table that it passes. Let the code take all that is private from that argument.",
        is_undecided=True,
    )


class _Reseeding(cloudpickle.Pickler):  # type: ignore[misc]
    """Copies of a random generator that the function holds would repeat the same noise in every worker."""

    literals: frozenset[str] = frozenset()  # of the functions and classes that it has met

    modules: frozenset[str] = frozenset()  # that those and its other objects come from
    held: tuple[HeldRows, ...] = ()

    def persistent_id(self, held: Any) -> None:
        """Pickle calls this for every object, lists too."""
        shape = (len(held),) if isinstance(held, list) else getattr(held, "shape", None)
        if isinstance(shape, tuple) and shape and isinstance(shape[0], int) and shape[0] >= _LEAST_ROWS:
            names = pd.DataFrame(held).columns if isinstance(held, pd.DataFrame | pd.Series) else []
            self.held += (HeldRows(shape[0], frozenset(map(str, names))),)

    def reducer_override(self, held: Any) -> Any:
        if found := set(literals_of_object(held)):
            self.literals |= found
        self.modules |= {held.__name__ if isinstance(held, ModuleType) else str(getattr(held, "__module__", ""))}
        if isinstance(held, np.random.Generator):
            return np.random.default_rng, ()
        if isinstance(held, np.random.RandomState | np.random.BitGenerator | random.Random):
            return type(held), ()
        return super().reducer_override(held)


def _interpreter(python: str) -> str:
    found = python and shutil.which(str(Path(python).expanduser()))
    if python and not found:
        raise InputError(f"python must be the path of a Python interpreter; {python!r} cannot be run.")
    # Not resolved: a virtual environment's python is a link, and following it would leave the environment.
    return str(Path(found).absolute()) if found else ""


def _of_file(what: str, file: str, name: str, python: str, timeout: float) -> Code:
    path = Path(file).expanduser().absolute()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} file {file}: {error.strerror}.") from error
    cells = cells_of(content, path) if what == "script" and path.suffix == ".ipynb" else ()
    literals = literals_of_file(path, cells)
    return Code(
        name=name or path.name,
        content=b"" if cells else content,
        cells=cells,
        literals=literals,
        path=str(path),
        python=_interpreter(python),
        search_path=(str(path.parent),),
        timeout=timeout,
        is_users=True,
        shortcut=_library_among(literals),
    )


def _library_among(modules: Iterable[str]) -> str:
    names = {part for name in modules for part in name.split(".")}
    return next((library for library, needed in SHORTCUTS.items() if needed <= names), "")


def load_script(command: Any, *, python: str = "", timeout: float = DEFAULT_TIMEOUT) -> Code:
    """`command` is a script or a notebook and its arguments, as a shell would take them."""
    form = 'script must look like "make.py {data} {out}" or "make.ipynb"'
    if not isinstance(command, str | os.PathLike):
        raise InputError(f"{form}; got a {type(command).__name__}.")
    try:
        text = str(command).replace("\\", "\\\\") if os.name == "nt" else str(command)
        words = [str(command)] if os.path.isfile(command) else shlex.split(text)  # noqa: PTH113 (it never raises)
    except ValueError as error:
        raise InputError(f"{form}; got {command!r} ({error}).") from None
    if words and re.fullmatch(r"python[\d.]*", words[0]):
        del words[0]
    if not words or not words[0].endswith((".py", ".ipynb")):
        raise InputError(f"{form}; got {str(command)!r}. Another interpreter is named apart from it (--python).")
    if unknown := set(re.findall(r"\{(\w+)\}", " ".join(words[1:]))) - set(PLACEHOLDERS):
        known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
        raise InputError(f"A script's arguments may hold {known}; got {{{min(unknown)}}}.")
    code = _of_file("script", words[0], "", python, timeout)
    try:
        cells = code.cells or ((code.path, decode_source(code.content)),)
    except (SyntaxError, UnicodeDecodeError):
        raise InputError(f"{code.name} is not UTF-8 text.") from None
    return replace(code, arguments=tuple(words[1:]), cells=cells)


def load_code(what: str, source: Any, *, python: str = "", timeout: float = DEFAULT_TIMEOUT) -> Code:
    """`source` is FILE.py:NAME or the object itself. `what` is the option that gave it, for messages."""
    check_between("timeout", timeout, *TIMEOUT_RANGE)
    form = "FILE.py:FUNCTION" if what == "mechanism" else "FILE.py:NAME"
    _interpreter(python)
    if not isinstance(source, str | os.PathLike):
        if not (callable(source) or hasattr(source, "fit")):
            raise InputError(f"{what} must be {form}, a function or a class; got a {type(source).__name__}.")
        if python:
            raise InputError(f"Another interpreter needs the {what} as {form}, not as an object.")
        try:
            (pickler := _Reseeding(pickled := io.BytesIO())).dump(source)
        except Exception as error:
            raise InputError(f"The {what} cannot be sent to a worker ({error}). Give {form}.") from error
        name = getattr(source, "__name__", type(source).__name__)
        return Code(
            name=name,
            content=pickled.getvalue(),
            literals=pickler.literals,
            held=pickler.held,
            search_path=tuple(sys.path),
            timeout=timeout,
            is_users=True,
            shortcut=_library_among([*pickler.literals, *pickler.modules]),
        )

    file, _, name = str(source).rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"{what} must look like {form}; got {source!r}.")
    return _of_file(what, file, name, python, timeout)
