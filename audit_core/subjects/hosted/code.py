"""A user's function or class, made ready to travel to a host. None of it runs in this process."""

import io
import os
import random
import shutil
import sys
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from audit_core.checks import InputError, check_between

DEFAULT_TIMEOUT = 300.0
TIMEOUT_RANGE = (0.1, 86_400)


@dataclass(frozen=True, kw_only=True)
class Code:
    """It travels with the Scenario, so workers need no copy of the file."""

    name: str
    content: bytes = field(repr=False)  # the file's source or, with no `path`, a pickle made by this process
    path: str = ""
    python: str = ""
    search_path: tuple[str, ...] = field(default=(), repr=False)
    timeout: float = DEFAULT_TIMEOUT
    is_pinned: bool = False  # its environment never changes, so the files that it reads need no watching
    load_id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)  # each audit gets a new host


class _Reseeding(cloudpickle.Pickler):  # type: ignore[misc]
    """Copies of a random generator that the function holds would repeat the same noise in every worker."""

    def reducer_override(self, held: Any) -> Any:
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
            _Reseeding(pickled := io.BytesIO()).dump(source)
        except Exception as error:
            raise InputError(f"The {what} cannot be sent to a worker ({error}). Give {form}.") from error
        name = getattr(source, "__name__", type(source).__name__)
        return Code(name=name, content=pickled.getvalue(), search_path=tuple(sys.path), timeout=timeout)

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
        path=str(path),
        # Not resolved: a virtual environment's python is a link, and following it would leave the environment.
        python=str(Path(interpreter).absolute()) if interpreter else "",
        search_path=(str(path.parent),),
        timeout=timeout,
    )
