"""The model that dpmm's mirror descent converges to, for a whole batch of runs at once.

It is the weighted least-squares fit to the noisy marginals among non-negative tables of the estimated total, with
maximum entropy among ties. The fit is found by ADMM. Its linear step needs no solver, because in the basis of
contrasts (the effects of an analysis of variance) both the loss and the agreement of marginals are diagonal.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from scipy import linalg, sparse

from audit_core.arrays import Floats, Ints
from audit_core.subjects.marginals.graphs import Clique, Graph

_TOLERANCE = 1e-4  # in L1 distance between distributions
_MOST_STEPS = 1500
_RELAXATION = 1.7
_DENSE_CELLS = 400
_MOST_ENTRIES = 8_000_000
_einsum: Callable[..., Floats] = np.einsum  # its stubs lack the form with lists of axes


@dataclass(frozen=True)
class Measurement:
    """Noisy counts by run and cell. `weights` are inverse variances, and 0 in a run that did not measure this.

    Only the last cell of a one-way marginal may have a weight of its own, as it has after compression.
    """

    clique: Clique
    counts: Floats
    weights: Floats | float = 1.0


@dataclass(frozen=True)
class Model:
    """A fitted distribution for each run: a table for each part of the graph, and the estimated number of rows."""

    graph: Graph
    tables: dict[Clique, Floats]  # probabilities by run and cell
    total: Floats

    def take(self, runs: Ints) -> "Model":
        """The models of these runs alone."""
        return Model(self.graph, {part: table[runs] for part, table in self.tables.items()}, self.total[runs])

    def shares(self, columns: Sequence[int]) -> Floats:
        """The joint distribution of these columns, with one axis for the run and one for each column."""
        for part, table in self.tables.items():
            if set(columns) <= set(part):
                by_column = table.reshape(-1, *self.graph.shape(part))
                return _einsum(by_column, [..., *range(len(part))], [..., *map(part.index, columns)])
        return self._shares_across_parts(columns)

    def _shares_across_parts(self, columns: Sequence[int]) -> Floats:
        """Multiply each needed column's distribution given its parents, and sum out those no longer needed."""
        needed, chain = set(columns), []
        for column, family in reversed(self.graph.families):
            if column in needed:
                chain.append((column, family, set(needed)))
                needed = (needed | set(family)) - {column}
        held: list[int] = []
        joint = np.ones(len(self.total))
        for column, family, kept in reversed(chain):
            given = self.shares(family) + 1e-30
            given /= given.sum(axis=1 + family.index(column), keepdims=True)
            axis = {each: at for at, each in enumerate({*held, *family})}
            before, held = held, sorted(kept)
            joint = _einsum(
                joint, [..., *map(axis.get, before)], given, [..., *map(axis.get, family)], [..., *map(axis.get, held)]
            )
        return joint.transpose(0, *(1 + held.index(column) for column in columns))

    def counts(self, columns: Sequence[int]) -> Floats:
        """The fitted marginal of these columns, in rows, by run and cell."""
        return self.shares(columns).reshape(len(self.total), -1) * self.total[:, np.newaxis]


def is_tractable(graph: Graph) -> bool:
    """Whether the matrices that `infer` needs for this graph are small enough to build."""
    if len(graph.parts) == 1:
        return graph.cells(graph.parts[0]) * graph.measured_cells <= _MOST_ENTRIES
    return sum(graph.cells(part) ** 2 for part in graph.parts) <= _MOST_ENTRIES


def estimated_total(measured: Sequence[Measurement]) -> Floats:
    """Each run's number of rows: the inverse-variance mean of its marginals' sums, and at least 1."""
    with np.errstate(divide="ignore"):
        sureness = [1 / (1 / np.broadcast_to(each.weights, each.counts.shape)).sum(axis=1) for each in measured]
    return np.maximum(1, np.average([each.counts.sum(axis=1) for each in measured], axis=0, weights=sureness))


