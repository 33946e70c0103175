import streamlit as st

from audit_core.game.analysis import Analysis
from audit_core.game.play.play import Play
from audit_core.privacy.conversions import accuracy_from_mu
from audit_core.questions.audit import charts
from audit_core.questions.audit.studies import game_by_hand, lesson_charts
from audit_core.ui import shell
from audit_core.ui.jobs import audits, games, work
from audit_core.ui.views import results
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import chart, heading

shell.enter(__file__)
values = controls.sidebar(
    ["epsilon", "delta", "runs", "out_size"],
    ["order", "generator", "columns", "synthetic_rows", "seed"],
    games.is_playable,
)
game = games.game_of(values)
mu = game.scenario.claim().mu_implied
heading(
    "How it works",
    "Notice that one release leaves you guessing, but thousands measure exactly how good a guess can be.",
)

if st.session_state.get("guessed game") != game:
    st.session_state.update({"guessed game": game, "guesses": {}, "release": 0})
guesses: dict[int, bool] = st.session_state["guesses"]
number: int = st.session_state["release"]


def record_guess(release: int, guess: bool) -> None:
    """Note the visitor's guess at this release. Only the first one counts."""
    guesses.setdefault(release, guess)


tables, release = st.columns([2, 3], gap="medium")
with tables:
    st.subheader("1. Two tables", anchor=False)
    labels = ("**D_out**, without the target", "**D_in**, with the target")
    for label, table in zip(labels, game_by_hand.tallied_tables(game.scenario), strict=True):
        st.markdown(label)
        st.dataframe(table, hide_index=True)
    st.markdown(
        "A coin picks one. The generator counts it, adds noise, and draws synthetic rows from the noisy counts."
    )
with release:
    st.subheader("2. One release. Which table was it?", anchor=False)
    now = game_by_hand.play_round(game.scenario, game.seed, number)
    choices, outcome = st.container(horizontal=True, vertical_alignment="center"), st.container()
    counts, rows = st.tabs(["Noisy marginals", "Synthetic rows"])
    with counts:
        chart(
            lesson_charts.noisy_counts_chart(now.counts),
            "One run's noisy counts beside both tables' true counts",
            charts.source("simulated", game.scenario.claim()),
        )
    rows.dataframe(now.rows, hide_index=True, height=240)
    with choices:
        # Each button names its release, so a second click scores nothing.
        for label, guess, table_name in (("The target is out", False, "D_out"), ("The target is in", True, "D_in")):
            words = f"Guess that it was {table_name}."
            st.button(label, on_click=record_guess, args=(number, guess), disabled=number in guesses, help=words)
        onward = {"release": number + 1}
        st.button(
            "Next release",
            on_click=st.session_state.update,
            args=(onward,),
            disabled=number not in guesses,
            help="Play again.",
        )
        results.engine_badge("simulated")
    best = f"In the long run nobody can be right more than **{accuracy_from_mu(mu):.0%}** of the time."
    if number in guesses:
        tally = game_by_hand.score(game.scenario, game.seed, list(guesses.values()))
        outcome.info(
            f"**{'Right' if tally.last_was_right else 'Wrong'}: the target was {'in' if now.member else 'out'}.** "
            f"You have **{tally.yours} of {len(guesses)}**; the best strategy has {tally.best}. {best}"
        )
    else:
        outcome.info(f"Release {number + 1}. Hint: the target adds one to each count of ones. {best}")

st.subheader("3. Thousands of releases", anchor=False)
st.markdown(
    "The attacker scores each release by how high the target's counts are. The two tables give two bells, and "
    f"**μ is the distance between them**, in standard deviations: here {mu:.2f}. That is all that μ-GDP means. "
    "Each threshold trades one kind of error for the other, and all thresholds together trace the curve."
)
percentile = controls.control("cut")


def show(play: Play) -> None:
    """Draw parts 3 and 4 from the runs so far: the two bells, the curve that they trace, and the verdict."""
    judged = audits.judged(play, Analysis(), work.held("page"))
    audit = judged.audit
    if not audit.scores:
        return
    scores = game_by_hand.in_standard_deviations(audit.scores, mu)
    threshold, fpr, fnr = game_by_hand.errors_at(scores, percentile)
    source = judged.result.source
    bells, curve = st.columns(2)
    with bells:
        chart(lesson_charts.histogram_chart(scores, threshold), "Histograms of the score for both tables", source)
    with curve:
        chart(
            lesson_charts.traced_plot(audit, fpr=fpr, fnr=fnr),
            "The tradeoff curve, with this threshold's point",
            source,
        )
    st.markdown(
        f"This threshold wrongly accuses **{fpr:.0%}** of the runs without the target and misses **{fnr:.0%}** of "
        "those with it."
    )
    st.subheader("4. The measured leak, and the verdict", anchor=False)
    st.markdown(
        f"A real generator does not tell its μ, so the audit measures it. With 90% confidence these runs show that it "
        f"is at least **{audit.mu_emp:.3f}**. That lower bound is called **μ_emp**. The generator's own accounting "
        f"allows **{mu:.3f}**, the *implied μ*. An audit is *tight* when the two nearly meet: then even a small fault "
        "shows.\n\n"
        "The **verdict** is a stricter test. It says *violation* only if a correct generator would leak so much in "
        "fewer than one audit of a thousand. Otherwise it says *no violation found*, and never *safe*."
    )
    ticket = work.held("page")
    results.show_verdict(judged.result, playing=ticket is not None and ticket.live)


audits.with_simulated(game, values["runs"], show)
