"""The time that each engine takes, and how it changes with the workers and with the size of the game."""

import json
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dpmm.models.base.utils import gaussian_noise

from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, finish
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.audit import audit_play
from audit_core.questions.audit.charts import tradeoff_plot
from audit_core.questions.audit.result import Result
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import worst_case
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


def _cpu_per_stock_run(subject: Dpmm) -> float:
    """A fit's length varies with its noise, so one of each side is averaged."""
    player, rng = Scenario(subject).player, np.random.default_rng(0)
    return _seconds(lambda: [player.release(member, 1, rng) for member in (0, 1)]) / 2


def _cpu_of_noise_alone(subject: Dpmm, runs: int) -> float:
    graph = Scenario(subject).known_graph
    assert graph
    sigma, shapes = subject.due_sigma(graph), [(graph.cells(clique),) for clique in graph.cliques]
    return _seconds(lambda: [gaussian_noise(sigma, shape) for _ in range(runs) for shape in shapes]) / runs


def engines() -> None:
    """Print the CPU time of one run on each of the three engines, for fixed and adaptive graphs."""
    header(
        "Graph",
        "`dpmm-stock`",
        "`dpmm`",
        "stock ÷ `dpmm`",
        "`dpmm` ÷ its noise alone",
        "`simulated`",
        "stock ÷ `simulated`",
    )
    for generator, order in (("mst", 1), ("aim", 1), ("mst", 2), ("aim", 2), ("mst", 3), ("mst", 0), ("aim", 0)):
        shape: dict[str, Any] = {"generator": generator}
        if order:
            shape["order"] = order
            graph, runs = f"order {order}", 2000
        else:
            shape["graph"] = "adaptive"
            graph, runs = "adaptive", 200
        fast = _cpu_per_run(Scenario(Dpmm(**shape)), runs)
        stock = _cpu_per_stock_run(Dpmm(**shape, stock=True))
        simulated = _cpu_per_run(Scenario(Simulated(**shape)), 50_000)
        noise = f"{fast / _cpu_of_noise_alone(Dpmm(**shape), 2000):.2f}" if order else ""
        figures = f"{stock:.1f} s", f"{fast * 1e3:.2f} ms", f"{stock / fast:,.0f}", noise, f"{simulated * 1e6:.1f} µs"
        row(f"{generator.upper()}, {graph}", *figures, f"{stock / simulated:,.0f}")


def workers() -> None:
    """Print the wall-clock time of a game with one worker and with two, each the median of three turns."""
    header("Game", "One worker", "Two workers", "Ratio")
    for scenario, runs, warming in ((Scenario(Dpmm()), 10_000, 1000), (Scenario(Simulated()), 1_000_000, 1_000_000)):
        for jobs in (1, 2):
            _play(scenario, warming, jobs)  # start the workers
        turns = [
            [_seconds(partial(_play, scenario, runs, jobs), time.perf_counter) for jobs in (1, 2)] for _ in range(3)
        ]
        one, two = np.median(turns, axis=0)
        row(f"`{scenario.subject.engine}`, {runs:,} runs", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}")


def scaling() -> None:
    """Print a simulated audit's CPU time, memory and chart size as its runs, rows and columns grow."""
    usual = Scenario(Simulated())
    header("Simulated audit", "CPU time", "Peak of arrays", "Chart sent to the browser")
    for name, scenario, runs in (
        ("100,000 runs", usual, 100_000),
        ("1,000,000 runs", usual, 1_000_000),
        ("100,000 runs, D_out of 100", Scenario(Simulated(), worst_case(out_size=100)), 100_000),
        ("100,000 runs, 500 synthetic rows", Scenario(Simulated(synthetic_rows=500)), 100_000),
        ("100,000 runs, 26 columns", Scenario(Simulated(), worst_case(columns=26)), 100_000),
    ):
        seconds = _seconds(partial(_audit, scenario, runs))
        tracemalloc.start()
        audit = audit_play(_play(scenario, runs), Analysis())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sent = len(json.dumps(tradeoff_plot(Result.of(audit)).spec()))
        row(name, f"{seconds:.1f} s", f"{peak / 2**20:.0f} MB", f"{sent / 1024:.0f} kB")