def infer(graph: Graph, measured: Sequence[Measurement], total: Floats | None = None) -> Model:
    """The model that fits each run's measurements best.

    `graph` has the cliques of all these measurements, each with its columns in ascending order. The `total` number of
    rows in each run is estimated from them, unless it is given.
    """
    weights = [np.broadcast_to(each.weights, each.counts.shape) for each in measured]
    if total is None:
        total = estimated_total(measured)
    shares = [each.counts / total[:, np.newaxis] for each in measured]
    if len(measured) == len(graph.sizes) == len(graph.parts):
        tables = {each.clique: _onto_simplex(share, each.weights) for each, share in zip(measured, shares, strict=True)}
        return Model(graph, tables, total)
    state = _least_squares(graph, [each.clique for each in measured], shares, weights)
    made = [(each.clique, weight[:, :1] > 0) for each, weight in zip(measured, weights, strict=True)]
    states = np.split(state, np.cumsum([graph.cells(part) for part in graph.parts])[:-1], axis=1)
    return Model(
        graph,
        {part: _most_even(graph, part, each, made) for part, each in zip(graph.parts, states, strict=True)},
        total,
    )


def _normalised(table: Floats) -> Floats:
    table = table + 1e-30  # an empty table becomes uniform
    return table / table.sum(axis=1, keepdims=True)


def _onto_simplex(points: Floats, weights: Floats | float) -> Floats:
    """The distribution nearest to each row of `points`, in least squares with these weights.

    It is max(point − shift / weight, 0), for the one shift at which that sums to 1. Sorting finds the cells that stay.
    """
    if np.ndim(weights) == 0:
        ordered, room = np.sort(points, axis=1)[:, ::-1], np.arange(1, points.shape[1] + 1) / weights
    else:
        order = np.argsort(-points * weights, axis=1)
        ordered = np.take_along_axis(points, order, axis=1)
        room = np.take_along_axis(np.broadcast_to(1 / weights, points.shape), order, axis=1).cumsum(axis=1)
    shift = ((ordered.cumsum(axis=1) - 1) / room).max(axis=1, keepdims=True)
    return np.maximum(points - shift / weights, 0)


@lru_cache(maxsize=64)
def _contrasts(shape: tuple[int, ...]) -> Floats:
    """Effect × cell, with orthogonal rows of mean square 1. The first row is all ones."""
    return reduce(np.kron, [linalg.helmert(size, full=True) * size**0.5 for size in shape])


@lru_cache(maxsize=8)
def _basis(graph: Graph) -> tuple[Any, Any, dict[Clique, Ints]]:
    """Effects to the parts' cells, its transpose, and where each clique's effects stand among all."""
    places: dict[tuple[tuple[int, int], ...], int] = {(): 0}

    def place(clique: Clique) -> Ints:
        # Level 0 of a column is its mean, so an effect is named by the columns at other levels.
        keys = (
            tuple((column, level) for column, level in zip(clique, cell, strict=True) if level)
            for cell in np.ndindex(graph.shape(clique))
        )
        return np.array([places.setdefault(key, len(places)) for key in keys])

    of_cliques = {clique: place(clique) for clique in graph.cliques}
    if len(graph.parts) == 1:  # effects that nothing measures are left as they are, so they need no row
        cells = np.indices(graph.sizes).reshape(len(graph.sizes), -1)
        spread = np.empty((len(places), cells.shape[1]))
        for clique, at in of_cliques.items():
            cell_in_clique = np.ravel_multi_index(tuple(cells[list(clique)]), graph.shape(clique))
            spread[at] = _contrasts(graph.shape(clique))[:, cell_in_clique]
        return spread / cells.shape[1], spread.T / cells.shape[1], of_cliques
    of_parts = [place(part) for part in graph.parts]
    stacked = sparse.block_diag([sparse.csr_array(_contrasts(graph.shape(p)) / graph.cells(p)) for p in graph.parts])
    rows = np.concatenate(of_parts)[stacked.row]
    matrix = sparse.csr_array((stacked.data, (rows, stacked.col)), shape=(len(places), stacked.shape[1]))
    if matrix.shape[1] <= _DENSE_CELLS:
        matrix = matrix.toarray()
    return matrix, matrix.T, of_cliques


