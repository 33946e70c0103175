import streamlit as st

from audit_core.analysis import Analysis
from audit_core.game.play import Play
from audit_core.privacy.accounting import accuracy_from_mu
from audit_core.report import charts, wording
from audit_core.studies import guessing
from audit_core.ui import audits, controls, results, settings, shell
from audit_core.ui.text import chart, heading, plain

shell.enter(__file__)
values = controls.sidebar(
    ["epsilon", "delta", "runs", "out_size"], ["order", "generator", "columns", "synthetic_rows", "seed"]
)
game = settings.game_of(values)
mu = game.scenario.claim().mu_implied
heading(
    "How it works",
    "Notice that one release leaves you guessing, but thousands measure exactly how good a guess can be.",
)

if st.session_state.get("guessed game") != game:
    st.session_state.update({"guessed game": game, "guesses": []})
guesses: list[bool] = st.session_state["guesses"]

tables, release = st.columns([2, 3], gap="medium")
with tables:
    st.subheader("1. Two tables", anchor=False)
    labels = ("**D_out**, without the target", "**D_in**, with the target")
    for label, table in zip(labels, guessing.tallied_tables(game.scenario), strict=True):
        st.markdown(label)
        st.dataframe(table, hide_index=True)
    st.markdown(
        "A coin picks one. The generator counts it, adds noise, and draws synthetic rows from the noisy counts."
    )
with release:
    st.subheader("2. One release. Which table was it?", anchor=False)
    now = guessing.play_round(game.scenario, game.seed, len(guesses))
    counts, rows = st.tabs(["Noisy marginals", "Synthetic rows"])
    with counts:
        chart(charts.noisy_counts_chart(now.counts), "One run's noisy counts beside both tables' true counts")
    rows.dataframe(now.rows, hide_index=True, height=240)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("The target is out", on_click=guesses.append, args=(False,), help="Guess that it was D_out.")
        st.button("The target is in", on_click=guesses.append, args=(True,), help="Guess that it was D_in.")
        results.engine_badge("simulated")
    best = f"In the long run nobody can be right more than **{accuracy_from_mu(mu):.0%}** of the time."
    if guesses:
        tally = guessing.score(game.scenario, game.seed, guesses)
        st.info(
            f"**{'Right' if tally.last_was_right else 'Wrong'}.** You have **{tally.yours} of {len(guesses)}**; "
            f"the best strategy has {tally.best} on the same releases. {best}"
        )
    else:
        st.info(f"Hint: the target adds one to each count of ones. {best}")

st.subheader("3. Thousands of releases", anchor=False)
st.markdown(
    "The attacker scores each release by how high the target's counts are. The two tables give two bells, and "
    f"**μ is the distance between them**, in standard deviations: here {mu:.2f}. That is all that μ-GDP means. "
    "Each threshold trades one kind of error for the other, and all thresholds together trace the curve."
)
percentile = controls.control("cut")


def show(play: Play) -> None:
    audit = audits.judged(play, Analysis())
    if not audit.scores:
        return
    scores = guessing.in_standard_deviations(audit.scores, mu)
    threshold, fpr, fnr = guessing.errors_at(scores, percentile)
    bells, curve = st.columns(2)
    with bells:
        chart(charts.histogram_chart(scores, threshold), "Histograms of the score for both tables")
    with curve:
        chart(charts.traced_chart(audit, fpr=fpr, fnr=fnr), "The tradeoff curve, with this threshold's point")
    st.markdown(
        f"This threshold wrongly accuses **{fpr:.0%}** of the runs without the target and misses **{fnr:.0%}** of "
        f"those with it. With 90% confidence, the whole curve shows that μ is at least **{audit.mu_emp:.3f}**, "
        f"against the **{mu:.3f}** that the accounting implies. An audit is *tight* when those two nearly meet: then "
        f"even a small fault shows. {plain(wording.above_implied(audit))}"
    )


audits.with_simulated(game, values["runs"], show)
