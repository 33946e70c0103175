"""Which release of a library is loaded. A rule holds only for the releases that it was checked against."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path
from typing import Any

Version = tuple[int, ...]


def version_of(module: Any) -> Version:
    """As the installer recorded it beside the module's package. Empty if it did not, or if that is no final release."""
    package, *inner = module.__name__.split(".")
    folder = Path(module.__file__).parents[len(inner) + hasattr(module, "__path__")]
    found = [each.version.split(".") for each in metadata.distributions(name=package, path=[str(folder)])]
    return tuple(map(int, found[0])) if len(found) == 1 and all(map(str.isdigit, found[0])) else ()
