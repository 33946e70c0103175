"""How near our batched inference comes to dpmm's own, given the same measurements."""

from collections import deque
from contextlib import suppress
from typing import Any

import joblib
import numpy as np
from dpmm.models.base.mbi import Domain, FactoredInference

from audit_core.arrays import Floats
from audit_core.game.scenario import Scenario
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.inference import Measurement, infer
from audit_core.subjects.releases import Batch
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import worst_case
from benchmarks.tables import header, row

_STOCK_STEPS = 5000
_RUNS = 200


class _Converged(Exception):
    pass


def dpmm_joint(graph: Graph, measured: list[Floats], sigma: float) -> Floats:
    """dpmm's fit, run to its stock length or until 20 steps move it by under 1e-6."""
    engine = FactoredInference(Domain(graph.columns, graph.sizes), iters=_STOCK_STEPS)
    recent: deque[Floats] = deque(maxlen=20)

    def stop_when_still(marginals: Any) -> None:
        recent.append(np.concatenate([factor.datavector() for factor in marginals.values()]) / engine.model.total)
        if len(recent) == recent.maxlen and np.abs(recent[-1] - recent[0]).sum() < 1e-6:
            engine.model.potentials = engine.model.mle(marginals)
            raise _Converged

    measurements = [(None, y, sigma, graph.names(c)) for c, y in zip(graph.cliques, measured, strict=True)]
    with suppress(_Converged):
        engine.estimate(measurements, callback=stop_when_still, options={})
    return engine.model.datavector() / engine.model.total


def our_joint(graph: Graph, measured: list[Floats]) -> Floats:
    """Our fit to one run's measurements, as a share for each cell of the whole table."""
    model = infer(
        graph, [Measurement(clique, y[np.newaxis]) for clique, y in zip(graph.cliques, measured, strict=True)]
    )
    return model.shares(range(len(graph.sizes))).ravel()


def distance(scenario: Scenario, seed: int) -> float:
    """The total variation between the two fits for one run."""
    graph = scenario.known_graph
    batch = scenario.player.release(seed % 2, 1, np.random.default_rng(seed))
    assert isinstance(batch, Batch) and graph and isinstance(scenario.subject, Simulated)
    measured = [values.ravel() for values in batch.measured.values()]
    ours, theirs = our_joint(graph, measured), dpmm_joint(graph, measured, scenario.subject.due_sigma(graph))
    return float(np.abs(ours - theirs).sum() / 2)


def main() -> None:
    """Print, for each graph, the total variation between our fit and dpmm's over many runs."""
    header("Graph", "Columns", "Runs", "Within 1e-3", "Median", "Largest")
    # With three columns, MST and AIM have the same graph at orders 1 and 3.
    for generator, order, columns in (
        ("mst", 1, 3),
        ("mst", 2, 3),
        ("aim", 2, 3),
        ("mst", 3, 3),
        ("mst", 3, 4),
        ("aim", 3, 4),
    ):
        scenario = Scenario(Simulated(generator=generator, order=order), worst_case(columns=columns))
        runs = _RUNS if columns == 3 else _RUNS // 2
        found = np.array(joblib.Parallel(-1)(joblib.delayed(distance)(scenario, seed) for seed in range(runs)))
        figures = f"{np.mean(found < 1e-3):.1%}", f"{np.median(found):.0e}", f"{found.max():.0e}"
        row(f"{generator.upper()}, order {order}", columns, runs, *figures)
