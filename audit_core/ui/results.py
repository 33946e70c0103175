"""One result on a page: its verdict, its details and the ways to take it away. All of it is drawn from its record."""

import pandas as pd
import streamlit as st

from audit_core.auditing import Audit
from audit_core.bounds.verdict import INCONCLUSIVE, VIOLATION
from audit_core.report import charts, lesson_charts, recipe, records, text, wording
from audit_core.report.records import Record
from audit_core.tracing.search import OVERSPENT
from audit_core.ui import controls, downloads
from audit_core.ui.text import bullets, chart, command, plain, table

_ENGINE_BADGES = {
    "simulated": "Simulated engine: no dpmm code ran",
    "dpmm": "dpmm engine: its privacy code ran",
    "recorded": "Recorded runs",
}
_NEARLY_ALL = 0.995  # a share that is printed as 100%
_WHAT_MU_IS = "μ is how far apart the releases of the two tables are, in standard deviations: 0 is no leak."


def engine_badge(engine: str) -> None:
    """Say what played the runs."""
    st.badge(
        plain(_ENGINE_BADGES.get(engine, f"Engine: {engine}")), color="blue" if engine.startswith("dpmm") else "gray"
    )


def verdict_box(verdict: str, words: str) -> None:
    """Never green: no audit shows that a generator is safe."""
    box = {VIOLATION: st.error, OVERSPENT: st.error, INCONCLUSIVE: st.warning}.get(verdict, st.info)
    box(f"**{wording.VERDICT_TITLES[verdict]}.** {plain(words)}")


def show_verdict(record: Record, *, playing: bool = False, about: str = "") -> None:
    """The verdict, or what can be said while the game is `playing`. `about` names what was audited."""
    if playing and record["provisional"]:
        so_far = f"{about} {record['summary']}" if record["runs_in_bound"] else "The first runs are being played."
        st.info(f"**Provisional.** {plain(so_far)} The verdict comes at the end.")
    elif record["verdict"] in (VIOLATION, INCONCLUSIVE):
        reasons = [about, record["verdict_reason"], *(item["words"] for item in record["evidence"]), record["summary"]]
        verdict_box(record["verdict"], " ".join(reasons + record["caveats"]))
    else:
        kept = f"The runs fit the promise of ε = {record['epsilon']:.4g}, δ = {record['delta']:.4g}."
        if records.is_overspent(record):
            kept = ""
        caught = wording.caught(record.get("would_catch"), charts.claim_of(record))
        verdict_box(record["verdict"], " ".join([about, caught, kept, record["summary"], *record["caveats"]]))


def show_figures(record: Record) -> None:
    """The measured leak beside the promised one."""
    with st.container(horizontal=True):
        for name, value, meaning in records.figures(record, digits=3):
            st.metric(name, value, help=plain(f"{name} is {meaning}."))
    if record["claim"] != "approx":
        st.caption(f"{_WHAT_MU_IS} μ_emp and ε_emp are lower bounds, measured by an attack.")


def show_tradeoff(record: Record) -> None:
    """The measured curve and the promised ones, with the choice of axes."""
    if not record["curve"]:
        return
    log_axes = controls.current("axes") == "log"
    st.markdown(
        f"**{'Higher' if log_axes else 'Lower'} is leakier.** Notice any gap to the claim.",
        help=(
            "Each point is one threshold of the attack: how often it accuses a table without the target, and how often "
            "it misses one with it. The band holds the true curve everywhere at once. No attack may cross the claim's."
        ),
    )
    chart(charts.tradeoff_plot(record, log_axes=log_axes), "The measured tradeoff curve and the promised ones")
    for item in record["evidence"]:
        if item["test"] == "tail" and not log_axes:
            where = "left edge, which log axes spread out" if item["side"] == "above" else "right edge"
            st.caption(f"The evidence lies in a tail of the scores, at the chart's {where}.")
    controls.control("axes")


