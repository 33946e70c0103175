"""A visitor's games on dpmm: started by a button, named in the address, and kept while the controls move."""

import streamlit as st

from audit_core.game.cache import new_take
from audit_core.game.play import Play
from audit_core.report.wording import duration
from audit_core.subjects.libraries.dpmm import why_absent
from audit_core.ui import controls, work
from audit_core.ui.board import Job, Steps
from audit_core.ui.games import game_of
from audit_core.ui.settings import GAME, Values
from audit_core.ui.text import plain

_SLOT = "dpmm"
Settings = tuple[tuple[str, object], ...]


def _settings(values: Values) -> Settings:
    return tuple((name, values[name]) for name in GAME)


def _tickets() -> dict[tuple[Settings, str], work.Ticket]:
    return st.session_state.setdefault("dpmm games", {})


def _steps(values: Values, take: str) -> Steps:
    return Play(game_of(values, "dpmm"), values["runs"], take=int(take) if take else None).steps(work.WORKERS)


def _take_of(job: Job | None) -> str:
    return str((job and getattr(job.latest, "take", None)) or "")


def ticket_for(values: Values) -> work.Ticket | None:
    """The game that the address names: this visitor's own, one that others are playing, or one in the cache."""
    if controls.current("engine") != "dpmm":
        return None
    settings, take = key = _settings(values), controls.current("take")
    if not ((ticket := _tickets().get(key)) and ticket.job):

        def is_it(job: Job) -> bool:
            return job.key in (((settings, ""), ""), (key, "")) and take in ("", _take_of(job))

        ticket = _tickets()[key] = work.recall(_SLOT, key, _steps(values, take), is_it)
    return ticket


def buttons(values: Values, ticket: work.Ticket | None) -> None:
    if ticket:
        st.button("Simulate", on_click=controls.reset, args=("engine", "take"), help="Show the simulation instead.")
    if reason := why_absent():
        st.button("Play on dpmm", disabled=True, help=plain(reason))
        st.caption(plain(reason))
        return
    job, running = ticket and ticket.job, work.held(_SLOT)
    done = getattr(job and job.latest, "done", 0)
    fresh = bool(job and done == values["runs"] and ticket and not ticket.live)
    label = "Play fresh runs" if fresh else "Resume on dpmm" if done and ticket and not ticket.live else "Play on dpmm"
    estimate = duration((game_of(values, "dpmm").seconds(values["runs"]) or 0) / work.WORKERS.jobs)
    words = f"Play this game with dpmm's real code. It takes about {estimate}, less any cached runs."
    if st.button(
        label, type="primary", icon=":material/play_arrow:", help=words, disabled=bool(running and running.live)
    ):
        take = str(new_take()) if fresh else controls.current("take") if done else ""
        ticket = work.start(_SLOT, (_settings(values), take), _steps(values, take), heavy=True)
        _tickets()[_settings(values), take := _take_of(ticket.job)] = ticket
        controls.change(engine="dpmm", take=take)
        st.rerun()


def show_game_elsewhere(values: Values) -> None:
    """The progress of a game whose settings the controls have left."""
    running = work.held(_SLOT)
    key = next((key for key, ticket in _tickets().items() if ticket is running), None)
    if not (running and running.job and key) or (
        key == (_settings(values), controls.current("take")) and controls.current("engine") == "dpmm"
    ):
        return
    work.watch(running, lambda _: None, label="Your dpmm game")
    back = {**dict(key[0]), "engine": "dpmm", "take": key[1]}
    st.button("Back to your dpmm game", on_click=controls.change, kwargs=back, help="Set the controls back to it.")
