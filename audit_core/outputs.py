"""Files are written whole or not at all. And where the cache is."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path


def cache_root() -> Path:
    """The folder that TIGHT_AUDIT_CACHE names, or else the platform's user cache. It may not exist yet."""
    root = os.environ.get("TIGHT_AUDIT_CACHE")
    return Path(root).expanduser().absolute() if root else user_cache_path("tight-audit")


@contextmanager
def written_whole(destination: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `destination` once it is complete. A pipe or a device is written directly."""
    path = Path(destination).resolve()
    if Path(destination).exists() and not path.is_file():
        with Path(destination).open("wb") as file:
            yield file
        return
    unfinished = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        with unfinished.open("wb") as file:
            yield file
        with suppress(FileNotFoundError):
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        with suppress(OSError):
            unfinished.unlink()


def write_together(files: Sequence[tuple[str | PathLike[str], bytes]]) -> None:
    """Write each content to its destination. None takes its place until all are on the disk."""
    new = [path for path, _ in files if not os.path.lexists(path)]
    try:
        with ExitStack() as unfinished:
            for destination, content in files:
                file = unfinished.enter_context(written_whole(destination))
                file.write(content)
                file.close()  # a full disk may show only now
    except BaseException:
        for path in new:  # one may be in place already, if another could not be renamed
            with suppress(OSError):
                Path(path).unlink()
        raise
