"""A draft schema: the columns and their kinds, with blanks for the user to fill in from public knowledge."""

import json
from collections.abc import Mapping
from typing import Any

from audit_core.errors import InputError
from audit_core.tables.schema import CATEGORY, Schema

Entries = Mapping[str, Mapping[str, Any]]  # as a schema file has them

HOW_TO_FILL_IN = (
    "Take them from public knowledge, such as a code book or the form that people filled in, and never from the table. "
    'Write dates as "2024-01-31". Add "missing": true where a value may be absent, and "whole": true for whole numbers.'
)
_MOST_NAMED = 12


def draft_of(schema: Schema) -> dict[str, dict[str, Any]]:
    """It holds nothing else that was read from the rows: no label, range or gap, and not whether numbers are whole."""
    return {column.name: _blank(column.kind) for column in schema}


def _blank(kind: str) -> dict[str, Any]:
    return {"type": kind, "labels": []} if kind == CATEGORY else {"type": kind, "min": None, "max": None}


def schema_lines(entries: Entries) -> list[str]:
    """As a JSON file, with a line for each column."""
    columns = [
        f"  {json.dumps(name, ensure_ascii=False)}: {json.dumps(entry, ensure_ascii=False)}"
        for name, entry in entries.items()
    ]
    return ["{", *(f"{line}," for line in columns[:-1]), *columns[-1:], "}"]


def refuse_blanks(entries: Mapping[str, Any]) -> None:
    """Raise InputError, naming what is left to fill in, if a draft's blanks are still there."""
    blanks = []
    for name, entry in entries.items():
        if not isinstance(entry, Mapping):
            continue
        keys = [key for key in ("min", "max") if key in entry and entry[key] is None]
        if isinstance(entry.get("labels"), list) and not entry["labels"]:
            keys.append("labels")
        if keys:
            blanks.append(f"the {' and '.join(keys)} of {name!r}")
    if blanks:
        more = f", and {len(blanks) - _MOST_NAMED} more columns" if len(blanks) > _MOST_NAMED else ""
        raise InputError(
            f"The schema is still a draft. Fill in {', '.join(blanks[:_MOST_NAMED])}{more}. {HOW_TO_FILL_IN}"
        )
