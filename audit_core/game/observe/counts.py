"""Counts in synthetic rows: of every cell of a small domain, and of rows that are like the target."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from audit_core.arrays import Array, Bools, Floats, Ints
from audit_core.game.observe.runs import BLACK_BOX, WHITE_BOX, Runs
from audit_core.game.scenario import Scenario
from audit_core.subjects.marginals.graphs import Clique, Graph
from audit_core.subjects.marginals.sampler import count_by_run
from audit_core.subjects.releases import clique_label
from audit_core.tables.schema import Schema

MAX_QUERIES = 256  # beyond this many cells, features are centred on the target
_MOST_PAIRED_COLUMNS = 8

Named = Iterator[tuple[str, Array]]


@lru_cache(maxsize=1024)
def cell_names(prefix: str, shape: tuple[int, ...]) -> tuple[str, ...]:
    """A name for each cell of a table of this shape, in NumPy's order."""
    return tuple(
        prefix + ("" if max(shape, default=0) <= 10 else "_").join(map(str, cell)) for cell in np.ndindex(shape)
    )


def measured_names(graph: Graph, clique: Clique) -> tuple[str, ...]:
    """The features that hold one marginal's noisy counts."""
    return cell_names(WHITE_BOX + graph.label(clique), graph.shape(clique))


def has_few_cells(schema: Schema) -> bool:
    """Whether every possible row can have a count of its own."""
    return schema.is_coded and schema.cells <= MAX_QUERIES


def cell_counts(codes: Ints, sizes: Sequence[int], valid: Bools | None = None) -> Named:
    """`codes` by run, column and row. Rows that are not `valid` are counted nowhere."""
    cells, names = codes[:, 0], cell_names("", tuple(sizes))
    for position, size in enumerate(sizes[1:], start=1):
        cells = cells * size + codes[:, position]
    cells = cells if valid is None else np.where(valid, cells, len(names))
    return zip(names, count_by_run(cells, len(names) + 1).T, strict=False)


def matched_cliques(scenario: Scenario) -> tuple[Clique, ...]:
    """The groups of columns on which rows are compared with the target."""
    if graph := scenario.known_graph:
        return graph.cliques
    positions = range(len(scenario.pair.schema))
    pairs = combinations(positions, 2) if len(positions) <= _MOST_PAIRED_COLUMNS else ()
    return (*((position,) for position in positions), *pairs)


def likeness_counts(alike: Bools, scenario: Scenario) -> Named:
    """Rows that are like the target on each clique, and on exactly 0, 1, 2, … columns."""
    columns = scenario.pair.schema.names
    for clique in matched_cliques(scenario):
        yield (
            f"like_target_in_{clique_label([columns[c] for c in clique])}",
            alike[:, list(clique)].all(axis=1).sum(axis=1),
        )
    for count, rows in enumerate(count_by_run(alike.sum(axis=1), len(columns) + 1).T):
        yield f"like_target_in_{count}_columns", rows


def lean_counts(codes: Ints, scenario: Scenario) -> Named:
    """All that an attack needs of rows that are known to be valid codes, drawn from the measurements."""
    pair = scenario.pair
    if has_few_cells(pair.schema):
        return cell_counts(codes, pair.schema.sizes)
    return likeness_counts(codes == pair.target[:, np.newaxis].astype(codes.dtype), scenario)


def centred_on_target(runs: Runs, scenario: Scenario) -> Floats:
    """The counts of `likeness_counts`, summed from the cell counts where those were kept."""
    schema = scenario.pair.schema
    few = has_few_cells(schema)
    each_cell_as_a_run = np.array(list(np.ndindex(schema.sizes)) if few else [[0] * len(schema)])[:, :, np.newaxis]
    weights = dict(likeness_counts(each_cell_as_a_run == scenario.pair.target[:, np.newaxis], scenario))
    if few:
        return runs.columns(cell_names(BLACK_BOX, schema.sizes)) @ np.column_stack(list(weights.values()))
    return runs.columns([BLACK_BOX + name for name in weights])


def feature_count(scenario: Scenario) -> int:
    """Exact on a known graph. Elsewhere it leaves out whatever else is released."""
    graph, nothing = scenario.known_graph, np.zeros((1, len(scenario.pair.schema), 1), dtype=int)
    counts = lean_counts(nothing, scenario) if scenario.pair.schema.is_coded else likeness_counts(nothing > 0, scenario)
    return len(list(counts)) + (graph.measured_cells if graph else 0)
