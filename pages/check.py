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
heading(
    "Does this synthetic table give people away?",
    "Notice whether the rows that it was trained on score higher than those held out.",
)
files = check_files.uploaded()

claim = controls.current("check_claim")
main = ["check_claim", *["epsilon"] * (claim != "none"), *["delta"] * (claim != "pure"), "relation"]
if not files:
    main.insert(0, "copied")
values = controls.sidebar(main, ["decimal"], delta_by_table="delta")
decimal = uploads.decimal_mark("decimal")
training, parts = None, {}

with errors_shown_here():
    if not files:
        st.caption(
            f"Until you upload yours, these are made-up people, and a generator that copies {values['copied']}%."
        )
        files = check_files.made_up(values["copied"])
    tables = {which: check_files.opened(file, which) for which, file in files.items()}
    if uploads.held("table"):
        training = tables[TRAINING]
        parts = check_files.choose_parts(training)
    if lacking := [which for which in (SYNTHETIC, TRAINING) if which not in files]:
        st.info(f"Upload the {' and the '.join(lacking)} too.")
    else:
        settings: dict[str, Any] = check_files.settings_of(tables) | parts
        settings |= given(decimal=decimal or None, delta=0.0 if claim == "pure" else values["delta"])
        settings["relation"] = values["relation"]
        if claim != "none":
            settings |= {"epsilon": values["epsilon"], "claim": "approx" if claim == "pure" else claim}

        def judge() -> CheckResult:
            """Check the files as they are now set."""
            read = {which: check_files.cells(table, which, decimal) for which, table in tables.items()}
            return check_tables(read, CheckRequest(**settings))

        result = uploads.kept("check", ([table.key for table in tables.values()], settings), judge)
        checks.show_outcome(result)
        checks.show_rows(result)
        check_files.show_values(result, tables)
        checks.show_details(result)

st.subheader("Make a split", anchor=False)
check_files.offer_split(training, str(parts.get("person", "")), decimal)
