"""A check of one synthetic table on a page. All of it is drawn from its result, which holds no value."""

import streamlit as st

from audit_core.questions.check import charts, text
from audit_core.questions.check.result import CheckResult
from audit_core.questions.check.words import ATTACK_NAMES
from audit_core.ui.files import downloads
from audit_core.ui.views.results import verdict_box
from audit_core.ui.widgets.text import bullets, chart, command, plain

_MOST_REASONS = 4


def _words_and_notes(result: CheckResult) -> tuple[str, list[str]]:
    """The sentences beside the verdict, and the reasons that are left for the notes. A leak is told first."""
    reasons = text.reasons(result)
    if result.evidence:
        return f"{result.summary} {result.verdict_reason}", reasons
    return " ".join([result.verdict_reason, *reasons[:_MOST_REASONS], result.summary]), reasons[_MOST_REASONS:]


def _show_verdict(result: CheckResult) -> None:
    words, _ = _words_and_notes(result)
    if result.verdict:
        verdict_box(result.verdict, words)
    else:
        st.info(plain(words))
    with st.container(horizontal=True):
        for name, value, meaning in text.figures(result):
            st.metric(name, value, help=plain(f"{name} is {meaning}."))
    st.caption(plain(f"{result.scope} {text.tables_line(result)}"))


def show_outcome(result: CheckResult) -> None:
    """The verdict and its figures, beside the scores of both sides under the attack that the visitor picks."""
    verdict, scores = st.columns(2, gap="medium")
    first, choice = scores.container(), scores.container()
    with verdict:
        _show_verdict(result)
    attacks = [each.attack for each in result.attacks]
    attack = choice.radio(
        "Scores by",
        attacks,
        attacks.index(result.lead_attack),
        format_func=ATTACK_NAMES.__getitem__,
        horizontal=True,
        help="Every attack is tried, and the verdict pays for each. This only picks the one to draw.",
    )
    for place, (caption, plot) in zip((first, verdict), charts.plots_of(result, attack).values(), strict=False):
        with place:
            chart(plot, caption)
            st.caption(plain(caption))


def show_rows(result: CheckResult) -> None:
    """The copies and the rows most at risk, by their numbers."""
    st.subheader(text.risk_title(result), anchor=False)
    if result.rows_at_risk:
        st.dataframe(text.risk_rows(result), hide_index=True, height=250)
    bullets(text.copy_lines(result))


def show_details(result: CheckResult) -> None:
    """The notes, what was not tested, the downloads and the command."""
    notes, gaps = st.columns(2)
    with notes:
        st.subheader("Notes", anchor=False)
        bullets([*_words_and_notes(result)[1], *result.notes])
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(result.not_tested)
    st.subheader("Take it away", anchor=False)
    downloads.offer(downloads.of_result(result, report_name="check", json_name="check"))
    st.caption("Neither file holds a value from your tables.")
    command(result.command)


def show_check(result: CheckResult) -> None:
    """All of a check."""
    show_outcome(result)
    show_rows(result)
    show_details(result)
