"""A visitor's view of the board: starting, watching and stopping jobs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from audit_core.game.play import Play
from audit_core.report.wording import duration
from audit_core.studies.hunt.search import Hunt
from audit_core.studies.own_target import Comparison
from audit_core.ui import limits
from audit_core.ui.board import Board, Job, Steps
from audit_core.ui.text import errors_shown_here, plain

_SMALL_JOB_BYTES = 2**20
_PATIENCE_SECONDS = 0.7  # work that ends this soon is shown without a progress bar
_POLL_SECONDS = 1.0


def _size_of(job: Job) -> int:
    if isinstance(job.latest, Comparison):
        return _SMALL_JOB_BYTES + sum(a.runs.values.nbytes for a in job.latest.audits.values() if a.runs)
    return _SMALL_JOB_BYTES + (job.latest.nbytes if isinstance(job.latest, Play) else 0)


def _is_present(visitor: str) -> bool:
    return not runtime.exists() or bool(runtime.get_instance().is_active_session(visitor))


@st.cache_resource(show_spinner=False)
def board() -> Board:
    return Board(
        most_queued=limits.most_queued(),
        memory_bytes=limits.memory_bytes(),
        size_of=_size_of,
        is_present=_is_present,
    )


def visitor() -> str:
    context = get_script_run_ctx()
    assert context
    return context.session_id


@dataclass
class Ticket:
    """What a visitor holds of a job. The job itself stays on the board, whose memory is bounded."""

    key: Hashable
    number: int
    stopped_at: int | None = None  # runs done when this visitor pressed Stop; others may play on

    @property
    def job(self) -> Job | None:
        return board().find(self.number)

    @property
    def live(self) -> bool:
        job = self.job
        return bool(job and not job.ended.is_set() and self.stopped_at is None)

    def stop(self) -> None:
        if job := self.job:
            if self.live:
                self.stopped_at = getattr(job.latest, "done", 0)
            board().leave(job, visitor())


def held(slot: str) -> Ticket | None:
    return st.session_state.get(f"ticket:{slot}")


def release(slot: str) -> None:
    if ticket := st.session_state.pop(f"ticket:{slot}", None):
        ticket.stop()


def start(slot: str, key: Hashable, steps: Steps, *, heavy: bool, private: bool = False) -> Ticket:
    """Take the place of whatever this visitor had in `slot`."""
    release(slot)
    owner = visitor() if private else ""
    job = Job((key, owner), steps, heavy, owner)
    # A game's first step only reads the cache. If all is there, it need not queue.
    if heavy and job.advance() and isinstance(job.latest, Play) and job.latest.complete:
        job.advance()
        board().keep(job)
    elif job.error:
        board().keep(job)
    else:
        job = board().join(job, visitor(), reuse_finished=not heavy)
    st.session_state[f"ticket:{slot}"] = ticket = Ticket(key, job.number)
    job.ended.wait(0 if heavy else _PATIENCE_SECONDS)
    return ticket


def follow(key: Hashable, steps: Callable[[], Steps], *, private: bool = False) -> Ticket:
    """Simulated work that follows the controls. A visitor has one such job, so changing a control drops the old."""
    ticket = held("page")
    job = ticket and ticket.job
    abandoned = job and ticket and job.ended.is_set() and not (job.finished or job.error) and ticket.stopped_at is None
    if not ticket or ticket.key != key or not job or abandoned:
        ticket = start("page", key, steps(), heavy=False, private=private)
    if ticket.stopped_at is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge("Stopped: what is shown is provisional", color="gray")
            st.button("Start again", on_click=release, args=("page",), help="Do this work from its beginning.")
    return ticket


def _status(job: Job) -> tuple[float, str]:
    work = job.latest
    if job.heavy and not job.started and (ahead := board().ahead_of(job)):
        return (
            0.0,
            f"Queued behind {ahead} other {'job' if ahead == 1 else 'jobs'}. Simulated what-ifs still work.",
        )
    if work is None:
        return 0.0, "Starting"
    if isinstance(work, Hunt):
        return work.pairs_done / len(work.pair_names), f"{work.activity}; {work.runs:,} runs so far"
    words = f"{work.done:,} of {work.planned:,} {'runs' if isinstance(work, Play | Comparison) else 'audits'}"
    if isinstance(work, Play) and work.seconds_left is not None:
        words += f", about {duration(work.seconds_left)} left"
    return work.done / work.planned, words


def watch(ticket: Ticket, show: Callable[[Any], None], *, label: str = "Provisional") -> None:
    """Show the job's latest step and, while it lasts, its progress and a Stop button."""
    was_live = ticket.live

    @st.fragment(run_every=_POLL_SECONDS if was_live else None)
    def view() -> None:
        if was_live and not ticket.live:
            st.rerun()
        if not (job := ticket.job):
            return
        # Always there, so that what follows keeps its place on the page and is not drawn anew.
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if was_live:
                share, words = _status(job)
                st.progress(share, plain(f"{label}: {words}"))
                st.button("Stop", on_click=ticket.stop, key=f"stop:{ticket.number}", help="Finished runs are kept.")
            elif job.error:
                st.error(plain(job.error))
        if job.latest is not None and not job.error:
            with errors_shown_here():
                show(job.latest)

    view()
