import streamlit as st

from audit_core.questions.trace.answer import inquiry_for
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.request import TraceRequest
from audit_core.questions.trace.result import TraceResult
from audit_core.ui import shell
from audit_core.ui.jobs import searches, work
from audit_core.ui.views import traces
from audit_core.ui.widgets.text import errors_shown_here, heading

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
    result = searches.shown_record("trace", ticket, progress, lambda: TraceResult.of(inquiry, scripts=False))
    traces.show_trace(result, playing=ticket.live)


ticket = None if search.is_planted else work.held("trace")
with st.container(), errors_shown_here():
    request, key = search.request(TraceRequest)
    new = inquiry_for(request)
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
