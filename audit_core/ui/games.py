"""From the controls' values to the games and analyses that they stand for."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from audit_core.analysis import Analysis
from audit_core.checks import InputError
from audit_core.game.chunks import Game
from audit_core.game.play import check_runs
from audit_core.option_text import Option
from audit_core.scenario import Scenario
from audit_core.studies import worst_pair
from audit_core.subjects.base import Subject
from audit_core.subjects.registry import build_subject
from audit_core.tables.pair import worst_case
from audit_core.ui.settings import GAME, Values

MOST_STUDY_RUNS = 100_000


def algorithm_controls(current: Callable[[str], str]) -> list[str]:
    """Those that apply to the chosen algorithm."""
    if current("graph") == "fixed":
        return ["graph", "generator", "order"]
    return ["graph", "generator", "compress", *["rounds"] * (current("generator") == "aim")]


def subject_of(values: Values, engine: str = "simulated", **more: Any) -> Subject:
    options: dict[str, Option] = {"compress": True} if values["compress"] == "on" else {}
    options |= {"rounds": values["rounds"]} if values["rounds"] else {}
    names = ("epsilon", "delta", "generator", "graph", "synthetic_rows")
    return build_subject(
        engine=engine, order=int(values["order"]), options=options, **{name: values[name] for name in names} | more
    )


def is_searched(values: Values) -> bool:
    return bool(values["graph"] == "adaptive" and values["tables"] == "searched")


def game_of(values: Values, engine: str = "simulated") -> Game:
    subject, shape = subject_of(values, engine), {"columns": values["columns"], "relation": values["relation"]}
    if is_searched(values):
        return Game(Scenario(subject, worst_pair.searched_pair(subject, **shape, seed=values["seed"])), values["seed"])
    return Game(Scenario(subject, worst_case(out_size=values["out_size"], **shape)), values["seed"])


@lru_cache(maxsize=4096)
def _is_playable(settings: tuple[tuple[str, object], ...]) -> bool:
    values: Values = dict(settings)
    try:
        check_runs(game_of({**values, "tables": "paper"}), values["runs"])
    except InputError:
        return False
    return not is_searched(values) or values["columns"] <= worst_pair.MOST_COLUMNS


def is_playable(values: Values) -> bool:
    """Whether the game is within the limits on size, which do not depend on the budget or the seed."""
    usual = {"epsilon": 1.0, "delta": 0.01, "seed": 0, "order": values["order"] if values["graph"] == "fixed" else "1"}
    usual |= {"compress": "off", "rounds": 0}
    return _is_playable(tuple((name, usual.get(name, values[name])) for name in GAME))


def suits_a_study(values: Values) -> bool:
    return values["runs"] <= MOST_STUDY_RUNS and is_playable(values)


def analyses_of(values: Values, claim: str = "", probe: str = "none") -> dict[str, Analysis]:
    """Both methods, the paper's with whichever of its alternatives are chosen."""
    shared = {"threat": values["threat"], "claim": "" if claim == "auto" else claim, "probe": probe}
    alternatives = {name: values[name] for name in ("attack", "threshold", "estimator")}
    return {
        "tight": Analysis(**shared, sequential=values["test"] == "sequential"),
        "paper": Analysis(method="paper", **shared, **alternatives),
    }


def can_be_judged(values: Values) -> bool:
    try:
        analyses_of(values, probe=values["probe"])
    except InputError:
        return False
    return not (values["estimator"] == "chi-squared" and values["graph"] == "adaptive")
