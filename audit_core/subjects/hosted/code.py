"""A user's function or class, made ready to travel to a host. None of it runs in this process."""

import io
import math
import os
import random
import shutil
import sys
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd

from audit_core.errors import InputError, check_between
from audit_core.limits import DEFAULT_TIMEOUT, TIMEOUT_RANGE
from audit_core.subjects.hosted.literals import literals_of_file, literals_of_object
from audit_core.subjects.releases import Halt
from audit_core.tables.pair import Pair

_LEAST_ROWS = 10
_ROWS_OF_A_PART = 100  # a shorter list may be part of the table only if it is just as long


class HeldRows(NamedTuple):
    """A table, an array or a list that is long enough to hold people."""

    rows: int
    columns: frozenset[str]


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
        if isinstance(held, np.random.Generator):
            return np.random.default_rng, ()
        if isinstance(held, np.random.RandomState | np.random.BitGenerator | random.Random):
            return type(held), ()
        return super().reducer_override(held)


def load_code(what: str, source: Any, *, python: str = "", timeout: float = DEFAULT_TIMEOUT) -> Code:
    """`source` is FILE.py:NAME or the object itself. `what` is the option that gave it, for messages."""
    check_between("timeout", timeout, *TIMEOUT_RANGE)
    form = "FILE.py:FUNCTION" if what == "mechanism" else "FILE.py:NAME"
    interpreter = python and shutil.which(str(Path(python).expanduser()))
    if python and not interpreter:
        raise InputError(f"python must be the path of a Python interpreter; {python!r} cannot be run.")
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
        )

    file, _, name = str(source).rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"{what} must look like {form}; got {source!r}.")
    path = Path(file).expanduser().absolute()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} file {file}: {error.strerror}.") from error
    return Code(
        name=name,
        content=content,
        literals=literals_of_file(path),
        path=str(path),
        # Not resolved: a virtual environment's python is a link, and following it would leave the environment.
        python=str(Path(interpreter).absolute()) if interpreter else "",
        search_path=(str(path.parent),),
        timeout=timeout,
        is_users=True,
    )
