"""The folder that one run may write to. What it leaves there is released, and is removed once read."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audit_core.subjects.releases import Halt

MOST_FILES, MOST_BYTES = 1000, 200 * 2**20


@contextmanager
def release_folder(within: Path, *, is_offered: bool) -> Iterator[Path]:
    """For a host's run. Unless the code `is_offered` it, it is made only if the run leaves a file elsewhere."""
    folder = within / "release"
    if is_offered and not folder.is_dir():
        folder.mkdir()
    try:
        yield folder
    finally:
        if any(folder.glob("*")):  # an empty one stays, since removing it can take as long as a small fit
            shutil.rmtree(folder, ignore_errors=True)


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
