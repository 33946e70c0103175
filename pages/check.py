from typing import Any

import streamlit as st

from audit_core.errors import given
from audit_core.questions.check.answer import check_tables
from audit_core.questions.check.pool import SYNTHETIC, TRAINING
from audit_core.questions.check.request import CheckRequest
from audit_core.questions.check.result import CheckResult
from audit_core.ui import shell
from audit_core.ui.files import check_files, uploads
from audit_core.ui.views import checks
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import errors_shown_here, heading

shell.enter(__file__)
heading("Check one synthetic table", "Notice whether the rows that it was trained on score higher than those held out.")
files = check_files.uploaded()
claimed = controls.current("check_claim") != "none"
main = ["check_claim", "epsilon", "check_delta", "relation"]
if not claimed:
    main.remove("epsilon")
if not files:
    main.insert(0, "copied")
values = controls.sidebar(main, ["decimal"], delta_by_table="check_delta")
decimal = uploads.decimal_mark("decimal")

with errors_shown_here():
    if not files:
        st.caption(
            f"Until you upload yours, these are made-up people, and a generator that copies {values['copied']}%."
        )
        files = check_files.made_up(values["copied"])
    if lacking := [which for which in (SYNTHETIC, TRAINING) if which not in files]:
        st.info(f"Upload the {' and the '.join(lacking)} too.")
    else:
        tables = {which: check_files.opened(file, which) for which, file in files.items()}
        settings: dict[str, Any] = check_files.settings_of(tables) | given(
            columns=check_files.choose_columns(tables[TRAINING]) or None,
            decimal=decimal or None,
            epsilon=values["epsilon"] if claimed else None,
            delta=values["check_delta"],
            relation=values["relation"],
            claim=values["check_claim"] if claimed else None,
        )

        def judge() -> CheckResult:
            """Check the files as they are now set."""
            read = {which: check_files.cells(table, which, decimal) for which, table in tables.items()}
            return check_tables(read, CheckRequest(**settings))

        result = uploads.kept("check", ([table.key for table in tables.values()], settings), judge)
        checks.show_verdict(result)
        checks.show_scores(result)
        checks.show_rows(result)
        check_files.show_values(result, tables)
        checks.show_details(result)

st.subheader("Make a split", anchor=False)
check_files.offer_split(decimal)
