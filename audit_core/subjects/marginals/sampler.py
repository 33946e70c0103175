"""dpmm's sampler for a batch of runs: randomised rounding, one column at a time. It is not multinomial."""

from collections.abc import Sequence

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.subjects.marginals.graphs import Clique, Graph
from audit_core.subjects.marginals.inference import Measurement, Model, infer
from audit_core.subjects.releases import Batch


def synthesise(graph: Graph, measured: Sequence[Floats], rows: int, rng: np.random.Generator) -> Batch:
    """All that follows the noise: the measurements, and the rows drawn from the model that they imply."""
    model = infer(graph, list(map(Measurement, graph.cliques, measured)))
    return Batch(
        rows=sample(graph, model, rows, rng),
        measured={
            graph.label(clique): y.reshape(-1, *graph.shape(clique))
            for clique, y in zip(graph.cliques, measured, strict=True)
        },
    )


def seconds_to_synthesise(graph: Graph, rows: int) -> float:
    """A rough estimate of the CPU time that `synthesise` takes for one run."""
    solving = 0.0
    if len(graph.cliques) > len(graph.columns):
        solving = graph.model_cells * (1.2e-6 if set(graph.blocks) <= set(graph.cliques) else 5e-6)
    return 4e-8 * rows * len(graph.columns) + 3e-7 * graph.measured_cells + solving


def sample(graph: Graph, model: Model, rows: int, rng: np.random.Generator) -> Ints:
    """`rows` synthetic rows from each run's model, as codes by run, column and row."""
    runs = len(model.total)
    synthetic = np.zeros((runs, len(graph.sizes), rows), dtype=np.int16)
    for column, family in graph.families:
        parents = tuple(other for other in family if other != column)
        shares = _shares(graph, model, parents, column)
        groups, size = shares.shape[1:]
        if parents:
            group = np.ravel_multi_index(tuple(synthetic[:, parent] for parent in parents), graph.shape(parents))
            totals = count_by_run(group, groups)
        else:
            totals = np.full((runs, 1), rows)
        counts = _round(shares, totals, rng)
        # NumPy shuffles integers of a pointer's size nearly twice as fast as narrower ones.
        values = np.tile(np.arange(size, dtype=np.intp), runs * groups).repeat(counts.ravel()).reshape(runs, rows)
        if parents:  # the values are in group order; deal each group's to its rows at random
            places = np.argsort(group + rng.random(group.shape), axis=1)
            np.put_along_axis(synthetic[:, column], places, values, axis=1)
        else:
            synthetic[:, column] = rng.permuted(values, axis=1, out=values)
    return synthetic


def sampled_counts(graph: Graph, model: Model, rows: int, rng: np.random.Generator) -> list[Floats]:
    """Each clique's counts, by run and cell, as `sample` would give them. No row is made, so any number costs alike.

    The graph must be a tree of one- and two-way marginals.
    """
    counts: dict[Clique, Ints] = {}
    for column, family in graph.families:
        parents = tuple(other for other in family if other != column)
        totals = counts[parents] if parents else np.full((len(model.total), 1), rows)
        drawn = _round(_shares(graph, model, parents, column), totals, rng)
        counts[family] = drawn if family[-1] == column else drawn.transpose(0, 2, 1)
        counts[(column,)] = drawn.sum(axis=1)
    return [counts[clique].reshape(len(model.total), -1).astype(float) for clique in graph.cliques]


def count_by_run(codes: Ints, size: int) -> Ints:
    """How often each code below `size` occurs in each row of `codes`."""
    offsets = np.arange(len(codes))[:, np.newaxis] * size
    return np.bincount((codes + offsets).ravel(), minlength=len(codes) * size).reshape(-1, size)


def _shares(graph: Graph, model: Model, parents: Clique, column: int) -> Floats:
    """P(column | parents), by run, parents' cell and value."""
    joint = model.shares((*parents, column)).reshape(len(model.total), -1, graph.sizes[column]) + 1e-30
    return joint / joint.sum(axis=2, keepdims=True)


def _round(shares: Floats, totals: Ints, rng: np.random.Generator) -> Ints:
    """Round down, then draw the rows left over without replacement, in proportion to the fractions."""
    fractions, whole = np.modf(shares * totals[..., np.newaxis])
    left_over = totals - whole.sum(axis=2)
    # The order in which exponential clocks ring is that of successive draws.
    rings = rng.exponential(size=shares.shape) / (fractions + 1e-200)
    turn = rings.argsort(axis=2).argsort(axis=2)
    counts = whole.astype(np.int64)
    counts[turn < left_over[..., np.newaxis]] += 1
    return counts
