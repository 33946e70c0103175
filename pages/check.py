from typing import Any

import streamlit as st

from audit_core.api.checking import check_tables
from audit_core.checking.pool import SYNTHETIC, TRAINING
from audit_core.checks import given
from audit_core.report.records import Record
from audit_core.ui import check_files, checks, controls, shell, uploads
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)
heading("Check one synthetic table", "Notice whether the rows that it was trained on score higher than those held out.")
files = check_files.uploaded()
claimed = controls.current("check_claim") != "none"
main = ["check_claim", "epsilon", "check_delta", "relation"]
if not claimed:
    main.remove("epsilon")
if not files:
    main.insert(0, "copied")
values = controls.sidebar(main, ["decimal"])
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

        def judge() -> Record:
            """Check the files as they are now set."""
            read = {which: check_files.cells(table, which, decimal) for which, table in tables.items()}
            return check_tables(read, settings).to_dict()

        record = uploads.kept("check", ([table.key for table in tables.values()], settings), judge)
        checks.show_verdict(record)
        checks.show_scores(record)
        checks.show_rows(record)
        check_files.show_values(record, tables)
        checks.show_details(record)

st.subheader("Make a split", anchor=False)
check_files.offer_split(decimal)
