"""A user's table as integer codes, for subjects that take nothing else."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from audit_core.arrays import Floats, Ints
from audit_core.errors import check_count
from audit_core.limits import BINS_RANGE, DEFAULT_BINS
from audit_core.tables.own_table import OwnTable
from audit_core.tables.schema import CATEGORY, DATE, Column, Schema, date_of

MISSING_LEVEL = "missing"
_DAY = 86_400


class Bins(NamedTuple):
    """How one column's values become codes: numbers by the `edges` between bins, and labels by `code_of_label`."""

    names: list[str]
    edges: Floats | None = None  # each belongs to the bin above it
    code_of_label: Ints | None = None
    others: int | None = None  # the code that all rare labels share
    are_ranges: bool = False  # of labels that are numbers

    def encode(self, column: Column, values: Floats) -> Ints:
        """The code of each value. One that the column rules out, such as an unknown label, is past the last."""
        missing, beyond = len(self.names), len(self.names) + column.missing
        if self.code_of_label is None:
            assert self.edges is not None
            codes = np.searchsorted(self.edges, values, "right")
        else:
            places = np.round(values)
            known = (places >= 0) & (places < len(self.code_of_label))
            codes = np.append(self.code_of_label, beyond)[np.where(known, places, -1).astype(int)]
        return np.where(np.isnan(values), missing, codes)


@dataclass(frozen=True, eq=False)
class BinnedTable:
    """A table in which each value is replaced by the code of its bin, or level."""

    codes: Ints = field(repr=False)  # row × column
    source: Schema = field(repr=False)  # of the table before it was binned
    bins: tuple[Bins, ...] = field(repr=False)
    lumped: tuple[str, ...] = ()  # the columns in which most values share the bin of rare labels

    @property
    def from_table(self) -> bool:
        """Whether the bins were read from the rows, and not declared."""
        return self.source.from_table

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        """The names of each column's codes. They quote the data, so they stay out of reports."""
        return {
            column.name: [*bins.names, MISSING_LEVEL] if column.missing else bins.names
            for column, bins in zip(self.source, self.bins, strict=True)
        }

    def encode(self, values: Floats) -> Ints:
        """Another table with the same columns, such as a synthetic one, in these bins. Both are by row and column."""
        parts = zip(self.bins, self.source, values.T, strict=True)
        return np.column_stack([bins.encode(column, own) for bins, column, own in parts])

    def decode(self, codes: Floats, rng: np.random.Generator) -> Floats:
        """The reverse of `encode` for declared bins: a number is drawn evenly within its bin.

        NaN for a code with none.
        """
        assert not self.from_table
        values = np.full(codes.shape, np.nan)
        for at, (bins, column) in enumerate(zip(self.bins, self.source, strict=True)):
            own = np.round(codes[:, at])
            is_known = (own >= 0) & (own < len(bins.names))
            values[is_known, at] = _within_bins(column, bins, own[is_known].astype(int), rng)
        return values

    @property
    def schema(self) -> Schema:
        """How many codes each column has."""
        coded = Schema.of_codes({name: len(levels) for name, levels in self.levels.items()})
        return replace(self.source, columns=coded.columns)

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


def _within_bins(column: Column, bins: Bins, codes: Ints, rng: np.random.Generator) -> Floats:
    if bins.edges is None:
        return codes.astype(float)
    edges = np.r_[column.low, bins.edges, column.high + column.whole]
    if column.whole:
        edges = np.ceil(edges)
    values = edges[codes] + rng.random(len(codes)) * np.diff(edges)[codes]
    if column.kind == DATE:
        values = values // _DAY * _DAY
    digits = 4 - math.floor(math.log10(column.high - column.low or 1))
    return np.clip(np.floor(values) if column.whole or column.kind == DATE else values.round(digits), *column.span)


def bin_table(table: OwnTable, bins: int = DEFAULT_BINS) -> BinnedTable:
    """A user's table as codes. See `bin_values`."""
    return bin_values(table.schema, table.numbers, bins)


def measuring_bins(table: OwnTable, bins: int) -> BinnedTable:
    """As if it had no schema, so that an error which is measured in them does not depend on one."""
    return bin_values(replace(table.schema, from_table=True), table.numbers, bins)


