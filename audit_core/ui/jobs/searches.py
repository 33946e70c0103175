"""What the pages that search many pairs of tables share: their controls, their request, and when they start."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from audit_core.game.play.workers import Workers
from audit_core.questions.hunt.request import SearchRequest
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.subjects.simulated import FAULTS
from audit_core.ui.files import tables, uploads
from audit_core.ui.jobs import games, work
from audit_core.ui.jobs.board import Steps
from audit_core.ui.jobs.dpmm_game import SEEDS
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import Values

Shown = TypeVar("Shown")
Asked = TypeVar("Asked", bound=SearchRequest)


@dataclass(frozen=True)
class Search:
    """What the controls ask for."""

    values: Values
    on_own_table: bool

    @property
    def is_planted(self) -> bool:
        """Whether the subject is the simulation, with a planted fault or none. Otherwise it is dpmm."""
        return bool(self.values["subject"] == "planted")

    @property
    def planted_words(self) -> str:
        """That the fault is ours, or nothing."""
        if not self.is_planted or self.values["fault"] == "none":
            return ""
        return f"**We planted a fault** in this simulated generator: *{FAULTS[self.values['fault']].lower()}*."

    def request(self, kind: type[Asked]) -> tuple[Asked, Hashable]:
        """With all that tells it from another. On the visitor's own table, this draws the upload."""
        values, chosen = self.values, tables.choose_table() if self.on_own_table else None
        if self.is_planted:  # the simulation needs no limit on its time
            request = games.request_of(kind, values, chosen, engine="simulated", options={"fault": values["fault"]})
        else:
            request = games.request_of(kind, values, chosen, generator=values["hunted"], minutes=values["minutes"])
        return request, (*values.items(), chosen.key if chosen else None)


def sidebar(main: Sequence[str]) -> Search:
    """Draw the controls for the subject, and then the page's own."""
    with st.sidebar:
        subject = controls.control("subject")
    on_own_table = controls.current("hunt_tables") == "own"
    of_subject, more = ["fault"], ["relation", "seed"]
    if subject != "planted":
        of_subject = ["hunted", "interface", "domain"]
        more.append("minutes")
        if controls.current("hunted") == "aim":
            of_subject.append("rounds")
    if on_own_table:
        more += tables.CONTROLS
    values = controls.sidebar(
        [*of_subject, *main],
        more,
        lambda values: values["pair"] != "exposed" or values["hunt_tables"] == "own",
        delta_by_table="delta" if on_own_table else "",
    )
    return Search({**values, "subject": subject}, on_own_table)


def ticket_for(
    search: Search, slot: str, key: Hashable, steps: Callable[[Workers, bool], Steps], *, verb: str, words: str
) -> work.Ticket | None:
    """On the simulation the work follows the controls. On dpmm a button starts it, and it outlasts them.

    `steps` is given the workers, and whether to play afresh. `words` say how long it takes.
    """
    key = (slot, key)
    if search.is_planted:
        return work.follow(key, lambda: steps(Workers(1), False), private=search.on_own_table and tables.is_uploaded())
    return heavy_ticket(slot, key, steps, label=f"{verb} dpmm", words=words, on_table=search.on_own_table)


def heavy_ticket(
    slot: str, key: Hashable, steps: Callable[[Workers, bool], Steps], *, label: str, words: str, on_table: bool
) -> work.Ticket | None:
    """Draw the button that starts work on dpmm, and give this visitor's ticket for it."""
    work.release("page")
    ticket, private = work.held(slot) or work.rejoin(slot, key), on_table and tables.is_uploaded()
    if ticket and ticket.key == key:
        ticket.on_table = on_table
    if st.session_state.pop(f"afresh:{slot}", False):
        work.start(slot, key, steps(work.WORKERS, True), heavy=True, private=private)
        st.rerun()
    job = ticket.job if ticket else None
    again = bool(ticket and job and job.finished and ticket.key == key)
    is_busy = bool(why_absent() or (ticket and ticket.live))
    if st.button(f"{label} afresh" if again else label, type="primary", help=words, disabled=is_busy):
        if again:  # with another seed, so that the earlier result's command still gives that result
            controls.change(seed=(controls.current("seed") + 1) % SEEDS)
            st.session_state[f"afresh:{slot}"] = True
        else:
            work.start(slot, key, steps(work.WORKERS, False), heavy=True, private=private)
        st.rerun()
    if ticket and job and ticket.key != key:
        st.warning("The result below has other settings than the controls. Its command, at the end, names them.")
    else:
        st.caption(why_absent() or words)
    return ticket


def shown_record(slot: str, ticket: work.Ticket, progress: Hashable, make: Callable[[], Shown]) -> Shown:
    """The search's record, made anew when its `progress` changes.

    A visitor who has stopped keeps the record of that moment, though others may search on.
    """
    return uploads.kept(f"record of {slot}", (ticket.number, progress if ticket.live else None), make)
