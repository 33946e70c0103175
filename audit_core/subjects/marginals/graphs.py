"""Graphs: which marginals are measured, and the junction tree that they imply."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Self

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.errors import InputError
from audit_core.subjects.releases import clique_label
from audit_core.tables.schema import Schema

Clique = tuple[int, ...]  # column positions, ascending

MAX_MODEL_CELLS = 4096
MAX_MEASURED_CELLS = 1200


@dataclass(frozen=True)
class Graph:
    """The marginals that are measured, as `cliques`, over `columns` that have `sizes` values each."""

    columns: tuple[str, ...]
    sizes: tuple[int, ...]
    cliques: tuple[Clique, ...]

    @classmethod
    def of(cls, columns: Iterable[str], sizes: Iterable[int], cliques: Iterable[Clique]) -> Self:
        """With each of the `cliques` once, and the smaller ones first."""
        ordered = sorted(set(cliques), key=lambda clique: (len(clique), clique))
        return cls(tuple(columns), tuple(map(int, sizes)), tuple(ordered))

    def shape(self, clique: Clique) -> tuple[int, ...]:
        """The number of values of each column in the clique."""
        return tuple(self.sizes[column] for column in clique)

    def cells(self, clique: Clique) -> int:
        """The number of counts in the clique's marginal."""
        return math.prod(self.shape(clique))

    def names(self, clique: Clique) -> tuple[str, ...]:
        """The names of the clique's columns, in place of their positions."""
        return tuple(self.columns[column] for column in clique)

    def label(self, clique: Clique) -> str:
        """What releases and features call the clique's marginal."""
        return clique_label(self.names(clique))

    def count(self, table: Ints, clique: Clique) -> Floats:
        """The true marginal of `table`, which holds codes by row and column, flattened in row-major order."""
        cells = np.ravel_multi_index(tuple(table[:, column] for column in clique), self.shape(clique))
        return np.bincount(cells, minlength=self.cells(clique)).astype(float)

    @property
    def measured_cells(self) -> int:
        """The number of counts in all the marginals together."""
        return sum(map(self.cells, self.cliques))

    @cached_property
    def families(self) -> list[tuple[int, Clique]]:
        """Each column and the clique it is drawn from, in dpmm's order: cheapest-first elimination, reversed."""
        reach = [{column} for column in range(len(self.sizes))]
        for clique in self.cliques:
            for column in clique:
                reach[column].update(clique)
        costs = {column: self.cells(tuple(each)) for column, each in enumerate(reach)}
        eliminated = []
        while costs:
            column = min(costs, key=costs.__getitem__)
            del costs[column]
            for other in reach[column] - {column}:
                reach[other] = (reach[other] | reach[column]) - {column}
                costs[other] = self.cells(tuple(reach[other]))
            eliminated.append((column, tuple(sorted(reach[column]))))
        return eliminated[::-1]

    @cached_property
    def blocks(self) -> list[Clique]:
        """The junction tree's maximal cliques. The model is one table for each."""
        members = {family: set(family) for _, family in self.families}
        return [family for family, own in members.items() if not any(own < other for other in members.values())]

    @property
    def model_cells(self) -> int:
        """The number of cells in all the blocks together."""
        return sum(map(self.cells, self.blocks))

    @cached_property
    def parts(self) -> tuple[Clique, ...]:
        """Blocks, joined until all that two of them share is measured. Each can then be completed on its own."""
        parts, measured = [set(block) for block in self.blocks], [set(clique) for clique in self.cliques]
        while joined := _first_to_join(parts, measured):
            parts = [part for part in parts if part not in joined] + [joined[0] | joined[1]]
        return tuple(tuple(sorted(part)) for part in parts)


def _first_to_join(parts: list[set[int]], measured: list[set[int]]) -> tuple[set[int], set[int]] | None:
    """The first two parts whose shared columns lie within no measured clique."""
    for first, second in combinations(parts, 2):
        if not any(first & second <= clique for clique in measured):
            return first, second
    return None


def fixed_graph(schema: Schema, generator: str, order: int) -> Graph:
    """Every one-way marginal and, above order 1, MST's chain of k-way marginals or all of AIM's."""
    if order > len(schema):
        raise InputError(f"Order {order} needs {order} columns; got {len(schema)}.")
    return _fixed_graph(schema.names, schema.sizes, generator, order)


@lru_cache(maxsize=64)
def _fixed_graph(columns: tuple[str, ...], sizes: tuple[int, ...], generator: str, order: int) -> Graph:
    positions = range(len(columns))
    cliques: list[Clique] = [(column,) for column in positions]
    if order > 1 and generator == "aim":
        cliques += combinations(positions, order)
    elif order > 1:
        cliques += [tuple(positions[start : start + order]) for start in range(len(positions) - order + 1)]
    graph = Graph(columns, sizes, tuple(cliques))
    advice = "Use fewer columns, fewer bins or a lower order."
    if graph.measured_cells > MAX_MEASURED_CELLS:
        raise InputError(
            f"The marginals have {graph.measured_cells:,} cells; the limit is {MAX_MEASURED_CELLS:,}. {advice}"
        )
    if graph.model_cells > MAX_MODEL_CELLS:
        raise InputError(f"The model needs {graph.model_cells:,} cells; the limit is {MAX_MODEL_CELLS:,}. {advice}")
    return graph
