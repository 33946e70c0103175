"""The registry of public libraries."""

from importlib import import_module

from audit_core.subjects.libraries.library import Library

_NAMES = ("dpmm", "smartnoise", "opendp", "datasynthesizer", "privsyn", "dpart", "synthcity", "mostlyai")
LIBRARIES: dict[str, Library] = {
    name: import_module(f"audit_core.subjects.libraries.{name}.about").LIBRARY for name in _NAMES
}
