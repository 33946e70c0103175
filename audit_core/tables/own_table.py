"""A user's table, from a file or a DataFrame, with its own labels, types and missing values."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from audit_core.arrays import Floats, Ints
from audit_core.errors import InputError, refuse
from audit_core.limits import MAX_OWN_COLUMNS, MAX_OWN_ROWS
from audit_core.tables.files.header import spelled_plainly
from audit_core.tables.files.line_choice import read_records
from audit_core.tables.files.line_numbers import Lines
from audit_core.tables.files.numbers import are_plain
from audit_core.tables.files.packed import unpacked
from audit_core.tables.files.sheet import Limits, Sheet, read_file
from audit_core.tables.identifiers import SAMPLE_ROWS, Identifiers, find_identifiers
from audit_core.tables.schema import CATEGORY, Column, Person, Schema
from audit_core.tables.schema_source import BadCell, fitted_to, schema_of_table
from audit_core.tables.typed_columns import Typed, as_text, typed_columns

Data: TypeAlias = str | PathLike[str] | pd.DataFrame
Source: TypeAlias = Sheet | pd.DataFrame  # a table whose columns are not chosen yet

LIMITS = Limits(
    megabytes=1500, rows=MAX_OWN_ROWS, columns=500, cells=110_000_000, least_rows=2, expanded_megabytes=1500
)
# A server is shared, and holds every visitor's table in its memory.
UPLOAD_LIMITS = replace(LIMITS, megabytes=50, cells=10_000_000, expanded_megabytes=250)
_FEW_VALUES = 4


@dataclass(frozen=True, eq=False)
class OwnTable:
    """The chosen columns of a user's table, their Schema, and what the user should know of how they were read."""

    frame: pd.DataFrame = field(repr=False)
    schema: Schema = field(repr=False)
    warnings: tuple[str, ...] = ()
    people: pd.Series | None = field(default=None, repr=False)  # the column that the Schema's `person` names
    identifiers: Identifiers = field(default_factory=Identifiers)  # among all of its file's columns
    dialect: Mapping[str, str] = field(default_factory=dict)  # its file's `sep` and `decimal`, as pandas takes them

    @cached_property
    def numbers(self) -> Floats:
        """Its values as floats, by row and column."""
        return self.schema.numbers(self.frame)

    @cached_property
    def owners(self) -> Ints:
        """For each row, a number that only the rows of the same person have."""
        return np.arange(len(self.frame)) if self.people is None else pd.factorize(self.people)[0]


def open_table(
    data: Data | bytes,
    limits: Limits = LIMITS,
    *,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    names: Collection[str] = (),
    ask: bool = True,
) -> Source:
    """Read a file, given by its path or its bytes, or check a DataFrame.

    Lines of a CSV file or a workbook that may be no records raise `DoubtfulLines`, until each is among `keep_lines` or
    `drop_lines`. Both take text such as "42,45-47", or numbers, and count lines as the file does. Without `ask`, every
    line is a record, as every row of a DataFrame, a Parquet file or a Stata file is.

    A header that may be a record raises `UnclearHeader`, unless it is among `keep_lines` or has all these `names`.
    """
    content, kind = data, "DataFrame"
    if not isinstance(data, pd.DataFrame):
        content, kind = (
            unpacked(data if isinstance(data, bytes) else read_file(data, limits), limits),
            "Parquet or Stata file",
        )
    if not isinstance(content, bytes):
        refuse(f"with a {kind}, whose rows are all records", keep_lines=keep_lines, drop_lines=drop_lines)
        return _checked(content, limits)
    sheet = read_records(content, limits, keep_lines=keep_lines, drop_lines=drop_lines, names=names, ask=ask)
    if len(sheet.lines) < limits.least_rows:
        raise InputError(f"The table needs at least {limits.least_rows} rows; it has {len(sheet.lines)}.")
    return sheet


