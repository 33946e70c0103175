"""A DataFrame as JSON, with its types, for two interpreters whose NumPy and pandas may differ.

The host loads this file on its own, so it imports nothing of the project and keeps to syntax that older Pythons read.
"""

from __future__ import annotations

import base64
import datetime
import decimal
from typing import Any

import numpy as np
import pandas as pd

_READERS: dict[str, Any] = {
    "datetime": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "decimal": decimal.Decimal,
    "text": str,
    "opaque": str,
}


def _encode_value(value: Any) -> Any:
    if isinstance(value, (datetime.datetime, np.datetime64)):
        return {"datetime": str(value)}
    if isinstance(value, datetime.date):
        return {"date": value.isoformat()}
    if isinstance(value, decimal.Decimal):
        return {"decimal": str(value)}
    value = value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value
    if isinstance(value, (str, bool, int, float)):
        return value
    text = str(value)
    return {"opaque": type(value).__name__} if " at 0x" in text else {"text": text}


def _decode_value(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, text),) = value.items()
    return _READERS[kind](text)


def _encode_array(array: Any) -> dict[str, Any]:
    return {"numpy": array.dtype.str, "data": base64.b64encode(array.tobytes()).decode()}


def encode_column(values: pd.Series) -> dict[str, Any]:
    """Numbers and dates as their bytes; anything else as its distinct values and their codes."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufMm":
        return {"type": str(dtype), **_encode_array(values.to_numpy())}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {"type": str(dtype), "zone": str(dtype.tz), **_encode_array(values.dt.tz_convert(None).to_numpy())}
    if isinstance(dtype, pd.CategoricalDtype):
        codes, levels, more = values.cat.codes.to_numpy(), dtype.categories, {"ordered": dtype.ordered}
    else:
        cells, more = values.to_numpy(dtype=object), {}
        try:
            codes, levels = pd.factorize(cells)
        except TypeError:  # lists and the like
            codes, levels = np.where(values.isna(), -1, np.arange(len(cells))), cells
        more["holds"] = sorted(kind.__name__ for kind in set(map(type, cells)))
    return {"type": str(dtype), "levels": [_encode_value(level) for level in levels], **_encode_array(codes), **more}


def decode_values(column: dict[str, Any]) -> Any:
    """A NumPy array, with NaN for whatever is missing."""
    array = np.frombuffer(base64.b64decode(column["data"]), dtype=column["numpy"])
    if "levels" not in column:
        return array
    return np.array([*map(_decode_value, column["levels"]), np.nan], dtype=object)[array]


def decode_column(column: dict[str, Any]) -> pd.Series:
    """The reverse of `encode_column`, in the column's own type."""
    values = decode_values(column).copy()
    if "zone" in column:
        return pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(column["zone"])
    if "ordered" in column:
        return pd.Series(pd.Categorical(values, list(map(_decode_value, column["levels"])), column["ordered"]))
    if "levels" not in column:
        return pd.Series(values)
    # Where pandas has no "str" type yet, it would turn missing values into the text "nan".
    kind = object if column["type"] == "str" and int(pd.__version__.split(".")[0]) < 3 else column["type"]
    return pd.Series(values, dtype=object).astype(kind)


def encode_table(table: pd.DataFrame) -> list[tuple[str, dict[str, Any]]]:
    """Each column with its name, which need not be unique."""
    return [(str(name), encode_column(values)) for name, values in table.items()]


def decode_table(columns: list[tuple[str, dict[str, Any]]]) -> pd.DataFrame:
    """The reverse of `encode_table`."""
    return pd.DataFrame({name: decode_column(column) for name, column in columns})
