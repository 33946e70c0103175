"""A recorded survey on a page. The app installs and plays no library."""

import streamlit as st

from audit_core.privacy.verdict import Verdict
from audit_core.questions.survey import text as surveys
from audit_core.questions.survey import words as survey_words
from audit_core.questions.survey.overview import Overview, overviews
from audit_core.questions.survey.result import Survey
from audit_core.questions.survey.rows import SurveyRow
from audit_core.ui.widgets.text import bullets, command, plain, table

# Blue, as elsewhere in the app: green would say that it is safe.
_COLOURS = {
    Verdict.VIOLATION: "red",
    Verdict.OVERSPENT: "red",
    Verdict.INCONCLUSIVE: "orange",
    Verdict.NONE_FOUND: "blue",
}


def _badge(standing: Verdict, words: str) -> str:
    return f":{_COLOURS[standing]}-badge[{words}]"


def _show_row(row: SurveyRow) -> None:
    bullets(survey_words.hunt_lines(row))
    for trace in row.traces:
        bullets(survey_words.trace_lines(trace, row))
        if steps := survey_words.ledger_rows(trace):
            table(steps)
    bullets(survey_words.library_facts(row))
    for each in [*(trace.command for trace in row.traces[:1]), *(finding.command for finding in row.findings)]:
        command(each)


def _show_library(overview: Overview, survey: Survey) -> None:
    st.subheader(plain(overview.name), anchor=False)
    for row in overview.rows:
        cells = [f"trace: {survey_words.trace_cell(trace)}" for trace in row.traces[:1]]
        cells.append(f"hunt: {survey_words.hunt_cell(row, survey)}")
        name = plain(f"{row.algorithm}, {row.settings}")
        label = f"{_badge(row.standing, survey_words.STANDINGS[row.standing])} **{name}** · {plain(' · '.join(cells))}"
        if row.has_shortcut:
            label += " :gray-badge[shortcut]"
        with st.expander(label):
            _show_row(row)


def show_survey(survey: Survey) -> None:
    """Draw a line for each library, then each row with its ledger and its findings, the tables, and a download."""
    libraries = overviews(survey)
    for each in libraries:
        st.markdown(f"{_badge(each.standing, each.verdict)} **{plain(each.name)}** · {plain(each.advice)}")
    if absent := surveys.left_out(survey):
        st.markdown(f":gray-badge[Not in this survey] {plain(', '.join(absent))}")
    st.caption(
        f"{plain(surveys.heading(survey))} *Defaults* is a library's first documented call, and *adjusted* is what a "
        "careful user would change. *Clean* means that nothing was found in the synthetic rows. It proves no library "
        "private, and says nothing of a pickled model. With a *shortcut*, our inference stood in for the library's."
    )
    for each in libraries:
        _show_library(each, survey)
    st.subheader("All rows", anchor=False)
    st.dataframe(surveys.table_rows(survey), hide_index=True)
    st.subheader("What may be published", anchor=False)
    st.dataframe(surveys.publishing_rows(survey), hide_index=True)
    command(survey.command)
    st.download_button(
        "Survey (JSON)",
        survey.to_json,
        "tight-audit-survey.json",
        help="Every row, ledger and finding.",
        on_click="ignore",
    )
