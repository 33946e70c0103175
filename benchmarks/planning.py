"""python -m benchmarks.planning [SECTION ...]: print the tables of docs/planning.md."""

import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from audit_core.game.play.workers import Workers
from audit_core.options.groups import FitRequest, TableOptions
from audit_core.options.setup import set_up
from audit_core.options.tables import read_table
from audit_core.questions.plan.answer import plan, planning_for
from audit_core.questions.plan.request import Stakes
from audit_core.questions.plan.result import PlanResult
from audit_core.subjects.marginals import junction
from audit_core.subjects.marginals.evidence import edges
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.inference import Measurement, infer
from benchmarks.tables import header, row

HMEQ = Path(__file__).resolve().parents[2] / "shared" / "data" / "hmeq.csv"
_EPSILONS, _STOCK_FITS, _SIMULATED_SEEDS = (0.3, 3.0), 1, 3


def _first_fits(table: Path, fits: int, *, engine: str, generator: str, epsilon: float) -> tuple[PlanResult, float]:
    """The result after so many fits at one ε, and their CPU time."""
    asked = FitRequest(data=table, engine=engine, generator=generator, graph="adaptive", epsilon=epsilon)
    planning = planning_for(set_up(asked), Stakes(), epsilons=())
    start = time.process_time()
    for _ in planning.steps(Workers(1)):
        if planning.done >= fits:
            break
    return PlanResult.of(planning), time.process_time() - start


def against_stock() -> None:
    """MST on all of hmeq.csv: the simulation's errors beside untouched dpmm's, and what the whole curve costs."""
    import_module("dpmm.pipelines")  # loading it is no part of a fit

    start = time.process_time()
    whole = plan(data=HMEQ, jobs=1)
    curve_seconds = time.process_time() - start
    header("ε", "Simulated error, mean ± sd of a fit", "Stock dpmm's mean", "Stock fit, CPU s", "Whole curve ÷ that")
    for epsilon in _EPSILONS:
        errors = []
        for seed in range(_SIMULATED_SEEDS):
            asked = FitRequest(data=HMEQ, engine="simulated", graph="adaptive", epsilon=epsilon)
            setup = set_up(asked)
            planning = planning_for(setup, Stakes(), epsilons=(), seed=seed)
            assert planning.curve and list(planning.steps(Workers(1)))
            errors += list(planning.curve.points[0].by_fit)
        stock, seconds = _first_fits(HMEQ, _STOCK_FITS, engine="dpmm-stock", generator="mst", epsilon=epsilon)
        ours = f"{np.mean(errors):.2%} ± {np.std(errors, ddof=1):.2%} ({len(errors)} fits)"
        theirs = f"{stock.points[0].error:.2%} (of {_STOCK_FITS})"
        row(epsilon, ours, theirs, f"{seconds / _STOCK_FITS:.1f}", f"{curve_seconds / seconds * _STOCK_FITS:.3f}")
    print(f"\nThe whole curve: {len(whole.points)} values of ε, {whole.fits} fits, {curve_seconds:.1f} s.")


def _write_wide_table(path: Path) -> None:
    """100,000 rows of 50 numeric columns. Each follows two earlier ones, and a twentieth of it is missing."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100_000, 50))
    for column in range(2, 50):
        values[:, column] += 0.5 * values[:, rng.choice(column, 2, replace=False)].sum(axis=1)
    values[rng.random(values.shape) < 0.05] = np.nan
    pd.DataFrame(values.round(2)).add_prefix("column ").to_csv(path, index=False)


def _wide_fit(table: Path, generator: str, epsilon: float) -> tuple[PlanResult, float, float]:
    with threadpool_limits(1):
        result, seconds = _first_fits(table, 1, engine="simulated", generator=generator, epsilon=epsilon)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def memory() -> None:
    """The peak memory of a new process that reads 50 columns × 100,000 rows, fits once and makes the result."""
    header("Generator", "ε", "Synthetic rows", "Peak MB", "CPU s a fit", "Error", "Model kept small")
    with tempfile.TemporaryDirectory() as folder:
        _write_wide_table(table := Path(folder, "wide.csv"))
        for generator, epsilon in (("mst", 1), ("aim", 1)):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                result, seconds, megabytes = process.submit(_wide_fit, table, generator, epsilon).result()
            (point,) = result.points
            figures = f"{point.synthetic_rows:,}", f"{megabytes:.0f}", f"{seconds:.1f}", f"{point.error:.2%}"
            row(generator.upper(), epsilon, *figures, "yes" if point.model_limited else "no")


def inference() -> None:
    """The junction tree's fit against the exact one, on five columns of hmeq.csv, over ten draws of the noise."""
    binned = read_table(TableOptions(data=HMEQ, columns=["BAD", "MORTDUE", "VALUE", "JOB", "DEROG"])).binned
    shapes: dict[str, Sequence[tuple[int, ...]]] = {
        "a tree": [(0, 1), (1, 2), (2, 3), (1, 4)],
        "two cycles": [(0, 1), (1, 2), (2, 3), (0, 3), (3, 4), (1, 4)],
        "all ten edges": edges(5),
    }
    sigmas, rng = (3, 30, 300), np.random.default_rng(0)
    header("Largest total variation", *(f"σ = {sigma}" for sigma in sigmas))
    for name, measured_edges in shapes.items():
        graph = Graph(binned.schema.names, binned.schema.sizes, (*((at,) for at in range(5)), *measured_edges))
        gaps = dict.fromkeys(sigmas, 0.0)
        for sigma in sigmas * 10:
            measured = [
                Measurement(clique, graph.count(binned.codes, clique) + rng.normal(0, sigma, (1, graph.cells(clique))))
                for clique in graph.cliques
            ]
            exact, ours = infer(graph, measured), junction.infer_on_tree(graph, measured)
            for edge in edges(5):
                gaps[sigma] = max(gaps[sigma], float(np.abs(exact.shares(edge) - ours.shares(edge)).sum()) / 2)
        row(name, *(f"{gap:.2g}" for gap in gaps.values()))


SECTIONS = {"stock": against_stock, "memory": memory, "inference": inference}

if __name__ == "__main__":
    with threadpool_limits(1):
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section]()
