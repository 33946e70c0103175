"""The folder that one run may write to. What it leaves there is released, and is removed once read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audit_core.subjects.releases import Halt

MOST_FILES, MOST_BYTES = 1000, 200 * 2**20


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """An empty folder that is removed afterwards, with all that it holds."""
    with tempfile.TemporaryDirectory(prefix="tight-audit-", dir=within, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def saved_files(folder: Path) -> dict[str, bytes]:
    """By their path within `folder`. A name tells something too, so an empty folder counts as an empty file."""
    paths = sorted(folder.rglob("*"))
    try:
        size = sum(path.stat().st_size for path in paths if path.is_file())
        if len(paths) > MOST_FILES or size > MOST_BYTES:
            raise Halt(
                f"A run saved {len(paths):,} files of {size / 2**20:,.0f} MB; "
                f"the limit is {MOST_FILES:,} files and {MOST_BYTES // 2**20} MB."
            )
        return {path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else b"" for path in paths}
    except OSError as error:
        raise Halt(f"A file that a run saved cannot be read: {error.strerror}.") from error
