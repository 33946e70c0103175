"""Whether a file that the code reads may be the audited table, or a copy of it. The host loads this file on its own."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

_CODE = {".py", ".pyc", ".pyi", ".ipynb"}
_SETTINGS, _LARGEST_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg"}, 2**16
_TEXT = {".csv", ".tsv"}
_WITH_PLAIN_NAMES = {
    ".parquet",
    ".pq",
    ".feather",
    ".arrow",
    ".pkl",
    ".pickle",
    ".db",
    ".sqlite",
    ".dta",
    ".json",
    ".jsonl",
}
_SEALED = {".gz", ".bz2", ".xz", ".zst", ".zip", ".xls", ".xlsx", ".ods", ".npy", ".npz", ".h5", ".sav", ".joblib"}
_SEARCHED_BYTES = 2**20  # at each end of a file
_LEAST_ROWS = 20  # fewer may be the edges of bins


def _holds_rows(node: Any) -> bool:
    """Whether this JSON has many records anywhere, or long columns of one length."""
    children = list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []
    lengths = [len(child) for child in children if isinstance(child, (dict, list))]
    has_records = isinstance(node, list) and len(lengths) >= _LEAST_ROWS
    has_columns = len(lengths) == len(children) and len(set(lengths)) == 1 and len(lengths) > 1
    return has_records or (has_columns and lengths[0] >= _LEAST_ROWS) or any(map(_holds_rows, children))


def _is_settings(path: Path) -> bool:
    if path.suffix.lower() not in _SETTINGS or path.stat().st_size > _LARGEST_SETTINGS:
        return False
    try:
        return path.suffix.lower() != ".json" or not _holds_rows(json.loads(path.read_bytes()))
    except ValueError:  # as one record on each line is
        return False


def may_hold_table(path: Path, columns: list[str]) -> bool:
    """It may if two of the columns are named there, or if that cannot be seen.

    Columns that are single letters are made up, and say nothing of a real table.
    """
    suffix = path.suffix.lower()
    if suffix in _CODE or _is_settings(path):
        return False
    if suffix in _SEALED or (suffix in _TEXT | _WITH_PLAIN_NAMES and all(len(each) == 1 for each in columns)):
        return True
    with path.open("rb") as file:
        content = file.read(_SEARCHED_BYTES)
        file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
        content += file.read()
    is_text = suffix not in _WITH_PLAIN_NAMES and not content.startswith((b"PAR1", b"SQLite"))
    cell = rb'(?:^|[,;\t|\xbf])[" ]*%s[" ]*(?:[,;\t|\r]|$)' if is_text else b"%s"  # \xbf ends a byte-order mark
    named = [name for name in columns if re.search(cell % re.escape(name.encode()), content, re.MULTILINE)]
    return len(named) >= min(2, len(columns))
