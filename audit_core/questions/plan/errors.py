"""How far synthetic tables are from a real one: in each two-way marginal, and for groups of each size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.subjects.marginals.graphs import Clique
from audit_core.tables.disclosure import RARE_BELOW

# A group is the people in one cell of a marginal. Each band of sizes runs from one of these to the next.
GROUP_SIZES = (RARE_BELOW, 30, 100, 300, 1000, 3000, 10_000)


@dataclass(frozen=True)
class Errors:
    """Those of one synthetic table."""

    by_marginal: Floats  # total variation
    by_group_size: Floats  # the mean error of a group's share, relative to that share; NaN for a band with no group
    rows: int


class Yardstick:
    """A real table's marginals: all the two-way ones or, if it has a single column, that column's.

    Every column has one level more than `sizes` says, for synthetic values that fall in none of its bins.
    """

    def __init__(self, codes: Ints, sizes: Sequence[int]) -> None:
        self.sizes = tuple(size + 1 for size in sizes)
        self.cliques: list[Clique] = list(combinations(range(len(sizes)), min(2, len(sizes))))
        self.rows = len(codes)
        self._starts = np.cumsum([0, *(math.prod(self.shape(clique)) for clique in self.cliques)])
        self._by_column = np.ascontiguousarray(codes.T)

    def shape(self, clique: Clique) -> tuple[int, ...]:
        """The number of levels of each column in the clique."""
        return tuple(self.sizes[column] for column in clique)

    def count(self, by_column: Ints) -> Floats:
        """The counts of all marginals, end to end, in a table that is given by column and row."""
        codes, counts = by_column.astype(np.intp), []
        for clique in self.cliques:
            cells = codes[clique[0]] * self.sizes[clique[1]] + codes[clique[1]] if clique[1:] else codes[clique[0]]
            counts.append(np.bincount(cells, minlength=math.prod(self.shape(clique))))
        return np.concatenate(counts).astype(float)

    def marginal(self, counts: Floats, at: int) -> Floats:
        """One marginal out of what `count` gave, with an axis for each of its columns."""
        return counts[self._starts[at] : self._starts[at + 1]].reshape(self.shape(self.cliques[at]))

    @cached_property
    def real(self) -> Floats:
        """The real table's counts."""
        return self.count(self._by_column)

    @cached_property
    def _bands(self) -> Ints:
        """Each cell's band of sizes, counted from 1. Cells that are too small to speak of have 0."""
        return np.searchsorted(GROUP_SIZES, self.real, "right")

    @cached_property
    def groups(self) -> Ints:
        """How many groups each band of GROUP_SIZES has."""
        return np.bincount(self._bands, minlength=len(GROUP_SIZES) + 1)[1:]

    def errors(self, counts: Floats, rows: int) -> Errors:
        """Of a synthetic table with these counts and so many rows."""
        gaps = np.abs(counts / rows - self.real / self.rows)
        relative = np.bincount(self._bands, gaps * self.rows / np.maximum(self.real, 1), len(GROUP_SIZES) + 1)[1:]
        by_group_size = np.where(self.groups > 0, relative / np.maximum(self.groups, 1), np.nan)
        return Errors(np.add.reduceat(gaps, self._starts[:-1]) / 2, by_group_size, rows)

    @cached_property
    def independent_error(self) -> float:
        """The mean error of a table that has every column exactly right, and no relation between any two."""
        shares = [
            np.bincount(codes, minlength=size) / self.rows
            for codes, size in zip(self._by_column, self.sizes, strict=True)
        ]
        products = [reduce(np.kron, [shares[column] for column in clique]) for clique in self.cliques]
        return float(self.errors(np.concatenate(products), 1).by_marginal.mean())
