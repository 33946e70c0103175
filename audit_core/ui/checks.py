"""A check of one synthetic table on a page. All of it is drawn from its record, which holds no value."""

import streamlit as st

from audit_core.report import check_records
from audit_core.report.records import Record
from audit_core.ui import downloads
from audit_core.ui.results import verdict_box
from audit_core.ui.text import bullets, chart, command, plain

_MOST_REASONS = 4


def show_verdict(record: Record) -> None:
    """The verdict with its reasons, the figures, and what a check cannot say."""
    words = " ".join([record["verdict_reason"], *check_records.reasons(record)[:_MOST_REASONS], record["summary"]])
    if record["verdict"]:
        verdict_box(record["verdict"], words)
    else:
        st.info(plain(words))
    with st.container(horizontal=True):
        for name, value, meaning in check_records.figures(record):
            st.metric(name, value, help=plain(f"{name} is {meaning}."))
    st.caption(plain(f"{record['scope']} {check_records.tables_line(record)}"))


def show_scores(record: Record) -> None:
    """The scores of members and non-members, under the attack that the visitor picks."""
    attacks = [each["attack"] for each in record["attacks"]]
    attack = st.radio(
        "Scores by",
        attacks,
        attacks.index(record["lead_attack"]),
        format_func=check_records.attack_name,
        horizontal=True,
        help="Every attack is tried, and the verdict pays for each. This only picks the one to draw.",
    )
    plots = check_records.plots_of(record, attack).values()
    for column, (caption, plot) in zip(st.columns(2, gap="medium"), plots, strict=False):
        with column:
            st.markdown(plain(caption))
            chart(plot, caption)


def show_rows(record: Record) -> None:
    """The copies and the rows most at risk, by their numbers."""
    st.subheader(check_records.risk_title(record), anchor=False)
    if record["at_risk"]:
        st.dataframe(check_records.risk_rows(record), hide_index=True, height=250)
    bullets(check_records.copy_lines(record))


def show_details(record: Record) -> None:
    """The notes, what was not tested, the downloads and the command."""
    notes, gaps = st.columns(2)
    with notes:
        st.subheader("Notes", anchor=False)
        bullets([*check_records.reasons(record)[_MOST_REASONS:], *record["notes"]])
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(record["not_tested"])
    st.subheader("Take it away", anchor=False)
    downloads.offer(downloads.of_record(record, report_name="check", json_name="check"))
    st.caption("Neither file holds a value from your tables.")
    command(record["command"])


def show_check(record: Record) -> None:
    """All of a check."""
    show_verdict(record)
    show_scores(record)
    show_rows(record)
    show_details(record)
