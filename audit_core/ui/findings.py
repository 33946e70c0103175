"""A hunt on a page: its verdict, the evidence, and each finding with its tables and its counts."""

import pandas as pd
import streamlit as st

from audit_core.report import charts, hunt_records, lesson_charts, text
from audit_core.report.records import Record
from audit_core.ui import downloads, results
from audit_core.ui.text import bullets, chart, command, plain

_MARKED = "background-color: #8B6CE055; font-weight: bold"


def _show_tables(finding: Record) -> None:
    tables = hunt_records.shown_tables(finding)
    for column, (title, rows) in zip(st.columns(2), tables.items(), strict=True):
        frame = pd.DataFrame([[row.mark, *row.cells] for row in rows], columns=[" ", *finding["smallest"]["columns"]])
        column.markdown(f"**{title}**")
        targets = [at for at, row in enumerate(rows) if row.is_target]
        marked = frame.style.map(lambda _: _MARKED, subset=pd.IndexSlice[targets, :])
        column.dataframe(marked, hide_index=True)


def _show_finding(finding: Record, record: Record, number: int) -> None:
    words, counts = st.columns([3, 2], gap="medium")
    with words:
        bullets(hunt_records.finding_lines(finding, record))
    with counts:
        rates = {
            side: [finding[key] / finding["runs_each"]]
            for side, key in (("without", "count_out"), ("with", "count_in"))
        }
        chart(
            lesson_charts.sides_chart(pd.DataFrame({"name": ["The event"], **rates}), "Runs in which it happens"),
            "The event's counts",
            charts.source(record["engine"], charts.claim_of(record), 2 * finding["runs_each"]),
        )
    if finding["smallest"]:
        _show_tables(finding)
    command(finding["command"])
    if script := finding["script"]:
        about = "It shows this leak without Tight Audit, and holds no private row."
        file = downloads.Download("Script for the maintainers", f"finding_{number}.py", about, lambda: script)
        downloads.offer([file])


def show_hunt(record: Record, *, playing: bool = False, remark: str = "") -> None:
    """A hunt's record, which may still be `playing`. A `remark` stands under the verdict."""
    verdict, evidence = st.columns([2, 3], gap="medium")
    with verdict:
        results.engine_badge(record["engine"])
        if playing:
            so_far = "The findings below stand, and more may follow." if record["findings"] else "Nothing found so far."
            st.info(f"**Hunting.** {so_far} You may stop at any moment.")
        else:
            results.verdict_box(record["verdict"], " ".join([record["summary"], *record["caveats"]]))
            if remark:
                st.warning(remark)
        bullets(map(text.finding_headline, record["findings"]))
    with evidence:
        results.show_evidence(record)
    for number, finding in enumerate(record["findings"], start=1):
        with st.expander(plain(text.finding_title(finding)), expanded=number == 1):
            _show_finding(finding, record, number)
    if playing:
        return
    if lines := hunt_records.power_lines(record):
        st.subheader(hunt_records.POWER_TITLE, anchor=False)
        bullets(lines)
    st.subheader("What was not tested", anchor=False)
    bullets(record["not_tested"])
    results.show_scope(record)
    results.show_take_away(record)
