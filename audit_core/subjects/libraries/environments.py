"""Each library's own environment, which uv builds in the cache on first use: whole, or not at all."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

import psutil

from audit_core.errors import InputError
from audit_core.outputs import cache_root
from audit_core.subjects.libraries.consent import require_consent
from audit_core.subjects.libraries.installer import UvFailed, run_uv
from audit_core.subjects.libraries.library import Library

_UNFINISHED = ".unfinished-"


def _folder_of(library: Library) -> Path:
    digest = hashlib.sha256(repr((library.python, library.pins)).encode()).hexdigest()[:12]
    return cache_root() / "environments" / f"{library.name}-{digest}"


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def is_installed(library: Library) -> bool:
    """Whether the library's environment is in the cache, with exactly today's pins."""
    return os.path.exists(_python_in(_folder_of(library)))  # noqa: PTH110 (it must never raise)


def _plain_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _check_pins(library: Library, folder: Path) -> None:
    """The user's own uv.toml is obeyed, for its index, and it may hold an override too."""
    sites = [*folder.glob("lib/*/site-packages"), *folder.glob("Lib/site-packages")]
    installed = {_plain_name(each.name): each.version for each in distributions(path=list(map(str, sites)))}
    for pin in library.pins:
        requirement, _, marker = pin.partition(";")
        name, _, version = requirement.partition("==")
        found = installed.get(_plain_name(name))
        if found is None and marker:  # it is for another platform
            continue
        if found not in (version, f"{version}+cpu"):
            raise InputError(
                f"Cannot install {library.name}, and nothing was kept: for {pin}, uv installed {found or 'nothing'}. "
                "Remove what overrides it from your uv.toml, or give an environment of your own with --python."
            )


def _torch_source() -> tuple[str, ...]:
    """Where uv finds PyTorch's CPU build: in a folder of wheels that pip is told of, or else at PyTorch's own index."""
    for folder in os.environ.get("PIP_FIND_LINKS", "").split():
        if any(Path(folder).glob("torch-*+cpu-*.whl")):
            return "--find-links", folder
    return "--torch-backend", "cpu"


def _build(library: Library, folder: Path) -> None:
    run_uv("venv", "--no-project", "--relocatable", "--python", library.python, folder, building=folder)
    # The pins are complete, and leave out what only a library's other models need.
    options: list[object] = ["--no-deps", "--compile-bytecode", "--python", _python_in(folder)]
    if library.environment.wants_cpu_torch:
        options += _torch_source()
    run_uv("pip", "install", *options, *library.pins, building=folder)
    _check_pins(library, folder)


def _remove_abandoned(environments: Path) -> None:
    """What an install left when the whole machine stopped."""
    for left in environments.glob(f"{_UNFINISHED}*"):
        owner = left.name.rpartition("-")[2]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)


def python_for(library: Library, say: Callable[[str], None] = lambda _: None) -> Path:
    """The library's interpreter, installed first if need be. `say` is told what will be downloaded, before it is."""
    folder = _folder_of(library)
    if is_installed(library):
        return _python_in(folder)
    say(
        f"Installing {library.distribution} {library.version} with Python {library.python} into {folder}: about "
        f"{library.environment.megabytes:,} MB, once. It downloads that Python if there is none, and: "
        f"{', '.join(library.pins)}."
    )
    if library.environment.is_large:
        require_consent(library)
    unfinished = folder.with_name(f"{_UNFINISHED}{library.name}-{os.getpid()}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder.parent)
        _build(library, unfinished)
        if not is_installed(library):  # or else another process was quicker
            shutil.rmtree(folder, ignore_errors=True)  # its Python may have been removed since
            with suppress(FileExistsError):
                unfinished.rename(folder)
    except KeyboardInterrupt:
        raise InputError(f"Installing {library.name} was interrupted, and nothing was kept.") from None
    except UvFailed as error:
        raise InputError(
            f"Cannot install {library.name}, which needs Python {library.python}, and nothing was kept. To use an "
            f"environment of your own, give --python. uv said: {error}"
        ) from None
    except OSError as error:
        if not is_installed(library):
            raise InputError(f"Cannot install {library.name} into {folder.parent}: {error.strerror}.") from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    return _python_in(folder)
