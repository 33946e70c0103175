import streamlit as st

from audit_core.questions.review.answer import review_for
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.review.review import Review
from audit_core.ui import shell
from audit_core.ui.files import schema_form, tables
from audit_core.ui.jobs import games, searches, work
from audit_core.ui.views import reviews
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import errors_shown_here, heading

shell.enter(__file__)

values = controls.sidebar(
    ["hunted", "interface", "epsilon", "delta", "rows_per_person", "releases", "review_minutes"],
    ["base_rate", "domain", "relation", "bins", "decimal", "seed"],
    delta_by_table="delta",
)
heading("May we publish?", "Notice that the rows, the model and the saved files can each get another answer.")


def show(review: Review) -> None:
    """The review so far."""
    assert ticket
    inquiry = review.inquiry
    progress = (inquiry.trace.fits, inquiry.hunt.runs if inquiry.hunt else 0, review.planning.done)
    result = searches.shown_record("review", ticket, progress, lambda: ReviewResult.of(review, scripts=False))
    reviews.show_review(result, playing=ticket.live)


ticket = work.held("review")
with st.container(), errors_shown_here():
    chosen = tables.choose_folded_table(is_open=tables.is_uploaded() and not ticket, declares_sample=True)
    schema_form.draw(chosen, is_open=not ticket)
    base_rate, minutes = round(values["base_rate"] / 100, 10), values["review_minutes"]
    new = review_for(
        games.request_of(
            ReviewRequest, values, chosen, generator=values["hunted"], base_rate=base_rate, minutes=minutes
        )
    )
    ticket = searches.heavy_ticket(
        "review",
        (*values.items(), chosen.key),
        lambda workers, fresh: new.steps(workers, fresh=fresh),
        label="Review dpmm on this table",
        words="It traces the budget, measures the accuracy and hunts for leaks, within the minutes that you give it.",
        private=tables.is_uploaded(),
    )
if ticket:
    work.watch(ticket, show, label="Reviewing")
