"""What a host says of a release, or of an exception. Like `host.py`, it imports nothing of the project."""

from __future__ import annotations

import linecache
import math
import re
import sys
import traceback
from pathlib import Path
from typing import Any

_MOST_VALUES = 6_000_000  # in a release, unless it is the one to publish
_MOST_NUMBERS = 5_000
_MADE_AT_RUN_TIME = 1 << 9  # Py_TPFLAGS_HEAPTYPE, which only classes that are compiled in lack


def written_name(value: object) -> str:
    """Of its class, or of the nearest above it that was not named at run time, when a name can spell a value."""
    return next(kind.__name__ for kind in type(value).__mro__ if _is_written(kind))


def _is_written(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    if not kind.__flags__ & _MADE_AT_RUN_TIME:
        return True
    source = "".join(linecache.getlines(getattr(module, "__file__", None) or ""))
    return re.search(rf"\b{re.escape(kind.__name__)}\b", source) is not None and kind.__name__ in vars(module)


def encode_release(returned: Any, wire: dict[str, Any], *, is_published: bool = False) -> dict[str, Any]:
    """What the code returned, as JSON can hold it. If that is no release, "wrong" says what, and quotes no value."""
    try:
        return _encoded(returned, wire, math.inf if is_published else _MOST_VALUES)
    except Exception as error:  # not raised by the user's code, so no outcome of the run
        return {"wrong": f"a table that cannot be read ({written_name(error)})"}


def _encoded(returned: Any, wire: dict[str, Any], most_values: float) -> dict[str, Any]:
    import numpy as np
    import pandas as pd

    table, numbers = returned if isinstance(returned, (tuple, list)) and len(returned) == 2 else (returned, [])
    if not isinstance(table, pd.DataFrame):
        return {"wrong": f"{written_name(table)} in place of the DataFrame"}
    names = None
    try:
        if isinstance(numbers, dict):
            arrays = {str(name): np.asarray(values, dtype=float) for name, values in numbers.items()}
            names = [[name, list(values.shape)] for name, values in arrays.items()]
            numbers = np.concatenate([[], *(values.ravel() for values in arrays.values())])
        measured = np.asarray(numbers, dtype=float)
    except (TypeError, ValueError):
        return {"wrong": f"a second value of type {written_name(numbers)} that is no array of numbers"}
    if measured.ndim != 1:
        return {"wrong": f"a second value of shape {measured.shape}"}
    for count, limit, what in ((table.size, most_values, "values"), (measured.size, _MOST_NUMBERS, "other numbers")):
        if count > limit:
            return {"oversize": f"{count:,} {what} in one release; the limit is {limit:,}"}
    index = table.index
    is_plain = index.nlevels == 1 and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))
    remarks = [table.attrs, *index.names, *table.columns.names]
    return {
        "rows": wire["encode_table"](table),
        "index": []
        if is_plain
        else wire["encode_table"](pd.DataFrame({at: index.get_level_values(at) for at in range(index.nlevels)})),
        "remarks": " ".join(str(remark) for remark in remarks if remark not in (None, {})),
        "measured": measured.tolist(),
        "names": names,  # with each one's shape, if the numbers came as a dict
    }


def describe_error(error: BaseException, path: str) -> dict[str, str]:
    """Its type, its text, and the last line that it passed in the file or folder at `path`."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([each for each in frames if each.filename.startswith(path)] or frames)[-1]
    place = {"line": str(frame.lineno), "file": Path(frame.filename).name}
    return {"error": type(error).__name__, "written": written_name(error), "message": str(error), **place}
