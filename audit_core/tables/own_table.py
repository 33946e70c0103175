"""A user's table, from CSV, Parquet or a DataFrame, with its own labels, types and missing values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Floats
from audit_core.errors import InputError, check_count, refuse
from audit_core.limits import MAX_ROWS
from audit_core.tables.files.columnar import TooLarge, parquet_shape, read_table
from audit_core.tables.files.dates import FarDate, UnclearDates, read_dates
from audit_core.tables.files.header import spelled_plainly
from audit_core.tables.files.line_choice import read_records
from audit_core.tables.files.line_numbers import Lines
from audit_core.tables.files.numbers import NumberReader, is_missing, without_unit
from audit_core.tables.files.sheet import Limits, Sheet, read_file
from audit_core.tables.pair import MAX_OWN_COLUMNS
from audit_core.tables.schema import CATEGORY, Column, Schema
from audit_core.tables.schema_source import BadCell, far_date, fitted_to, schema_of_table

Data: TypeAlias = str | PathLike[str] | pd.DataFrame
Source: TypeAlias = Sheet | pd.DataFrame  # a table whose columns are not chosen yet
LIMITS = Limits(megabytes=50, rows=MAX_ROWS, columns=500, cells=10_000_000, least_rows=2, expanded_megabytes=250)
_FEW_VALUES = 4


@dataclass(frozen=True, eq=False)
class OwnTable:
    """The chosen columns of a user's table, their Schema, and what the user should know of how they were read."""

    frame: pd.DataFrame = field(repr=False)
    schema: Schema = field(repr=False)
    warnings: tuple[str, ...] = ()

    @cached_property
    def numbers(self) -> Floats:
        """Its values as floats, by row and column."""
        return self.schema.numbers(self.frame)


def open_table(
    data: Data | bytes,
    limits: Limits = LIMITS,
    *,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    names: Collection[str] = (),
    ask: bool = True,
) -> Source:
    """Read a CSV or Parquet file, given by its path or its bytes, or check a DataFrame.

    Lines of a CSV file that may be no records raise `DoubtfulLines`, until each is among `keep_lines` or `drop_lines`.
    Both take text such as "42,45-47", or numbers, and count lines as the file does. Without `ask`, every line is a
    record, as every row of a DataFrame or a Parquet file is.

    A header that may be a record raises `UnclearHeader`, unless it is among `keep_lines` or has all these `names`.
    """
    if isinstance(data, pd.DataFrame):
        refuse("with a DataFrame, whose rows are all records", keep_lines=keep_lines, drop_lines=drop_lines)
        return _checked(data, limits)
    content = data if isinstance(data, bytes) else read_file(data, limits)
    if content.startswith(b"PAR1"):
        refuse("with a Parquet file, whose rows are all records", keep_lines=keep_lines, drop_lines=drop_lines)
        return _checked(_read_parquet(content, limits), limits)
    sheet = read_records(content, limits, keep_lines=keep_lines, drop_lines=drop_lines, names=names, ask=ask)
    if len(sheet.lines) < limits.least_rows:
        raise InputError(f"The table needs at least {limits.least_rows} rows; it has {len(sheet.lines)}.")
    return sheet


def _read_parquet(content: bytes, limits: Limits) -> pd.DataFrame:
    """Arrow's own errors are not passed on, since they may quote a value."""
    limits.check_size(len(content))
    try:
        _check_shape(*parquet_shape(content), limits)
        table = read_table(content, limits.expanded_megabytes * 2**20)
    except InputError:
        raise
    except TooLarge:
        raise InputError(
            f"The Parquet file expands to over {limits.expanded_megabytes} MB, the limit. Use a sample, or leave "
            "out columns of long texts or lists."
        ) from None
    except (pa.ArrowException, OSError, ValueError):
        raise InputError("The Parquet file is damaged or cut short. Save it again.") from None
    try:
        return table.to_pandas()
    except (pa.ArrowException, ValueError, OverflowError, TypeError, KeyError):
        raise InputError(
            "The Parquet file holds something that pandas cannot, such as a date beyond the year 9999. Clear such "
            "values, or save the file again."
        ) from None


