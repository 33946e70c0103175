from dataclasses import replace

import streamlit as st

from audit_core.api.requests import Request
from audit_core.api.reviewing import review_for
from audit_core.report.review_records import review_record
from audit_core.reviewing import Review
from audit_core.studies.risks import Stakes
from audit_core.subjects.registry import SubjectRequest
from audit_core.ui import controls, games, reviews, searches, shell, tables, work
from audit_core.ui.text import errors_shown_here, heading

shell.enter(__file__)

with st.sidebar:
    main = ["hunted", "interface", "epsilon"]
    if controls.control("delta_from") == "set":
        main.append("delta")
main += ["rows_per_person", "releases", "review_minutes"]
values = controls.sidebar(main, ["base_rate", "domain", "relation", "bins", "decimal", "seed"])
heading("May we publish?", "Notice that the rows, the model and the saved files can each get another answer.")


def show(review: Review) -> None:
    """The review so far."""
    assert ticket
    inquiry = review.inquiry
    progress = (inquiry.trace.fits, inquiry.hunt.runs if inquiry.hunt else 0, review.planning.done)
    record = searches.shown_record("review", ticket, progress, lambda: review_record(review, scripts=False))
    reviews.show_review(record, playing=ticket.live)


ticket = work.held("review")
with st.container(), errors_shown_here():
    chosen = tables.choose_folded_table(is_open=tables.is_uploaded() and not ticket)
    subject = SubjectRequest(generator=values["hunted"], interface=values["interface"], domain=values["domain"])
    stakes = Stakes(rows_per_person=values["rows_per_person"], releases=values["releases"])
    new = review_for(
        Request(subject, games.tables_of(chosen), values["relation"], values["seed"]),
        replace(stakes, base_rate=round(values["base_rate"] / 100, 10)),
        epsilon=values["epsilon"],
        delta=values["delta"] if "delta" in main else None,
        minutes=values["review_minutes"],
    )
    ticket = searches.heavy_ticket(
        "review",
        (*values.items(), *main, chosen.key),
        lambda workers, fresh: new.steps(workers, fresh=fresh),
        label="Review dpmm on this table",
        words="It traces the budget, measures the accuracy and hunts for leaks, within the minutes that you give it.",
        private=tables.is_uploaded(),
    )
if ticket:
    work.watch(ticket, show, label="Reviewing")
