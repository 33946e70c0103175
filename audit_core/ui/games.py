"""From the controls' values to the games and analyses that they stand for."""

from collections.abc import Callable
from functools import lru_cache

from audit_core.analysis import Analysis
from audit_core.api.requests import Request, game_for
from audit_core.api.tables import ReadTable, TableRequest
from audit_core.checks import InputError
from audit_core.game.chunks import Game
from audit_core.game.play import check_runs
from audit_core.option_text import Option
from audit_core.studies import worst_pair
from audit_core.subjects.registry import SubjectRequest
from audit_core.ui import uploads
from audit_core.ui.settings import GAME, Values
from audit_core.ui.tables import Chosen

MOST_STUDY_RUNS = 100_000


def algorithm_controls(current: Callable[[str], str]) -> list[str]:
    """Those that apply to the chosen algorithm."""
    if current("graph") == "fixed":
        return ["graph", "generator", "order"]
    if current("generator") == "aim":
        return ["graph", "generator", "compress", "rounds"]
    return ["graph", "generator", "compress"]


def subject_of(values: Values, engine: str = "simulated") -> SubjectRequest:
    """The algorithm that the controls describe."""
    options: dict[str, Option] = {}
    if values["compress"] == "on":
        options["compress"] = True
    if values["rounds"]:
        options["rounds"] = values["rounds"]
    return SubjectRequest(
        engine=engine,
        generator=values["generator"],
        graph=values["graph"],
        order=int(values["order"]),
        options=options,
        synthetic_rows=values["synthetic_rows"],
        epsilon=values["epsilon"],
        delta=values["delta"],
    )


def tables_of(chosen: Chosen | None) -> TableRequest:
    """A visitor's table, as the requests take it."""
    if not chosen:
        return TableRequest()
    return TableRequest(
        data=uploads.kept("read table", chosen.key, lambda: ReadTable(chosen.raw, chosen.binned, chosen.origin))
    )


def is_searched(values: Values) -> bool:
    """Whether the tables are those on which selection leaks most, and not the paper's."""
    return bool(values["graph"] == "adaptive" and values["tables"] == "searched")


def game_of(values: Values, engine: str = "simulated") -> Game:
    """The game that the controls describe, on made-up tables."""
    tables = TableRequest(columns=values["columns"])
    request = Request(subject_of(values, engine), tables, values["relation"], values["seed"])
    if is_searched(values):
        return game_for(request, pair="searched").game
    return game_for(request, out_size=values["out_size"]).game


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
    """Whether the game is small enough to be played many times over."""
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
    """Whether the chosen attack, estimator and probe go together."""
    try:
        analyses_of(values, probe=values["probe"])
    except InputError:
        return False
    return not (values["estimator"] == "chi-squared" and values["graph"] == "adaptive")
