"""Where a Schema comes from: the user's declaration, or one reading of their table."""

import datetime
import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit_core.errors import InputError, check_between, check_choice, check_count
from audit_core.tables import disclosure
from audit_core.tables.files.sheet import Limits, read_file
from audit_core.tables.foreign_schemas import in_our_form
from audit_core.tables.schema import CATEGORY, DATE, LARGEST_NUMBER, NUMBER, YEARS, Column, Schema, date_of, seconds_of
from audit_core.tables.schema_draft import refuse_blanks

Declaration = str | PathLike[str] | Mapping[str, Any]
SCHEMA_LIMITS = Limits(megabytes=5, rows=0, columns=500, cells=0)
_KEYS = {CATEGORY: ("labels",), NUMBER: ("min", "max", "whole", "edges"), DATE: ("min", "max")}
_KINDS = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), NUMBER),
    **dict.fromkeys(("datetime64", "datetime", "date"), DATE),
}
_SMALLEST_NUMBER = 1e-300
_YEARS = f"the years {YEARS[0]} to {YEARS[-1]}"


class BadCell(InputError):
    """The cell in this `row`, counted from 0, and in column `name` cannot be audited. It is never quoted."""

    def __init__(self, row: int, name: str, problem: str) -> None:
        super().__init__(row, name, problem)
        self.row, self.name, self.problem = row, name, problem

    def at(self, place: str) -> str:
        """The message, for a `place` such as "Line 7"."""
        return f"{place}, column {self.name!r}: {self.problem}"

    def __str__(self) -> str:
        return self.at(f"Row {self.row + 1:,}")


def far_date(row: int, name: str) -> BadCell:
    """The error for a date that cannot be audited."""
    advice = 'If it stands for "never" or "unknown", clear it. Or leave the column out.'
    return BadCell(row, name, f"the date lies outside {_YEARS}. {advice}")


def _kind_of(values: pd.Series) -> str:
    present = values.dropna()
    return _KINDS.get(pd.api.types.infer_dtype(present), CATEGORY) if len(present) else CATEGORY


def _year_of(date: datetime.date | np.datetime64) -> int:
    return int(date.astype("datetime64[Y]").astype(int)) + 1970 if isinstance(date, np.datetime64) else date.year


def _check_extent(name: str, values: pd.Series) -> None:
    """Refuse the dates and numbers that are too far out to compute with."""
    kind, rows, present = _kind_of(values), np.flatnonzero(values.notna()), values.dropna()
    if kind == DATE:
        years = present.map(_year_of) if pd.api.types.is_object_dtype(present) else present.dt.year
        if (far := ~years.isin(YEARS).to_numpy(dtype=bool)).any():
            raise far_date(rows[far][0], name)
    if kind == NUMBER:
        # Python's integers and decimals may be too large to become floats, so they are compared as they are.
        sizes = np.abs(present.to_numpy(dtype=object if pd.api.types.is_object_dtype(present) else float))
        if (huge := sizes > LARGEST_NUMBER).any():
            problem = f"the number is infinite, or beyond ±{LARGEST_NUMBER:g}. Replace it, or leave the column out."
            raise BadCell(rows[huge][0], name, problem)
        if 0 < sizes.max() < _SMALLEST_NUMBER:
            raise InputError(f"Column {name!r} holds only numbers below {_SMALLEST_NUMBER:g}. Scale them up.")


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float | bool):
        raise TypeError(type(label).__name__)
    return label


def _label_counts(present: pd.Series) -> dict[Any, int]:
    labels = present if pd.api.types.infer_dtype(present) == "string" else present.map(_plain)
    return {_plain(label): count for label, count in labels.value_counts(sort=False).items()}


def _column_of(name: str, values: pd.Series) -> Column:
    _check_extent(name, values)
    present = values.dropna()
    shared: dict[str, Any] = {"name": name, "missing": len(present) < len(values), "dtype": values.dtype}
    kind = _kind_of(values)
    if kind == DATE:
        seconds = seconds_of(present)
        first, last = date_of(seconds.min()).year, date_of(seconds.max()).year
        if disclosure.is_rare(seconds_of([f"{first}-01-01"])[0], seconds):
            first -= 1
        low, high = seconds_of([f"{first}-01-01", f"{last + 1}-01-01"])
        return Column(kind=DATE, low=low, high=high, **shared)
    if kind == NUMBER:
        numbers = present.to_numpy(dtype=float)
        low, high = disclosure.public_range(numbers)
        return Column(kind=NUMBER, low=low, high=high, whole=bool((numbers % 1 == 0).all()), **shared)
    try:
        counts = _label_counts(present)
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


def _implied_kind(entry: Mapping[str, Any]) -> str:
    if "labels" in entry:
        return CATEGORY
    return DATE if isinstance(entry.get("min"), str) else NUMBER


def _is_label(label: object) -> bool:
    return isinstance(label, str) or (isinstance(label, int | float) and abs(label) <= LARGEST_NUMBER)


def _declared_dates(where: str, low: object, high: object) -> tuple[float, float]:
    """The bounds as seconds. They may stand on the first day beyond the years that a table may hold."""
    texts = [str(bound) if isinstance(bound, str | datetime.date | np.datetime64) else "" for bound in (low, high)]
    for text in texts:
        is_far = re.match(r"\d{4}-\d", text) and not f"{YEARS[0] - 1}" <= text[:10] <= f"{YEARS[-1] + 1}-01-01"
        if is_far:
            raise InputError(f"{where}: min and max must lie within {_YEARS}; got {text[:30]}.")
    first, last = seconds_of(pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True))
    if not first <= last:
        raise InputError(f"{where}: min and max must be unquoted numbers, or dates such as 2024-01-31 in order.")
    return first, last


