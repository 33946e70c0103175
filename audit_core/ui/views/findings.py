"""A hunt on a page: its verdict, the evidence, and each finding with its tables and its counts."""

import pandas as pd
import streamlit as st

from audit_core.questions.audit import charts
from audit_core.questions.audit.studies import lesson_charts
from audit_core.questions.hunt import text
from audit_core.questions.hunt.result import HuntFinding, HuntResult
from audit_core.questions.hunt.shown_pair import ShownPair
from audit_core.ui.files import downloads
from audit_core.ui.views import results
from audit_core.ui.widgets.text import bullets, chart, command, plain

_MARKED = "background-color: #8B6CE055; font-weight: bold"


def _show_tables(pair: ShownPair) -> None:
    for column, (title, rows) in zip(st.columns(2), pair.sides.items(), strict=True):
        frame = pd.DataFrame([[row.mark, *row.cells] for row in rows], columns=[" ", *pair.columns])
        column.markdown(f"**{title}**")
        targets = [at for at, row in enumerate(rows) if row.is_target]
        marked = frame.style.map(lambda _: _MARKED, subset=pd.IndexSlice[targets, :])
        column.dataframe(marked, hide_index=True)


def _show_finding(finding: HuntFinding, result: HuntResult, number: int) -> None:
    words, counts = st.columns([3, 2], gap="medium")
    with words:
        bullets(text.finding_lines(finding, result))
    with counts:
        rates = {"without": [finding.count_out / finding.runs_each], "with": [finding.count_in / finding.runs_each]}
        chart(
            lesson_charts.sides_chart(pd.DataFrame({"name": ["The event"], **rates}), "Runs in which it happens"),
            "The event's counts",
            charts.source(result.engine, result.tested_claim, 2 * finding.runs_each),
        )
    if finding.smallest:
        _show_tables(finding.smallest)
    command(finding.command)
    if script := finding.script:
        about = "It shows this leak without Tight Audit, and holds no private row."
        file = downloads.Download("Script for the maintainers", f"finding_{number}.py", about, lambda: script)
        downloads.offer([file])


def show_hunt(result: HuntResult, *, playing: bool = False, remark: str = "") -> None:
    """A hunt's record, which may still be `playing`. A `remark` stands under the verdict."""
    verdict, evidence = st.columns([2, 3], gap="medium")
    with verdict:
        results.engine_badge(result.engine, has_run=bool(result.runs))
        if playing:
            so_far = "The findings below stand, and more may follow." if result.findings else "Nothing found so far."
            st.info(f"**Hunting.** {so_far} You may stop at any moment.")
        else:
            results.verdict_box(result.verdict, " ".join([result.summary, *result.caveats]))
            if remark:
                st.warning(remark)
        bullets(map(text.finding_headline, result.findings))
    with evidence:
        results.show_evidence(result)
    for number, finding in enumerate(result.findings, start=1):
        with st.expander(plain(text.finding_title(finding)), expanded=number == 1):
            _show_finding(finding, result, number)
    if playing:
        return
    if lines := text.power_lines(result):
        st.subheader(text.POWER_TITLE, anchor=False)
        bullets(lines)
    st.subheader("What was not tested", anchor=False)
    bullets(result.not_tested)
    results.show_scope(result)
    results.show_take_away(result)
