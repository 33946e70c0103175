from functools import partial

import streamlit as st

from audit_core.present.words import duration
from audit_core.questions.review.answer import review_for
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.review.review import Review
from audit_core.ui import shell
from audit_core.ui.files import schema_form, tables
from audit_core.ui.jobs import games, releases, searches, work
from audit_core.ui.views import plans, reviews
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import errors_shown_here, heading

shell.enter(__file__)

is_pipeline = controls.current("interface") == "pipeline"
main = [controls.budget_start(), "delta", "hunted", "interface", "rows_per_person", "releases", "review_minutes"]
more = ["base_rate", *["domain"] * is_pipeline, "relation", "bins", "decimal", "seed"]
values = {**controls.sidebar(main, more, delta_by_table="delta"), "plan_from": controls.current("plan_from")}
heading("May we publish?", "Notice that the rows, the model and the saved files can each get another answer.")


def show(review: Review) -> None:
    """The review so far."""
    assert ticket
    inquiry = review.inquiry
    progress = (inquiry.trace.fits, inquiry.hunt.runs if inquiry.hunt else 0, review.planning.done)
    result = searches.shown_record("review", ticket, progress, lambda: ReviewResult.of(review, scripts=False))
    offer = partial(releases.offer, review, result, ticket)
    reviews.show_review(result, playing=ticket.live and not review.complete, offer_release=offer)


ticket = work.held("review")
with st.container(), errors_shown_here():
    chosen = tables.choose_folded_table(is_open=tables.is_uploaded() and not ticket, declares_sample=True)
    schema_form.draw(chosen, is_open=not ticket)
    # The bare model on codes from the schema, of which only the rows are released, is the route that can pass.
    route = {"library": f"dpmm:{values['hunted']}", "options": {"public_schema": True}, "generator": None}
    if values["hunted"] != "privbayes":
        route["claim"] = "zcdp"  # as on What ε buys, so that one risk gives one ε
    if is_pipeline:
        route = {"generator": values["hunted"]}
    decided = {**route, **plans.stakes_of(values), "minutes": values["review_minutes"]}
    new = review_for(games.request_of(ReviewRequest, values, chosen, **decided))
    controls.offer_epsilon(new.planning.epsilon)
    ticket = searches.heavy_ticket(
        "review",
        (*values.items(), controls.current("unit"), chosen.key),
        lambda workers, fresh: new.steps(workers, fresh=fresh),
        label="Review dpmm on this table",
        words=f"At ε = {new.planning.epsilon:g}, it traces the budget, measures the accuracy and hunts for leaks, "
        "within "
        f"{duration(new.seconds)}. If the rows pass, you can then make the table to publish.",
        on_table=True,
    )
if ticket:
    work.watch(ticket, show, label="Reviewing")
