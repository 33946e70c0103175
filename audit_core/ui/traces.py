"""A trace on a page: its verdict, the running total, each finding at its line, and the ledger."""

import streamlit as st

from audit_core.report import ledgers
from audit_core.report.records import Record
from audit_core.report.trace_words import share_cell
from audit_core.ui import results
from audit_core.ui.text import bullets, chart, plain, table


def show_finding(finding: Record) -> None:
    """Its line of code, and all that is known about it."""
    st.code(finding["source"], language="python", wrap_lines=True)
    bullets(ledgers.finding_lines(finding))


def show_running_total(record: Record) -> None:
    """The chart of what has been spent, if anything has."""
    if record["running_total"]:
        chart(ledgers.running_total_plot(record), "The budget spent after each noisy call")


def show_ledger(record: Record) -> None:
    """Each noisy line, with its share of the budget."""
    if record["steps"]:
        st.subheader(plain(ledgers.ledger_heading(record)), anchor=False)
        table(ledgers.ledger_rows(record))
        st.caption("*Moved by* is how far the target moved that step's input, at most, in one call.")


def show_trace(record: Record, *, playing: bool = False) -> None:
    """A trace's record, which may still be `playing`."""
    verdict, total = st.columns(2, gap="medium")
    with verdict:
        results.engine_badge(record["engine"])
        if playing and record["verdict"] == "inconclusive":
            st.info("**Tracing.** The most telling pair of tables comes first. You may stop at any moment.")
        else:
            results.verdict_box(record["verdict"], " ".join([record["summary"], *record["caveats"]]))
        with st.container(horizontal=True):
            words = f"The largest share of the claimed {ledgers.unit(record)} on any pair of tables."
            st.metric("Spent", "–" if record["spent"] is None else share_cell(record["spent"]), help=words)
            st.metric("Fits", f"{record['fits']:,}", help="How often the generator was fitted for this trace.")
        if record["findings"]:
            st.code(record["findings"][0]["source"], language="python", wrap_lines=True)
    with total:
        show_running_total(record)
    for number, finding in enumerate(record["findings"]):
        with st.expander(plain(ledgers.finding_title(finding)), expanded=number == 0):
            show_finding(finding)
    show_ledger(record)
    if playing:
        return
    tried, gaps = st.columns(2)
    with tried:
        st.subheader("The pairs of tables", anchor=False)
        bullets(ledgers.pair_lines(record))
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(record["not_tested"])
    results.show_scope(record)
    results.show_take_away(record)
