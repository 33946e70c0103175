"""Inference on a junction tree, for one run on a table that is too wide for a model with a cell for every row.

The noisy marginals are first made consistent. Proportional fitting then finds the distribution of greatest entropy that
has them, one block of the tree at a time. That is the fit of `inference.py` whenever some distribution has those
marginals, as one always does if the measured edges form no cycle. Otherwise it is a distribution close to that fit.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from audit_core.arrays import Floats
from audit_core.subjects.marginals.consistency import consistent
from audit_core.subjects.marginals.graphs import Clique, Graph
from audit_core.subjects.marginals.inference import Measurement, Model, estimated_total

_TOLERANCE = 1e-3  # in L1 distance, for every marginal
_MOST_SWEEPS = 20
_FLOOR = 1e-7  # of each marginal is spread evenly, so that zeros in a cycle cannot rule out every row
_TINY = 1e-200


def suits(graph: Graph) -> bool:
    """Whether `infer_on_tree` takes this graph: every column is measured, and no marginal is wider than two."""
    return max(map(len, graph.cliques)) <= 2 and len(set().union(*graph.cliques)) == len(graph.sizes)


def infer_on_tree(graph: Graph, measured: Sequence[Measurement]) -> Model:
    """The model of a single run, with a table for each of the graph's blocks. The arguments are those of `infer`."""
    total = estimated_total(measured)
    sums: dict[Clique, Floats] = {}
    weights: dict[Clique, Floats] = {}
    for each in measured:
        weight = np.broadcast_to(each.weights, each.counts.shape)[0]
        sums[each.clique] = sums.get(each.clique, 0) + weight * each.counts[0] / total[0]
        weights[each.clique] = weights.get(each.clique, 0) + weight
    fitted = consistent(graph, {clique: sums[clique] / weights[clique] for clique in sums}, weights)
    tables = _most_even(graph, {clique: shares + _FLOOR / shares.size for clique, shares in fitted.items()})
    return Model(graph, {block: table.reshape(1, -1) / table.sum() for block, table in tables.items()}, total)


def _summed(table: Floats, columns: Clique, kept: Clique) -> Floats:
    """The marginal of the `kept` ones of a table's `columns`. Any further axis is kept too."""
    # Column by column from the front, NumPy adds long rows, which is many times faster than all axes at once.
    axis = 0
    for column in columns:
        if column in kept:
            axis += 1
        else:
            table = table.sum(axis=axis)
    return table


def _spread(table: Floats, columns: Clique, wider: Clique) -> Floats:
    """A table over `columns`, with an axis of length 1 for each of the other `wider` columns."""
    return table[tuple(slice(None) if column in columns else np.newaxis for column in wider)]


def _tour(blocks: list[Clique]) -> list[Clique]:
    """A walk around the junction tree from its first block and back. That tree joins the blocks that share most."""
    children: dict[Clique, list[Clique]] = {block: [] for block in blocks}
    nearest = dict.fromkeys(blocks[1:], (-1, blocks[0]))
    latest = blocks[0]
    while nearest:
        for block in nearest:
            nearest[block] = max(nearest[block], (len(set(block) & set(latest)), latest))
        latest = max(nearest, key=nearest.__getitem__)
        children[nearest.pop(latest)[1]].append(latest)

    def around(block: Clique) -> Iterator[Clique]:
        yield block
        for child in children[block]:
            yield from around(child)
            yield block

    return list(around(blocks[0]))


def _most_even(graph: Graph, marginals: dict[Clique, Floats]) -> dict[Clique, Floats]:
    """Proportional fitting. Each block fits its own marginals, and passes the change on to the next of the tour."""
    tables = {block: np.full(graph.shape(block), 1 / graph.cells(block)) for block in graph.blocks}
    own: dict[Clique, list[Clique]] = {block: [] for block in tables}
    smallest_first, in_edges = sorted(tables, key=graph.cells), {c for each in marginals if each[1:] for c in each}
    for clique in marginals:
        if len(clique) == 2 or clique[0] not in in_edges:  # fitting an edge fits its columns too
            own[next(block for block in smallest_first if set(clique) <= set(block))].append(clique)

    def fit(block: Clique, clique: Clique, wanted: Floats) -> float:
        """Give the block's table this marginal, and say how far from it the table was."""
        held = _summed(tables[block], block, clique)
        tables[block] *= _spread(np.asarray(wanted / (held + _TINY)), clique, block)
        return float(np.abs(wanted - held).sum())

    def pass_on(source: Clique, block: Clique) -> None:
        if shared := tuple(column for column in source if column in block):
            fit(block, shared, _summed(tables[source], source, shared))

    tour = _tour(graph.blocks)
    for _ in range(_MOST_SWEEPS):
        waiting, furthest = dict(own), 0.0
        for before, block in zip([(), *tour], tour, strict=False):
            pass_on(before, block)
            for clique in waiting.pop(block, ()):
                furthest = max(furthest, fit(block, clique, marginals[clique].reshape(graph.shape(clique))))
        if furthest < _TOLERANCE:
            break
    for before, block in zip([(), *tour], tour, strict=False):  # the last changes reach every block
        pass_on(before, block)
    return tables


def two_way_shares(model: Model) -> Floats:
    """Every two-way marginal of a single run's model, as one matrix with a row and a column for each level.

    Columns are summed out one by one. Each leaves a *message* to its parents: given their values, the chance of each
    level of the columns behind it. Two messages that meet in a family are independent given that family.
    """
    graph = model.graph
    first_level = np.cumsum([0, *graph.sizes])
    shares = np.zeros((first_level[-1], first_level[-1]))
    messages: list[tuple[Clique, list[int], Floats]] = []  # each with the columns that it depends on, and its levels
    for column, family in reversed(graph.families):
        joint = model.shares(family)[0]
        levels = list(range(first_level[column], first_level[column + 1]))
        met = [((column,), levels, np.eye(len(levels))), *(each for each in messages if column in each[0])]
        messages = [each for each in messages if column not in each[0]]
        parents, onward = tuple(other for other in family if other != column), []
        for at, (given, levels, chances) in enumerate(met):
            together = joint[..., np.newaxis] * _spread(chances, given, family)
            for other_given, other_levels, other_chances in met[:at]:
                weighted = _summed(together, family, other_given).reshape(-1, len(levels))
                shares[np.ix_(levels, other_levels)] = weighted.T @ other_chances.reshape(-1, len(other_levels))
            onward.append(_summed(together, family, parents))
        chances = np.concatenate(onward, axis=-1) / (_summed(joint, family, parents)[..., np.newaxis] + _TINY)
        messages.append((parents, [level for _, levels, _ in met for level in levels], chances))
    # What is left are the parts that no edge joins, which are independent.
    for (_, levels, chances), (_, other_levels, other_chances) in combinations(messages, 2):
        shares[np.ix_(levels, other_levels)] = np.outer(chances, other_chances)
    return shares + shares.T


def fitted_counts(model: Model, cliques: Sequence[Clique]) -> list[Floats]:
    """`model.counts` of each of these one- and two-way marginals, but far sooner than one by one."""
    first_level = np.cumsum([0, *model.graph.sizes])
    levels = [slice(*ends) for ends in pairwise(first_level)]
    counts = two_way_shares(model) * model.total[0]
    return [
        counts[levels[clique[0]], levels[clique[1]]].reshape(1, -1) if clique[1:] else model.counts(clique)
        for clique in cliques
    ]
