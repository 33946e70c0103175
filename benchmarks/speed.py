"""Speed, as ratios within one run."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from dpmm.models.base.utils import gaussian_noise

from audit_core.analysis import Analysis
from audit_core.auditing import audit_play
from audit_core.game.chunks import Game, generator_of
from audit_core.game.play import Play, finish
from audit_core.game.workers import Workers
from audit_core.generators.graphs import fixed_graph
from audit_core.generators.simulated import due_sigma
from audit_core.report.charts import tradeoff_chart
from audit_core.scenario import Scenario
from audit_core.tables import worst_case
from benchmarks.tables import header, row


def _seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def _play(scenario: Scenario, runs: int, jobs: int = 1) -> Play:
    return finish(Play(Game(scenario), runs).steps(Workers(jobs), cache=False))


def _audit(scenario: Scenario, runs: int) -> object:
    return audit_play(_play(scenario, runs), Analysis())


def _cpu_per_run(scenario: Scenario, runs: int) -> float:
    _play(scenario, 2)  # imports and calibration, which a game pays once
    return _seconds(lambda: _play(scenario, runs)) / runs


def _cpu_per_stock_run(scenario: Scenario) -> float:
    """A fit's length varies with its noise, so one of each side is averaged."""
    generator, rng = generator_of(replace(scenario, engine="dpmm-stock")), np.random.default_rng(0)
    return _seconds(lambda: [generator.release(member, 1, rng) for member in (0, 1)]) / 2


def _cpu_of_noise_alone(scenario: Scenario, runs: int) -> float:
    graph = fixed_graph(scenario)
    sigma, shapes = due_sigma(scenario, graph), [(graph.cells(clique),) for clique in graph.cliques]
    return _seconds(lambda: [gaussian_noise(sigma, shape) for _ in range(runs) for shape in shapes]) / runs


def engines() -> None:
    header(
        "Graph", "`dpmm-stock`", "`dpmm`", "stock ÷ `dpmm`", "`dpmm` ÷ its noise alone", "`simulated`, 10,000-run audit"
    )
    for generator, order in (("mst", 1), ("aim", 1), ("mst", 2), ("aim", 2), ("mst", 3)):
        scenario = Scenario(generator=generator, order=order)
        fast, noise = _cpu_per_run(scenario, 2000), _cpu_of_noise_alone(scenario, 2000)
        stock = _cpu_per_stock_run(scenario)
        simulated = _seconds(partial(_audit, replace(scenario, engine="simulated"), 10_000))
        figures = f"{stock:.1f} s", f"{fast * 1e3:.2f} ms", f"{stock / fast:,.0f}", f"{fast / noise:.2f}"
        row(f"{generator.upper()}, order {order}", *figures, f"{simulated:.2f} s")
    for generator in ("mst", "aim"):
        scenario = Scenario(generator=generator, graph="adaptive")
        fast, stock = _cpu_per_run(scenario, 100), _cpu_per_stock_run(scenario)
        row(f"{generator.upper()}, adaptive", f"{stock:.1f} s", f"{fast * 1e3:.0f} ms", f"{stock / fast:,.0f}", "", "")


def workers() -> None:
    header("Game", "One worker", "Two workers", "Ratio")
    for scenario, runs in ((Scenario(), 10_000), (Scenario(engine="simulated"), 1_000_000)):
        for jobs in (1, 2):
            _play(scenario, runs // 10 if scenario.engine == "dpmm" else runs, jobs)  # start the workers
        turns = [
            [_seconds(partial(_play, scenario, runs, jobs), time.perf_counter) for jobs in (1, 2)] for _ in range(5)
        ]
        one, two = np.median(turns, axis=0)
        row(f"`{scenario.engine}`, {runs:,} runs", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}")


def scaling() -> None:
    usual = Scenario(engine="simulated")
    header("Simulated audit", "CPU time", "Peak of arrays", "Chart sent to the browser")
    for name, scenario, runs in (
        ("100,000 runs", usual, 100_000),
        ("1,000,000 runs", usual, 1_000_000),
        ("100,000 runs, D_out of 100", replace(usual, tables=worst_case(out_size=100)), 100_000),
        ("100,000 runs, 500 synthetic rows", replace(usual, synthetic_rows=500), 100_000),
        ("100,000 runs, 26 columns", replace(usual, tables=worst_case(columns=26)), 100_000),
    ):
        seconds = _seconds(partial(_audit, scenario, runs))
        tracemalloc.start()
        audit = audit_play(_play(scenario, runs), Analysis())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sent = len(tradeoff_chart(audit).to_json(indent=None))
        row(name, f"{seconds:.1f} s", f"{peak / 2**20:.0f} MB", f"{sent / 1024:.0f} kB")
