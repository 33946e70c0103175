"""A trace on a page: its verdict, the running total, each finding at its line, and the ledger."""

import streamlit as st

from audit_core.privacy.verdict import Verdict
from audit_core.questions.trace import text as ledgers
from audit_core.questions.trace.result import TraceFinding, TraceResult
from audit_core.questions.trace.words import share_cell
from audit_core.tracer.ledger import Standing
from audit_core.ui.views import results
from audit_core.ui.widgets.text import bullets, chart, plain, table


def show_finding(finding: TraceFinding) -> None:
    """Its line of code, and all that is known about it."""
    st.code(finding.source, language="python", wrap_lines=True)
    bullets(ledgers.finding_lines(finding))


def show_running_total(result: TraceResult) -> None:
    """The chart of what has been spent, if anything has."""
    if result.running_total:
        chart(ledgers.running_total_plot(result.running_total, result), "The budget spent after each noisy call")


def show_ledger(result: TraceResult) -> None:
    """Each noisy line, with its share of the budget."""
    if result.steps:
        st.subheader(plain(ledgers.ledger_heading(result)), anchor=False)
        table(map(ledgers.narrow_row, ledgers.ledger_rows(result)))
        st.caption("A step is *moved by* as much as the target changed its input, at most, in one call.")


def show_trace(result: TraceResult, *, playing: bool = False, remark: str = "") -> None:
    """A trace, which may still be `playing`. A `remark` stands under the verdict."""
    verdict, total = st.columns(2, gap="medium")
    with verdict:
        results.engine_badge(result.engine, has_run=bool(result.fits))
        if playing and result.verdict is Verdict.INCONCLUSIVE:
            st.info("**Tracing.** The most telling pair of tables comes first. You may stop at any moment.")
        else:
            results.verdict_box(result.verdict, " ".join([result.summary, *result.caveats]))
        if remark and not playing:
            st.warning(remark)
        with st.container(horizontal=True):
            words = f"The largest share of the claimed {result.unit} on any pair of tables."
            st.metric("Spent, at worst", "–" if result.spent is None else share_cell(result.spent), help=words)
            st.metric("Fits", f"{result.fits:,}", help="How often the generator was fitted for this trace.")
        if spread := ledgers.spread_line(result, is_growing=playing):
            st.caption(plain(spread))
        if result.findings:
            st.code(result.findings[0].source, language="python", wrap_lines=True)
    with total:
        show_running_total(result)
    if any(finding.standing is Standing.LEAD for finding in result.findings):
        st.caption("A *lead* is a line that looks as if it leaks. Only an attack can prove that it does.")
    for number, finding in enumerate(result.findings):
        with st.expander(plain(ledgers.finding_title(finding)), expanded=number == 0):
            show_finding(finding)
    show_ledger(result)
    if playing:
        return
    tried, gaps = st.columns(2)
    with tried:
        st.subheader("The pairs of tables", anchor=False)
        bullets(ledgers.pair_lines(result))
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(result.not_tested)
    results.show_scope(result)
    results.show_take_away(result)