def show_evidence(record: Record) -> None:
    """How each sequential test's evidence grew, if there was one."""
    if record["paths"]:
        words = "Each pair of runs is a bet against the claim. If the claim holds, the bets cannot gain on average."
        st.markdown("**The evidence.** A curve that reaches the line is a violation.", help=words)
        plot = charts.evidence_plot(record["paths"])
        chart(plot, "The evidence against the claim, by runs played", charts.source_of(record))


def show_threshold(record: Record) -> None:
    """How the paper's recipe chose its threshold, if the result has that bound."""
    if plot := charts.threshold_plot(record):
        words = "The paper's recipe picks τ* on validation runs, then counts its errors on test runs."
        st.markdown("**The paper's threshold.** The tight bound needs none.", help=words)
        chart(plot, "Errors and advantage by threshold")


def show_budget(record: Record) -> None:
    """The budget spent and the leak measured, step by step, for a whole algorithm."""
    if (spent := records.spent_share(record)) is None:
        return
    over = ":red[**over its budget**]" if records.is_overspent(record) else "within its budget"
    st.markdown(f"**Where the budget goes.** It spends {spent:.0%} of ρ, which is {over}.")
    chart(charts.budget_plot(record), "The budget spent and the leak measured, step by step")
    if records.leak_passes_spending(record):
        st.caption(wording.LEAK_ABOVE_SPENDING)
    if record["settings"].get("threat") == "black-box":
        st.caption("The steps' leak is to an attacker who sees every measurement. μ_emp is to one who sees only rows.")
    if record["settings"].get("generator") == "mst" and spent < _NEARLY_ALL:
        st.caption(wording.MST_UNSPENT)


def show_charts(record: Record) -> None:
    """The tradeoff curve, beside whichever other charts this audit has."""
    left, right = st.columns(2)
    with left:
        show_tradeoff(record)
    with right:
        show_evidence(record)
        show_budget(record)
        show_threshold(record)


def show_steps(record: Record) -> None:
    """The budget's steps as a table, beside how often each marginal is selected."""
    if not record["steps"]:
        return
    steps, selected = st.columns(2)
    with steps:
        st.markdown("**The steps.** The leak is a lower bound on the white-box μ of all steps so far.")
        table(
            {
                "Step": f"{number}. {step['step']}",
                "Share of ρ": f"{step['rho'] / record['rho']:.1%}",
                "Leak so far": f"{step['mu_so_far']:.3f}",
            }
            for number, step in enumerate(record["steps"], start=1)
        )
    with selected:
        if record["selected"]:
            st.markdown("**Which marginals are selected.** A difference between two bars is selection's leak.")
            rows = pd.DataFrame(record["selected"]).rename(columns={"marginal": "name"})
            bars = lesson_charts.sides_chart(rows, "Runs that select it")
            chart(bars, "How often each marginal is selected", charts.source_of(record))


def show_scope(record: Record) -> None:
    """The relation, the engine, the tables and the notes."""
    notes = [
        *(f"{name}: {words}." for name, words in text.scope(record).items()),
        *record["notes"][len(record["caveats"]) :],
    ]
    st.caption("  \n".join(map(plain, notes)))


def show_details(record: Record, audit: Audit | None = None) -> None:
    """`audit` brings the runs, which a reopened result lacks."""
    show_steps(record)
    show_scope(record)
    meaning, gaps = st.columns(2)
    with meaning:
        st.subheader("What it means", anchor=False)
        promise = f"The advertised (ε, δ) is {record['advertised']}."
        bullets(filter(None, (record["verdict_reason"], promise, *record["risk"], record["how"], record["power"])))
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(record["not_tested"])
    show_take_away(record, audit)


def show_take_away(record: Record, audit: Audit | None = None) -> None:
    """The downloads, and the command and the Python that repeat the result."""
    st.subheader("Take it away", anchor=False)
    files = downloads.of_record(record)
    if audit and audit.runs:
        files.append(downloads.of_runs(audit))
    if any(record.get(key) for key in ("curve", "paths", "running_total")):
        files += downloads.of_main_chart(record, log_axes=controls.current("axes") == "log")
    downloads.offer(files)
    shell, python = st.tabs(["Command", "Python"])
    with shell:
        command(record["command"])
    with python:
        command(recipe.python(record))
