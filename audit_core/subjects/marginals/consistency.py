"""The nearest one- and two-way marginals to some noisy ones that are non-negative and agree on every column.

It is a weighted least-squares fit, found by ADMM. One step fits each cell on its own, and the other makes the marginals
agree. Both have a closed form, so a step takes time in proportion to the cells that were measured.
"""

from collections.abc import Mapping

import numpy as np

from audit_core.arrays import Floats
from audit_core.subjects.marginals.graphs import Clique, Graph

_TOLERANCE = 1e-6  # of a step, in L1 distance for each marginal
_MOST_STEPS = 2000
_RELAXATION = 1.7


class _Agreement:
    """Projects marginals, laid end to end, onto those that sum to 1 and agree on every column.

    A *margin* is the sum of one marginal's cells that have one level of one column. A single column is treated as a
    table of one cell's width, whose second margin is its total.
    """

    def __init__(self, graph: Graph, cliques: list[Clique], weights: Floats) -> None:
        sizes = (*graph.sizes, 1)
        first_level = np.cumsum([0, *sizes])
        margins: tuple[list[Floats], list[Floats]] = [], []
        levels, widths, owners, count = [], [], [], 0
        for at, clique in enumerate(cliques):
            columns = (*clique, len(graph.sizes))[:2]
            shape = [sizes[column] for column in columns]
            for side, level_of_cell in enumerate(np.indices(shape).reshape(2, -1)):
                margins[side].append(count + level_of_cell)
                levels.append(first_level[columns[side]] + np.arange(shape[side]))
                widths += [shape[1 - side]] * shape[side]
                owners += [at] * shape[side]
                count += shape[side]
        cells = np.array([graph.cells(clique) for clique in cliques])
        self._margins = [np.concatenate(side) for side in margins]
        self._level, self._width = np.concatenate(levels), np.array(widths, dtype=float)
        self._cells, self._owner = cells, np.repeat(np.arange(len(cliques)), cells)
        # A margin that is the sum of many cells is less sure, and so has less say.
        say = weights[owners] / self._width
        self._say = say / np.bincount(self._level, say)[self._level]

    def __call__(self, shares: Floats) -> Floats:
        shares = shares + ((1 - np.bincount(self._owner, shares)) / self._cells)[self._owner]
        first, second = self._margins
        sums = np.bincount(first, shares, len(self._level)) + np.bincount(second, shares, len(self._level))
        shift = (np.bincount(self._level, self._say * sums)[self._level] - sums) / self._width
        return shares + shift[first] + shift[second]


def consistent(graph: Graph, shares: Mapping[Clique, Floats], weights: Mapping[Clique, Floats]) -> dict[Clique, Floats]:
    """Each clique's fitted distribution, from its noisy `shares` and their `weights`, which are given cell by cell."""
    cliques = list(shares)
    cells = [graph.cells(clique) for clique in cliques]
    noisy, weight = (np.concatenate([part[clique] for clique in cliques]) for part in (shares, weights))
    penalties = np.array([weights[clique].max() for clique in cliques])
    agree, trust = _Agreement(graph, cliques, penalties), weight / (weight + np.repeat(penalties, cells))
    state = agree(noisy)
    for _ in range(_MOST_STEPS):
        fitted = np.maximum(state + trust * (noisy - state), 0)
        move = agree(2 * fitted - state) - fitted
        if np.abs(move).sum() < _TOLERANCE * len(cliques):
            break
        state += _RELAXATION * move
    return dict(zip(cliques, np.split(fitted, np.cumsum(cells)[:-1]), strict=True))
