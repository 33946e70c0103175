"""What a survey has measured, kept in the cache so that the same command resumes it."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from audit_core.game.play.code_versions import library_versions
from audit_core.outputs import cache_root
from audit_core.present.saved import write
from audit_core.subjects.libraries.library import Library

Measured = TypeVar("Measured")

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = _PACKAGE / "subjects" / "libraries"
_MEASURING = ("game", "privacy", "questions/hunt", "questions/trace", "subjects", "tables", "tracer")


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def adapter_digest(library: Library) -> str:
    """Of all that decides how the library is called. What is only said about it may change without a new run."""
    own = [file for file in library.folder.glob("*.py") if file.name not in ("about.py", "scripts.py")]
    return _digest([*own, *_LIBRARIES.glob("in_host/*.py"), library.folder / library.environment.pins_file])


@cache
def engine_digest() -> str:
    """Of the code that traces and hunts, apart from the libraries' own packages."""
    files = {file for name in _MEASURING for file in (_PACKAGE / name).rglob("*.py")}
    return _digest(files - set(_LIBRARIES.glob("*/*.py"))) + repr(library_versions())


def kept_or_measured(
    model: type[Measured], key: object, measure: Callable[[], Measured], *, seconds: float = 0, fresh: bool
) -> Measured:
    """What was kept under `key`, if it was allowed at least these `seconds`; or else what `measure` gives now."""
    path = cache_root() / "survey" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:40]}.json"
    adapter = TypeAdapter(model)
    with suppress(OSError, ValueError, TypeError):  # then it is measured again
        allowed, kept = json.loads(path.read_bytes())
        if not fresh and allowed >= seconds:
            return adapter.validate_python(kept)
    measured = measure()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, json.dumps([seconds, adapter.dump_python(measured)]).encode())
    return measured
