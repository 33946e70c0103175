"""One result on a page: its verdict, its details and the ways to take it away."""

import pandas as pd
import streamlit as st

from audit_core.options import repeat_command
from audit_core.present.shared_fields import CodeVerdict
from audit_core.present.words import VERDICT_TITLES, caught
from audit_core.privacy.verdict import Verdict
from audit_core.questions.audit import charts
from audit_core.questions.audit import words as wording
from audit_core.questions.audit.audit import Audit
from audit_core.questions.audit.result import AttackResult, Result
from audit_core.ui.files import downloads
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import bullets, chart, command, plain, table

_ENGINE_BADGES = {
    "simulated": "Simulated engine: no dpmm code ran",
    "dpmm": "dpmm engine: its privacy code ran",
    "recorded": "Recorded runs",
}
# A pass has none, since it opens with what would have been caught.
_OPENINGS = {
    Verdict.VIOLATION: "An attacker can tell whether a person is in the table, more surely than the promise allows.",
    Verdict.OVERSPENT: "The code adds too little noise for the privacy that it promises.",
    Verdict.INCONCLUSIVE: "This neither clears it nor proves a leak.",
}
_NEARLY_ALL = 0.995  # a share that is printed as 100%
_WHAT_MU_IS = "μ is how far apart the releases of the two tables are, in standard deviations: 0 is no leak."


def engine_badge(engine: str, *, has_run: bool = True) -> None:
    """Say what played the runs, or that real code has finished none yet."""
    is_real = engine.startswith("dpmm")
    if is_real and not has_run:
        st.badge("dpmm engine: no run has finished", color="gray")
    else:
        st.badge(plain(_ENGINE_BADGES.get(engine, f"Engine: {engine}")), color="blue" if is_real else "gray")


def verdict_box(verdict: str, words: str) -> None:
    """Never green: no audit shows that a generator is safe."""
    boxes = {Verdict.VIOLATION: st.error, Verdict.OVERSPENT: st.error, Verdict.INCONCLUSIVE: st.warning}
    box = boxes.get(Verdict(verdict), st.info)
    box(f"**{VERDICT_TITLES[verdict]}.** {_OPENINGS.get(Verdict(verdict), '')} {plain(words)}")


def show_verdict(result: Result, *, playing: bool = False, about: str = "") -> None:
    """The verdict, or what can be said while the game is `playing`. `about` names what was audited."""
    if playing and result.provisional:
        so_far = f"{about} {result.summary}" if result.runs_in_bound else "The first runs are being played."
        st.info(f"**Provisional.** {plain(so_far)} The verdict comes at the end.")
    elif result.verdict is Verdict.VIOLATION:  # its evidence stands under the charts, which it would push down
        verdict_box(result.verdict, " ".join([about, result.verdict_reason, *result.caveats]))
    elif result.verdict is Verdict.INCONCLUSIVE:
        verdict_box(result.verdict, " ".join([about, result.verdict_reason, result.summary, *result.caveats]))
    else:
        kept = f"The runs fit the promise of ε = {result.epsilon:.4g}, δ = {result.delta:.4g}."
        if result.is_overspent:
            kept = ""
        reach = caught(result.would_catch, result.tested_claim)
        verdict_box(result.verdict, " ".join([about, reach, kept, result.summary, *result.caveats]))


def show_figures(result: Result) -> None:
    """The measured leak beside the promised one."""
    with st.container(horizontal=True):
        for name, value, meaning in result.figures(digits=3):
            st.metric(name, value, help=plain(f"{name} is {meaning}."))


def show_tradeoff(result: Result) -> None:
    """The measured curve and the promised ones, with the choice of axes."""
    if not result.tradeoff:
        return
    log_axes = controls.current("axes") == "log"
    st.markdown(
        f"**{'Higher' if log_axes else 'Lower'} is leakier.** Notice any gap to the claim.",
        help=(
            "Each point is one threshold of the attack: how often it accuses a table without the target, and how often "
            "it misses one with it. The band holds the true curve everywhere at once. No attack may cross the claim's."
        ),
    )
    chart(charts.tradeoff_plot(result, log_axes=log_axes), "The measured tradeoff curve and the promised ones")
    for item in result.evidence:
        if item.tail and not log_axes:
            where = "left edge, which log axes spread out" if item.tail == "above" else "right edge"
            st.caption(f"The evidence lies in a tail of the scores, at the chart's {where}.")
    if result.claim != "approx":
        st.caption(f"{_WHAT_MU_IS} μ_emp and ε_emp are lower bounds, measured by an attack.")
    controls.control("axes")


