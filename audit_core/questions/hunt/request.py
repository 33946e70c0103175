"""The options of `hunt`, and those that it shares with the other searches over many pairs of tables."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from audit_core.limits import DEFAULT_HUNT_RUNS, HUNT_RUNS_RANGE
from audit_core.options.declaration import Declared, Differs, Topic
from audit_core.options.groups import CONFIRM_MINUTES, MUST_CATCH, PROBE, FitRequest, GameOptions


# fmt: off
@dataclass(frozen=True, kw_only=True)
class SearchRequest(GameOptions, FitRequest):
    """A search over many pairs. They get the columns of `data` or `schema`, and exposed rows are tried as targets."""

    graph: Annotated[str | None, Differs(
        usual=lambda others: "fixed" if others.get("engine") == "simulated" else "adaptive",
        usual_words="adaptive; fixed if simulated", label="")] = None
    pair: Annotated[str | None, Declared(
        Topic.TABLES, "Try one kind of pair alone, which is quicker.", usual_words="all",
        choices=("ordinary", "person", "unseen", "constant", "missing", "paper", "outlier", "position", "threshold",
                 "boundary", "correlated", "exposed"),
        label="Pair of tables", unset=("all", "All pairs"))] = None
    probe: Annotated[str, PROBE] = "float"
    runs: Annotated[int | None, Differs(
        help="The most runs on one pair. Only a pair that looks promising gets them all. Fewer miss fainter leaks.",
        usual=DEFAULT_HUNT_RUNS, usual_words="", limits=HUNT_RUNS_RANGE,
        label="Most runs on one pair", stops=(200, 1000, 4000, 10_000, DEFAULT_HUNT_RUNS, 100_000),
        address="hunt_runs")] = None
    confirm_minutes: Annotated[float | None, replace(
        CONFIRM_MINUTES, usual_words="10, or a part of `minutes`; none for dpmm's bare models")] = None


@dataclass(frozen=True, kw_only=True)
class HuntRequest(SearchRequest):
    """A search for any event that gives a target away."""

    verb: ClassVar[str] = "hunt"

    must_catch: Annotated[float | None, MUST_CATCH] = None
