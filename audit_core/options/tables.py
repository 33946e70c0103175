"""From the arguments about tables to Pairs. Every command takes the same ones."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from audit_core.errors import InputError, given, refuse
from audit_core.limits import DEFAULT_BINS
from audit_core.options.groups import FileOptions, Lines, TableOptions
from audit_core.subjects.libraries.in_host.public_schema import FINE_BINS, fine_edges
from audit_core.tables.bins import BinnedTable, bin_table, bin_values, measuring_bins
from audit_core.tables.own_table import OwnTable, choose_columns, open_table, own_table
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, Person, Schema
from audit_core.tables.schema_source import read_schema
from audit_core.tables.targets import Suggestion, own_pair, suggestions, with_extremes, with_largest_person

Tables = TypeVar("Tables", bound=TableOptions)
_SAMPLE_CELLS = 2_000_000
_MOST_FINE_BINS = 480  # in all columns, since the cells of the two-way marginals grow with their square


@dataclass(frozen=True, eq=False)
class ReadTable:
    """A user's table once it has been read, from a file or from an upload: as they hold it, and binned."""

    raw: OwnTable
    binned: BinnedTable
    origin: Mapping[str, Any]  # the arguments that read it again
    path: str = ""  # of its file, which a user's code may read for itself
    _pairs: dict[tuple[int, str, bool, bool], Pair] = field(default_factory=dict, repr=False)

    @cached_property
    def _suggested_in_bins(self) -> list[Suggestion]:
        return suggestions(self.binned)

    def suggested(self, *, coded: bool) -> list[Suggestion]:
        """The rows worth auditing, most exposed first, for a subject that takes codes or for one that does not."""
        return with_largest_person(self._suggested_in_bins if coded else self._with_extremes, self.raw)

    @cached_property
    def _with_extremes(self) -> list[Suggestion]:
        return with_extremes(self._suggested_in_bins, self.raw)

    @cached_property
    def measured(self) -> BinnedTable:
        """In the bins in which errors are measured."""
        return (
            self.binned if self.binned.from_table else measuring_bins(self.raw, self.origin.get("bins", DEFAULT_BINS))
        )

    @cached_property
    def finely_binned(self) -> "ReadTable":
        """In the bins that a library gets for a release. Errors are measured in the same bins as before."""
        schema = self.raw.schema
        if schema.from_table:
            return self
        bins = min(FINE_BINS, _MOST_FINE_BINS // len(schema))
        columns = tuple(
            column
            if column.kind == CATEGORY or column.edges
            else replace(column, edges=tuple(fine_edges(column.described(), bins)))
            for column in schema
        )
        binned = bin_values(replace(schema, columns=columns), self.raw.numbers, DEFAULT_BINS)
        return replace(self, binned=binned, _pairs={})

    def pair(self, row: int, relation: str, *, coded: bool, is_whole: bool = True) -> Pair:
        """The table against itself without that row. The last few are remembered, since a page asks often.

        Unless it `is_whole`, a large table is cut down to a sample.
        """
        key, most_rows = (row, relation, coded, is_whole), None if is_whole else _SAMPLE_CELLS // len(self.raw.schema)
        if key not in self._pairs:
            if len(self._pairs) > 3:
                self._pairs.clear()
            self._pairs[key] = own_pair(self.binned, row, relation, table=self.raw, coded=coded, most_rows=most_rows)
        return self._pairs[key]


@dataclass(frozen=True)
class GivenTables:
    """What the user gave, in the form that the subject takes."""

    schema: Schema
    raw_schema: Schema  # before any binning
    origin: dict[str, Any]  # the arguments that repeat it
    table: ReadTable | None = None  # None with a schema alone
    warnings: list[str] = field(default_factory=list)


def given_tables(asked: TableOptions, *, coded: bool) -> GivenTables | None:
    """Read what was named, for a subject that takes codes or for one that does not. None if nothing was."""
    if asked.data is None:
        refuse("without data", **vars(asked.part(FileOptions)))
    if asked.data is None and asked.schema is None:
        refuse("without data", bins=asked.bins, person=asked.person)
        return None
    if not coded:
        refuse("here, because this generator takes the table as it is", bins=asked.bins)

    if asked.data is None:
        return _declared(asked, coded=coded)
    table = read_table(asked)
    if coded:
        warnings = [*table.raw.warnings, *table.binned.warnings]
        return GivenTables(table.binned.schema, table.raw.schema, dict(table.origin), table, warnings)
    origin = {name: value for name, value in table.origin.items() if name != "bins"}
    return GivenTables(table.raw.schema, table.raw.schema, origin, table, list(table.raw.warnings))


def read_once(asked: Tables) -> Tables:
    """The same with its data read and binned, for work that measures errors in bins whatever the subject takes."""
    if asked.data is None:
        return asked
    read: dict[str, Any] = dict.fromkeys(TableOptions.declared()) | {"data": read_table(asked)}
    return replace(asked, **read)


def read_table(asked: TableOptions) -> ReadTable:
    """The data, with the columns, schema and bins that were asked for."""
    data = asked.data
    if isinstance(data, ReadTable):
        return data
    assert data is not None
    names, bins = _names(asked), asked.bins or DEFAULT_BINS
    declared = None if asked.schema is None else read_schema(asked.schema)
    expected = names or (declared.names if declared else ())
    source = open_table(data, keep_lines=asked.keep_lines, drop_lines=asked.drop_lines, names=expected)
    raw = own_table(source, names, schema=declared, decimal=asked.decimal or "", few=bins, person=asked.person or "")
    path = "" if isinstance(data, pd.DataFrame) else os.path.realpath(data)
    origin = given(
        data="TABLE.parquet" if isinstance(data, pd.DataFrame) else str(data),
        schema=_schema_file(asked),
        bins=bins,
        person=raw.schema.person and raw.schema.person.name,
        decimal=asked.decimal,
        keep_lines=_written(asked.keep_lines),
        drop_lines=_written(asked.drop_lines),
    )
    return ReadTable(raw, bin_table(raw, bins), origin | {"columns": list(raw.schema.names)}, path)


def _declared(asked: TableOptions, *, coded: bool) -> GivenTables:
    assert asked.schema is not None
    declared, bins = read_schema(asked.schema), asked.bins or DEFAULT_BINS
    names = choose_columns(declared.names, [name for name in _names(asked) or declared.names if name != asked.person])
    columns = tuple(declared.columns[declared.names.index(name)] for name in names)
    chosen = Schema(columns, person=Person(name=asked.person) if asked.person else None)
    origin = given(schema=_schema_file(asked), columns=names, person=asked.person)
    if not coded:
        return GivenTables(chosen, chosen, origin)
    binned = bin_values(chosen, np.empty((0, len(names))), bins)
    return GivenTables(binned.schema, chosen, {"schema": origin["schema"], "bins": bins} | origin)


def _names(asked: TableOptions) -> list[str]:
    if isinstance(asked.columns, int | str):
        raise InputError(f"With data or a schema, columns must be a list of column names; got {asked.columns!r}.")
    return list(asked.columns or ())


def _schema_file(asked: TableOptions) -> str | None:
    """An object stands in a command as the file that it would be saved to."""
    if asked.schema is None:
        return None
    return "SCHEMA.json" if isinstance(asked.schema, Mapping) else str(asked.schema)


def _written(lines: Lines | None) -> str | None:
    return lines if lines is None or isinstance(lines, str) else ",".join(map(str, lines))