def _checked(table: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    limits.check_shape(*table.shape)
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


def people_in(source: Source, person: str) -> pd.Series:
    """The column that says whose each row is, under the name that the table gives it."""
    (name,) = choose_columns(list(source.columns), [person])
    people = as_text(source.columns[name]) if isinstance(source, Sheet) else source[name]
    if people.isna().any():
        raise _on_its_line(BadCell(int(people.isna().argmax()), name, "the person is missing. Fill it in."), source)
    if isinstance(source, Sheet) and are_plain(source.columns[name]):
        numbers = pd.to_numeric(people)
        people = numbers if numbers.astype(str).equals(people) else people  # 007 and 7 are two people
    if people.nunique() < 2:
        raise InputError(f"Column {name!r} has a single value, so it cannot tell people apart (--person).")
    return people.rename(name)


def own_table(
    source: Source,
    columns: Sequence[str] = (),
    *,
    schema: Schema | None = None,
    decimal: str = "",
    few: int = _FEW_VALUES,
    person: str = "",
) -> OwnTable:
    """The chosen columns, under the declared `schema` or else one read from them. The `person` is set apart.

    In a file, numbers mixed with words are an error unless the column has only `few` different values.
    """
    people, in_file = people_in(source, person) if person else None, list(source.columns)
    wanted = columns or (schema.names if schema else in_file)
    wanted = [name for name in wanted if not person or spelled_plainly(str(name)) != spelled_plainly(person)]
    if not wanted:
        raise InputError("Choose at least one column beside the person's.")
    try:
        typed = _typed(source, choose_columns(in_file, wanted), schema, decimal, few)
        frame = pd.DataFrame(typed.columns, copy=False)
        if (
            not schema
            and (empty := [name for name in frame if frame[name].isna().all()])
            and len(empty) < frame.shape[1]
        ):
            frame = frame.drop(columns=empty)
            typed.warnings.append(f"These columns are empty, and were left out: {', '.join(empty)}.")
        schema = fitted_to(schema, frame) if schema else _with_markers(schema_of_table(frame), typed.markers)
    except BadCell as cell:
        raise _on_its_line(cell, source) from None
    if people is not None:
        place = sum(name in schema.names for name in in_file[: in_file.index(people.name)])
        is_text = not pd.api.types.is_numeric_dtype(people)
        schema = replace(schema, person=Person(name=people.name, place=place, is_text=is_text))
    dialect = {"sep": source.delimiter, "decimal": typed.decimal} if isinstance(source, Sheet) else {}
    return OwnTable(frame, schema, tuple(typed.warnings), people, identifiers_in(source), dialect)


def identifiers_in(source: Source) -> Identifiers:
    """Among all its columns, chosen or not."""
    if isinstance(source, Sheet):
        source = pd.DataFrame({name: as_text(text[:SAMPLE_ROWS]) for name, text in source.columns.items()})
    return find_identifiers(source[:SAMPLE_ROWS])


def _typed(source: Source, names: Sequence[str], schema: Schema | None, decimal: str, few: int) -> Typed:
    declared = dict(zip(schema.names, schema, strict=True)) if schema else {}
    if isinstance(source, Sheet):
        typed = typed_columns(source, names, declared, decimal, few)
    else:
        typed = Typed({name: source[name].copy() for name in names})
    for name in names:
        if name in declared and declared[name].markers:
            typed.columns[name] = _without_markers(typed.columns[name], declared[name])
    return typed


def _without_markers(values: pd.Series, column: Column) -> pd.Series:
    values = values.mask(values.isin([*column.markers, *map(str, column.markers)]))
    if values.dtype == object and not (column.kind == CATEGORY and isinstance(column.labels[0], str)):
        with suppress(ValueError, TypeError):  # the Schema's check then says what is wrong
            return pd.to_numeric(values)
    return values


def _with_markers(schema: Schema, markers: Mapping[str, str]) -> Schema:
    columns = (replace(each, markers=(markers[each.name],)) if each.name in markers else each for each in schema)
    return replace(schema, columns=tuple(columns))


def _on_its_line(cell: BadCell, source: Source) -> InputError:
    """A CSV file's cell is named by its line, as a text editor counts."""
    return InputError(cell.at(f"Line {source.lines[cell.row]:,}") if isinstance(source, Sheet) else str(cell))
