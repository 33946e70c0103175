import streamlit as st

from audit_core.api.requests import hunt_for
from audit_core.hunting.plan import DEFAULT_RUNS
from audit_core.hunting.search import Hunt
from audit_core.report.hunt_records import hunt_record
from audit_core.report.wording import duration
from audit_core.ui import findings, searches, shell, work
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)

search = searches.sidebar(["hunt_tables", "pair", "epsilon", "delta", "hunt_runs"])
heading(
    "Leak hunt",
    "Notice that no detector knows the fault: each only seeks an event that tells two tables apart too well.",
)


def show(hunt: Hunt) -> None:
    """The hunt so far. Scripts are written once it has ended."""
    assert ticket
    playing = ticket.live
    record = searches.shown_record(
        "hunt", ticket, (hunt.runs, hunt.complete), lambda: hunt_record(hunt, scripts=not playing)
    )
    remark = ""
    if search.is_planted and search.values["fault"] != "none" and hunt.complete and record["verdict"] != "violation":
        remark = (
            "**The planted fault was missed.** A clean hunt is no proof. Try more runs or all pairs. "
            "A true row count is no fault where a record is replaced."
        )
    findings.show_hunt(record, playing=playing, remark=remark)


ticket = None if search.is_planted else work.held("hunt")
with st.container(), errors_shown_here():
    request, key = search.request()
    runs = search.values["hunt_runs"]
    new = hunt_for(request, pair=search.pair_kind, runs=None if runs == DEFAULT_RUNS else runs, minutes=search.minutes)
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
