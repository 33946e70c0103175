import math

import pandas as pd
import streamlit as st

from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.bounds.standard_errors import rank_error
from audit_core.game.play.workers import Workers
from audit_core.questions.audit.answer import game_for
from audit_core.questions.audit.request import AuditRequest
from audit_core.questions.audit.studies import study_charts
from audit_core.questions.audit.studies.own_target import YOURS, BesideWorstCase
from audit_core.subjects.libraries.dpmm.subject import why_absent
from audit_core.ui import shell
from audit_core.ui.files import tables
from audit_core.ui.jobs import audits, games, work
from audit_core.ui.views import results
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import Values
from audit_core.ui.widgets.text import chart, errors_shown_here, heading, plain

shell.enter(__file__)
heading(
    "How exposed would one row be?",
    "Notice that this tests a generator on your real table. If you have synthetic rows, use *Test a synthetic table*.",
)
choices, outcome = st.columns(2, gap="medium")
chosen = None
with choices, errors_shown_here():
    chosen = tables.choose_table()
    row = tables.choose_row(chosen)


def games_of(values: Values, engine: str = "simulated") -> BesideWorstCase:
    """The engine "pipeline" is dpmm's, on the raw table and at dpmm's own defaults."""
    decided = {"engine": engine, "synthetic_rows": values["table_rows"] or None, "target_row": row}
    if engine == "pipeline":
        values = {**values, "graph": "adaptive", "compress": "off"}
        decided |= {"engine": "dpmm", "interface": "pipeline"}
    if values["graph"] == "adaptive":
        decided["order"] = None
    game = game_for(games.request_of(AuditRequest, values, chosen, **decided)).game
    return BesideWorstCase(game, values["runs"], math.inf if engine == "simulated" else 60 * values["minutes"])


def works(values: Values) -> bool:
    """Whether the table is within the limits on size, which do not depend on the budget."""
    usual = {"epsilon": 1.0, "delta": None, "compress": "off", "rounds": 0, "relation": controls.current("relation")}
    try:
        if chosen:
            games_of({**values, **usual})
    except InputError:
        return False
    return True


values = controls.sidebar(
    ["epsilon", "delta", "runs", "bins", "threat", *games.algorithm_controls(controls.current)],
    ["table_rows", "relation", "minutes", "decimal", "seed"],
    works,
    delta_by_table="delta",
)
key = chosen and (chosen.key, row, *(value for name, value in values.items() if name != "threat"))
on_dpmm, details = work.held("table"), st.container()
mine = on_dpmm if on_dpmm and on_dpmm.job and on_dpmm.key == key else None


def why_refused(engine: str) -> str:
    """What keeps this game from being played, or nothing."""
    if not chosen:
        return "There is no table to play on."
    try:
        games_of(values, engine)
    except InputError as error:
        return str(error)
    return ""


def own_audit(both: BesideWorstCase, threat: str, name: str = YOURS) -> audits.Judged:
    """One of the two games, judged under this threat model."""
    assert chosen
    origin = {
        name: value for name, value in chosen.origin.items() if name != "bins" or both.game.scenario.subject.takes_codes
    }
    return audits.judged(both.plays[name], Analysis(threat=threat), ticket, **origin, target_row=row)


def show(both: BesideWorstCase) -> None:
    """The verdict on the visitor's row, and its leak beside the worst case."""
    assert ticket
    results.engine_badge(both.game.scenario.subject.engine, has_run=bool(both.done))
    result = own_audit(both, values["threat"]).result
    results.show_verdict(
        result, playing=ticket.live, about=f"Row {row}." if len(both.plays) > 1 else f"Row {row}, in dpmm's pipeline."
    )
    if not result.runs_in_bound or ticket.live:
        return
    if sum(bool(play.done) for play in both.plays.values()) == 1:
        results.show_figures(result)
        return
    bars = [
        {"variant": f"{name}, {threat}", "mu_emp": judged.audit.mu_emp, "mu_implied": result.mu_implied}
        for threat in ("hybrid", "black-box")
        for name, play in both.plays.items()
        if play.done and (judged := own_audit(both, threat, name)).audit.bound
    ]
    chart(study_charts.risk_chart(pd.DataFrame(bars)), "The target's leak beside the worst case", result.source)
    st.caption(
        f"Luck moves each bar by about ±{rank_error(0, result.runs):.2g}. The worst case is the paper's pair; "
        "to a black-box attacker a real row can show more."
    )


ticket, view, buttons = mine, outcome.container(), outcome.container(horizontal=True)
for label, engine, words in (
    ("Play on dpmm", "dpmm", "The same comparison with dpmm's real code, on the binned table."),
    ("Play dpmm's pipeline", "pipeline", "The whole algorithm with dpmm's own binning, on the raw table."),
):
    refusal = why_absent() or why_refused(engine)
    busy = bool(refusal or (on_dpmm and on_dpmm.live))
    if buttons.button(label, disabled=busy, help=plain(refusal) or words):
        work.release("page")
        work.start("table", key, games_of(values, engine).steps(work.WORKERS), heavy=True, private=True)
        st.rerun()
with view, errors_shown_here():
    if on_dpmm and on_dpmm.live and not mine:
        work.watch(on_dpmm, lambda _: None, label="Your dpmm game, with other settings")
    if chosen:
        ticket = mine or work.follow(key, lambda: games_of(values).steps(Workers(1)), private=True)
        work.watch(ticket, show, label="Your row and then, if binned, the worst case")
if ticket and not ticket.live and (job := ticket.job) and job.latest and job.latest.done and not job.error:
    with details:
        judged = own_audit(job.latest, values["threat"])
        results.show_details(judged.result, judged.audit)
