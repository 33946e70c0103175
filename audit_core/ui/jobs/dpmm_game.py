"""A visitor's games on dpmm: started by a button, named in the address, and kept while the controls move."""

from itertools import count

import streamlit as st

from audit_core.game.play.cache import ChunkCache
from audit_core.game.play.play import Play
from audit_core.present.words import duration
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.ui.jobs import work
from audit_core.ui.jobs.board import Job, Steps
from audit_core.ui.jobs.games import game_of
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import GAME, Values
from audit_core.ui.widgets.text import plain

_SLOT = "dpmm"
SEEDS = 2**32
Settings = tuple[tuple[str, object], ...]


def _settings(values: Values) -> Settings:
    return tuple((name, values[name]) for name in GAME)


def _tickets() -> dict[tuple[Settings, str], work.Ticket]:
    return st.session_state.setdefault("dpmm games", {})


def _steps(values: Values, take: str) -> Steps:
    return Play(game_of(values, "dpmm"), values["runs"], take=int(take) if take else None).steps(work.WORKERS)


def _take_of(job: Job | None) -> str:
    """Which set of runs of its game the job plays, as the address spells it; empty if that is not known yet."""
    if job is None:
        return ""
    take = getattr(job.latest, "take", None)
    return str(take) if take else ""


def ticket_for(values: Values) -> work.Ticket | None:
    """The game that the address names: this visitor's own, one that others are playing, or one in the cache."""
    if controls.current("engine") != "dpmm":
        return None
    settings, take = _settings(values), controls.current("take")
    key = (settings, take)
    ticket = _tickets().get(key)
    st.session_state["last dpmm game"] = key
    if ticket and ticket.job:
        return ticket

    def is_it(job: Job) -> bool:
        # A job's key ends with its owner, who is nobody here. One that was started without a take has found one since.
        has_these_settings = job.key in (((settings, ""), ""), (key, ""))
        return has_these_settings and take in ("", _take_of(job))

    ticket = work.recall(_SLOT, key, _steps(values, take), is_it)
    _tickets()[key] = ticket
    return ticket


def buttons(values: Values, ticket: work.Ticket | None, *, is_decided: bool) -> None:
    """Draw the button that plays, resumes or replays this game on dpmm. With a `ticket`, also one to simulate it.

    A game that a sequential test has decided has nothing to resume.
    """
    if ticket:
        st.button("Simulate", on_click=controls.reset, args=("engine", "take"), help="Show the simulation instead.")
    if reason := why_absent():
        st.button("Play on dpmm", disabled=True, help=plain(reason))
        st.caption(plain(reason))
        return
    job = ticket.job if ticket else None
    done = getattr(job.latest, "done", 0) if job else 0
    at_rest = ticket is not None and not ticket.live
    fresh = at_rest and (done == values["runs"] or is_decided)
    if fresh:
        label = "Play fresh runs"
    elif at_rest and done:
        label = "Resume on dpmm"
    else:
        label = "Play on dpmm"
    estimate = duration((game_of(values, "dpmm").seconds(values["runs"]) or 0) / work.WORKERS.jobs)
    words = f"Play this game with dpmm's real code. It takes about {estimate}, less any cached runs."
    if fresh:
        words += " Fresh runs take the next unused seed, so that each game keeps a command of its own."
    running = work.held(_SLOT)
    busy = running is not None and running.live
    if not st.button(label, type="primary", icon=":material/play_arrow:", help=words, disabled=busy):
        return
    if fresh:
        controls.change(seed=_unused_seed(values))
        _start({**values, "seed": controls.current("seed")}, "")
    elif done:
        _start(values, controls.current("take"))
    else:
        _start(values, "")


def _unused_seed(values: Values) -> int:
    """The next seed with which this game has no runs in the cache."""

    def is_unused(seed: int) -> bool:
        return not ChunkCache(game_of({**values, "seed": seed}, "dpmm"), values["runs"] // 2).chunks()

    return next(filter(is_unused, (seed % SEEDS for seed in count(values["seed"] + 1))))


def _start(values: Values, take: str) -> None:
    """Queue the game, put it in the address, and draw the page anew."""
    settings = _settings(values)
    ticket = work.start(_SLOT, (settings, take), _steps(values, take), heavy=True)
    playing = _take_of(ticket.job)
    _tickets()[settings, playing] = ticket
    controls.change(engine="dpmm", take=playing)
    st.rerun()


def show_game_elsewhere(values: Values) -> None:
    """The way back to the game that is playing or was last shown, once the controls have left it."""
    running = work.held(_SLOT)
    key = st.session_state.get("last dpmm game")
    if running and running.live:
        key = next((key for key, ticket in _tickets().items() if ticket is running), key)
    if not key:
        return
    is_on_the_page = key == (_settings(values), controls.current("take")) and controls.current("engine") == "dpmm"
    if is_on_the_page:
        return
    if running and running.live:
        work.watch(running, lambda _: None, label="Your dpmm game")
    back = {**dict(key[0]), "engine": "dpmm", "take": key[1]}
    st.button("Back to your dpmm game", on_click=controls.change, kwargs=back, help="Set the controls back to it.")
