"""Audits for the pages, remembered within a bounded memory and computed once however many visitors ask."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st
from cachetools import LRUCache, cached

from audit_core.analysis import Analysis
from audit_core.auditing import Audit, audit_play
from audit_core.game.chunks import Game
from audit_core.game.play import Play, check_runs, finish
from audit_core.game.workers import Workers
from audit_core.ui import limits, work

Value = TypeVar("Value")
_QUICK_SECONDS = 1.5
_MOST_PROVISIONAL_RUNS = 30_000
_PROVISIONAL_VIEWS = 20
_OVERHEAD_BYTES = 2**19


def _size_of(value: Any) -> int:
    if isinstance(value, Audit) and value.runs:
        return _OVERHEAD_BYTES + value.runs.values.nbytes + 32 * len(value.runs)
    return _OVERHEAD_BYTES + (value.nbytes if isinstance(value, Play) else 0)


@cached(LRUCache(limits.memory_bytes(), _size_of), key=lambda key, _: key, condition=threading.Condition())
def _remembered(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def remembered(key: Hashable, compute: Callable[[], Value]) -> Value:
    """Shared among visitors, so never for what comes from an upload."""
    return _remembered(key, compute)


def is_quick(game: Game, runs: int) -> bool:
    check_runs(game, runs)
    return (game.seconds(runs) or 0) <= _QUICK_SECONDS


def quick_play(game: Game, runs: int) -> Play:
    return remembered((game, runs), lambda: finish(Play(game, runs).steps(Workers(1), cache=False)))


def with_simulated(game: Game, runs: int, show: Callable[[Play], None]) -> None:
    """At once if the game is quick; otherwise as it goes, with progress and Stop."""
    if is_quick(game, runs):
        work.release("page")
        with st.container():
            show(quick_play(game, runs))
    else:
        work.watch(work.follow((game, runs), lambda: Play(game, runs).steps(Workers(1), cache=False)), show)


def _last_view(count: int, planned: int) -> int:
    """A game under way is judged at a few fixed sizes, so that all who watch it share the work."""
    step = 2 * max(1, min(planned, _MOST_PROVISIONAL_RUNS) // (2 * _PROVISIONAL_VIEWS))
    return count // step * step or count


def judged(play: Play, analysis: Analysis, at_most: int | None = None) -> Audit:
    """`at_most` holds the view where a visitor stopped, though others may have played on."""
    count = play.done if at_most is None else min(play.done, at_most)
    if count < play.planned:
        count = min(count, _MOST_PROVISIONAL_RUNS)
        if at_most is None and not play.halt:
            count = _last_view(count, play.planned)
    # A simulated game is the same whenever it is played. dpmm's noise is new each time.
    identity = (
        (play.game, play.planned) if play.game.scenario.engine == "simulated" and count == play.planned else play.token
    )

    def compute() -> Audit:
        with st.spinner("Judging the runs"):
            return audit_play(play, analysis, count)

    return remembered((identity, count, analysis, play.halt), compute)
