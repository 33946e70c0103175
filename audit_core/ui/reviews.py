"""A review on a page: what may be published first, and then the evidence."""

from typing import Literal

import streamlit as st

from audit_core.report import hunt_records, ledgers, reviews, text
from audit_core.report.publishing import Advice
from audit_core.report.records import Record
from audit_core.ui import plans, results, traces
from audit_core.ui.text import bullets, plain, table

# Never green: no audit shows that a release is safe.
_COLOURS: dict[Advice, Literal["red", "orange", "gray", "blue"]] = {
    Advice.WITHHOLD: "red",
    Advice.NOT_CLEARED: "orange",
    Advice.NOT_TESTED: "gray",
    Advice.NOTHING_FOUND: "blue",
}


def _section(title: str, lines: list[str]) -> None:
    if lines:
        st.subheader(title, anchor=False)
        bullets(lines)


def _show_publishing(record: Record) -> None:
    for column, (name, advice, reason) in zip(st.columns(3, border=True), reviews.publish_rows(record), strict=True):
        column.markdown(f"**{name}** :{_COLOURS[advice]}-badge[{reviews.ADVICE_NAMES[advice]}]  \n{plain(reason)}")
    bullets(record["conditions"])


def _show_evidence(record: Record) -> None:
    trace, hunt = record["trace"], record["hunt"]
    traces.show_ledger(trace)
    traces.show_running_total(trace)
    for finding in trace["findings"]:
        with st.expander(plain(ledgers.finding_title(finding))):
            traces.show_finding(finding)
    for finding in hunt["findings"] if hunt else ():
        with st.expander(plain(text.finding_title(finding))):
            bullets(hunt_records.finding_lines(finding, hunt))
    _section(reviews.KNOWN_TITLE, reviews.known_leak_lines(record))


def show_review(record: Record, *, playing: bool = False) -> None:
    """A review's record, which may still be `playing`."""
    if playing:
        st.info("**Reviewing.** It traces, then plans, then hunts. The advice comes at the end.")
        bullets(map(reviews.finding_line, record["findings"]))
        traces.show_ledger(record["trace"])
        return
    results.verdict_box(record["verdict"], record["summary"])
    _show_publishing(record)
    _section(reviews.FOUND_TITLE, reviews.finding_lines(record))
    caught, gaps = st.columns(2, gap="medium")
    with caught:
        _section(reviews.CAUGHT_TITLE, record["caught"])
    with gaps:
        _section("What was not tested", record["not_tested"])
    st.caption(reviews.NOT_FOR_PUBLICATION)
    _show_evidence(record)
    st.subheader("Risk and accuracy", anchor=False)
    plans.show_risk_and_accuracy(record["plan"])
    st.subheader(reviews.HAZARDS_TITLE, anchor=False)
    table(reviews.hazard_rows(record))
    _section(reviews.REGISTRY_TITLE, [f"{name}: {fact}" for name, fact in record["registry"].items()])
    _section("Notes", record["notes"])
    _section("This review", [f"{name}: {fact}" for name, fact in reviews.identity(record).items()])
    results.show_take_away(record)
