"""The public libraries: every folder here that has an `about.py`."""

from importlib import import_module
from pathlib import Path

from audit_core.subjects.libraries.library import Library

_FOUND = sorted(about.parent.name for about in Path(__file__).parent.glob("*/about.py"))
_LISTED_FIRST = ("dpmm", "smartnoise", "opendp", "datasynthesizer", "privsyn", "dpart", "synthcity")
LIBRARIES: dict[str, Library] = {
    name: import_module(f"{__package__}.{name}.about").LIBRARY for name in (*_LISTED_FIRST, *_FOUND)
}
