"""The model that dpmm's mirror descent converges to, for a whole batch of runs at once.

It is the least-squares fit to the noisy marginals among non-negative tables of the estimated
total, with maximum entropy among ties.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce

import numpy as np

from audit_core.arrays import Floats
from audit_core.generators.graphs import Clique, Graph

_TOLERANCE = 1e-4  # in L1 distance between distributions
_STEPS_PER_CHECK = 10
_MOST_CHECKS = 150
_RELAXATION = 1.7


def infer(graph: Graph, measured: Sequence[Floats]) -> dict[Clique, Floats]:
    """A run × cell table of probabilities for each block, from one run × cell array for each clique."""
    weights = np.array([1 / graph.cells(clique) for clique in graph.cliques])
    total = np.maximum(1, np.column_stack([y.sum(axis=1) for y in measured]) @ weights / weights.sum())
    shares = [y / total[:, np.newaxis] for y in measured]
    if all(len(clique) == 1 for clique in graph.cliques):
        return {clique: _onto_simplex(y) for clique, y in zip(graph.cliques, shares, strict=True)}

    state = _least_squares(graph, np.hstack(shares))
    tables = np.split(state, np.cumsum([graph.cells(block) for block in graph.blocks])[:-1], axis=1)
    return {
        block: _normalised(np.maximum(table, 0)) if block in graph.cliques else _most_even(graph, block, table)
        for block, table in zip(graph.blocks, tables, strict=True)
    }


def _normalised(table: Floats) -> Floats:
    table = table + 1e-30  # an empty table becomes uniform
    return table / table.sum(axis=1, keepdims=True)


def _onto_simplex(points: Floats) -> Floats:
    excess = np.sort(points, axis=1)[:, ::-1].cumsum(axis=1) - 1
    shift = (excess / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(points - shift, 0)


def _summing(graph: Graph, block: Clique, clique: Clique) -> Floats:
    """The matrix that sums a block's cells into a clique's."""
    factors = [np.eye(graph.sizes[c]) if c in clique else np.ones((1, graph.sizes[c])) for c in block]
    return reduce(np.kron, factors)


@lru_cache(maxsize=4)
def _proximal_step(graph: Graph) -> tuple[Floats, Floats, Floats, Floats]:
    """Solves min |Ax − y|² + r|x − v|² over consistent x as x = v + (y·F + c − v·B)·G, and gives F, c, B, G."""

    def row(block: Clique, clique: Clique) -> Floats:
        summing = _summing(graph, block, clique)
        return np.hstack([summing if b == block else np.zeros((len(summing), graph.cells(b))) for b in graph.blocks])

    fits = np.vstack([row(graph.block_of(clique), clique) for clique in graph.cliques])
    constraints = [row(graph.blocks[0], ())]  # its one row says that the total is 1
    for position, block in enumerate(graph.blocks[1:], start=1):
        parent = max(graph.blocks[:position], key=lambda other: len(set(other) & set(block)))
        shared = tuple(column for column in block if column in parent)
        constraints.append(row(block, shared) - row(parent, shared))
    stacked = np.vstack([fits, *constraints])
    # ADMM is fastest with a penalty near the curvature of the fit.
    curvatures = np.linalg.eigvalsh(fits @ fits.T)
    penalty = 1.5 * curvatures[curvatures > 1e-8].min()
    slack = np.diag(np.where(np.arange(len(stacked)) < len(fits), penalty, 0.0))
    gain = np.linalg.pinv(stacked @ stacked.T + slack, rcond=1e-11, hermitian=True) @ stacked
    _, strengths, directions = np.linalg.svd(stacked, full_matrices=False)
    basis = directions[strengths > 1e-8]
    reduced = gain @ basis.T
    return reduced[: len(fits)], reduced[len(fits)], stacked.T @ reduced, basis


def _iterate(step: Callable[..., Floats], state: Floats, *fixed: Floats) -> Floats:
    """Repeat `step` on each run until that run stops moving."""
    result, active = state.copy(), np.arange(len(state))
    for _ in range(_MOST_CHECKS):
        for _ in range(_STEPS_PER_CHECK):
            previous, state = state, step(state, *fixed)
        result[active] = state
        moving = np.abs(state - previous).sum(axis=1) > _TOLERANCE / _STEPS_PER_CHECK
        if not moving.any():
            break
        active, state, fixed = active[moving], state[moving], tuple(array[moving] for array in fixed)
    return result


def _least_squares(graph: Graph, shares: Floats) -> Floats:
    """ADMM in one variable: its positive part is the fit, and it is negative where a cell must be zero."""
    from_shares, from_total, from_state, basis = _proximal_step(graph)

    def step(state: Floats, pull: Floats) -> Floats:
        move = (pull - np.abs(state) @ from_state) @ basis
        move -= np.minimum(state, 0)
        move *= _RELAXATION
        move += state
        return move

    start = np.concatenate([np.full(graph.cells(block), 1 / graph.cells(block)) for block in graph.blocks])
    return _iterate(step, np.tile(start, (len(shares), 1)), shares @ from_shares + from_total)


def _most_even(graph: Graph, block: Clique, state: Floats) -> Floats:
    """Proportional fitting to the fitted marginals. Starting without the forced zeros makes it converge fast."""
    fitted = _normalised(np.maximum(state, 0))
    widest = max(map(len, graph.cliques))
    summings = [_summing(graph, block, clique) for clique in graph.cliques if len(clique) == widest]

    def sweep(table: Floats, *marginals: Floats) -> Floats:
        for summing, marginal in zip(summings, marginals, strict=True):
            table = table * ((marginal / (table @ summing.T + 1e-100)) @ summing)
        return table

    allowed = _normalised((state > -_TOLERANCE).astype(float))
    return _normalised(_iterate(sweep, allowed, *(fitted @ summing.T for summing in summings)))
