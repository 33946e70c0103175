import streamlit as st

from audit_core.privacy.verdict import Verdict
from audit_core.questions.trace.answer import inquiry_for
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.request import TraceRequest
from audit_core.questions.trace.result import TraceResult
from audit_core.ui import shell
from audit_core.ui.jobs import searches, work
from audit_core.ui.views import traces
from audit_core.ui.widgets.text import errors_shown_here, heading

_WHY_UNSEEN = {
    "float-addition": "**The planted fault is there, but it spends no budget.** It lies in the last bits of the noisy "
    "numbers, which a trace only notes, below. *Hunt for leaks* proves it.",
    "true-row-count": "**A true row count is no fault** where a record is replaced, since that number is then public.",
}

shell.enter(__file__)

search = searches.sidebar(["hunt_tables", "pair", "epsilon", "delta"])
heading(
    "Where does the budget go?",
    "Notice that no attack is needed. A trace follows the code through two tables that differ by one person, and "
    "charges each noisy line for how "
    f"far that person moves its input. {search.planted_words}",
)


def show(inquiry: Inquiry) -> None:
    """The trace so far."""
    assert ticket
    progress = (inquiry.trace.fits, inquiry.hunt.runs if inquiry.hunt else 0, inquiry.complete)
    result = searches.shown_record("trace", ticket, progress, lambda: TraceResult.of(inquiry, scripts=False))
    remark = ""
    if search.planted_words and result.verdict is Verdict.NONE_FOUND:
        remark = _WHY_UNSEEN.get(search.values["fault"], "**The planted fault did not show** on these tables.")
    traces.show_trace(result, playing=ticket.live, remark=remark)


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
