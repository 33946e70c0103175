"""How near μ_emp comes to the implied μ at ε = 1, δ = 0.01, as a mean over seeds."""

from itertools import product
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import ArrayLike

from audit_core import analyze
from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, finish, play_here
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.audit import audit_play, audit_runs
from audit_core.questions.audit.worst_pair import searched_pair
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import worst_case
from benchmarks.tables import header, row

PUBLISHED_RUNS = Path(__file__).resolve().parents[2] / "shared" / "data" / "published_runs.csv"
_ANALYSES = (Analysis(), Analysis(threat="black-box"), Analysis(method="paper"))
_TITLES = ("Tight, hybrid or white-box", "Tight, black-box", "Paper's recipe, hybrid")


def _bounds(scenario: Scenario, runs: int, seed: int) -> list[float]:
    played = play_here(Game(scenario, seed), runs)
    return [audit_runs(played, analysis, scenario.claim(), seed, scenario).mu_emp for analysis in _ANALYSES]


def _mean(values: ArrayLike) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.size(values) ** 0.5:.3f}"  # type: ignore[arg-type]


def _report(scenario: Scenario, runs: int, bounds: list[list[float]]) -> None:
    shares, settings = np.array(bounds) / scenario.claim().mu_implied, scenario.subject.settings()
    row(
        f"`{settings['engine']}`",
        f"{settings['generator'].upper()} {settings['order']}",
        f"{runs:,}",
        len(shares),
        *map(_mean, shares.T),
    )


def _whole(subject: Subject, searched: bool, runs: int, seed: int) -> float:
    pair = searched_pair(subject, seed=seed) if searched else worst_case()
    play = finish(Play(Game(Scenario(subject, pair), seed), runs).steps(Workers(1), cache=False))
    return audit_play(play, Analysis()).mu_emp


def _whole_rows(kind: type[MarginalSubject], runs: int, seeds: dict[bool, int]) -> None:
    header("Whole algorithm", "Engine", "Runs", "Pair", "Seeds", "μ_emp")
    for generator, (searched, count) in product(("mst", "aim"), seeds.items()):
        subject = kind(generator=generator, graph="adaptive")
        found = joblib.Parallel(-1)(joblib.delayed(_whole)(subject, searched, runs, seed) for seed in range(count))
        row(
            generator.upper(),
            f"`{subject.engine}`",
            f"{runs:,}",
            "searched" if searched else "paper",
            count,
            _mean(found),
        )


def whole_simulated() -> None:
    """Print μ_emp for the whole of MST and AIM, simulated, on the paper's pair and on a searched one."""
    _whole_rows(Simulated, 200_000, {False: 4, True: 4})
    _whole_rows(Simulated, 10_000, {False: 20, True: 20})


def whole_dpmm() -> None:
    """Print μ_emp for the whole of dpmm's MST and AIM on a searched pair."""
    _whole_rows(Dpmm, 10_000, {True: 2})


def on_dpmm() -> None:
    """Print μ_emp as a share of the implied μ for dpmm's MST, on a fixed graph of each order."""
    header("Engine", "Graph, order", "Runs", "Seeds", *_TITLES)
    for order in (1, 2, 3):
        scenario = Scenario(Dpmm(order=order))
        bounds = joblib.Parallel(-1)(joblib.delayed(_bounds)(scenario, 10_000, seed) for seed in range(20))
        _report(scenario, 10_000, bounds)


def main() -> None:
    """Print μ_emp as a share of the implied μ on simulated fixed graphs, then μ_emp of the paper's runs if present."""
    header("Engine", "Graph, order", "Runs", "Seeds", *_TITLES)
    for runs, seeds in ((10_000, 100), (1_000_000, 4)):
        for generator, order in (("mst", 1), ("mst", 2), ("aim", 2), ("mst", 3)):
            scenario = Scenario(Simulated(generator=generator, order=order))
            bounds = joblib.Parallel(-1)(joblib.delayed(_bounds)(scenario, runs, seed) for seed in range(seeds))
            _report(scenario, runs, bounds)
    if PUBLISHED_RUNS.exists():
        _published()


def _published() -> None:
    from audit_core.game.observe.runs_file import read_runs

    runs, paper = read_runs(PUBLISHED_RUNS.read_bytes()).runs, Scenario(Simulated())
    header("The paper's 10,000 published runs", "μ_emp")
    row("Likelihood ratio, rank bound", f"{audit_runs(runs, Analysis(), paper.claim(), 0, paper).mu_emp:.3f}")
    for name, method in (("Learned score, rank bound", "tight"), ("Paper's recipe", "paper")):
        bounds = [analyze(PUBLISHED_RUNS, epsilon=1, delta=0.01, method=method, seed=seed).mu_emp for seed in range(20)]
        row(f"{name}, mean of 20 splits", _mean(bounds))
