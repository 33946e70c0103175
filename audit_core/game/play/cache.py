"""Finished chunks on disk, one file each. Anything wrong with a file costs a replay, never a wrong run."""

import hashlib
import io
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np

from audit_core.errors import count_from_environment
from audit_core.game.observe.runs import Runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.code_versions import code_digest
from audit_core.outputs import cache_root, written_whole
from audit_core.subjects.base import Provenance
from audit_core.tables import disclosure

_CHUNKS = "chunks-v2"  # the code's digest keys each game, so no change of format can misread a file
_DISK_BLOCK = 4096
_PROVENANCE = "provenance.json"


def may_cache(game: Game) -> bool:
    """Not if it is about a user's table, or if its code has nothing to be known by."""
    return disclosure.may_cache(game.scenario.pair) and game.scenario.subject.reuse.key is not None


def new_take() -> int:
    """A number for a game that is played afresh: the time, in milliseconds."""
    return time.time_ns() // 10**6


def _is_unchanged(path: str, stamp: list[int]) -> bool:
    try:
        status = Path(path).stat()
    except OSError:
        return False
    return [status.st_size, status.st_mtime_ns] == list(stamp)


def _chunks_in(folder: Path) -> Iterator[tuple[int, int, Path]]:
    """Each chunk's first duel, its number of duels, and its file."""
    for path in folder.glob("[0-9]*-*[0-9].npz"):
        first, count = map(int, path.stem.split("-"))
        yield first, count, path


class ChunkCache:
    """The chunks of one take of a game. Playing afresh starts a new take, and so deletes nothing."""

    _unchecked_bytes: ClassVar[int] = 0  # of all games together, since a trim reads the whole cache

    def __init__(self, game: Game, duels: int, take: int | None = None) -> None:
        """With no `take`, it is the one that holds most of these duels, or the latest of several such."""
        place = (int(game.seed), int(game.stream), game.repeat, game.thorough)
        identity = (game.scenario.digest, place, game.scenario.subject.reuse.key, code_digest())
        self._game = hashlib.sha256(repr(identity).encode()).hexdigest()[:40]
        self._limit = count_from_environment("TIGHT_AUDIT_CACHE_MB", 1024, low=0) * 2**20
        self._needs_provenance = game.scenario.subject.reuse.only_resumes
        self.warning = ""
        self.take = self._fullest_take(duels) if take is None else take
        self._folder = cache_root() / _CHUNKS / f"{self._game}-{self.take}"
        self.provenance = self._provenance_of(self._folder) or Provenance()

    def _provenance_of(self, folder: Path) -> Provenance | None:
        """None if a file that the subject read or imported has changed since."""
        with suppress(OSError, ValueError, TypeError):
            stored = Provenance(**json.loads((folder / _PROVENANCE).read_bytes()))
            if all(_is_unchanged(path, list(stamp)) for path, stamp in stored.files.items()):
                return stored
        return None

    def _fullest_take(self, duels: int) -> int:
        takes = [(0, new_take())]
        with suppress(OSError, ValueError):
            for folder in (cache_root() / _CHUNKS).glob(f"{self._game}-*"):
                if not self._needs_provenance or self._provenance_of(folder):
                    held = sum(max(0, min(count, duels - first)) for first, count, _ in _chunks_in(folder))
                    takes.append((held, int(folder.name.rpartition("-")[2])))
        return max(takes)[1]

    def chunks(self) -> dict[int, Path]:
        """The fullest file of each chunk, by its first duel."""
        with suppress(OSError, ValueError):
            return {first: path for first, _, path in sorted(_chunks_in(self._folder))}
        return {}

    def load(self, path: Path) -> Runs | None:
        """The runs in one of `chunks`, or None if the file is damaged or belongs elsewhere."""
        try:
            # The archive's checksums catch a torn or altered file.
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                if stored["identity"] != f"{self._folder.name}/{path.stem}":
                    return None
                names = tuple(stored["names"].tolist())
                runs = Runs(member=stored["member"], names=names, values=stored["values"], errors=stored["errors"])
        except Exception:  # damage shows as many kinds of error, and all mean a replay
            return None
        with suppress(OSError):
            path.touch()  # the least recently used go first
        return runs if runs.values.shape == (len(runs), len(names)) and len(runs.errors) == len(runs) else None

    def store(self, first: int, runs: Runs, provenance: Provenance, *, replaces: int = 0) -> None:
        """`replaces` is the number of duels that this chunk had before."""
        path = self._folder / f"{first}-{len(runs) // 2}.npz"
        # Made in memory: an archive whose file has failed prints a traceback when it is collected.
        archive = io.BytesIO()
        arrays = {"member": runs.member, "values": runs.values, "errors": runs.errors}
        np.savez(archive, identity=f"{self._folder.name}/{path.stem}", names=np.array(runs.names, dtype=str), **arrays)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            known = self.provenance
            if provenance.files.keys() - known.files.keys() or provenance.versions.keys() - known.versions.keys():
                self.provenance = Provenance(
                    {**provenance.versions, **known.versions}, {**provenance.files, **known.files}
                )
                with written_whole(self._folder / _PROVENANCE) as file:
                    file.write(json.dumps(vars(self.provenance)).encode())
            with written_whole(path) as file:
                file.write(archive.getbuffer())
            ChunkCache._unchecked_bytes += max(archive.tell(), _DISK_BLOCK)
            if replaces:
                (self._folder / f"{first}-{replaces}.npz").unlink(missing_ok=True)
        except OSError as error:
            self.warning = f"Runs could not be cached ({error.strerror}), so a repeat of this audit plays them again."
        if self._unchecked_bytes > self._limit / 20:
            self.trim()

    def discard(self) -> None:
        """Delete this take."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def trim(self) -> None:
        """Delete the least recently used chunks of any game, until the cache is within its size."""
        if not self._unchecked_bytes:
            return
        ChunkCache._unchecked_bytes, files = 0, []
        with suppress(OSError):  # another process may be trimming too
            for path in self._folder.parent.parent.glob("chunks-v*/*/*"):
                with suppress(OSError):
                    status = path.stat()
                    files.append((status.st_mtime, max(status.st_size, _DISK_BLOCK), path))
        excess = sum(size for _, size, _ in files) - self._limit
        for _, size, path in sorted(files):
            if excess <= 0:
                break
            excess -= size
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()  # fails, as meant, while it holds other chunks
