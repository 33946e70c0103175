"""What of the table a pickled model holds, and the files that its fit saved. Only counts leave this process."""

from __future__ import annotations

import pickle
import runpy
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd


def pickled(model: Any) -> bytes | None:
    """By the standard library or else, where it is installed, by cloudpickle. None if neither can."""
    with suppress(Exception):
        return pickle.dumps(model)
    with suppress(Exception):
        import cloudpickle

        return cloudpickle.dumps(model)
    return None


def _reachable(root: Any) -> Iterator[Any]:
    seen, waiting = {}, [root]  # the objects are kept, so that no id is used twice
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen or isinstance(thing, (type, ModuleType, FunctionType, str, bytes, int, float)):
            continue
        seen[id(thing)] = thing
        yield thing
        if isinstance(thing, dict):
            waiting += thing.values()
        elif isinstance(thing, (list, tuple, set)):
            waiting += thing
        elif not isinstance(thing, (pd.DataFrame, pd.Series)):
            waiting += getattr(thing, "__dict__", {}).values()


def _as_frame(thing: Any, rows: int) -> pd.DataFrame | None:
    """If it is a table or a column with this many rows."""
    with suppress(Exception):  # most things are neither
        if not isinstance(thing, dict) and len(thing) == rows and np.ndim(thing) in (1, 2):
            return pd.DataFrame(np.asarray(thing)).astype(str)
    return None


def holds_rows(model: Any, table: pd.DataFrame) -> bool:
    """Whether some array in it follows a column of labels row by row, in whatever encoding."""
    labels = [table[name].astype(str).to_numpy() for name in table if table[name].nunique() < len(table) / 10]
    for thing in _reachable(model):
        frame = _as_frame(thing, len(table))
        for _, held in () if frame is None else frame.items():
            if held.nunique() > 1 and any(held.groupby(column).nunique().max() == 1 for column in labels):
                return True
    return False


def raw_values_in(content: bytes, values: list[float]) -> int:
    """How many of these numbers stand in it, as doubles or as text."""
    return sum(
        any(form in content for form in (struct.pack("<d", value), struct.pack(">d", value), repr(value).encode()))
        for value in values
    )


def _unpacked(path: Path) -> bytes:
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_csv().encode()
    return path.read_bytes()


def examine(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, adapter: str, **given: Any
) -> Any:
    """Fit once by the library's adapter. Returns no rows, and the numbers that `libraries/holdings.py` reads."""
    model, _ = runpy.run_path(adapter)["fit_and_sample"](table.copy(), schema, folder, rng, **given)
    values = sorted({value for name in table.select_dtypes(float) for value in table[name].dropna().tolist()})
    content = pickled(model)
    files = [_unpacked(path) for path in folder.rglob("*") if path.is_file()]
    has_rows = content is not None and holds_rows(pickle.loads(content), table)  # pickled a moment ago
    in_model, in_files = raw_values_in(content or b"", values), raw_values_in(b"\n".join(files), values)
    return pd.DataFrame(), [content is not None, has_rows, in_model, len(files), in_files, len(values)]
