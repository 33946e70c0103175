"""From the arguments about tables to Pairs. Every command takes the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from audit_core.checks import InputError, given, refuse
from audit_core.tables.binning import DEFAULT_BINS, BinnedTable, bin_table, bin_values
from audit_core.tables.own_table import Data, OwnTable, choose_columns, open_table, own_table
from audit_core.tables.pair import Pair
from audit_core.tables.schema import Schema
from audit_core.tables.schema_source import Declaration, read_schema
from audit_core.tables.targets import Suggestion, own_pair, suggestions, with_extremes

Lines = str | Sequence[int]


@dataclass(frozen=True, eq=False)
class ReadTable:
    """A user's table once it has been read, from a file or from an upload: as they hold it, and binned."""

    raw: OwnTable
    binned: BinnedTable
    origin: Mapping[str, Any]  # the arguments that read it again
    _pairs: dict[tuple[int, str, bool], Pair] = field(default_factory=dict, repr=False)

    @cached_property
    def _suggested_in_bins(self) -> list[Suggestion]:
        return suggestions(self.binned)

    def suggested(self, *, coded: bool) -> list[Suggestion]:
        """The rows worth auditing, most exposed first, for a subject that takes codes or for one that does not."""
        return self._suggested_in_bins if coded else with_extremes(self._suggested_in_bins, self.raw)

    def pair(self, row: int, relation: str, *, coded: bool) -> Pair:
        """The table against itself without that row. The last few are remembered, since a page asks often."""
        key = (row, relation, coded)
        if key not in self._pairs:
            if len(self._pairs) > 3:
                self._pairs.clear()
            self._pairs[key] = own_pair(self.binned, row, relation, raw=None if coded else self.raw)
        return self._pairs[key]


@dataclass(frozen=True)
class GivenTables:
    """What the user gave, in the form that the subject takes."""

    schema: Schema
    origin: dict[str, Any]  # the arguments that repeat it
    table: ReadTable | None = None  # None with a schema alone
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TableRequest:
    """The arguments of `audit` that are about a user's table. None stands for one that was not given."""

    data: Data | ReadTable | None = None
    schema: Declaration | None = None
    columns: int | Sequence[str] | None = None
    bins: int | None = None
    decimal: str | None = None
    keep_lines: Lines | None = None
    drop_lines: Lines | None = None

    def given(self, *, coded: bool) -> GivenTables | None:
        """Read what was named, for a subject that takes codes or for one that does not. None if nothing was."""
        if self.data is None:
            refuse("without data", decimal=self.decimal, keep_lines=self.keep_lines, drop_lines=self.drop_lines)
        if self.data is None and self.schema is None:
            refuse("without data", bins=self.bins)
            return None
        if not coded:
            refuse("here, because this generator takes the table as it is", bins=self.bins)

        if self.data is None:
            return self._declared(coded=coded)
        table = self.data if isinstance(self.data, ReadTable) else self.read(self.data)
        if coded:
            warnings = [*table.raw.warnings, *table.binned.warnings]
            return GivenTables(table.binned.schema, dict(table.origin), table, warnings)
        origin = {name: value for name, value in table.origin.items() if name != "bins"}
        return GivenTables(table.raw.schema, origin, table, list(table.raw.warnings))

    def read_once(self) -> "TableRequest":
        """The same with its data read and binned, for work that measures errors in bins whatever the subject takes."""
        if self.data is None or isinstance(self.data, ReadTable):
            return self
        return TableRequest(data=self.read(self.data))

    def read(self, data: Data) -> ReadTable:
        """This table, with the columns, schema and bins that were asked for."""
        names = self._names
        declared = None if self.schema is None else read_schema(self.schema)
        source = open_table(data, keep_lines=self.keep_lines, drop_lines=self.drop_lines)
        raw = own_table(source, names, schema=declared, decimal=self.decimal or "", few=self._bins)
        origin = given(
            data="TABLE.parquet" if isinstance(data, pd.DataFrame) else str(data),
            schema=self._schema_file,
            bins=self._bins,
            decimal=self.decimal,
            keep_lines=_written(self.keep_lines),
            drop_lines=_written(self.drop_lines),
        )
        return ReadTable(raw, bin_table(raw, self._bins), origin | {"columns": list(raw.schema.names)})

    def _declared(self, *, coded: bool) -> GivenTables:
        assert self.schema is not None
        declared = read_schema(self.schema)
        names = choose_columns(declared.names, self._names)
        chosen = Schema(tuple(declared.columns[declared.names.index(name)] for name in names))
        if not coded:
            return GivenTables(chosen, {"schema": self._schema_file, "columns": names})
        binned = bin_values(chosen, np.empty((0, len(names))), self._bins)
        return GivenTables(binned.schema, {"schema": self._schema_file, "bins": self._bins, "columns": names})

    @property
    def _names(self) -> list[str]:
        if isinstance(self.columns, int | str):
            raise InputError(f"With data or a schema, columns must be a list of column names; got {self.columns!r}.")
        return list(self.columns or ())

    @property
    def _bins(self) -> int:
        return DEFAULT_BINS if self.bins is None else self.bins

    @property
    def _schema_file(self) -> str | None:
        """An object stands in a command as the file that it would be saved to."""
        if self.schema is None:
            return None
        return "SCHEMA.json" if isinstance(self.schema, Mapping) else str(self.schema)


def _written(lines: Lines | None) -> str | None:
    return lines if lines is None or isinstance(lines, str) else ",".join(map(str, lines))
