"""The domain files of mbi and dpmm, and NIST's data dictionaries, as the entries of a schema file."""

from collections.abc import Mapping
from typing import Any

_MOST_CODES = 100_000
_NISTS_MARKER = "N"  # does not apply
_NISTS_CODES = (0, 9999)  # its dictionaries list the codes of industries in another file


def in_our_form(entry: Any) -> Any:
    """One column's entry. One that is in none of these forms stays as it is."""
    if type(entry) is int and 0 < entry <= _MOST_CODES:  # mbi's: the number of codes
        return {"labels": list(range(entry))}
    if not isinstance(entry, Mapping):
        return entry
    # dpmm's pipelines take gaps in any column, and their domain does not say where there are some.
    if entry.keys() == {"lower", "upper"}:
        return {"min": entry["lower"], "max": entry["upper"], "missing": True}
    if entry.keys() == {"categories"} and isinstance(labels := entry["categories"], list):
        return {"labels": [label for label in labels if label is not None and label == label], "missing": True}
    if "description" in entry and isinstance(values := entry.get("values", {}), Mapping):
        return _of_nist(values) if entry.keys() <= {"description", "values", "details", "link"} else entry
    return entry


def _of_nist(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` explains each code. It may have a range too, and then its codes lie at the ends of that."""
    missing = [_NISTS_MARKER] if _NISTS_MARKER in values or not values else False
    written = [key for key in values if key not in (_NISTS_MARKER, "min", "max")]
    are_numbers = all(key.isdecimal() and key == str(int(key)) for key in written)
    codes = list(map(int, written)) if are_numbers else []
    bounds = [values[end] for end in ("min", "max") if type(values.get(end)) in (int, float)]
    if not values:
        bounds = list(_NISTS_CODES)
    if not (bounds and are_numbers):
        return {"labels": codes if are_numbers else written, "missing": missing}
    bounds += codes
    is_whole = all(type(bound) is int for bound in bounds)
    return {"min": min(bounds), "max": max(bounds), "whole": is_whole, "missing": missing}
