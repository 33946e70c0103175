from dataclasses import replace

import streamlit as st

from audit_core.api.requests import Request, hunt_for
from audit_core.game.workers import Workers
from audit_core.hunting.plan import DEFAULT_RUNS
from audit_core.hunting.search import Hunt
from audit_core.report.hunt_records import hunt_record
from audit_core.report.wording import duration
from audit_core.subjects.registry import SubjectRequest
from audit_core.ui import controls, findings, games, shell, tables, uploads, work
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)
with st.sidebar:
    planted = controls.control("subject") == "planted"
own = controls.current("hunt_tables") == "own"
of_subject, more = ["fault"], ["relation", "seed"]
if not planted:
    of_subject = ["hunted", "interface", "domain"]
    more.append("minutes")
    if controls.current("hunted") == "aim":
        of_subject.append("rounds")
if own:
    more += tables.CONTROLS
values = controls.sidebar(
    [*of_subject, "hunt_tables", "pair", "epsilon", "delta", "hunt_runs"],
    more,
    lambda values: values["pair"] != "exposed" or values["hunt_tables"] == "own",
)
heading(
    "Leak hunt",
    "Notice that no detector knows the fault: each only seeks an event that tells two tables apart too well.",
)


def new_hunt() -> tuple[Hunt, tuple[object, ...]]:
    """The hunt that the controls describe, and all that tells it from another."""
    subject = SubjectRequest(engine="simulated", options={"fault": values["fault"]})
    if not planted:
        subject = SubjectRequest(
            generator=values["hunted"],
            interface=values["interface"],
            domain=values["domain"],
            options={"rounds": values["rounds"]} if values["rounds"] else {},
        )
    subject = replace(subject, epsilon=values["epsilon"], delta=values["delta"])
    chosen = tables.choose_table() if own else None
    hunt = hunt_for(
        Request(subject, games.tables_of(chosen), values["relation"], values["seed"]),
        pair=None if values["pair"] == "all" else values["pair"],
        runs=None if values["hunt_runs"] == DEFAULT_RUNS else values["hunt_runs"],
        minutes=None if planted else values["minutes"],
    )
    return hunt, (*values.items(), chosen.key if chosen else None)


def show(hunt: Hunt) -> None:
    """The hunt so far. Scripts are written once it has ended."""
    playing = bool(ticket and ticket.live)
    record = uploads.kept(
        "hunt", (hunt, hunt.runs, hunt.complete, playing), lambda: hunt_record(hunt, scripts=not playing)
    )
    missed = planted and values["fault"] != "none" and hunt.complete and record["verdict"] != "violation"
    remark = (
        "**The planted fault was missed.** A clean hunt is no proof. Try more runs or all pairs. "
        "A true row count is no fault where a record is replaced."
    )
    findings.show_hunt(record, playing=playing, remark=remark if missed else "")


ticket = None if planted else work.held("hunt")
with errors_shown_here():
    new, key = new_hunt()
    if planted:
        ticket = work.follow(key, lambda: new.steps(Workers(1)), private=own)
    else:
        work.release("page")
        job = ticket and ticket.job
        again = bool(ticket and job and job.finished and ticket.key == key)
        seconds = min(new.plan.usual_seconds / work.WORKERS.jobs, new.seconds)
        words = f"It takes about {duration(seconds)}, or less if it finds a leak."
        if st.button(
            "Hunt on fresh runs" if again else "Hunt in dpmm",
            type="primary",
            help=words,
            disabled=bool(ticket and ticket.live),
        ):
            work.start("hunt", key, new.steps(work.WORKERS, fresh=again), heavy=True, private=own)
            st.rerun()
        if ticket and job and ticket.key != key:
            st.warning("The hunt below has other settings than the controls. Its command, at the end, names them.")
        else:
            st.caption(words)
if ticket:
    work.watch(ticket, show, label="Hunting")
