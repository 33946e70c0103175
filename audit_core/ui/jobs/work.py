"""A visitor's view of the board: starting, watching and stopping jobs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from audit_core.game.play.play import Play
from audit_core.game.play.workers import Workers
from audit_core.present.progress import Status
from audit_core.present.words import duration
from audit_core.questions.audit.studies.own_target import BesideWorstCase
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.status import hunt_status
from audit_core.questions.review.review import Review
from audit_core.questions.review.status import review_status
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.status import trace_status
from audit_core.ui import limits
from audit_core.ui.jobs.board import Board, Job, Steps
from audit_core.ui.widgets.text import errors_shown_here, plain

_SMALL_JOB_BYTES = 2**20
_PATIENCE_SECONDS = 0.7  # work that ends this soon is shown without a progress bar
_POLL_SECONDS = {False: 1.0, True: 2.0}  # for light jobs and heavy ones
PAGE_SLOTS = ("page", "second")
WORKERS = Workers(in_background=True)  # of every heavy job


def _size_of(job: Job) -> int:
    return _SMALL_JOB_BYTES + getattr(job.latest, "nbytes", 0)


def _is_present(visitor: str) -> bool:
    return not runtime.exists() or bool(runtime.get_instance().is_active_session(visitor))


@st.cache_resource(show_spinner=False)
def board() -> Board:
    """The one that all visitors of this server share."""
    return Board(
        most_queued=limits.most_queued(),
        memory_bytes=limits.memory_bytes(),
        size_of=_size_of,
        is_present=_is_present,
    )


def visitor() -> str:
    """Who this script is running for."""
    context = get_script_run_ctx()
    assert context
    return context.session_id


@dataclass
class Ticket:
    """What a visitor holds of a job. The job itself stays on the board, whose memory is bounded."""

    key: Hashable
    number: int
    stopped_at: int | None = None  # runs done when this visitor pressed Stop; others may play on
    on_table: bool = False  # then it goes when the visitor's table does
    drains: bool = False  # nobody else watched then, so the chunks under way are waited for and counted

    @property
    def job(self) -> Job | None:
        """None once the board has dropped it to make room."""
        return board().find(self.number)

    @property
    def live(self) -> bool:
        """Whether what this visitor sees of the job may still change."""
        job = self.job
        return bool(job and not job.ended.is_set() and (self.stopped_at is None or self.drains))

    @property
    def frozen_at(self) -> int | None:
        """The runs that this visitor keeps seeing, if the job went on for others after this visitor's Stop."""
        return None if self.drains else self.stopped_at

    def stop(self, *, holding: bool = True) -> None:
        """Stop watching. A visitor who is `holding` the job still sees what it has done."""
        if job := self.job:
            is_first_stop = self.live and self.stopped_at is None
            board().leave(job, visitor(), holding=holding)
            if is_first_stop:
                self.stopped_at = getattr(job.latest, "done", 0)
                self.drains = holding and job.started and not job.watchers


def held(slot: str) -> Ticket | None:
    """This visitor's ticket in that slot, if any."""
    return st.session_state.get(f"ticket:{slot}")


def release(slot: str) -> None:
    """Give up the job in that slot. It ends unless others are watching it."""
    if ticket := st.session_state.pop(f"ticket:{slot}", None):
        ticket.stop(holding=False)


def drop_work_on_another_table(identity: str) -> None:
    """Release the work on a table, unless that is still the upload with this identity."""
    if st.session_state.get("table of the work", "") != identity:
        for name, ticket in list(st.session_state.items()):
            if isinstance(ticket, Ticket) and ticket.on_table:
                release(str(name).removeprefix("ticket:"))
    st.session_state["table of the work"] = identity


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
    st.session_state[f"ticket:{slot}"] = ticket = Ticket(key, job.number, on_table=private)
    job.ended.wait(0 if heavy else _PATIENCE_SECONDS)
    return ticket


def recall(slot: str, key: Hashable, steps: Steps, is_it: Callable[[Job], bool]) -> Ticket:
    """Join a heavy job that is under way. Or else show what its first step finds in the cache, and start nothing."""
    if running := board().running(is_it):
        release(slot)
        if ticket := rejoin(slot, running.key[0]):  # type: ignore[index]
            return ticket
    job = Job((key, ""), steps, heavy=True)
    job.finished = job.advance() and job.latest.complete
    steps.close()
    board().keep(job)
    return Ticket(key, job.number, None if job.finished else getattr(job.latest, "done", 0))


def rejoin(slot: str, key: Hashable) -> Ticket | None:
    """After a reload, take up the heavy job with this key, under way or ended. One on private data is never found."""
    if not (job := board().rejoin((key, ""), visitor())):
        return None
    st.session_state[f"ticket:{slot}"] = ticket = Ticket(key, job.number)
    return ticket


def follow(key: Hashable, steps: Callable[[], Steps], *, private: bool = False, slot: str = "page") -> Ticket:
    """Simulated work that follows the controls. A slot has one such job, so changing a control drops the old."""
    ticket = held(slot)
    job = ticket and ticket.job
    abandoned = job and ticket and job.ended.is_set() and not (job.finished or job.error) and ticket.stopped_at is None
    if not ticket or ticket.key != key or not job or abandoned:
        ticket = start(slot, key, steps(), heavy=False, private=private)
    if ticket.stopped_at is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge("Stopped: what is shown is provisional", color="gray")
            st.button(
                "Start again",
                on_click=release,
                args=(slot,),
                key=f"again:{slot}",
                help="Do this work from its beginning.",
            )
    return ticket


_SEARCHES: dict[type, Callable[..., Status]] = {Hunt: hunt_status, Inquiry: trace_status, Review: review_status}


def _status(job: Job) -> tuple[float, str]:
    work = job.latest
    if job.heavy and not job.started and (ahead := board().ahead_of(job)):
        return (
            0.0,
            f"Queued behind {ahead} other {'job' if ahead == 1 else 'jobs'}. Simulated what-ifs still work.",
        )
    if work is None:
        return 0.0, "Starting"
    if status := _SEARCHES.get(type(work)):
        return status(work)[:2]
    words = f"{work.done:,} of {work.planned:,} {'runs' if isinstance(work, Play | BesideWorstCase) else 'steps'}"
    if isinstance(work, Play) and work.seconds_left is not None:
        words += f", about {duration(work.seconds_left)} left"
    return work.done / max(1, work.planned), words


def watch(ticket: Ticket, show: Callable[[Any], None], *, label: str = "Provisional") -> None:
    """Show the job's latest step and, while it lasts, its progress and a Stop button."""
    was_live, first = ticket.live, ticket.job

    @st.fragment(run_every=_POLL_SECONDS[first.heavy] if was_live and first else None)
    def view() -> None:
        if was_live and not ticket.live:
            st.rerun()
        if not (job := ticket.job):
            return
        # Always there, so that what follows keeps its place on the page and is not drawn anew.
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if was_live:
                share, words = _status(job)
                if ticket.stopped_at is not None:
                    words = "stopping, once the runs under way have ended"
                st.progress(share, plain(f"{label}: {words}"))
                st.button("Stop", on_click=ticket.stop, key=f"stop:{ticket.number}", help="Finished runs are kept.")
            elif job.error:
                st.error(plain(job.error))
        if job.latest is not None and not job.error:
            with errors_shown_here():
                show(job.latest)

    view()
