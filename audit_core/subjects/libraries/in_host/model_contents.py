"""What of the table a pickled model holds, and the files that its fit saved. Only counts leave this process."""

from __future__ import annotations

import io
import pickle
import runpy
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def _pickled_by(pickler: type, model: Any) -> tuple[bytes, list[Any]]:
    parts: dict[int, Any] = {}  # the objects are kept, so that no id is used twice

    class Noting(pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> None:  # it is asked of every object that is written
            if not isinstance(thing, (str, bytes, int, float)):
                parts[id(thing)] = thing

    file = io.BytesIO()
    Noting(file).dump(model)
    return file.getvalue(), list(parts.values())


def pickled(model: Any) -> tuple[bytes, list[Any]]:
    """The pickle and every object in it, by the standard library or else by cloudpickle. Empty if neither can.

    It is not loaded again, since some are written whole and yet fail to load, as with Opacus's optimiser.
    """
    with suppress(Exception):
        return _pickled_by(pickle.Pickler, model)
    with suppress(Exception):
        import cloudpickle

        return _pickled_by(cloudpickle.CloudPickler, model)
    return b"", []


def _as_frame(thing: Any, rows: int) -> pd.DataFrame | None:
    """If it is a table or a column with this many rows."""
    with suppress(Exception):  # most things are neither
        if not isinstance(thing, dict) and len(thing) == rows and np.ndim(thing) in (1, 2):
            return pd.DataFrame(np.asarray(thing)).astype(str)
    return None


def holds_rows(parts: list[Any], table: pd.DataFrame) -> bool:
    """Whether some array among them follows a column of labels row by row, in whatever encoding."""
    labels = [table[name].astype(str).to_numpy() for name in table if table[name].nunique() < len(table) / 10]
    for thing in parts:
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
    """Fit once by the library's adapter. Returns no rows, and the numbers that `libraries/model_contents.py` reads."""
    model, _ = runpy.run_path(adapter)["fit_and_sample"](table.copy(), schema, folder, rng, **given)
    values = sorted({value for name in table.select_dtypes(float) for value in table[name].dropna().tolist()})
    content, parts = pickled(model)
    files = [_unpacked(path) for path in folder.rglob("*") if path.is_file()]
    in_model, in_files = raw_values_in(content, values), raw_values_in(b"\n".join(files), values)
    return pd.DataFrame(), [bool(content), holds_rows(parts, table), in_model, len(files), in_files, len(values)]