def bin_values(schema: Schema, values: Floats, bins: int) -> BinnedTable:
    """At most `bins` levels for each column, and one more where values may be missing.

    Under a declared Schema the levels follow from it alone: every label, and its edges or else bins of equal width.
    """
    check_count("bins", bins, *BINS_RANGE)
    codes, chosen, lumped = np.zeros(values.shape, dtype=np.int32, order="F"), [], []
    for at, column in enumerate(schema):
        present = ~np.isnan(values[:, at])
        if not schema.from_table:
            binned = _as_declared(column, bins)
        elif column.kind == CATEGORY and all(type(label) in (int, float) for label in column.labels):
            binned = _by_quantile_of_labels(column, values[present, at], bins)
        elif column.kind == CATEGORY:
            binned = _by_frequency(column, values[present, at], bins)
        else:
            binned = _by_quantile(column, values[present, at], bins)
        codes[:, at] = binned.encode(column, values[:, at])
        chosen.append(binned)
        if binned.others is not None and np.mean(codes[present, at] == binned.others) > 0.5:
            lumped.append(column.name)
    return BinnedTable(codes, schema, tuple(chosen), tuple(lumped))


def _ranges(column: Column, lows: Floats, highs: Floats) -> list[str]:
    write: Callable[[float], str] = (lambda at: str(date_of(at).date())) if column.kind == DATE else "{:g}".format
    return [
        write(low) if low == high else f"{write(low)} to {write(high)}" for low, high in zip(lows, highs, strict=True)
    ]


def _as_declared(column: Column, bins: int) -> Bins:
    if column.kind == CATEGORY:
        return Bins(list(map(str, column.labels)), code_of_label=np.arange(len(column.labels)))
    edges = np.array(column.edges, dtype=float) if column.edges else np.linspace(column.low, column.high, bins + 1)
    return Bins(_ranges(column, edges[:-1], edges[1:]), edges[1:-1])


def _by_quantile(column: Column, values: Floats, bins: int) -> Bins:
    bottoms = tops = distinct = np.unique(values)
    if len(distinct) > bins:
        quantiles = np.quantile(values, np.arange(1, bins) / bins, method="lower")
        tops = np.append(np.unique(np.minimum(quantiles, distinct[-2])), distinct[-1])
        bottoms = distinct[np.append(0, np.searchsorted(distinct, tops[:-1], "right"))]
    # A synthetic value between two bins goes to the nearer. No edge may round down to the top of the lower one.
    halfway = np.maximum(tops[:-1] / 2 + bottoms[1:] / 2, np.nextafter(tops[:-1], np.inf))
    return Bins(_ranges(column, bottoms, tops), halfway)


def _by_quantile_of_labels(column: Column, positions: Floats, bins: int) -> Bins:
    """Labels that are numbers get the bins that they would have if no schema called them labels."""
    labels = np.array(column.labels, dtype=float)
    by_quantile = _by_quantile(column, labels[positions.astype(int)], bins)
    assert by_quantile.edges is not None
    return Bins(by_quantile.names, code_of_label=np.searchsorted(by_quantile.edges, labels, "right"), are_ranges=True)


def _by_frequency(column: Column, positions: Floats, bins: int) -> Bins:
    """The commonest categories and "other". Letter case and spacing make no new category."""
    labels = list(map(str, column.labels))
    key_of_label = [" ".join(unicodedata.normalize("NFC", label).casefold().split()) for label in labels]
    counts, spelling = Counter[str](), dict[str, str]()
    for at, count in pd.Series(positions.astype(int)).value_counts(sort=False).items():  # as they first occur
        counts[key_of_label[at]] += count
        spelling.setdefault(key_of_label[at], labels[at])
    ranked = [key for key, _ in counts.most_common()]
    kept = ranked if len(ranked) <= bins else ranked[: bins - 1]
    code_of = {key: code for code, key in enumerate(kept)}
    names = [spelling[key] for key in kept]
    if kept == ranked:  # a label that no row has is then in no bin
        beyond = len(kept) + column.missing
        return Bins(names, code_of_label=np.array([code_of.get(key, beyond) for key in key_of_label], dtype=int))
    codes = np.array([code_of.get(key, len(kept)) for key in key_of_label])
    return Bins([*names, f"{len(ranked) - len(kept):,} others"], code_of_label=codes, others=len(kept))
