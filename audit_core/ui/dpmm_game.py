"""A visitor's games on dpmm: started by a button, and kept while the controls move."""

import streamlit as st

from audit_core.game.play import Play
from audit_core.game.workers import Workers
from audit_core.generators.dpmm_adapter import why_absent
from audit_core.report.wording import duration
from audit_core.ui import controls, work
from audit_core.ui.settings import GAME, Values, game_of
from audit_core.ui.text import plain

_SLOT = "dpmm"


def _settings(values: Values) -> tuple[tuple[str, object], ...]:
    return tuple((name, values[name]) for name in GAME)


def _tickets() -> dict[object, work.Ticket]:
    return st.session_state.setdefault("dpmm games", {})


def ticket_for(values: Values) -> work.Ticket | None:
    """The game that this visitor played or is playing with these settings."""
    ticket = _tickets().get(_settings(values))
    return ticket if ticket and ticket.job else None


def play_button(values: Values) -> None:
    if reason := why_absent():
        st.button("Play on dpmm", disabled=True, help=plain(reason))
        st.caption(plain(reason))
        return
    game, workers, ticket = game_of(values, "dpmm"), Workers(), ticket_for(values)
    job, running = ticket and ticket.job, work.held(_SLOT)
    fresh = bool(job and job.finished and ticket and ticket.stopped_at is None)
    label = "Play fresh runs" if fresh else "Resume on dpmm" if ticket and not ticket.live else "Play on dpmm"
    estimate = duration((game.seconds(values["runs"]) or 0) / workers.jobs)
    words = f"Play this game with dpmm's real measurement code. It takes about {estimate}, less any cached runs."
    if st.button(
        label,
        type="primary",
        icon=":material/play_arrow:",
        help=words,
        disabled=bool(running and running.live),
    ):
        steps = Play(game, values["runs"]).steps(workers, fresh=fresh)
        _tickets()[_settings(values)] = work.start(_SLOT, (_settings(values), fresh), steps, heavy=True)
        st.rerun()


def show_game_elsewhere(values: Values) -> None:
    """The progress of a game whose settings the controls have left."""
    running = work.held(_SLOT)
    settings = next((key for key, ticket in _tickets().items() if ticket is running), None)
    if not (running and running.job and isinstance(settings, tuple)) or settings == _settings(values):
        return
    work.watch(running, lambda _: None, label="Your dpmm game, with other settings")
    words = "Set the controls back to that game's settings."
    st.button("Back to your dpmm game", on_click=controls.change, kwargs=dict(settings), help=words)