def _declared_edges(where: str, entry: Mapping[str, Any]) -> tuple[float, ...]:
    if "edges" not in entry:
        return ()
    edges = entry["edges"]
    are_numbers = isinstance(edges, list | tuple) and all(_is_label(each) and type(each) is not str for each in edges)
    if not (are_numbers and len(edges) > 1 and all(low < high for low, high in pairwise(edges))):
        raise InputError(f"{where}: edges must be a list of two or more numbers that rise, such as [0, 18, 65, 100].")
    if (entry.get("min", edges[0]), entry.get("max", edges[-1])) != (edges[0], edges[-1]):
        raise InputError(f"{where}: edges must begin at min and end at max. With edges, those two may be left out.")
    return tuple(edges)


def _declared_gaps(where: str, missing: Any) -> dict[str, Any]:
    if isinstance(missing, bool):
        return {"missing": missing}
    markers = tuple(missing) if isinstance(missing, list | tuple) else (missing,)
    if not (markers and all(map(_is_label, markers))) or {"true", "false"} & {str(each).lower() for each in markers}:
        raise InputError(f'{where}: missing must be true or false, or what marks a gap, such as ["N", -999].')
    return {"missing": True, "markers": markers}


def _declared_column(name: str, entry: Any) -> Column:
    where, entry = f"In the schema, column {name!r}", in_our_form(entry)
    if not isinstance(entry, Mapping):
        raise InputError(f'{where} must look like {{"labels": ["a", "b"]}} or {{"min": 0, "max": 9}}.')
    kind = entry.get("type", _implied_kind(entry))
    check_choice(f"{where}: type", kind, _KEYS)
    for key in entry:
        check_choice(f"{where}: each key", key, ("type", *_KEYS[kind], "missing"))
    flags = _declared_gaps(where, entry.get("missing", False)) | {"whole": entry.get("whole", False)}
    if not isinstance(flags["whole"], bool):
        raise InputError(f"{where}: whole must be true or false.")
    if kind == CATEGORY:
        labels = entry.get("labels")
        usable = isinstance(labels, list | tuple) and all(map(_is_label, labels))
        if not (usable and labels and len(set(labels)) == len(labels)):
            raise InputError(f'{where}: labels must be a list of different texts or numbers. For gaps, say "missing".')
        if set(map(str, labels)) & set(map(str, flags.get("markers", ()))):
            raise InputError(f"{where}: what marks a missing value cannot be one of the labels too.")
        dtype = np.dtype(np.int64) if all(type(label) is int and abs(label) < 2**63 for label in labels) else None
        return Column(name=name, kind=kind, labels=tuple(labels), dtype=dtype, **flags)
    flags["edges"] = edges = _declared_edges(where, entry)
    low: Any = edges[0] if edges else entry.get("min")
    high: Any = edges[-1] if edges else entry.get("max")
    if kind == DATE:
        low, high = _declared_dates(where, low, high)
    check_between(f"{where}: min", low, -LARGEST_NUMBER, LARGEST_NUMBER)
    check_between(f"{where}: max", high, low, LARGEST_NUMBER)
    if 0 < high - low < _SMALLEST_NUMBER:
        raise InputError(f"{where}: min and max must be equal, or at least {_SMALLEST_NUMBER:g} apart.")
    if flags["whole"] and (low % 1 or high % 1):
        raise InputError(f"{where}: with whole, min and max must be whole numbers too.")
    dtype = np.dtype(np.int64) if flags["whole"] and max(-low, high) < 2**63 else None
    return Column(name=name, kind=kind, low=float(low), high=float(high), dtype=dtype, **flags)


def read_schema(declaration: Declaration) -> Schema:
    """From a JSON file, or the same as a dict. docs/your-data.md has the format."""
    if isinstance(declaration, Mapping):
        return _declared(declaration)
    return parse_schema(read_file(declaration, SCHEMA_LIMITS), Path(declaration).name)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a later key replace an earlier one in silence."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"The schema has the key {key!r} {count} times in one object. Keep one.")
    return dict(pairs)


def parse_schema(content: bytes, name: str) -> Schema:
    """From the bytes of a JSON file, which messages call `name`."""
    SCHEMA_LIMITS.check_size(len(content))
    try:
        entries = json.loads(content, object_pairs_hook=_without_duplicates)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error
    return _declared(entries)


def _declared(entries: Any) -> Schema:
    if not isinstance(entries, Mapping):
        raise InputError("A schema must be one JSON object, with a key for each column.")
    check_count("The schema's number of columns", len(entries), 1, SCHEMA_LIMITS.columns)
    named = _without_duplicates([(str(name), entry) for name, entry in entries.items()])
    refuse_blanks(named)
    return Schema(tuple(_declared_column(name, entry) for name, entry in named.items()))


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
        _check_extent(name, values)
        numbers, (low, high) = column.numbers(values), column.span
        outside = np.where(np.isnan(numbers), not column.missing, (numbers < low) | (numbers > high))
        if outside.any():
            row = int(np.argmax(outside))
            problem = 'is missing, but the schema has no "missing": true' if np.isnan(numbers[row]) else "is undeclared"
            raise BadCell(row, name, f"the value {problem}. Widen the schema, or correct it.")
        columns.append(column)
    return Schema(tuple(columns), has_table=True)
