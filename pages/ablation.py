import pandas as pd
import streamlit as st

from audit_core.game.analysis import Analysis
from audit_core.questions.audit import charts
from audit_core.questions.audit.studies import lesson_charts, repeats, study_charts
from audit_core.ui import shell
from audit_core.ui.jobs import audits, games
from audit_core.ui.views import studies
from audit_core.ui.widgets.text import chart, heading

shell.enter(__file__)
values = studies.sidebar(
    ["epsilon", "delta", "runs", "repeats", "out_size", "order", "generator"],
    ["columns", "synthetic_rows", "seed"],
)
heading(
    "Which choices matter?",
    "The paper's Figure 3, with a dot for each repeat: notice that luck moves one audit as much as most choices do.",
)
game = games.game_of(values)
points = repeats.ablation_points(game.scenario, values["runs"])


def show(rows: pd.DataFrame) -> None:
    """Draw the chart and the table of the audits that have finished."""
    chart(
        study_charts.ablation_chart(rows, [point.labels["variant"] for point in points]),
        "μ_emp for each variant",
        studies.source(values),
    )
    studies.spread_table(rows, ["variant"])


studies.fill_in(points, values["repeats"], game.seed, show)

st.subheader("Why choosing the threshold by μ̂ can collapse the bound", anchor=False)
play = audits.quick_play(game, min(values["runs"], 10_000) if audits.is_quick(game, 10_000) else 1000)
by_advantage = audits.judged(play, Analysis(method="paper", threshold="advantage")).audit.bound
by_mu = audits.judged(play, Analysis(method="paper", threshold="mu")).audit.bound
if by_advantage and by_advantage.cut and by_mu and by_mu.cut:
    steady, jumpy = by_advantage.cut, by_mu.cut
    picture, words = st.columns([3, 2], gap="medium")
    with picture:
        chart(
            lesson_charts.threshold_rules_plot(steady, jumpy),
            "Advantage and μ̂ by threshold, with each one's maximum",
            charts.source("simulated", game.scenario.claim(), play.planned),
        )
    with words:
        st.markdown(
            "For Gaussian noise every threshold has about the same true μ, so the greatest μ̂ marks where its "
            "*estimate* is noisiest: far out in a tail. There the test runs leave only a handful of cases on one "
            "side, and an honest bound from a handful is low. Advantage peaks in the middle, where cases are many."
        )
        for rule, cut, bound in (("advantage", steady, by_advantage), ("μ̂", jumpy, by_mu)):
            st.markdown(
                f"**By {rule}:** the smallest test count is {cut.test.smallest:,}, and μ_emp is **{bound.mu:.3f}**."
            )
        st.caption(f"One audit of {play.planned:,} runs. Change the seed to see others.")
