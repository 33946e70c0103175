"""Where a Schema comes from: the user's declaration, or one reading of their table."""

import json
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit_core.checks import InputError, check_between, check_choice, check_count
from audit_core.tables import disclosure
from audit_core.tables.schema import CATEGORY, DATE, NUMBER, Column, Schema, date_of, seconds_of
from audit_core.tables.sheet import Limits, read_file

Declaration = str | PathLike[str] | Mapping[str, Any]
_LIMITS = Limits(megabytes=5, rows=0, columns=500, cells=0)
_KEYS = {CATEGORY: ("labels",), NUMBER: ("min", "max", "whole"), DATE: ("min", "max")}
_KINDS = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), NUMBER),
    **dict.fromkeys(("datetime64", "datetime", "date"), DATE),
}


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float | bool):
        raise TypeError(type(label).__name__)
    return label


def _column_of(name: str, values: pd.Series) -> Column:
    present = values.dropna()
    shared: dict[str, Any] = {"name": name, "missing": len(present) < len(values), "dtype": values.dtype}
    kind = _KINDS.get(pd.api.types.infer_dtype(present), CATEGORY) if len(present) else CATEGORY
    if kind == DATE:
        seconds = seconds_of(present)
        first, last = date_of(seconds.min()).year, date_of(seconds.max()).year
        if disclosure.is_rare(seconds_of([f"{first}-01-01"])[0], seconds):
            first -= 1
        low, high = seconds_of([f"{first}-01-01", f"{last + 1}-01-01"])
        return Column(kind=DATE, low=low, high=high, **shared)
    if kind == NUMBER:
        numbers = present.to_numpy(dtype=float)
        if not np.isfinite(numbers).all():
            raise InputError(f"Column {name!r} holds an infinite number. Replace it, or leave the column out.")
        low, high = disclosure.public_range(numbers)
        return Column(kind=NUMBER, low=low, high=high, whole=bool((numbers % 1 == 0).all()), **shared)
    try:
        counts = {_plain(label): count for label, count in present.map(_plain).value_counts(sort=False).items()}
    except TypeError as error:
        raise InputError(
            f"Column {name!r} holds values of type {error}. A cell must be text, a number or a date: convert the "
            "column, or leave it out."
        ) from None
    labels = tuple(counts) if isinstance(values.dtype, pd.CategoricalDtype) else tuple(sorted(counts, key=str))
    if not labels:
        raise InputError(f"Column {name!r} is empty. Leave it out.")
    return Column(kind=CATEGORY, labels=labels, rare=disclosure.rare_labels(counts), **shared)


def schema_of_table(table: pd.DataFrame) -> Schema:
    """Labels as they occur; ranges rounded outwards, and dates to whole years."""
    return Schema(tuple(_column_of(name, values) for name, values in table.items()), from_table=True)


def _declared_column(name: str, entry: Any) -> Column:
    where = f"In the schema, column {name!r}"
    if not isinstance(entry, Mapping):
        raise InputError(f'{where} must look like {{"labels": ["a", "b"]}} or {{"min": 0, "max": 9}}.')
    kind = entry.get("type", CATEGORY if "labels" in entry else DATE if isinstance(entry.get("min"), str) else NUMBER)
    check_choice(f"{where}: type", kind, _KEYS)
    for key in entry:
        check_choice(f"{where}: each key", key, ("type", *_KEYS[kind], "missing"))
    flags = {key: entry.get(key, False) for key in ("missing", "whole")}
    if not all(isinstance(flag, bool) for flag in flags.values()):
        raise InputError(f"{where}: missing and whole must be true or false.")
    if kind == CATEGORY:
        labels = entry.get("labels")
        usable = isinstance(labels, list | tuple) and all(isinstance(each, str | int | float) for each in labels)
        if not (usable and labels and len(set(labels)) == len(labels)):
            raise InputError(f'{where}: labels must be a list of different texts or numbers. For gaps, say "missing".')
        dtype = np.dtype(np.int64) if all(type(label) is int for label in labels) else None
        return Column(name=name, kind=kind, labels=tuple(labels), dtype=dtype, **flags)
    low: Any = entry.get("min")
    high: Any = entry.get("max")
    if kind == DATE:
        low, high = seconds_of(pd.to_datetime([str(low), str(high)], format="ISO8601", errors="coerce", utc=True))
        if not low <= high:
            raise InputError(f"{where}: min and max must be unquoted numbers, or dates such as 2024-01-31 in order.")
    check_between(f"{where}: min", low, -1e300, 1e300)
    check_between(f"{where}: max", high, low, 1e300)
    if flags["whole"] and (low % 1 or high % 1):
        raise InputError(f"{where}: with whole, min and max must be whole numbers too.")
    dtype = np.dtype(np.int64) if flags["whole"] else None
    return Column(name=name, kind=kind, low=float(low), high=float(high), dtype=dtype, **flags)


def read_schema(declaration: Declaration) -> Schema:
    """From a JSON file, or the same as a dict. docs/your-data.md has the format."""
    if isinstance(declaration, Mapping):
        return _declared(declaration)
    return parse_schema(read_file(declaration, _LIMITS), Path(declaration).name)


def parse_schema(content: bytes, name: str) -> Schema:
    _LIMITS.check_size(len(content))
    try:
        entries = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error
    return _declared(entries)


def _declared(entries: Any) -> Schema:
    if not isinstance(entries, Mapping):
        raise InputError("A schema must be one JSON object, with a key for each column.")
    check_count("The schema's number of columns", len(entries), 1, _LIMITS.columns)
    return Schema(tuple(_declared_column(str(name), entry) for name, entry in entries.items()))


def fitted_to(schema: Schema, table: pd.DataFrame) -> Schema:
    """The declared columns in the table's order and types. Every row must lie within the declaration."""
    declared, columns = dict(zip(schema.names, schema, strict=True)), []
    for name, values in table.items():
        if name not in declared:
            raise InputError(f"The schema lacks column {name!r}. Declare it, or leave it out of the columns.")
        column = replace(declared[name], dtype=values.dtype)
        found = _KINDS.get(pd.api.types.infer_dtype(values.dropna()), CATEGORY)
        if found != (NUMBER if column.is_coded else column.kind) and (column.kind != CATEGORY or column.is_coded):
            raise InputError(f"Column {name!r} does not hold what the schema declares: it is read as a {found}.")
        numbers, (low, high) = column.numbers(values), column.span
        outside = np.where(np.isnan(numbers), not column.missing, (numbers < low) | (numbers > high))
        if outside.any():
            row = int(np.argmax(outside))
            problem = 'is missing, but the schema has no "missing": true' if np.isnan(numbers[row]) else "is undeclared"
            raise InputError(f"Row {row + 1:,}, column {name!r}: the value {problem}. Widen the schema, or correct it.")
        columns.append(column)
    return Schema(tuple(columns))