def show_evidence(result: AttackResult) -> None:
    """How each sequential test's evidence grew, if there was one."""
    if result.paths:
        words = "Each pair of runs is a bet against the claim. If the claim holds, the bets cannot gain on average."
        st.markdown("**The evidence.** A curve that reaches the line is a violation.", help=words)
        chart(charts.evidence_plot(result), "The evidence against the claim, by runs played")


def show_threshold(result: Result) -> None:
    """How the paper's recipe chose its threshold, if the result has that bound."""
    if plot := charts.threshold_plot(result):
        words = "The paper's recipe picks τ* on validation runs, then counts its errors on test runs."
        st.markdown("**The paper's threshold.** The tight bound needs none.", help=words)
        chart(plot, "Errors and advantage by threshold")


def show_budget(result: Result) -> None:
    """The budget spent and the leak measured, step by step, for a whole algorithm."""
    if not result.steps:
        return
    spent = result.share_of_budget(result.steps[-1].rho_so_far)
    over = ", which is :red[**over its budget**]" if result.is_overspent else ""
    st.markdown(f"**Where the budget goes.** It spends {spent:.0%} of ρ{over}.")
    chart(charts.budget_plot(result), "The budget spent and the leak measured, step by step")
    if any(step.mu_so_far**2 / 2 > step.rho_so_far for step in result.steps):
        st.caption(wording.LEAK_ABOVE_SPENDING)
    if result.settings.get("threat") == "black-box":
        st.caption("The steps' leak is to an attacker who sees every measurement. μ_emp is to one who sees only rows.")
    if result.settings.get("generator") == "mst" and spent < _NEARLY_ALL:
        st.caption(wording.MST_UNSPENT)


def show_charts(result: Result) -> None:
    """The tradeoff curve, beside whichever other charts this audit has."""
    left, right = st.columns(2)
    with left:
        show_tradeoff(result)
    with right:
        show_evidence(result)
        show_budget(result)
        show_threshold(result)


def show_steps(result: Result) -> None:
    """The budget's steps as a table, beside how often each marginal is selected."""
    if not result.steps:
        return
    steps, selected = st.columns(2)
    with steps:
        st.markdown("**The steps.** The leak is a lower bound on the white-box μ of all steps so far.")
        table(
            {
                "Step": f"{number}. {step.step}",
                "Share of ρ": f"{result.share_of_budget(step.rho):.1%}",
                "Leak so far": f"{step.mu_so_far:.3f}",
            }
            for number, step in enumerate(result.steps, start=1)
        )
    with selected:
        if result.selected:
            from audit_core.questions.audit.studies import lesson_charts  # Altair would slow the first page

            st.markdown("**Which marginals are selected.** A difference between two bars is selection's leak.")
            rows = pd.DataFrame(each.to_dict() for each in result.selected).rename(columns={"marginal": "name"})
            bars = lesson_charts.sides_chart(rows, "Runs that select it")
            chart(bars, "How often each marginal is selected", result.source)


def show_scope(result: CodeVerdict) -> None:
    """The relation, the engine, the tables and the notes."""
    notes = [
        *(f"{name}: {words}." for name, words in result.scope.items()),
        *result.notes[len(result.caveats) :],
    ]
    st.caption("  \n".join(map(plain, notes)))


def show_details(result: Result, audit: Audit | None = None) -> None:
    """`audit` brings the runs, which a reopened result lacks."""
    show_steps(result)
    show_scope(result)
    meaning, gaps = st.columns(2)
    with meaning:
        st.subheader("What it means", anchor=False)
        promise = f"The advertised (ε, δ) is {result.advertised}."
        evidence = [*(item.words for item in result.evidence), result.summary] if result.evidence else []
        bullets(filter(None, (result.verdict_reason, *evidence, promise, *result.risk, result.how, result.power)))
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(result.not_tested)
    show_take_away(result, audit)


def show_take_away(result: CodeVerdict, audit: Audit | None = None) -> None:
    """The downloads, and the command and the Python that repeat the result."""
    st.subheader("Take it away", anchor=False)
    files = downloads.of_result(result)
    if audit and audit.runs:
        files.append(downloads.of_runs(audit))
    if any(getattr(result, name, None) for name in ("tradeoff", "paths", "running_total")):
        files += downloads.of_main_chart(result, log_axes=controls.current("axes") == "log")
    downloads.offer(files)
    shell, python = st.tabs(["Command", "Python"])
    with shell:
        command(result.command)
    with python:
        command(repeat_command.python(result.command, result.settings))
