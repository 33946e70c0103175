"""Files that stand in for a user's own while their code runs. The host loads this file on its own.

Code that opens the `--data` file gets the audit's table in its place, written as that file is. A script that would
write to a file that exists gets a copy of it.
"""

from __future__ import annotations

import builtins
import io
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


def write_table(table: Any, path: Path, schema: dict[str, Any], dialect: dict[str, str]) -> None:
    """In the format that its ending names. A missing value is written as its column's first marker, if it has one."""
    for name, column in schema.items():
        if isinstance(column["missing"], list) and table[name].isna().any():
            marker, values = column["missing"][0], table[name]
            if values.dtype.kind == "f" and (column.get("whole") or isinstance(column.get("labels", [""])[0], int)):
                values = values.round().astype("Int64")
            values = values.astype(object).where(values.notna(), marker)
            table = table.assign(**{name: values.astype(str) if isinstance(marker, str) else values.infer_objects()})
    ending = path.suffix.lower()
    if ending == ".parquet":
        table.to_parquet(path, index=False)
    elif ending == ".xlsx":
        table.to_excel(path, index=False)
    elif ending == ".dta":
        table.to_stata(path, write_index=False, version=118)
    else:
        table.to_csv(path, index=False, **dialect)


class StandIns:
    """It changes `open` for the whole host. A reader that goes round it is heard by `surroundings.py`."""

    def __init__(self, setup: dict[str, Any]) -> None:
        self._dialect = dict(setup["table_file"] or {})
        self._real = self._dialect.pop("path", "")
        self._folder, self._spares_files = Path(setup["host_folder"]).resolve(), setup["arguments"] is not None
        self._file = self._folder / "given" / (Path(self._real).name or "table.csv")
        self._held: tuple[Any, dict[str, Any]] | None = None
        self._copies: dict[str, Path] = {}
        self._is_written = False
        self.was_asked = False  # for the table's file, in loading or in any fit so far
        if setup["is_users"] and (self._real or self._spares_files):
            self._install()

    def _install(self) -> None:
        plain_open = io.open

        def redirected(file: Any, mode: str = "r", *rest: Any, **named: Any) -> Any:
            return plain_open(self.path_for(file, writes=bool(set(mode) & set("wa+"))), mode, *rest, **named)

        builtins.open = io.open = redirected
        with suppress(KeyError, AttributeError):  # NumPy's readers of text took `open` as they were imported
            sys.modules["numpy.lib._datasource"]._file_openers._file_openers[None] = redirected

    def path_for(self, file: Any, *, writes: bool = False) -> Any:
        """What is opened in its place."""
        if not isinstance(file, (str, bytes, os.PathLike)):
            return file
        path = os.path.realpath(os.fsdecode(file))
        if path == self._real:
            self.was_asked = True
            return str(self.table_file()) if self._held else file
        is_users = self._held and self._folder not in Path(path).parents and Path(path).is_file()
        if writes and self._spares_files and is_users and path not in self._copies:
            copy = self._folder / "tmp" / f"copy-{len(self._copies)}" / Path(path).name
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
            self._copies[path] = copy
        return str(self._copies[path]) if path in self._copies else file

    def table_file(self) -> Path:
        """This fit's table. It is written only if it is asked for."""
        assert self._held
        if not self._is_written:
            self._file.parent.mkdir(exist_ok=True)
            self._is_written = True  # even if only in part, so that it is removed
            write_table(self._held[0], self._file, self._held[1], self._dialect)
        return self._file

    def hold(self, table: Any, schema: dict[str, Any]) -> None:
        """For one fit."""
        self._held = (table, schema)

    def let_go(self) -> None:
        """After it."""
        if self._is_written:
            self._file.unlink(missing_ok=True)
        self._held, self._copies, self._is_written = None, {}, False