def _iterate(step: Callable[..., Floats], between_checks: int, state: Floats, *fixed: Floats) -> Floats:
    """Repeat `step` on each run until that run stops moving."""
    result, active = state.copy(), np.arange(len(state))
    for _ in range(_MOST_STEPS // between_checks):
        for _ in range(between_checks):
            previous, state = state, step(state, *fixed)
        moving = np.abs(state - previous).sum(axis=1) > _TOLERANCE / 10
        if not moving.all():
            result[active] = state
            active, state, fixed = active[moving], state[moving], tuple(array[moving] for array in fixed)
        if not moving.any():
            break
    result[active] = state
    return result


def _least_squares(graph: Graph, cliques: list[Clique], shares: list[Floats], weights: list[Floats]) -> Floats:
    """ADMM in one variable: its positive part is the fit, and it is negative where a cell must be zero."""
    to_cells, to_effects, places = _basis(graph)
    curvature, pull = np.zeros((2, len(shares[0]), to_cells.shape[0]))
    for clique, measured, weight in zip(cliques, shares, weights, strict=True):
        contrasts = _contrasts(graph.shape(clique)).T / graph.cells(clique)
        curvature[:, places[clique]] += weight @ contrasts**2
        pull[:, places[clique]] += (weight * (measured - 1 / graph.cells(clique))) @ contrasts
    reach = np.asarray((to_cells * to_cells).sum(axis=1)).ravel()
    # ADMM is fastest with a penalty near the least curvature of the fit.
    penalty = 1.5 * np.where(curvature > 0, curvature / reach, np.inf).min(axis=1, keepdims=True)
    offset, gain = pull / (curvature + penalty * reach), penalty / (curvature + penalty * reach)
    offset[:, 0], gain[:, 0] = 1, 0  # the total is 1
    alone = len(graph.parts) == 1
    if alone:
        gain -= 1 / reach

    def step(state: Floats, offset: Floats, gain: Floats) -> Floats:
        move = (np.abs(state) @ to_effects * gain + offset) @ to_cells
        move -= np.minimum(state, 0) if alone else np.maximum(state, 0)
        move *= _RELAXATION
        move += state
        return move

    start = np.concatenate([np.full(graph.cells(part), 1 / graph.cells(part)) for part in graph.parts])
    return _iterate(step, 10, np.tile(start, (len(offset), 1)), offset, gain)


@lru_cache(maxsize=256)
def _summing(shape: tuple[int, ...], kept: tuple[bool, ...]) -> Floats:
    """The matrix that sums a table's cells into those of its kept axes."""
    return reduce(
        np.kron, [np.eye(size) if keep else np.ones((1, size)) for size, keep in zip(shape, kept, strict=True)]
    )


def _most_even(graph: Graph, part: Clique, state: Floats, made: list[tuple[Clique, Any]]) -> Floats:
    """Proportional fitting to the fitted marginals. Starting without the forced zeros makes it converge fast."""
    fitted = _normalised(np.maximum(state, 0))
    within: dict[Clique, Any] = {}
    for clique, runs in made:
        shared = tuple(column for column in clique if column in part)
        within[shared] = within.get(shared, False) | runs
    for clique in within:  # fitting a marginal fits those inside it too
        for wider, runs in within.items():
            if set(clique) < set(wider):
                within[clique] = within[clique] & ~runs
    within = {clique: runs for clique, runs in within.items() if clique and runs.any()}
    if list(within) == [part]:
        return fitted
    summings = [_summing(graph.shape(part), tuple(column in clique for column in part)) for clique in within]
    # A run that did not measure a marginal has NaN for it, and is left alone there.
    marginals = [np.where(runs, fitted @ each.T, np.nan) for each, runs in zip(summings, within.values(), strict=True)]
    everywhere = [runs.all() for runs in within.values()]

    def sweep(table: Floats, *marginals: Floats) -> Floats:
        for summing, marginal, in_all in zip(summings, marginals, everywhere, strict=True):
            ratio = marginal / (table @ summing.T + 1e-100)
            if not in_all:
                ratio = np.where(np.isnan(ratio), 1, ratio)
            table = table * (ratio @ summing)
        return table

    allowed = _normalised((state > -_TOLERANCE).astype(float))
    return _normalised(_iterate(sweep, 3, allowed, *marginals))
