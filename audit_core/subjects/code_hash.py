"""A hash of the audited code, by which a report can later be held against what is deployed."""

import hashlib
import inspect
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path

from audit_core.subjects.base import Subject
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.library import PublicLibrary

_PYTHON_SOURCE = 1  # as modulefinder calls that kind of file


@dataclass(frozen=True)
class CodeHash:
    """`covers` says in words what went into it."""

    sha256: str
    covers: str


def _of_files(paths: list[Path], covers: str) -> CodeHash:
    """For one file, it is what `sha256sum` prints."""
    return CodeHash(hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest(), covers)


def _of_folder(folder: Path, covers: str) -> CodeHash:
    return _of_files(sorted(folder.rglob("*.py"), key=Path.as_posix), covers)


def _of_script(path: Path, cells: Sequence[tuple[str, str]]) -> CodeHash:
    """With the modules that it imports from its own folder. Nothing is run to find them."""
    finder = ModuleFinder(path=[str(path.parent)])
    with suppress(Exception):  # what was found until then is still named
        source = "\n".join(text for _, text in cells).encode() or path.read_bytes()
        finder.load_module("__main__", io.BytesIO(source), str(path), ("", "rb", _PYTHON_SOURCE))  # type: ignore[arg-type]
    imported = {Path(file) for module in finder.modules.values() if (file := getattr(module, "__file__", None))}
    paths = [path, *sorted(imported - {path}, key=Path.as_posix)]
    return _of_files(paths, ", ".join(each.relative_to(path.parent).as_posix() for each in paths))


def _file_of(given: object) -> str | None:
    defined = given if inspect.isroutine(given) or inspect.isclass(given) else type(given)
    try:
        return inspect.getsourcefile(defined)
    except (TypeError, OSError):  # compiled, or typed at a prompt
        return None


def code_hash(subject: Subject, given: object = None) -> CodeHash:
    """`given` is the function or class, if the user gave one and not the name of a file."""
    if isinstance(subject, Hosted):
        path = subject.code.path or _file_of(given)
        if path and Path(path).is_file():
            return _of_script(Path(path), subject.code.cells)
        return CodeHash(hashlib.sha256(subject.code.content).hexdigest(), "the pickled object, which has no file")
    if isinstance(subject, Dpmm) and not subject.is_elsewhere and (spec := find_spec("dpmm")) and spec.origin:
        return _of_folder(Path(spec.origin).parent, "every source file of dpmm")
    if isinstance(subject, PublicLibrary):
        pins = "\n".join(subject.library.pins).encode()
        return CodeHash(hashlib.sha256(pins).hexdigest(), f"the versions that we pin for {subject.library.name}")
    return _of_folder(Path(__file__).with_name("marginals"), "the simulation's algorithms")
