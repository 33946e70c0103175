"""A review on a page: what may be published first, and then the evidence."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from audit_core.questions.hunt.text import finding_lines, finding_title
from audit_core.questions.review import text as reviews
from audit_core.questions.review.advice import Advice
from audit_core.questions.review.remedy import FILE as REMEDY_FILE
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.trace import text as ledgers
from audit_core.ui.files import downloads
from audit_core.ui.views import plans, results, traces
from audit_core.ui.widgets.text import bullets, command, plain, table

# Never green: no audit shows that a release is safe.
_COLOURS: dict[Advice, Literal["red", "orange", "gray", "blue"]] = {
    Advice.WITHHOLD: "red",
    Advice.NOT_CLEARED: "orange",
    Advice.NOT_TESTED: "gray",
    Advice.NOTHING_FOUND: "blue",
}


def _section(title: str, lines: list[str]) -> None:
    if lines:
        st.subheader(title, anchor=False)
        bullets(lines)


def _show_publishing(result: ReviewResult) -> None:
    for column, (name, advice, reason) in zip(st.columns(3, border=True), reviews.publish_rows(result), strict=True):
        column.markdown(f"**{name}** :{_COLOURS[advice]}-badge[{reviews.ADVICE_NAMES[advice]}]  \n{plain(reason)}")
    bullets([*result.conditions, *reviews.release_lines(result)])


def _show_evidence(result: ReviewResult) -> None:
    trace, hunt = result.trace, result.hunt
    traces.show_ledger(trace)
    traces.show_running_total(trace)
    for finding in trace.findings:
        with st.expander(plain(ledgers.finding_title(finding))):
            traces.show_finding(finding)
    if hunt:
        for proved in hunt.findings:
            with st.expander(plain(finding_title(proved))):
                bullets(finding_lines(proved, hunt))
    _section(reviews.KNOWN_TITLE, reviews.known_leak_lines(result))


def _show_remedy(result: ReviewResult) -> None:
    if remedy := result.remedy:
        st.subheader(reviews.REMEDY_TITLE, anchor=False)
        st.markdown(plain(reviews.remedy_words(result)))
        command(remedy.command)
        words = "It holds your schema, and nothing of the rows."
        downloads.offer([downloads.Download("The script (Python)", REMEDY_FILE, words, lambda: remedy.script)])
        with st.expander("Read the script"):
            command(remedy.script)


def show_review(
    result: ReviewResult, *, playing: bool = False, offer_release: Callable[[], None] = lambda: None
) -> None:
    """A review, which may still be `playing`. `offer_release` draws under the advice."""
    if playing:
        st.info("**Reviewing.** It traces, then plans, then hunts. The advice comes at the end.")
        bullets(map(reviews.finding_line, result.findings))
        traces.show_ledger(result.trace)
        return
    results.verdict_box(result.verdict, result.summary)
    _show_publishing(result)
    offer_release()
    about, risk = st.columns(2, gap="medium")
    with about:
        _section(reviews.ABOUT_TITLE, [f"{name}: {fact}" for name, fact in reviews.about(result).items()])
    with risk:
        _section(reviews.RISK_TITLE, reviews.risk_lines(result))
    _section(reviews.FOUND_TITLE, reviews.finding_lines(result))
    _show_remedy(result)
    if draft := reviews.draft_lines(result):
        st.subheader(reviews.DRAFT_TITLE, anchor=False)
        st.markdown(plain(f"{reviews.DRAFT_WORDS} The tab Review and release has a form for it, above its button."))
        command("\n".join(draft))
    caught, gaps = st.columns(2, gap="medium")
    with caught:
        _section(reviews.CAUGHT_TITLE, result.caught)
    with gaps:
        _section("What was not tested", result.not_tested)
    st.caption(reviews.NOT_FOR_PUBLICATION)
    _show_evidence(result)
    st.subheader("What other budgets would buy", anchor=False)
    plans.show_risk_and_accuracy(result.plan)
    st.subheader(reviews.HAZARDS_TITLE, anchor=False)
    table(reviews.hazard_rows(result))
    _section(reviews.REGISTRY_TITLE, [f"{name}: {fact}" for name, fact in result.registry.items()])
    _section("Notes", result.notes)
    _section("This review", [f"{name}: {fact}" for name, fact in reviews.identity(result).items()])
    results.show_take_away(result)
