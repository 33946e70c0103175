"""Audits for the pages, remembered within a bounded memory and computed once however many visitors ask."""

import math
import threading
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st
from cachetools import LRUCache, cached

from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, check_runs, finish
from audit_core.game.play.workers import Workers
from audit_core.limits import MIN_RUNS
from audit_core.questions.audit.audit import Audit, audit_play, by_the_paper
from audit_core.questions.audit.result import Result
from audit_core.tables import disclosure
from audit_core.ui import limits
from audit_core.ui.files import uploads
from audit_core.ui.jobs import work

Value = TypeVar("Value")
_QUICK_SECONDS, _QUICKLY_JUDGED = 1.5, 10_000
_GROWTH_BETWEEN_VIEWS = 1.5
_OVERHEAD_BYTES = 2**19


@dataclass(frozen=True)
class Judged:
    """An audit, with the results that were made of it."""

    audit: Audit
    _beside: dict[Analysis, Result] = field(default_factory=dict)

    @cached_property
    def result(self) -> Result:
        """All that is shown of it."""
        return Result.of(self.audit).without_runs()

    def beside(self, paper: Analysis) -> Result:
        """With the paper's bound on the same runs."""
        if paper not in self._beside:
            self._beside[paper] = self.result.without_runs(by_the_paper(self.audit, paper))
        return self._beside[paper]


def _size_of(value: Any) -> int:
    if isinstance(value, Judged) and (runs := value.audit.runs):
        return _OVERHEAD_BYTES + runs.values.nbytes + 32 * len(runs)
    return _OVERHEAD_BYTES + (value.nbytes if isinstance(value, Play) else 0)


@cached(LRUCache(limits.memory_bytes(), _size_of), key=lambda key, _: key, condition=threading.Condition())
def _remembered(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def remembered(key: Hashable, compute: Callable[[], Value]) -> Value:
    """Shared among visitors, so never for what comes from an upload."""
    return _remembered(key, compute)


def is_quick(game: Game, runs: int) -> bool:
    """Whether it can be played while the page waits. Raises InputError for a number of runs that cannot be played."""
    check_runs(game, runs)
    return (game.seconds(runs) or 0) <= _QUICK_SECONDS


def quick_play(game: Game, runs: int) -> Play:
    """A quick game, played to its end or remembered."""
    return remembered((game, runs), lambda: finish(Play(game, runs).steps(Workers(1), cache=False)))


def with_simulated(game: Game, runs: int, show: Callable[[Play], None]) -> None:
    """At once if the game is quick; otherwise as it goes, with progress and Stop."""
    if is_quick(game, runs):
        work.release("page")
        with st.container():
            show(quick_play(game, runs))
    else:
        work.watch(work.follow((game, runs), lambda: Play(game, runs).steps(Workers(1), cache=False)), show)


def _last_view(count: int) -> int:
    """A game under way is judged at a few fixed sizes, so that all who watch it share the work."""
    if count < MIN_RUNS:
        return count
    return int(MIN_RUNS * _GROWTH_BETWEEN_VIEWS ** int(math.log(count / MIN_RUNS, _GROWTH_BETWEEN_VIEWS))) // 2 * 2


def judged(play: Play, analysis: Analysis, ticket: work.Ticket | None = None, **origin: object) -> Judged:
    """A visitor who has stopped keeps the view of that moment, though others may have played on."""
    count, scenario = play.done, play.game.scenario
    if ticket and ticket.frozen_at is not None:
        count = min(count, ticket.frozen_at)
    elif ticket and ticket.live and count < play.planned:
        count = _last_view(count)

    def compute() -> Judged:
        with st.spinner("Judging the runs") if count > _QUICKLY_JUDGED else nullcontext():
            return Judged(replace(audit_play(play, analysis, count), origin=origin))

    # A simulated game is the same whenever it is played. dpmm's noise is new each time.
    repeats = scenario.subject.reuse.follows_seed and count == play.planned
    key = (play.game if repeats else play.token, play.planned, count, analysis, play.halt, repr(origin))
    if disclosure.may_cache(scenario.pair):
        return remembered(key, compute)
    return uploads.kept(f"audit {analysis.threat}", key, compute)
