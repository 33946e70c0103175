"""A recorded survey on a page. The app installs and plays no library."""

from functools import partial

import streamlit as st

from audit_core.report import surveys
from audit_core.report.records import Record, to_json
from audit_core.ui.text import bullets, command, plain


def show_survey(record: Record) -> None:
    """Draw the table of verdicts, each algorithm's findings with the commands that repeat them, and a download."""
    st.badge(plain(surveys.heading(record)), color="gray")
    whole_names = {"Algorithm": st.column_config.Column(width=200)}
    st.dataframe(surveys.table_rows(record), hide_index=True, height="content", column_config=whole_names)
    st.caption(
        "No verdict shows that a library is safe. *Inconclusive* mostly means too slow for the time that it had. "
        "A hunt stops at the first proof, so *ε at least* does not measure the whole leak."
    )
    for row in record["rows"]:
        with st.expander(plain(f"{surveys.row_title(row)}: {row['verdict']}")):
            bullets(surveys.row_lines(row))
            for finding in row["findings"]:
                command(finding["command"])
    command(record["command"])
    st.download_button(
        "Survey (JSON)",
        partial(to_json, record),
        "tight-audit-survey.json",
        help="Every row and finding.",
        on_click="ignore",
    )