def _check_shape(rows: int, columns: int, limits: Limits) -> None:
    check_count("The table's number of columns", columns, 1, limits.columns)
    check_count("The table's number of rows", rows, limits.least_rows, min(limits.rows, limits.cells // columns))


def _checked(table: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    _check_shape(len(table), len(table.columns), limits)
    table = table.copy(deep=False)
    table.columns, table.index = pd.Index([str(name) for name in table.columns]), pd.RangeIndex(len(table))
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one.")
    return table


def choose_columns(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """`wanted` as the table spells them, or else all."""
    known = {spelled_plainly(name): name for name in names}
    found = [name if name in names else known.get(spelled_plainly(str(name))) for name in wanted]
    if None in found:
        raise InputError(f"The table has no column {wanted[found.index(None)]!r}. It has: {', '.join(names)}.")
    chosen = list(dict.fromkeys(map(str, found))) or list(names)
    if len(chosen) > MAX_OWN_COLUMNS:
        raise InputError(f"{len(chosen)} columns are too many to audit together. Choose at most {MAX_OWN_COLUMNS}.")
    return chosen


def own_table(
    source: Source,
    columns: Sequence[str] = (),
    *,
    schema: Schema | None = None,
    decimal: str = "",
    few: int = _FEW_VALUES,
) -> OwnTable:
    """The chosen columns, under the declared `schema` or else one read from them.

    In a file, numbers mixed with words are an error unless the column has only `few` different values.
    """
    names = choose_columns(list(source.columns), columns or (schema.names if schema else ()))
    warnings: list[str] = []
    if isinstance(source, Sheet):
        declared = dict(zip(schema.names, schema, strict=True)) if schema else {}
        bare = replace(source, columns={name: without_unit(text) for name, text in source.columns.items()})
        numbers, typed = NumberReader(bare, decimal), {}
        for name in names:
            try:
                typed[name] = _typed(source.columns[name], name, numbers, declared.get(name), few)
            except FarDate as far:
                raise _on_its_line(far_date(far.row, name), source) from None
            except UnclearDates:
                typed[name] = _as_text(source.columns[name])
                warnings.append(f"{name} was read as text: its dates do not show which is the day. Write 2024-01-31.")
        frame = pd.DataFrame(typed)
    else:
        frame = source[names].copy()
    if not schema and (empty := [name for name in names if frame[name].isna().all()]) and len(empty) < len(names):
        frame = frame.drop(columns=empty)
        warnings.append(f"These columns are empty, and were left out: {', '.join(empty)}.")
    try:
        return OwnTable(frame, fitted_to(schema, frame) if schema else schema_of_table(frame), tuple(warnings))
    except BadCell as cell:
        raise _on_its_line(cell, source) from None


def _on_its_line(cell: BadCell, source: Source) -> InputError:
    """A CSV file's cell is named by its line, as a text editor counts."""
    return InputError(cell.at(f"Line {source.lines[cell.row]:,}") if isinstance(source, Sheet) else str(cell))


def _as_text(text: pa.ChunkedArray, labels: Sequence[str] = ()) -> pd.Series:
    values = pd.Series(text.to_numpy(), dtype=object)
    return values.mask(is_missing(text) & ~values.isin(labels))


def _typed(text: pa.ChunkedArray, name: str, numbers: NumberReader, declared: Column | None, few: int) -> pd.Series:
    """As pandas would hold the column of a clean file."""
    if declared and declared.kind == CATEGORY and isinstance(declared.labels[0], str):
        return _as_text(text, declared.labels)
    values = _as_text(text)
    if values.notna().any() and values.dropna().str.lower().isin(["true", "false"]).all():
        return values.str.lower().map({"true": True, "false": False})
    share = numbers.share_of_numbers(name)
    if share < 1 and (dates := read_dates(values)) is not None:
        return dates
    is_code = (
        not declared and pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py() and values.str.len().nunique() == 1
    )
    # Among many numbers a stray word is an error. Among a few, such as 1, 2 and 3+, it is a category.
    if is_code or not (share == 1 or (share > 0.5 and values.nunique() > few)):
        return values
    read = numbers.read(name)
    written_whole = not pc.any(pc.match_substring_regex(text, r"[.,]0{1,2}$")).as_py()
    return pd.Series(
        read.astype(np.int64) if written_whole and (np.abs(read) < 2**53).all() and not (read % 1).any() else read
    )
