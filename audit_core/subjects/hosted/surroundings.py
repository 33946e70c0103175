"""What the code reads and writes beside its arguments. The host loads this file on its own.

A table that the code fetches for itself is the same in every fit, so no test could see it leak. A file that outlasts a
fit is part of its release, wherever it lies.
"""

from __future__ import annotations

import gc
import io
import os
import re
import sys
import sysconfig
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

# ruff: noqa: PTH110, PTH113, PTH112 (unlike Path's, these functions never raise)
_HEARD = frozenset({"open", "os.rename", "os.link", "os.remove", "sqlite3.connect", "socket.connect"})
_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_PACKAGES = re.compile(r"[\\/]((site|dist)-packages|__pycache__)[\\/]")
_NOT_THE_USERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]), "/proc/", "/sys/", "/dev/")

Place = tuple[str, int]  # a file of the user's, and a line


def _is_installed(file: str) -> bool:
    return file.startswith(_NOT_THE_USERS) or _PACKAGES.search(file) is not None


def _users_place() -> Place | None:
    """The innermost line of the user's own. None while an installed package loads, and may fill its caches."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib"):
            return None
        if not _is_installed(file) and not file.startswith("<frozen"):
            return file, frame.f_lineno
        frame = frame.f_back
    return "", 0


def _resolved(name: Any) -> Path:
    return Path(os.path.realpath(os.fsdecode(name)))


def _entry(name: Any, folder_descriptor: int | None) -> Path:
    """A name in a folder, which may be a link. Only Linux can tell which folder a descriptor stands for."""
    path = Path(f"/proc/self/fd/{folder_descriptor}" if folder_descriptor not in (None, -1) else "", os.fsdecode(name))
    return _resolved(path.parent) / path.name


class Surroundings:
    """It hears Python's own audit events, which tell of every file that is opened, by whatever function."""

    def __init__(self, journal: Any, may_hold_table: Callable[[Path, list[str]], bool], setup: dict[str, Any]) -> None:
        self._journal, self._may_hold_table = journal, may_hold_table
        self._folder, self._is_users = _resolved(setup["host_folder"]), setup["is_users"]
        self._named = {_resolved(each) for each in setup.get("options", {}).values() if isinstance(each, str)}
        self._table = setup["table_file"] and Path(setup["table_file"]["path"])
        self._stamps: dict[str, list[int]] = {}
        self._read: dict[Path | None, Place] = {}  # None stands for another machine
        self._checked: set[tuple[Path | None, tuple[str, ...]]] = set()
        self._ever_written: set[Path] = set()
        self._lingering: set[Path] = set()  # the code may still have them open, as it has a log
        self._open_files: weakref.WeakSet[io.IOBase] = weakref.WeakSet()
        self._searched: set[Path] = set()  # for such files
        self._kept: dict[Path, int] | None = None  # the named files that this fit writes, each with its size before
        self._is_listening = self._is_loading = False
        self.written: dict[Path, list[str]] = {}  # in this fit, each with the lines that opened it
        self.lines_here: Callable[[], list[str]] = list  # a tracer knows them
        self.stand_in: Callable[[Any], Any] = lambda path: path  # for the file that compiled code is about to open
        sys.addaudithook(self._hear)
        self._hear_of_compiled_readers()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _HEARD and self._is_listening:
            self._is_listening = False
            try:
                with suppress(ValueError, TypeError):  # no path, such as a descriptor
                    self._note(event, arguments)
            finally:
                self._is_listening = True

    def _hear_of_compiled_readers(self) -> None:
        """Arrow and Polars open files in compiled code, which raises no event. But each first expands the path."""
        expand = os.path.expanduser

        def expanduser(path: Any) -> Any:
            if not sys._getframe(1).f_globals.get("__name__", "").startswith(("pyarrow", "polars")):
                return expand(path)
            opened = self.stand_in(expand(path))
            self._hear("sqlite3.connect", (opened,))  # which may also read or write
            return opened

        os.path.expanduser = expanduser

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._ever_written.add(path := _resolved(arguments[0]))
            self._note_change(path, appends=bool(arguments[2] & os.O_APPEND))
        elif event in ("open", "sqlite3.connect"):
            self._note_read(path := _resolved(arguments[0]))
            if event != "open":
                self._note_change(path)
        elif event == "os.remove":
            self._note_change(_entry(*arguments))
        elif event in ("os.rename", "os.link"):
            old, new = _entry(*arguments[::2]), _entry(*arguments[1::2])
            for path in filter(os.path.isfile, [old, *old.rglob("*")] if os.path.isdir(old) else [old]):
                self._note_change(path)
                self._note_change(new / path.relative_to(old))
        elif self._is_users and isinstance(arguments[1], tuple) and (place := _users_place()):
            self._read.setdefault(None, place)

    def _is_outside(self, path: Path) -> bool:
        return bool(self._is_users) and self._folder not in path.parents

    def _note_read(self, path: Path) -> None:
        if path.suffix != ".pyc" and not str(path).startswith(("/proc/", "/sys/", "/dev/")):
            self._stamp(str(path))
        if self._is_loading and path == self._table:  # the code is then loaded anew for each fit, with its table
            return
        is_given = self._is_outside(path) and path not in self.written and not _is_installed(str(path))
        if is_given and os.path.isfile(path) and (place := _users_place()):
            self._read.setdefault(path, place)

    def _note_change(self, path: Path, *, appends: bool = False) -> None:
        if _is_installed(str(path)) or not _users_place() or (os.path.exists(path) and not os.path.isfile(path)):
            return
        self.written.setdefault(path, self.lines_here())
        if not self._is_outside(path):
            return
        if self._is_loading:
            self._journal.take_turn(path)
        elif self._kept is not None and path in self._named:
            self._journal.take_turn(path)
            self._kept.setdefault(path, path.stat().st_size if appends and path.exists() else 0)
        else:
            self._journal.note(path)

    def _stamp(self, path: str) -> None:
        if path not in self._stamps:
            with suppress(OSError, ValueError):
                status = Path(path).stat()
                self._stamps[path] = [status.st_size, status.st_mtime_ns]

    def stamps(self) -> dict[str, list[int]]:
        """The size and time of each file that was read or imported. Runs can be resumed only while those hold."""
        for module in list(sys.modules.values()):
            if isinstance(path := getattr(module, "__dict__", {}).get("__file__"), str):
                self._stamp(path)
        return {path: stamp for path, stamp in self._stamps.items() if Path(path) not in self._ever_written}

    @staticmethod
    def is_users_file(file: object) -> bool:
        """Whether a module's `__file__` is of the user's own, and not installed."""
        return isinstance(file, str) and not _is_installed(file)

    def outlasting(self) -> list[Path]:
        """The files that this fit has written so far, but for the table that it was given."""
        self._flush()
        return [path for path in self.written if path.is_file() and path.parent != self._folder / "given"]

    def table_read_at(self, columns: list[str]) -> Place | None:
        """Where the code has fetched what may be the table with these columns, in loading or in any fit so far."""
        for path, place in self._read.items():
            if (path, tuple(columns)) not in self._checked:
                with suppress(OSError):
                    if path is None or self._may_hold_table(path, columns):
                        return place
                self._checked.add((path, tuple(columns)))
        return None

    @contextmanager
    def loading(self) -> Iterator[None]:
        """What is written within stays, since no table has been handed over."""
        self.written, self._is_listening, self._is_loading = {}, True, True
        try:
            yield
        finally:
            self._is_listening = self._is_loading = False
            self._flush()
            self._journal.undo()

    @contextmanager
    def fitting(self, folder: Path, *, is_private: bool) -> Iterator[None]:
        """Each file that outlasts the fit is moved into its `folder`. A temporary one has a number for its name.

        One that the user named in an option is only copied there, unless the table `is_private`.
        """
        self.written, self._kept = {}, None if is_private else {}
        self._lingering = {path for path in self._lingering if os.path.isfile(path)}
        for path in sorted(self._lingering - (set() if is_private else self._named)):
            self._journal.note(path)
        self._is_listening = True
        try:
            yield
        finally:
            self._is_listening = False
            if self._is_users and (self.written or self._lingering):
                self._gather(folder)

    def _flush(self) -> None:
        """What waits in the buffer of an open file would be saved when the code's process ends."""
        written = {path for path in self.written if self._is_outside(path)}
        self._lingering |= written
        if written - self._searched:  # the search is slow
            self._searched |= written
            self._open_files |= {each for each in gc.get_objects() if type(each) in _BUFFERED}
        for file in self._open_files:
            with suppress(OSError, ValueError):
                file.flush()

    def _gather(self, folder: Path) -> None:
        self._flush()
        temporary = [path for path in self.written if self._folder / "tmp" in path.parents and path.is_file()]
        for number, path in enumerate(temporary, 1):
            self._save(folder, f"{number}{path.suffix}", path, path.read_bytes())
            path.unlink()
        kept = {path: path.read_bytes()[size:] for path, size in (self._kept or {}).items() if path.is_file()}
        for path, content in {**self._journal.additions(), **kept}.items():
            self._save(folder, path.name, path, content)
        self._journal.undo()

    def _save(self, folder: Path, name: str, origin: Path, content: bytes) -> None:
        folder.mkdir(exist_ok=True)
        path = folder.resolve() / name
        while path.exists():
            path = path.with_name(f"_{path.name}")
        path.write_bytes(content)
        self.written[path] = self.written.get(origin, [])
