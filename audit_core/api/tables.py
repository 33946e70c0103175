"""From the arguments about tables to Pairs. Audits and hunts take the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from audit_core.checks import InputError, given, refuse
from audit_core.subjects.base import Subject
from audit_core.tables.binning import DEFAULT_BINS, BinnedTable, bin_table, bin_values
from audit_core.tables.own_table import Data, OwnTable, choose_columns, open_table, own_table
from audit_core.tables.pair import Pair
from audit_core.tables.schema import Schema
from audit_core.tables.schema_source import Declaration, read_schema
from audit_core.tables.targets import own_pair


@dataclass(frozen=True)
class GivenTables:
    """What the user gave, in the form that the subject takes."""

    schema: Schema
    origin: dict[str, Any]  # the arguments that repeat it
    binned: BinnedTable | None = None  # None with a schema alone
    raw: OwnTable | None = None  # None for a subject that takes codes
    warnings: list[str] = field(default_factory=list)

    def pair(self, row: int, relation: str) -> Pair:
        assert self.binned
        return own_pair(self.binned, row, relation, raw=self.raw)


def given_tables(
    subject: Subject,
    *,
    data: Data | None,
    schema: Declaration | None,
    columns: int | Sequence[str] | None,
    bins: int | None,
    decimal: str | None,
) -> GivenTables | None:
    if data is None:
        refuse("without data", decimal=decimal)
        if schema is None:
            refuse("without data", bins=bins)
            return None
    if isinstance(columns, int | str):
        raise InputError(f"With data or a schema, columns must be a list of column names; got {columns!r}.")
    if not subject.takes_codes:
        refuse("here, because this generator takes the table as it is", bins=bins)
    levels, declared = DEFAULT_BINS if bins is None else bins, None if schema is None else read_schema(schema)
    # An object stands in a command as the file that it would be saved to.
    origin = given(
        data="TABLE.parquet" if isinstance(data, pd.DataFrame) else None if data is None else str(data),
        schema="SCHEMA.json" if isinstance(schema, Mapping) else schema and str(schema),
        bins=levels if subject.takes_codes else None,
        decimal=decimal,
    )
    if data is None:
        assert declared
        names = choose_columns(declared.names, list(columns or ()))
        chosen = Schema(tuple(declared.columns[declared.names.index(name)] for name in names))
        coded = bin_values(chosen, np.empty((0, len(names))), levels).schema
        return GivenTables(coded if subject.takes_codes else chosen, origin | {"columns": names})
    table = own_table(open_table(data), list(columns or ()), schema=declared, decimal=decimal or "", few=levels)
    binned, origin = bin_table(table, levels), origin | {"columns": list(table.schema.names)}
    if subject.takes_codes:
        return GivenTables(binned.schema, origin, binned, None, [*table.warnings, *binned.warnings])
    return GivenTables(table.schema, origin, binned, table, list(table.warnings))
