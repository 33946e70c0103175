"""A user's table as integer codes, for subjects that take nothing else."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.checks import check_count
from audit_core.tables.own_table import OwnTable
from audit_core.tables.schema import CATEGORY, DATE, Column, Schema, date_of

BINS_RANGE = (2, 20)
DEFAULT_BINS = 4
MISSING_LEVEL = "missing"


class _Bins(NamedTuple):
    codes: Ints
    names: list[str]
    others: int | None = None  # the code that all rare labels share


@dataclass(frozen=True, eq=False)
class BinnedTable:
    """A table in which each value is replaced by the code of its bin, or level."""

    codes: Ints = field(repr=False)  # row × column
    levels: dict[str, list[str]] = field(repr=False)  # these quote the data, so they stay out of reports
    from_table: bool = True
    lumped: tuple[str, ...] = ()  # the columns in which most values share the bin of rare labels

    @property
    def schema(self) -> Schema:
        """How many codes each column has."""
        return Schema.of_codes({name: len(levels) for name, levels in self.levels.items()}, from_table=self.from_table)

    def describe(self, row: int) -> dict[str, str]:
        """The name of each level in a row, which is counted from 1."""
        return {
            name: levels[code] for (name, levels), code in zip(self.levels.items(), self.codes[row - 1], strict=True)
        }

    @property
    def warnings(self) -> tuple[str, ...]:
        """Identifiers and numbers in mixed units end up as text with too many values to bin well."""
        return tuple(
            f"{name} was read as text, and most of its rows share one bin of rare values. If it holds amounts, "
            "write them as plain numbers."
            for name in self.lumped
        )


def bin_table(table: OwnTable, bins: int = DEFAULT_BINS) -> BinnedTable:
    """A user's table as codes. See `bin_values`."""
    return bin_values(table.schema, table.numbers, bins)


def bin_values(schema: Schema, values: Floats, bins: int) -> BinnedTable:
    """At most `bins` levels for each column, and one more where values may be missing.

    Under a declared Schema the levels follow from it alone: every label, and bins of equal width.
    """
    check_count("bins", bins, *BINS_RANGE)
    codes, levels, lumped = np.zeros(values.shape, dtype=np.int32), {}, []
    for at, column in enumerate(schema):
        present = ~np.isnan(values[:, at])
        if not schema.from_table:
            binned = _as_declared(column, values[present, at], bins)
        elif column.kind == CATEGORY:
            binned = _by_frequency(column, values[present, at], bins)
        else:
            binned = _by_quantile(column, values[present, at], bins)
        codes[present, at], codes[~present, at] = binned.codes, len(binned.names)
        levels[column.name] = [*binned.names, MISSING_LEVEL] if column.missing else binned.names
        if binned.others is not None and np.mean(binned.codes == binned.others) > 0.5:
            lumped.append(column.name)
    return BinnedTable(codes, levels, schema.from_table, tuple(lumped))


def _ranges(column: Column, lows: Floats, highs: Floats) -> list[str]:
    write: Callable[[float], str] = (lambda at: str(date_of(at).date())) if column.kind == DATE else "{:g}".format
    return [
        write(low) if low == high else f"{write(low)} to {write(high)}" for low, high in zip(lows, highs, strict=True)
    ]


def _as_declared(column: Column, values: Floats, bins: int) -> _Bins:
    if column.kind == CATEGORY:
        return _Bins(values.astype(int), list(map(str, column.labels)))
    edges = np.linspace(column.low, column.high, bins + 1)
    return _Bins(np.searchsorted(edges[1:-1], values, "right"), _ranges(column, edges[:-1], edges[1:]))


def _by_quantile(column: Column, values: Floats, bins: int) -> _Bins:
    bottoms = tops = distinct = np.unique(values)
    if len(distinct) > bins:
        quantiles = np.quantile(values, np.arange(1, bins) / bins, method="lower")
        tops = np.append(np.unique(np.minimum(quantiles, distinct[-2])), distinct[-1])
        bottoms = distinct[np.append(0, np.searchsorted(distinct, tops[:-1], "right"))]
    return _Bins(np.searchsorted(tops, values), _ranges(column, bottoms, tops))


def _by_frequency(column: Column, positions: Floats, bins: int) -> _Bins:
    """The commonest categories and "other". Letter case and spacing make no new category."""
    values = [str(column.labels[int(at)]) for at in positions]
    keys = [" ".join(unicodedata.normalize("NFC", value).casefold().split()) for value in values]
    spelling = dict(zip(reversed(keys), reversed(values), strict=True))
    ranked = [key for key, _ in Counter(keys).most_common()]
    kept = ranked if len(ranked) <= bins else ranked[: bins - 1]
    code_of = {key: code for code, key in enumerate(kept)}
    codes, names = np.array([code_of.get(key, len(kept)) for key in keys]), [spelling[key] for key in kept]
    if kept == ranked:
        return _Bins(codes, names)
    return _Bins(codes, [*names, f"{len(ranked) - len(kept):,} others"], others=len(kept))
