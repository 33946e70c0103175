"""What a survey has measured, kept in the cache so that the same command resumes it."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from audit_core.game.fingerprint import library_versions
from audit_core.outputs import cache_root, written_whole
from audit_core.report.records import Record
from audit_core.subjects.libraries.library import Library

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = _PACKAGE / "subjects" / "libraries"
_MEASURING = ("attacks", "bounds", "game", "hunting", "observe", "privacy", "subjects", "tables", "tracing")


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def adapter_digest(library: Library) -> str:
    """Of all that decides how the library is called. What is only said about it may change without a new run."""
    own = [file for file in library.folder.glob("*.py") if file.name != "about.py"]
    return _digest([*own, *_LIBRARIES.glob("in_host/*.py"), library.folder / library.environment.pins_file])


@cache
def engine_digest() -> str:
    """Of the code that traces and hunts, apart from the libraries' own packages."""
    files = {file for name in _MEASURING for file in (_PACKAGE / name).rglob("*.py")}
    return _digest(files - set(_LIBRARIES.glob("*/*.py"))) + repr(library_versions())


@dataclass(frozen=True)
class Store:
    """With `fresh`, nothing is recalled."""

    fresh: bool

    def part(self, key: object, seconds: float, measure: Callable[[], Record]) -> Record:
        """What was kept under `key`, if it had at least these `seconds`; or else what `measure` gives now."""
        path = cache_root() / "survey" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:40]}.json"
        with suppress(OSError, ValueError, LookupError, TypeError):  # then it is measured again
            kept = json.loads(path.read_bytes())
            if not self.fresh and kept["allowed"] >= seconds:
                return kept["part"]
        part = measure()
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as file:
                file.write(json.dumps({"allowed": seconds, "part": part}).encode())
        return part
