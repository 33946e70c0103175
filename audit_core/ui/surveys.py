"""A recorded survey on a page. The app installs and plays no library."""

from functools import partial

import streamlit as st

from audit_core.bounds.verdict import INCONCLUSIVE, NONE_FOUND, VIOLATION
from audit_core.report import survey_words, surveys
from audit_core.report.records import Record, to_json
from audit_core.report.survey_overview import Overview, overviews
from audit_core.report.survey_records import standing_of
from audit_core.tracing.search import OVERSPENT
from audit_core.ui.text import bullets, command, plain, table

# Blue, as elsewhere in the app: green would say that it is safe.
_COLOURS = {VIOLATION: "red", OVERSPENT: "red", INCONCLUSIVE: "orange", NONE_FOUND: "blue"}


def _badge(standing: str, words: str) -> str:
    return f":{_COLOURS[standing]}-badge[{words}]"


def _show_row(row: Record) -> None:
    bullets(survey_words.hunt_lines(row))
    for trace in row.get("traces", ()):
        bullets(survey_words.trace_lines(trace, row))
        if steps := survey_words.ledger_rows(trace):
            table(map(dict, steps))
    about = [*survey_words.publishing_lines(row), *survey_words.claim_lines(row), *survey_words.call_lines(row)]
    bullets([*about, row["caveat"]] if row["caveat"] else about)
    for each in [*row.get("traces", ())[:1], *row["findings"]]:
        command(each["command"])


def _show_library(overview: Overview, settings: Record) -> None:
    st.subheader(plain(overview.name), anchor=False)
    for row in overview.rows:
        standing = standing_of(row)
        cells = [f"trace: {survey_words.trace_cell(trace)}" for trace in row.get("traces", ())[:1]]
        cells.append(f"hunt: {survey_words.hunt_cell(row, settings)}")
        name = plain(f"{row['algorithm']}, {survey_words.settings_name(row)}")
        label = f"{_badge(standing, survey_words.STANDINGS[standing])} **{name}** · {plain(' · '.join(cells))}"
        if survey_words.has_shortcut(row):
            label += " :gray-badge[shortcut]"
        with st.expander(label):
            _show_row(row)


def show_survey(record: Record) -> None:
    """Draw a line for each library, then each row with its ledger and its findings, the tables, and a download."""
    libraries = overviews(record)
    for each in libraries:
        st.markdown(f"{_badge(each.standing, each.verdict)} **{plain(each.name)}** · {plain(each.advice)}")
    if absent := surveys.left_out(record):
        st.markdown(f":gray-badge[Not in this survey] {plain(', '.join(absent))}")
    st.caption(
        f"{plain(surveys.heading(record))} *Defaults* is a library's first documented call, and *adjusted* is what a "
        "careful user would change. *Clean* means that nothing was found in the synthetic rows. It proves no library "
        "private, and says nothing of a pickled model. With a *shortcut*, our inference stood in for the library's."
    )
    for each in libraries:
        _show_library(each, record["settings"])
    st.subheader("All rows", anchor=False)
    st.dataframe(surveys.table_rows(record), hide_index=True)
    st.subheader("What may be published", anchor=False)
    st.dataframe(surveys.publishing_rows(record), hide_index=True)
    command(record["command"])
    st.download_button(
        "Survey (JSON)",
        partial(to_json, record),
        "tight-audit-survey.json",
        help="Every row, ledger and finding.",
        on_click="ignore",
    )
