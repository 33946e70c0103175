"""Finished chunks on disk, one file each. Anything wrong with a file costs a replay, never a wrong run."""

import hashlib
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from audit_core.checks import count_from_environment
from audit_core.game.chunks import Game
from audit_core.game.fingerprint import code_digest
from audit_core.game.runs import Runs

FORMAT_VERSION = 1
_DISK_BLOCK = 4096


def cache_folder() -> Path:
    root = os.environ.get("TIGHT_AUDIT_CACHE")
    return (Path(root).expanduser() if root else user_cache_path("tight-audit")) / f"chunks-v{FORMAT_VERSION}"


def may_cache(game: Game) -> bool:
    """Not runs on a user's table, and not those of a live function, whose code has no file to key them by."""
    mechanism = game.scenario.mechanism
    return not game.scenario.tables.private and not (mechanism and not mechanism.path)


class ChunkCache:
    def __init__(self, game: Game) -> None:
        mechanism = game.scenario.mechanism
        identity = (
            game.scenario.digest,
            (int(game.seed), int(game.stream), game.repeat, game.reader.__name__),
            (mechanism.code, mechanism.path, mechanism.python) if mechanism else None,
            code_digest(),
        )
        self._key = hashlib.sha256(repr(identity).encode()).hexdigest()[:40]
        self._folder = cache_folder() / self._key
        self._limit = count_from_environment("TIGHT_AUDIT_CACHE_MB", 1024, low=0) * 2**20
        self._unchecked_bytes = 0
        self.warning = ""

    def load(self, first: int) -> Runs | None:
        path = self._folder / f"{first}.npz"
        try:
            # The archive's checksums catch a torn or altered file.
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                if stored["identity"] != f"{self._key}/{first}":
                    return None
                names = tuple(stored["names"].tolist())
                runs = Runs(member=stored["member"], names=names, values=stored["values"], errors=stored["errors"])
        except Exception:  # damage shows as many kinds of error, and all mean a replay
            return None
        with suppress(OSError):
            path.touch()  # the least recently used go first
        return runs if runs.values.shape == (len(runs), len(names)) and len(runs.errors) == len(runs) else None

    def store(self, first: int, runs: Runs) -> None:
        unfinished = self._folder / f"{uuid.uuid4().hex}.part.npz"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            arrays = {"member": runs.member, "values": runs.values, "errors": runs.errors}
            np.savez(unfinished, identity=f"{self._key}/{first}", names=np.array(runs.names, dtype=str), **arrays)
            self._unchecked_bytes += max(unfinished.stat().st_size, _DISK_BLOCK)
            unfinished.replace(self._folder / f"{first}.npz")
        except OSError as error:
            self.warning = f"Runs could not be cached ({error.strerror}), so a repeat of this audit plays them again."
            with suppress(OSError):
                unfinished.unlink()
        if self._unchecked_bytes > self._limit / 20:
            self.trim()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def trim(self) -> None:
        if not self._unchecked_bytes:
            return
        self._unchecked_bytes, files = 0, []
        with suppress(OSError):  # another process may be trimming too
            for path in self._folder.parent.glob("*/*.npz"):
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
