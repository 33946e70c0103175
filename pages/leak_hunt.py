import streamlit as st

from audit_core.game.workers import Workers
from audit_core.report import records
from audit_core.report.wording import duration
from audit_core.scenario import Scenario
from audit_core.studies.hunt.search import Hunt
from audit_core.ui import controls, results, shell, work
from audit_core.ui.text import bullets, heading, plain

shell.enter(__file__)
with st.sidebar:
    planted = controls.control("subject") == "planted"
on_dpmm = ["hunted", "interface", "domain", *(["rounds"] if controls.current("hunted") == "aim" else [])]
values = controls.sidebar([*(["fault"] if planted else on_dpmm), "pair", "epsilon", "delta"], ["seed"])
heading(
    "Leak hunt",
    "Notice that no detector knows the fault: each only seeks an event that tells two tables apart too well.",
)

budget = {"epsilon": values["epsilon"], "delta": values["delta"]}
if planted:
    subject = Scenario(**budget, engine="simulated", options=(("fault", values["fault"]),))
else:
    options = (("rounds", values["rounds"]),) if "rounds" in on_dpmm and values["rounds"] else ()
    kind = {"generator": values["hunted"], "interface": values["interface"], "domain": values["domain"]}
    subject = Scenario(**budget, **kind, graph="adaptive", options=options)
new = Hunt(subject=subject, pair="" if values["pair"] == "all" else values["pair"], seed=values["seed"])
key = (subject, new.pair, new.seed)


def show(hunt: Hunt) -> None:
    record = records.hunt_record(hunt)
    playing = bool(ticket and ticket.live)
    results.engine_badge(hunt.subject.engine)
    if playing and not hunt.findings:
        st.info("**Provisional.** Nothing confirmed so far.")
    elif playing:
        st.info("**Provisional.** The findings below are confirmed; more may follow.")
    else:
        results.verdict_box(record["verdict"], record["summary"])
    for position, finding in enumerate(record["findings"]):
        with st.expander(plain(f"On the {finding['pair']} pair: {finding['event']}"), expanded=position == 0):
            bullets(records.finding_lines(finding))
            st.code(finding["command"], language="bash", wrap_lines=True)
    if not playing:
        st.subheader("What was not tested", anchor=False)
        bullets(record["not_tested"])
        for note in record["notes"]:
            st.caption(plain(note))
        st.code(record["command"], language="bash", wrap_lines=True)
        as_json = records.to_json(record)
        st.download_button("Result (JSON)", as_json, "tight-audit-hunt.json", on_click="ignore", help="Every finding.")


ticket = work.follow(key, lambda: new.steps(Workers(1))) if planted else work.held("hunt")
if not planted:
    work.release("page")
    job = ticket and ticket.job
    again = bool(ticket and job and job.finished and ticket.key == key)
    words = f"It takes about {duration(new.usual_seconds / Workers().jobs)}, or longer to pursue a faint leak."
    if st.button(
        "Hunt on fresh runs" if again else "Hunt in dpmm",
        type="primary",
        help=words,
        disabled=bool(ticket and ticket.live),
    ):
        work.start("hunt", key, new.steps(Workers(), fresh=again), heavy=True)
        st.rerun()
    st.caption(
        "The hunt below has other settings than the controls." if ticket and job and ticket.key != key else words
    )
if ticket:
    work.watch(ticket, show, label="Hunting")
