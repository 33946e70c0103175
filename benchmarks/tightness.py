"""How near μ_emp comes to the implied μ at ε = 1, δ = 0.01, as a mean over seeds."""

from pathlib import Path

import joblib
import numpy as np

from audit_core import analyze
from audit_core.analysis import Analysis
from audit_core.auditing import audit_play, audit_runs
from audit_core.game.chunks import Game
from audit_core.game.play import Play, finish, play_here
from audit_core.game.workers import Workers
from audit_core.scenario import Scenario
from benchmarks.tables import header, row

PUBLISHED_RUNS = Path(__file__).resolve().parents[2] / "shared" / "data" / "published_runs.csv"
_ANALYSES = (Analysis(), Analysis(threat="black-box"), Analysis(method="paper"))
_TITLES = ("Tight, hybrid or white-box", "Tight, black-box", "Paper's recipe, hybrid")


def _simulated(scenario: Scenario, runs: int, seed: int) -> list[float]:
    played = play_here(Game(scenario, seed), runs)
    return [audit_runs(played, analysis, scenario.claim(), seed, scenario).mu_emp for analysis in _ANALYSES]


def _on_dpmm(scenario: Scenario, runs: int, seed: int) -> list[float]:
    play = finish(Play(Game(scenario, seed), runs).steps(Workers(), cache=False))
    return [audit_play(play, analysis).mu_emp for analysis in _ANALYSES]


def _report(scenario: Scenario, runs: int, bounds: list[list[float]]) -> None:
    shares = np.array(bounds) / scenario.claim().mu_implied
    errors = shares.std(axis=0, ddof=1) / len(shares) ** 0.5
    cells = (f"{mean:.3f} ± {error:.3f}" for mean, error in zip(shares.mean(axis=0), errors, strict=True))
    row(f"`{scenario.engine}`", f"{scenario.generator.upper()} {scenario.order}", f"{runs:,}", len(shares), *cells)


def main() -> None:
    header("Engine", "Graph, order", "Runs", "Seeds", *_TITLES)
    for runs, seeds in ((10_000, 100), (1_000_000, 6)):
        for generator, order in (("mst", 1), ("mst", 2), ("aim", 2), ("mst", 3)):
            scenario = Scenario(engine="simulated", generator=generator, order=order)
            audits = (joblib.delayed(_simulated)(scenario, runs, seed) for seed in range(seeds))
            _report(scenario, runs, joblib.Parallel(-1)(audits))
    for order, seeds in ((1, 10), (2, 3), (3, 3)):
        scenario = Scenario(order=order)
        _report(scenario, 10_000, [_on_dpmm(scenario, 10_000, seed) for seed in range(seeds)])
    if PUBLISHED_RUNS.exists():
        _published()


def _published() -> None:
    from audit_core.files.runs_file import read_runs

    runs, _ = read_runs(PUBLISHED_RUNS.read_bytes())
    header("The paper's 10,000 published runs", "μ_emp")
    row("Likelihood ratio, rank bound", f"{audit_runs(runs, Analysis(), Scenario().claim(), 0, Scenario()).mu_emp:.3f}")
    for name, method in (("Learned score, rank bound", "tight"), ("Paper's recipe", "paper")):
        bounds = [analyze(PUBLISHED_RUNS, epsilon=1, delta=0.01, method=method, seed=seed).mu_emp for seed in range(20)]
        row(f"{name}, mean of 20 splits", f"{np.mean(bounds):.3f} ± {np.std(bounds, ddof=1) / 20**0.5:.3f}")
