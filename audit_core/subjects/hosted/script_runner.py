"""Running a user's script or notebook as one fit, and reading the tables that it wrote.

The host loads this file alone.
"""

from __future__ import annotations

import gc
import os
import sys
import types
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

_TEXT, _OTHERS = (".csv", ".tsv", ".csv.gz", ".tsv.gz"), (".parquet", ".xlsx", ".dta")


class NoTableWritten(Exception):
    """The script ended well, and wrote no table."""


class Failed(Exception):
    """The script ended with an exit status other than 0."""


def _typed(texts: pd.Series, column: dict[str, Any], decimal: str) -> pd.Series:
    """Numbers, if no text is lost by that. What is published is this table, and not the script's own bytes."""
    markers = column["missing"] if isinstance(column.get("missing"), list) else []
    is_text = isinstance(column.get("labels", [0])[0], str) or texts.str.match(r"[-+]?0\d").any()
    if not is_text and not texts.isin([each for each in markers if isinstance(each, str)]).any():
        with suppress(ValueError):
            numbers = texts.str.replace(decimal, ".", regex=False)
            return numbers.astype("int64" if numbers.str.fullmatch(r"-?\d{1,18}", na=False).all() else float)
    return texts


def _read_text(path: Path, schema: dict[str, Any], decimal: str) -> pd.DataFrame:
    header = "".join(pd.read_csv(path, sep="\x1f", nrows=0, quoting=3).columns)
    sep = max(",;\t|", key=header.count)
    table = pd.read_csv(path, sep=sep, dtype=str, keep_default_na=False, na_values=[""], skip_blank_lines=False)
    mark = decimal if sep != "," else "."
    return pd.DataFrame({name: _typed(texts, schema.get(name, {}), mark) for name, texts in table.items()})


def _tables_in(path: Path, schema: dict[str, Any], decimal: str) -> list[pd.DataFrame]:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return [pd.read_parquet(path)]
    if start == b"PK\x03\x04":
        return list(pd.read_excel(path, sheet_name=None).values())
    return [pd.read_stata(path) if path.suffix.lower() == ".dta" else _read_text(path, schema, decimal)]


def _run(cells: Sequence[types.CodeType], path: str, arguments: list[str]) -> None:
    module, before = types.ModuleType("__main__"), (sys.modules["__main__"], sys.argv, Path.cwd())
    vars(module).update(__file__=path)
    sys.modules["__main__"], sys.argv = module, [path, *arguments]
    try:
        if path.endswith(".ipynb"):
            os.chdir(Path(path).parent)
            vars(module).update(display=lambda *_, **__: None)
        for cell in cells:
            exec(cell, vars(module))
    except SystemExit as end:
        if end.code not in (0, None):
            raise Failed(end.code).with_traceback(end.__traceback__) from None
    finally:
        sys.modules["__main__"], sys.argv = before[:2]
        os.chdir(before[2])
        vars(module).clear()  # which closes the files that it left open
        gc.collect(0)


def as_play(
    setup: dict[str, Any], compile_: Callable[..., Any], stand_ins: Any, surroundings: Any
) -> Callable[..., Any]:
    """The script as a function of a table. Installed packages stay imported, so only the first fit pays for them."""
    cells = [compile_(source, name, "exec", flags=0, dont_inherit=True) for name, source in setup["cells"]]
    words, decimal = " ".join(setup["arguments"]), (setup["table_file"] or {}).get("decimal", ".")
    out = Path(setup["host_folder"]).resolve() / "out" / "synthetic.csv"
    out.parent.mkdir(exist_ok=True)

    def play(table: Any, rows: int, offered: dict[str, Any]) -> Any:
        values = {"out": out, "rows": rows, "epsilon": offered["epsilon"], "delta": offered["delta"]}
        values |= {"data": stand_ins.table_file()} if "{data}" in words else {}
        arguments = list(setup["arguments"])
        for name, value in values.items():
            arguments = [each.replace(f"{{{name}}}", str(value)) for each in arguments]
        try:
            _run(cells, setup["path"], arguments)
            written = [path for path in surroundings.outlasting() if path.name.lower().endswith(_TEXT + _OTHERS)]
            files = [path for path in ([out] if "{out}" in words else written) if path.is_file()]
            tables = [each for path in files for each in _tables_in(path, offered["schema"], decimal)]
            for path in files:  # so that they do not count as saved files too
                path.unlink()
        finally:
            out.unlink(missing_ok=True)
        if not tables:
            raise NoTableWritten
        if len(tables) == 1:
            return tables[0]
        return pd.concat(tables, keys=range(len(tables)), names=["table", None])

    vars(play)["declared"] = [name for name in ("epsilon", "delta", "rows") if f"{{{name}}}" in words]
    return play
