from typing import Any

import streamlit as st

from audit_core.game.workers import Workers
from audit_core.hunting.search import DEFAULT_RUNS, Hunt
from audit_core.report.hunt_records import hunt_record
from audit_core.report.wording import duration
from audit_core.subjects.registry import build_subject
from audit_core.tables.targets import own_pair
from audit_core.ui import controls, findings, shell, tables, uploads, work
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)
with st.sidebar:
    planted = controls.control("subject") == "planted"
own = controls.current("hunt_tables") == "own"
on_dpmm = ["hunted", "interface", "domain", *["rounds"] * (controls.current("hunted") == "aim")]
values = controls.sidebar(
    [*(["fault"] if planted else on_dpmm), "hunt_tables", "pair", "epsilon", "delta", "hunt_runs"],
    ["relation", *["minutes"] * (not planted), *tables.CONTROLS * own, "seed"],
    lambda values: values["pair"] != "exposed" or values["hunt_tables"] == "own",
)
heading(
    "Leak hunt",
    "Notice that no detector knows the fault: each only seeks an event that tells two tables apart too well.",
)


def new_hunt() -> tuple[Hunt, tuple[object, ...]]:
    settings: dict[str, Any] = {
        "epsilon": values["epsilon"],
        "delta": values["delta"],
        "engine": "simulated",
        "options": {"fault": values["fault"]},
    }
    origin: dict[str, object] = {"runs": values["hunt_runs"]} if values["hunt_runs"] != DEFAULT_RUNS else {}
    if not planted:
        settings |= {
            "engine": "dpmm",
            "generator": values["hunted"],
            "interface": values["interface"],
            "domain": values["domain"],
        }
        settings["options"], origin["minutes"] = (
            {"rounds": values["rounds"]} if values["rounds"] else {},
            values["minutes"],
        )
    chosen = tables.choose_table() if own else None
    subject = build_subject(
        **settings, synthetic_rows=chosen.synthetic_rows(values) if chosen else None, usual_graph="adaptive"
    )
    of_table: dict[str, Any] = {}
    if chosen:
        raw = None if subject.takes_codes else chosen.raw
        exposed = [own_pair(chosen.binned, each.row, values["relation"], raw=raw) for each in chosen.suggested[:2]]
        of_table = {"schema": exposed[0].schema, "exposed": exposed}
        origin |= {name: value for name, value in chosen.origin.items() if name != "bins" or not raw}
    hunt = Hunt(
        subject=subject,
        relation=values["relation"],
        pair="" if values["pair"] == "all" else values["pair"],
        most_runs=values["hunt_runs"],
        seconds=60 * values["minutes"],
        seed=values["seed"],
        origin=origin,
        **of_table,
    )
    return hunt, (subject, hunt.pair, hunt.relation, hunt.most_runs, hunt.seconds, hunt.seed, chosen and chosen.key)


def show(hunt: Hunt) -> None:
    playing = bool(ticket and ticket.live)
    record = uploads.kept(
        "hunt", (hunt, hunt.runs, hunt.complete, playing), lambda: hunt_record(hunt, scripts=not playing)
    )
    missed = planted and values["fault"] != "none" and hunt.complete and record["verdict"] != "violation"
    remark = (
        "**The planted fault was missed.** A clean hunt is no proof. Try more runs or all pairs. "
        "A true row count is no fault where a record is replaced."
    )
    findings.show_hunt(record, playing=playing, remark=remark * missed)


ticket = None if planted else work.held("hunt")
with errors_shown_here():
    new, key = new_hunt()
    if planted:
        ticket = work.follow(key, lambda: new.steps(Workers(1)), private=own)
    else:
        work.release("page")
        job = ticket and ticket.job
        again = bool(ticket and job and job.finished and ticket.key == key)
        seconds = min(new.usual_seconds / work.WORKERS.jobs, new.seconds)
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
