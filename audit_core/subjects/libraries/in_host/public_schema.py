"""A raw table as integer codes and back, from the public schema alone. It is how a careful user prepares one."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

BINS = 4


def plain_table(table: pd.DataFrame, schema: dict[str, Any]) -> pd.DataFrame:
    """Labels as text, and numbers and dates as floats, which every library takes."""
    return pd.DataFrame({name: _plain(table[name], column) for name, column in schema.items()})


def _plain(values: pd.Series, column: dict[str, Any]) -> pd.Series:
    if column["type"] == "category":
        return values.astype(object).map({label: str(label) for label in column["labels"]})
    if column["type"] == "date":
        return (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return values.astype(float)


def span(column: dict[str, Any]) -> tuple[float, float]:
    low, high = (
        pd.Timestamp(column[end]).timestamp() if column["type"] == "date" else column[end] for end in ("min", "max")
    )
    return float(low), float(high if high > low else low + 1)


def levels(column: dict[str, Any]) -> list[Any]:
    """Labels, or the middles of equal bins; and None, if values may be missing."""
    if column["type"] == "category":
        return [*column["labels"], *[None] * column["missing"]]
    return [*np.linspace(*span(column), 2 * BINS + 1)[1::2].tolist(), *[None] * column["missing"]]


def encode(table: pd.DataFrame, schema: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The codes, and how many each column has. A value that the schema rules out gets the nearest code, or the last."""
    codes, sizes = {}, {name: len(levels(column)) for name, column in schema.items()}
    for name, values in plain_table(table, schema).items():
        column = schema[name]
        if column["type"] == "category":
            found = values.map({str(label): code for code, label in enumerate(column["labels"])})
        else:
            low, high = span(column)
            found = ((values - low) / (high - low) * BINS).clip(0, BINS - 1)
        codes[name] = found.astype(float).fillna(sizes[name] - 1).astype(int)
    return pd.DataFrame(codes), sizes


def decode(codes: pd.DataFrame, schema: dict[str, Any]) -> pd.DataFrame:
    """A code that is missing or unknown gives a missing value."""
    columns = {}
    for name, column in schema.items():
        by_code = dict(enumerate(levels(column)))
        values = [by_code.get(code) for code in pd.to_numeric(codes[name]).astype(float).round()]
        columns[name] = pd.Series(values, dtype=object if column["type"] == "category" else float)
    return pd.DataFrame(columns)
