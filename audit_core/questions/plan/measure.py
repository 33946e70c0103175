"""The bins in which errors are measured. They come from the real rows, whatever bins the generator is given."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from audit_core.arrays import Array, Ints
from audit_core.options.tables import ReadTable
from audit_core.tables.bins import BinnedTable


@dataclass(frozen=True, eq=False)
class Measure:
    """How a synthetic table is put into the bins of the real one."""

    binned: BinnedTable  # the real table, without its identifiers
    places: list[int]  # of those columns, among all
    coding: BinnedTable  # the bins of a generator that takes codes. Its rows are not needed

    @classmethod
    def of(cls, table: ReadTable) -> Self:
        """An identifier is new in every synthetic row, so it would only add an error of 100%."""
        binned, found = table.measured, table.raw.identifiers
        places = [at for at, name in enumerate(binned.levels) if name not in (*found.repeated, *found.unique)]
        places = places or list(range(len(binned.levels)))
        if len(places) < len(binned.levels):
            source = replace(binned.source, columns=tuple(binned.source.columns[at] for at in places))
            binned = BinnedTable(binned.codes[:, places], source, tuple(binned.bins[at] for at in places))
        return cls(binned, places, replace(table.binned, codes=table.binned.codes[:0]))

    def codes(self, values: Array, rng: np.random.Generator, *, are_codes: bool) -> Ints:
        """Both by column and row. Where the generator's bins are others, each value is drawn within its bin first."""
        if are_codes and self.coding.from_table:
            sizes, codes = np.array(self.binned.schema.sizes)[:, np.newaxis], np.round(values[self.places])
            return np.where((codes >= 0) & (codes < sizes), codes, sizes).astype(np.int64)
        if are_codes:
            values = self.coding.decode(values.T, rng).T
        return self.binned.encode(values[self.places].T).T
