"""How exposed each row of a table is to an attacker who sees only the synthetic rows.

One game for each row would take hours. But removing a row shifts its cells by one, exactly as noise of −1 in them
would. So runs of the whole table show, for all rows at once, how well the synthetic rows betray such a shift.
"""

from collections.abc import Generator

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.game.streams import Stream, generator_for
from audit_core.scenario import Scenario
from audit_core.studies.repeats import Partial
from audit_core.subjects.marginals.sampling import count_by_run
from audit_core.subjects.releases import Batch

_BATCHES, _TRAINING_BATCHES, _RUNS_A_BATCH = 16, 8, 400
_RIDGE = 1e-3


def _played(scenario: Scenario, seed: int, number: int) -> tuple[Floats, Floats]:
    """By run and measured cell: the synthetic rows' count, and the noise that was added."""
    graph, table = scenario.known_graph, scenario.pair.codes(1)
    rng = generator_for(seed, Stream.SEARCH, scope=scenario.digest, place=(number,))
    batch = scenario.player.release(1, _RUNS_A_BATCH, rng)
    assert graph and isinstance(batch, Batch)
    counts, noise = [], []
    for clique in graph.cliques:
        cells = np.ravel_multi_index(tuple(batch.rows[:, column] for column in clique), graph.shape(clique))
        counts.append(count_by_run(cells, graph.cells(clique)))
        measured = batch.measured[graph.label(clique)].reshape(_RUNS_A_BATCH, -1)
        noise.append(measured - graph.count(table, clique))
    return np.hstack(counts).astype(float), np.hstack(noise)


def exposures(scenario: Scenario, seed: int) -> Generator[Partial, None, None]:
    """The exposure of each distinct binned row on a fixed graph, the most exposed first. Only the last yield has rows.

    `row` is the number of the first row of that kind, and `twins` counts the others. `mu` is the separation that a
    linear attack reaches, to first order. `error` is its standard error.
    """
    graph, table = scenario.known_graph, scenario.pair.codes(1)
    assert graph
    kinds, first, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
    starts = np.cumsum([0, *map(graph.cells, graph.cliques)])
    cells = [
        start + np.ravel_multi_index(tuple(kinds[:, c].T), graph.shape(c))
        for start, c in zip(starts, graph.cliques, strict=False)
    ]
    batches = []
    for number in range(_BATCHES):
        batches.append(_played(scenario, seed, number))
        yield Partial(pd.DataFrame(), number, _BATCHES)
    # Ridge regression learns to guess the noise from the synthetic counts. The other batches measure how well it does.
    seen, noise = map(np.vstack, zip(*batches[:_TRAINING_BATCHES], strict=True))
    seen -= seen.mean(axis=0)
    products = seen.T @ seen
    weights = np.linalg.solve(products + np.diag(_RIDGE * np.diag(products) + 1e-6), seen.T @ noise)
    variance = len(graph.cliques) / (2 * scenario.claim().rho)
    found = []

    def over_own_cells(matrix: Floats) -> Floats:
        return sum(matrix[one, other] for one in cells for other in cells)  # type: ignore[return-value]

    for seen, noise in batches[_TRAINING_BATCHES:]:
        guessed = (seen - seen.mean(axis=0)) @ weights / len(seen) ** 0.5
        spread = np.sqrt(np.maximum(over_own_cells(guessed.T @ guessed), 1e-300))
        found.append(over_own_cells(guessed.T @ noise) / len(seen) ** 0.5 / variance / spread)
    mu, error = np.mean(found, axis=0), np.std(found, axis=0, ddof=1) / len(found) ** 0.5
    rows = pd.DataFrame({"row": first + 1, "twins": counts - 1, "mu": mu, "error": error})
    yield Partial(rows.sort_values("mu", ascending=False, ignore_index=True), _BATCHES, _BATCHES)
