"""A raw table as integer codes and back, from the public schema alone. It is how a careful user prepares one."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

FINE_BINS = 32  # for a table that may be published
_FEW_BINS = 4  # for made-up columns, where only the speed of a fit matters
_DAY = 86_400


def plain_table(table: pd.DataFrame, schema: dict[str, Any]) -> pd.DataFrame:
    """Labels as text, and numbers and dates as floats, which every library takes."""
    return pd.DataFrame({name: _plain(table[name], column) for name, column in schema.items()})


def _plain(values: pd.Series, column: dict[str, Any]) -> pd.Series:
    if column["type"] == "category":
        texts = {label: str(label) for label in column["labels"]}
        return pd.Series([texts.get(value, np.nan) for value in values.tolist()], values.index, dtype=object)
    if column["type"] == "date":
        return (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return values.astype(float)


def span(column: dict[str, Any]) -> tuple[float, float]:
    """A number's or a date's declared range as floats, widened if it is a single value."""
    low, high = (
        pd.Timestamp(column[end]).timestamp() if column["type"] == "date" else column[end] for end in ("min", "max")
    )
    return float(low), float(high if high > low else low + 1)


def fine_edges(column: dict[str, Any], bins: int = FINE_BINS) -> list[float]:
    """As declared, or else of equal width. A whole number has a bin of its own if there are few enough."""
    edges = np.array(column.get("edges") or np.linspace(*span(column), bins + 1), dtype=float)
    if column.get("whole"):  # the last edge lies beyond the greatest number, since a value is drawn below it
        edges = np.unique(np.ceil([*edges[:-1], column["max"] + 1]))
    return list(map(float, edges))


def with_fine_edges(schema: dict[str, Any]) -> dict[str, Any]:
    """The same description, with edges for every column of numbers or dates."""
    return {**schema, **{name: {**schema[name], "edges": fine_edges(schema[name])} for name in numbers_of(schema)}}


def edges_of(column: dict[str, Any]) -> Any:
    """Of the bins of a number or a date."""
    return np.array(column.get("edges") or np.linspace(*span(column), _FEW_BINS + 1), dtype=float)


def _middles(column: dict[str, Any]) -> Any:
    edges = edges_of(column)
    middles = edges[:-1] / 2 + edges[1:] / 2
    if "edges" not in column:
        return middles
    if column["type"] == "date" and np.diff(edges).min() >= 2 * _DAY:
        return middles // _DAY * _DAY
    return np.floor(middles) if column.get("whole") else middles


def levels(column: dict[str, Any]) -> list[Any]:
    """Labels, or the middles of its bins; and None, if values may be missing."""
    present = list(column["labels"]) if column["type"] == "category" else _middles(column).tolist()
    return [*present, None] if column["missing"] else present


def numbers_of(schema: dict[str, Any]) -> list[str]:
    """The names of the columns that hold numbers or dates."""
    return [name for name, column in schema.items() if column["type"] != "category"]


def encode(table: pd.DataFrame, schema: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The codes, and how many each column has. A value that the schema rules out gets the nearest code, or the last."""
    codes, sizes = {}, {name: len(levels(column)) for name, column in schema.items()}
    for name, column in schema.items():
        if column["type"] == "category":
            by_label = {label: code for code, label in enumerate(column["labels"])}
            found = np.array([by_label.get(value, np.nan) for value in table[name].tolist()], dtype=float)
        else:
            values = _plain(table[name], column).to_numpy()
            found = np.where(np.isnan(values), np.nan, np.digitize(values, edges_of(column)[1:-1]))
        codes[name] = np.nan_to_num(found, nan=sizes[name] - 1).astype(np.int64)
    return pd.DataFrame(codes), sizes


def decode(codes: pd.DataFrame, schema: dict[str, Any]) -> pd.DataFrame:
    """A code that is missing or unknown gives a missing value."""
    columns = {}
    for name, column in schema.items():
        by_code = dict(enumerate(levels(column)))
        values = [by_code.get(code) for code in np.array(codes[name].tolist(), dtype=float).round().tolist()]
        columns[name] = pd.Series(values, dtype=object if column["type"] == "category" else float)
    return pd.DataFrame(columns)
