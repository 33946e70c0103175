"""An earlier release, taken from git, to measure beside this checkout in the same run."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "9e928d1"
ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def released() -> Iterator[Path]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        # It imports this at start, for reports alone, which are not measured.
        Path(folder, "vl_convert.py").touch()
        yield Path(folder)


def run_in(folder: Path, code: str, *arguments: str) -> str:
    """What `code` prints, with the `audit_core` of that folder and an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPATH": str(folder), "TIGHT_AUDIT_CACHE": cache}
        words = [sys.executable, "-c", code, *arguments]
        return subprocess.run(words, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
