"""Studies made of many simulated audits: the ablation, marginal orders and sweeps."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.observe.runs import Runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, check_runs
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.audit import audit_runs
from audit_core.tables.pair import worst_case


@dataclass(frozen=True)
class Partial:
    """A study so far: its `rows` of results, after `done` of its `planned` steps."""

    rows: pd.DataFrame
    done: int
    planned: int

    @property
    def complete(self) -> bool:
        """Whether every planned step is done, so that the rows are final."""
        return self.done == self.planned


@dataclass(frozen=True)
class StudyPoint:
    """One audit of a study. Its `labels` become columns of the study's rows."""

    labels: dict[str, Any]
    scenario: Scenario
    analysis: Analysis
    runs: int


def study(points: Sequence[StudyPoint], repeats: int, seed: int) -> Generator[Partial, None, None]:
    """Audit every point `repeats` times, and yield the rows so far, each with `repeat`, `mu_emp` and `mu_implied`.

    Neighbouring points with the same game are judged on the same runs. Each repeat has runs of its own.
    """
    for point in points:
        check_runs(Game(point.scenario, seed), point.runs)
    rows: list[dict[str, Any]] = []
    so_far = Partial(pd.DataFrame(), 0, len(points) * repeats)
    for repeat in range(repeats):
        played: tuple[tuple[Scenario, int], Runs] | None = None
        for point in points:
            if not played or played[0] != (point.scenario, point.runs):
                play = Play(Game(point.scenario, seed, repeat=repeat), point.runs)
                for _ in play.steps(Workers(1), cache=False):
                    yield so_far
                played = (point.scenario, point.runs), play.runs()
            audit = audit_runs(played[1], point.analysis, point.scenario.claim(), seed, point.scenario)
            figures = {"mu_emp": audit.mu_emp, "mu_implied": audit.claim.mu_implied}
            rows.append({**point.labels, "repeat": repeat + 1, **figures})
            so_far = Partial(pd.DataFrame(rows), len(rows), so_far.planned)
            yield so_far


def _resized(scenario: Scenario, **size: int) -> Scenario:
    own = {"out_size": len(scenario.pair.rows), "columns": len(scenario.pair.schema)}
    return replace(scenario, pair=worst_case(**own | size, relation=scenario.pair.relation))


def _with(scenario: Scenario, **settings: Any) -> Scenario:
    return replace(scenario, subject=replace(scenario.subject, **settings))


def ablation_points(scenario: Scenario, runs: int) -> list[StudyPoint]:
    """The paper's Figure 3: its recipe, with one part changed at a time, and the tight method."""
    variants = {
        "Tight method": Analysis(),
        "Paper's default": Analysis(method="paper"),
        "χ² baseline": Analysis(method="paper", estimator="chi-squared"),
        "Threshold by μ̂": Analysis(method="paper", threshold="mu"),
        "Clopper–Pearson": Analysis(method="paper", estimator="clopper-pearson"),
        "Random forest": Analysis(method="paper", attack="random-forest"),
        "Black-box": Analysis(method="paper", threat="black-box"),
        "White-box": Analysis(method="paper", threat="white-box"),
    }
    points = [StudyPoint({"variant": name, "method": a.method}, scenario, a, runs) for name, a in variants.items()]
    smaller = _resized(scenario, out_size=2)
    return [
        *points,
        StudyPoint({"variant": "D_out of 2", "method": "paper"}, smaller, Analysis(method="paper"), runs),
    ]


def is_playable(scenario: Scenario) -> bool:
    """Whether a game accepts the scenario: it refuses, say, marginals of order 3 over two columns."""
    try:
        Game(scenario)
    except InputError:
        return False
    return True


def order_points(scenario: Scenario, runs: int, method: str) -> list[StudyPoint]:
    """The paper's Figure 4, without the orders that these columns rule out."""
    return [
        StudyPoint(
            {"variant": f"Order {order} · {generator.upper()}", "threat": threat, "method": method},
            _with(scenario, order=order, generator=generator),
            Analysis(method=method, threat=threat),
            runs,
        )
        for order in (1, 2, 3)
        for generator in ("mst", "aim")
        for threat in ("hybrid", "black-box")
        if is_playable(_with(scenario, order=order, generator=generator))
    ]


SWEEPS: dict[str, tuple[str, tuple[float, ...]]] = {
    "epsilon": ("ε", (0.1, 0.2, 0.5, 1, 2, 5, 10)),
    "delta": ("δ", (1e-9, 1e-7, 1e-5, 1e-3, 1e-2, 1e-1)),
    "out_size": ("D_out size", (1, 2, 5, 10, 30, 100, 300, 1000)),
    "columns": ("Columns", (1, 2, 3, 4, 5, 6, 8)),
    "synthetic_rows": ("Synthetic rows", (2, 5, 10, 20, 50, 100, 300)),
    "runs": ("Runs", (100, 300, 1000, 3000, 10_000, 30_000, 100_000)),
}


def sweep_points(scenario: Scenario, analysis: Analysis, runs: int, swept: str) -> list[StudyPoint]:
    """A point for each value that SWEEPS lists for the setting `swept`.

    Values that the other settings rule out, such as 2 columns at order 3, are left out.
    """
    points = []
    for value in SWEEPS[swept][1]:
        if swept == "runs":
            varied, varied_runs = scenario, int(value)
        elif swept in ("out_size", "columns"):
            varied, varied_runs = _resized(scenario, **{swept: int(value)}), runs
        else:
            varied, varied_runs = _with(scenario, **{swept: value}), runs
        if is_playable(varied):
            points.append(StudyPoint({"value": value, "method": analysis.method}, varied, analysis, varied_runs))
    return points


def spread(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Mean, standard deviation and range of μ_emp over the repeats."""
    summary = rows.groupby(by, sort=False)["mu_emp"].agg(mean="mean", sd="std", low="min", high="max", repeats="size")
    return summary.reset_index()
