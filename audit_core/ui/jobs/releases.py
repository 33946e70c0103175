"""The table to publish, after a review that has cleared its rows. It stays in the server's memory."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from audit_core.questions.review.advice import Advice, ReleasePart
from audit_core.questions.review.release import Releasing
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.review.review import Review
from audit_core.questions.review.text import SPENDING
from audit_core.ui.files import downloads
from audit_core.ui.jobs import work
from audit_core.ui.widgets import controls

_FILE = "synthetic.csv"


def offer(review: Review, result: ReviewResult, ticket: work.Ticket) -> None:
    """Draw the button that makes the release or, once it is made, its download."""
    if review.releasing and (content := review.releasing.content) is not None:
        words = "The report below has its hash. Save both now: a reload, a new table or another review loses them."
        downloads.offer([downloads.Download("The table to publish (CSV)", _FILE, words, lambda: content)])
        st.caption(words)
    elif result.publish[ReleasePart.ROWS] is Advice.NOTHING_FOUND and not ticket.live:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            rows = controls.control("release_rows")
            is_asked = st.button("Make the table to publish", type="primary", help=SPENDING[0])
        st.caption(f"It will have {rows:,} rows. It is fitted with no shortcut, which can take minutes. {SPENDING[0]}")
        if is_asked:
            # A copy, since other visitors may share a review of the made-up table.
            own = replace(review, releasing=Releasing.planned(Path(_FILE), review.setup, rows))
            work.start("review", ticket.key, own.release_steps(), heavy=True, private=True)
            st.rerun()
