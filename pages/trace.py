import streamlit as st

from audit_core.api.requests import inquiry_for
from audit_core.hunting.inquiry import Inquiry
from audit_core.report.trace_records import trace_record
from audit_core.ui import searches, shell, traces, work
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)

search = searches.sidebar(["hunt_tables", "pair", "epsilon", "delta"])
heading(
    "Where does the budget go?",
    "Notice that no attack is played: each noisy line is charged for exactly how far one person moves its input.",
)


def show(inquiry: Inquiry) -> None:
    """The trace so far."""
    assert ticket
    progress = (inquiry.trace.fits, inquiry.hunt.runs if inquiry.hunt else 0, inquiry.complete)
    record = searches.shown_record("trace", ticket, progress, lambda: trace_record(inquiry, scripts=False))
    traces.show_trace(record, playing=ticket.live)


ticket = None if search.is_planted else work.held("trace")
with st.container(), errors_shown_here():
    request, key = search.request()
    new = inquiry_for(request, pair=search.pair_kind, minutes=search.minutes)
    ticket = searches.ticket_for(
        search,
        "trace",
        key,
        lambda workers, fresh: new.steps(workers, fresh=fresh),
        verb="Trace",
        words="The first ledger comes after three fits. A hunt then tries to prove each lead.",
    )
if ticket:
    work.watch(ticket, show, label="Tracing")
