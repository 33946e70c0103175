"""How exposed each row of a table is to an attacker who sees only the synthetic rows.

One game for each row would take hours. But removing a row shifts its cells by one, exactly as noise of −1 in them
would. So runs of the whole table show, for all rows at once, how well the synthetic rows betray such a shift.
"""

from collections.abc import Generator

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.errors import InputError
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.studies.repeats import Partial
from audit_core.subjects.marginals.adaptive import gaussian_noise
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.inference import Measurement, infer
from audit_core.subjects.marginals.sampler import sampled_counts

_BATCHES, _TRAINING_BATCHES, _RUNS_A_BATCH = 16, 8, 400
_RIDGE = 1e-3
_MOST_TERMS = 50_000_000  # distinct rows, times the square of the number of marginals


def _played(
    graph: Graph, true: list[Floats], sigma: float, rows: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """By run and measured cell: the count among so many synthetic `rows`, and the noise that was added."""
    noise = [gaussian_noise(sigma, (_RUNS_A_BATCH, counts.size), rng) for counts in true]
    model = infer(graph, list(map(Measurement, graph.cliques, map(np.add, true, noise))))
    return np.hstack(sampled_counts(graph, model, rows, rng)), np.hstack(noise)


def exposures(scenario: Scenario, seed: int) -> Generator[Partial, None, None]:
    """The exposure of each distinct binned row on a fixed chain, the most exposed first. Only the last yield has rows.

    `row` is the number of the first row of that kind, and `twins` counts the others. `mu` is the separation that a
    linear attack reaches, to first order. `error` is its standard error.
    """
    graph, table = scenario.known_graph, scenario.pair.codes(1)
    assert graph
    kinds, first, counts = np.unique(table, axis=0, return_index=True, return_counts=True)
    if len(kinds) * len(graph.cliques) ** 2 > _MOST_TERMS:
        raise InputError("This table is too large to rank every row's exposure. Choose fewer columns.")
    starts = np.cumsum([0, *map(graph.cells, graph.cliques)])
    cells = [
        start + np.ravel_multi_index(tuple(kinds[:, c].T), graph.shape(c))
        for start, c in zip(starts, graph.cliques, strict=False)
    ]
    true, batches = [graph.count(table, clique) for clique in graph.cliques], []
    variance = len(graph.cliques) / (2 * scenario.claim().rho)
    for number in range(_BATCHES):
        rng = generator_for(seed, Stream.SEARCH, scope=scenario.digest, place=(number,))
        batches.append(_played(graph, true, variance**0.5, scenario.subject.synthetic_rows, rng))
        yield Partial(pd.DataFrame(), number, _BATCHES)
    # Ridge regression learns to guess the noise from the synthetic counts. The other batches measure how well it does.
    seen, noise = map(np.vstack, zip(*batches[:_TRAINING_BATCHES], strict=True))
    seen -= seen.mean(axis=0)
    products = seen.T @ seen
    weights = np.linalg.solve(products + np.diag(_RIDGE * np.diag(products) + 1e-6), seen.T @ noise)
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
