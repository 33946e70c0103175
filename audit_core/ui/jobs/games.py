"""From the controls' values to the games and analyses that they stand for."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

from audit_core.errors import InputError, given
from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import check_runs
from audit_core.options.groups import FitRequest
from audit_core.options.tables import ReadTable
from audit_core.questions.audit import worst_pair
from audit_core.questions.audit.answer import game_for
from audit_core.questions.audit.request import AuditRequest
from audit_core.subjects.option_text import Option
from audit_core.ui.files import uploads
from audit_core.ui.files.tables import ROW_UNIT, Chosen
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import GAME, Values, moved_options

Asked = TypeVar("Asked", bound=FitRequest)
MOST_STUDY_RUNS = 100_000


def algorithm_controls(current: Callable[[str], str]) -> list[str]:
    """Those that apply to the chosen algorithm."""
    if current("graph") == "fixed":
        return ["graph", "generator", "order"]
    if current("generator") == "aim":
        return ["graph", "generator", "compress", "rounds"]
    return ["graph", "generator", "compress"]


def request_of(request: type[Asked], values: Values, chosen: Chosen | None = None, **decided: Any) -> Asked:
    """The request that a page's controls describe, on a visitor's table if one is chosen, but for what is `decided`."""
    options: dict[str, Option] = given(compress=values["compress"] == "on" or None, rounds=values["rounds"] or None)
    settings = moved_options(request, values) | {"epsilon": values["epsilon"], "delta": values["delta"]}
    settings |= {"options": options, "bins": None, "decimal": None}  # a table has been read with those two
    if chosen:
        read = partial(ReadTable, chosen.raw, chosen.binned, chosen.origin)
        if "rows_per_person" in request.declared() and controls.current("unit") == ROW_UNIT:
            settings.setdefault("rows_per_person", 1)
        settings["data"] = uploads.kept("read table", chosen.key, read)
    return request(**settings | decided)


def is_searched(values: Values) -> bool:
    """Whether the tables are those on which selection leaks most, and not the paper's."""
    return bool(values["graph"] == "adaptive" and values["tables"] == "searched")


def game_of(values: Values, engine: str = "simulated") -> Game:
    """The game that the controls describe, on made-up tables."""
    tables: Values = {"pair": "searched", "out_size": None} if is_searched(values) else {}
    return game_for(request_of(AuditRequest, values, engine=engine, columns=values["columns"], **tables)).game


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


def for_a_study(values: Values) -> Values:
    """The same on the paper's tables, whose size a study can vary."""
    return {**values, "tables": "paper", "order": values["order"] if values["graph"] == "fixed" else "1"}


def suits_a_study(values: Values) -> bool:
    """Whether the game is small enough to be played many times over."""
    return values["runs"] <= MOST_STUDY_RUNS and is_playable(for_a_study(values))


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
