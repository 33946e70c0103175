"""Speed, as ratios within one run."""

import json
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dpmm.models.base.utils import gaussian_noise

from audit_core.analysis import Analysis
from audit_core.auditing import audit_play
from audit_core.game.chunks import Game
from audit_core.game.play import Play, finish
from audit_core.game.workers import Workers
from audit_core.report.charts import tradeoff_plot
from audit_core.report.records import audit_record
from audit_core.scenario import Scenario
from audit_core.subjects.libraries.dpmm import Dpmm
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import worst_case
from benchmarks.release import RELEASE, ROOT, released, run_in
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
        shape: dict[str, Any] = {"generator": generator, **({"order": order} if order else {"graph": "adaptive"})}
        fast, stock = (
            _cpu_per_run(Scenario(Dpmm(**shape)), 2000 if order else 200),
            _cpu_per_stock_run(Dpmm(**shape, stock=True)),
        )
        simulated = _cpu_per_run(Scenario(Simulated(**shape)), 50_000)
        noise = f"{fast / _cpu_of_noise_alone(Dpmm(**shape), 2000):.2f}" if order else ""
        figures = f"{stock:.1f} s", f"{fast * 1e3:.2f} ms", f"{stock / fast:,.0f}", noise, f"{simulated * 1e6:.1f} µs"
        row(f"{generator.upper()}, {f'order {order}' if order else 'adaptive'}", *figures, f"{stock / simulated:,.0f}")


_AGAINST = """
import sys, time
from audit_core import audit
settings = eval(sys.argv[1]) | {"jobs": 1, "fresh": True}
audit(**settings | {"runs": 40, "seed": 1})
start = time.process_time()
audit(**settings)
print(time.process_time() - start)
"""


def against_release() -> None:
    """Whole audits, each in a process of its own: the least of three turns."""
    header("Audit", f"Release {RELEASE}", "Now", "Ratio")
    games: dict[str, dict[str, Any]] = {
        "`simulated`, MST 1, 200,000 runs": {"engine": "simulated", "runs": 200_000},
        "`simulated`, AIM 2, 200,000 runs": {"engine": "simulated", "generator": "aim", "order": 2, "runs": 200_000},
        "`dpmm`, MST 1, 3,000 runs": {"runs": 3000},
        "`dpmm`, MST adaptive, 200 runs": {"graph": "adaptive", "runs": 200},
        "`dpmm`, AIM adaptive, 100 runs": {"graph": "adaptive", "generator": "aim", "runs": 100},
    }
    with released() as old:
        for name, settings in games.items():
            turns = [[float(run_in(folder, _AGAINST, repr(settings))) for folder in (old, ROOT)] for _ in range(3)]
            before, now = np.min(turns, axis=0)
            row(name, f"{before:.2f} s", f"{now:.2f} s", f"{now / before:.2f}")


def workers() -> None:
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
        sent = len(json.dumps(tradeoff_plot(audit_record(audit)).spec()))
        row(name, f"{seconds:.1f} s", f"{peak / 2**20:.0f} MB", f"{sent / 1024:.0f} kB")
