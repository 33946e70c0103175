"""Each library's own environment, which uv builds in the cache on first use: whole, or not at all."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from uv import find_uv_bin

from audit_core.checks import InputError
from audit_core.outputs import cache_root
from audit_core.subjects.libraries.library import Library

_UNFINISHED = ".unfinished-"


def _folder_of(library: Library) -> Path:
    digest = hashlib.sha256(repr((library.python, library.pins)).encode()).hexdigest()[:12]
    return cache_root() / "environments" / f"{library.name}-{digest}"


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def is_installed(library: Library) -> bool:
    return os.path.exists(_python_in(_folder_of(library)))  # noqa: PTH110 (it must never raise)


def _uv(library: Library, *words: object) -> None:
    done = subprocess.run(
        [find_uv_bin(), *map(str, words), "--quiet", "--color=never"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        cause = " ".join(done.stderr[max(0, done.stderr.find("error:")) :].split())[:400]
        raise InputError(
            f"Cannot install {library.name}, which needs Python {library.python}, and nothing was kept. To use an "
            f"environment of your own, give --python. uv said: {cause}"
        )


def python_for(library: Library, say: Callable[[str], None] = lambda _: None) -> Path:
    """`say` is told what will be downloaded, before it is."""
    folder = _folder_of(library)
    if is_installed(library):
        return _python_in(folder)
    say(
        f"Installing {library.distribution} {library.version} with Python {library.python} into {folder}: about "
        f"{library.megabytes:,} MB, once. It downloads that Python if there is none, and: {', '.join(library.pins)}."
    )
    unfinished = folder.with_name(f"{_UNFINISHED}{library.name}-{os.getpid()}")
    try:
        for left in folder.parent.glob(f"{_UNFINISHED}*"):  # by an install that was killed
            if not psutil.pid_exists(int(left.name.rpartition("-")[2])):
                shutil.rmtree(left, ignore_errors=True)
        _uv(library, "venv", "--no-project", "--relocatable", "--python", library.python, unfinished)
        # The pins are complete, and leave out what only a library's GPU models need.
        _uv(
            library,
            "pip",
            "install",
            "--no-deps",
            "--compile-bytecode",
            "--python",
            _python_in(unfinished),
            *library.pins,
        )
        if not is_installed(library):  # or else another process was quicker
            shutil.rmtree(folder, ignore_errors=True)  # its Python may have been removed since
            with suppress(FileExistsError):
                unfinished.rename(folder)
    except KeyboardInterrupt:
        raise InputError(f"Installing {library.name} was interrupted, and nothing was kept.") from None
    except OSError as error:
        if not is_installed(library):
            raise InputError(f"Cannot install {library.name} into {folder.parent}: {error.strerror}.") from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    return _python_in(folder)
