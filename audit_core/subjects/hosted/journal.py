"""Undoing what a fit does to files outside its own folders, so that an audit leaves no copy and spoils no file.

All hosts share the user's disk, so only one at a time may have changes in a folder. It takes its turn by moving its
journal to a name that they all know. The host and its guardian both load this file on its own.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_PREFIX, _WAIT_SECONDS, _GRACE_SECONDS = "tight-audit-writing-", 0.002, 30


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.lstat()
        return status.st_size, status.st_mtime_ns
    return None


def _restore(path: Path, before: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() or before.is_symlink():
        path.unlink(missing_ok=True)
    shutil.copy2(before, path, follow_symlinks=False)  # in place, since the code may still have it open


class Journal:
    """For each file, an entry that holds its path, and a copy of the file if it was there before."""

    def __init__(self, host_folder: str, audit: str, pid: int) -> None:
        self._host_folder, self._audit, self._mark = Path(host_folder), audit, f"{pid}.{audit}.owner"
        self._turns: list[Path] = []

    def take_turn(self, path: Path) -> Path:
        """Wait until no other host has changes in this file's folder."""
        shared = self._host_folder.with_name(_PREFIX + _digest(path.parent))
        if not (shared / self._mark).exists():
            own = Path(tempfile.mkdtemp(dir=self._host_folder))
            (own / self._mark).touch()
            while own.exists():
                try:
                    own.rename(shared)  # refused while another's journal is there
                except OSError:
                    time.sleep(_WAIT_SECONDS)
            self._turns.append(shared)
        return shared

    def note(self, path: Path) -> None:
        """Call this before the file changes."""
        entry = self.take_turn(path) / f"{_digest(path)}.path"
        if not entry.exists():
            if _stamp(path):
                shutil.copy2(path, entry.with_suffix(".before"), follow_symlinks=False)
            entry.write_bytes(os.fsencode(path))  # last, so that no file is taken for a new one

    def _changes(self) -> list[tuple[Path, Path]]:
        entries = [entry for shared in self._turns for entry in shared.glob("*.path")]
        pairs = sorted((Path(os.fsdecode(entry.read_bytes())), entry.with_suffix(".before")) for entry in entries)
        return [(path, before) for path, before in pairs if _stamp(path) != _stamp(before)]

    def additions(self) -> dict[Path, bytes]:
        """What each changed file holds now, but for a start that it had before."""
        found = {}
        for path, before in self._changes():
            if path.is_file():
                content, start = path.read_bytes(), before.read_bytes() if before.is_file() else b""
                # A log that is not open for appending fills the gap that the last undoing left with zeros.
                found[path] = content[len(start) :].lstrip(b"\0") if content.startswith(start) else content
        return found

    def undo(self) -> None:
        """Put every noted file back as it was, and end the turns. If one cannot be, the journal is kept."""
        changes = self._changes()
        try:
            for path, before in changes:
                if _stamp(before):
                    _restore(path, before)
            for path, before in changes:  # only now, since one may be an old file under a new name
                if not _stamp(before) and not path.is_dir():
                    path.unlink()
        except OSError:
            self._end_turns(keep=True)
        else:
            self._end_turns(keep=False)

    def _end_turns(self, *, keep: bool) -> None:
        while self._turns:
            aside = Path(tempfile.mkdtemp(prefix="tight-audit-unrestored-", dir=self._host_folder.parent))
            self._turns.pop().rename(aside / "journal")
            if not keep:
                shutil.rmtree(aside)

    def undo_for_the_dead(self, is_alive: Callable[[int], bool]) -> None:
        """A host that is killed would keep its turns for ever.

        Another audit's journal is left to its guardian for a while, and then only set aside: its files may have
        changed since.
        """
        self._take_over(lambda mark, pid, audit: audit == self._audit and not is_alive(pid))
        self.undo()
        self._take_over(lambda mark, pid, _: not is_alive(pid) and time.time() - mark.stat().st_mtime > _GRACE_SECONDS)
        self._end_turns(keep=True)

    def _take_over(self, is_orphan: Callable[[Path, int, str], bool]) -> None:
        with suppress(OSError):  # another was quicker
            for mark in list(self._host_folder.parent.glob(f"{_PREFIX}*/*.owner")):
                pid, audit, _ = mark.name.split(".")
                if is_orphan(mark, int(pid), audit):
                    mark.rename(mark.with_name(self._mark))
                    self._turns.append(mark.parent)
