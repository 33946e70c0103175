import streamlit as st

from audit_core.present.words import duration
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.hunt.result import HuntResult
from audit_core.ui import shell
from audit_core.ui.jobs import searches, work
from audit_core.ui.views import findings
from audit_core.ui.widgets.text import errors_shown_here, heading

shell.enter(__file__)

search = searches.sidebar(["hunt_tables", "pair", "epsilon", "delta", "hunt_runs"])
heading(
    "Does this generator give people away?",
    "A hunt fits it again and again to *pairs* of tables that differ by one person, the *target*, and seeks anything "
    f"that tells them apart. Notice that it is never told what to look for. {search.planted_words}",
)


def show(hunt: Hunt) -> None:
    """The hunt so far. Scripts are written once it has ended."""
    assert ticket
    playing = ticket.live
    result = searches.shown_record(
        "hunt", ticket, (hunt.runs, hunt.complete), lambda: HuntResult.of(hunt, scripts=not playing)
    )
    remark = ""
    if search.planted_words and hunt.complete and result.verdict != "violation":
        remark = (
            "**The planted fault was missed.** A clean hunt is no proof. Try more runs or all pairs. "
            "A true row count is no fault where a record is replaced."
        )
    findings.show_hunt(result, playing=playing, remark=remark)


ticket = None if search.is_planted else work.held("hunt")
with st.container(), errors_shown_here():
    request, key = search.request(HuntRequest)
    new = hunt_for(request)
    new.locates = not search.is_planted  # that starts a process, which would hold up the other visitors' what-ifs
    seconds = min(new.plan.usual_seconds / work.WORKERS.jobs, new.seconds)
    ticket = searches.ticket_for(
        search,
        "hunt",
        key,
        lambda workers, fresh: new.steps(workers, fresh=fresh),
        verb="Hunt in",
        words=f"It takes about {duration(seconds)}, or less if it finds a leak.",
    )
if ticket:
    work.watch(ticket, show, label="Hunting")
