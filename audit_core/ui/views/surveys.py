"""A recorded survey on a page. The app installs and plays no library."""

import streamlit as st

from audit_core.privacy.verdict import Verdict
from audit_core.questions.survey import text as surveys
from audit_core.questions.survey import words as survey_words
from audit_core.questions.survey.overview import Overview, overviews
from audit_core.questions.survey.result import Survey
from audit_core.questions.survey.rows import SurveyRow
from audit_core.ui.files import downloads
from audit_core.ui.widgets.text import bullets, command, plain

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
        st.caption("  \n".join(map(plain, survey_words.ledger_lines(trace))))
    bullets(survey_words.library_facts(row))
    for title, program in survey_words.programs(row).items():
        st.markdown(f"**{plain(title)}**")
        command(program)
    for each in [*(trace.command for trace in row.traces[:1]), *(finding.command for finding in row.findings)]:
        command(each)


def _show_answer(libraries: list[Overview]) -> None:
    """The clean calls, and the code of the one that the visitor picks."""
    clean = {row.name: row for each in libraries for row in each.rows if row.code}
    if not clean:
        return
    name = st.pills(
        "Nothing was found in these, **when called as shown**",
        clean,
        default=next(iter(clean)),
        required=True,
        help="Pick one to see its whole code.",
    )
    row = clean[name]
    st.markdown(plain(f"{row.library} {row.version}: {row.call}. Publish the rows alone, and never the fitted model."))
    st.code(row.code, language=None, height=240, wrap_lines=True)
    words = "Put in your own columns and budget, and review it before you publish."
    downloads.offer(
        [downloads.Download("This script (Python)", f"with_{row.library}.py", words, lambda: row.code or "")]
    )
    st.subheader("Every library, at its defaults", anchor=False)


def _show_library(overview: Overview, survey: Survey) -> None:
    st.subheader(plain(overview.name), anchor=False)
    for row in overview.rows:
        cells = [f"trace: {survey_words.trace_cell(trace)}" for trace in row.traces[:1]]
        cells.append(f"hunt: {survey_words.hunt_cell(row, survey)}")
        name = plain(f"{row.algorithm}, {row.settings}")
        label = f"{_badge(row.standing, survey_words.STANDINGS[row.standing])} **{name}** · {plain(' · '.join(cells))}"
        if row.has_shortcut:
            label += " :gray-badge[shortcut]"
        box = st.expander(label, key=f"row:{row.name}:{row.settings}", on_change="rerun")
        if box.open:  # a browser would spend seconds on forty hidden rows
            with box:
                _show_row(row)


def show_survey(survey: Survey) -> None:
    """Draw the calls to use, a line for each library, each row with its ledger and its findings, and the tables."""
    libraries = overviews(survey)
    _show_answer(libraries)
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
