import pandas as pd
import streamlit as st

from audit_core.analysis import Analysis
from audit_core.report import study_charts
from audit_core.studies import planning, repeats
from audit_core.ui import audits, controls, games, pins, shell, studies
from audit_core.ui.text import chart, errors_shown_here, heading

shell.enter(__file__)
values = studies.sidebar(
    ["epsilon", "delta", "runs", "out_size", "threat", "order", "generator"],
    ["method", "repeats", "columns", "synthetic_rows", "seed"],
)
heading(
    "What if?",
    "Notice that only ε and δ move the implied μ; everything else changes how much of it an audit can see.",
)
scenario = games.game_of(values).scenario
claim = scenario.claim()

sweep, pinned = st.columns(2, gap="medium")
with sweep:
    swept = controls.control("sweep")
    title, stops = repeats.SWEEPS[swept]
    analysis = Analysis(threat=values["threat"], method=values["method"])

    def show(rows: pd.DataFrame) -> None:
        """Draw the sweep from the audits that have finished."""
        chart(study_charts.sweep_plot(rows, title, list(stops)), f"μ_emp and the implied μ by {title}")
        st.caption("Each dot is the mean of independent audits. A wiggle within their band is luck, not a trend.")

    with errors_shown_here():
        studies.fill_in(
            repeats.sweep_points(scenario, analysis, values["runs"], swept), values["repeats"], values["seed"], show
        )
with pinned, errors_shown_here():
    pins.show_pins(values)

st.subheader("How many runs do I need?", anchor=False)
to_be_tight, to_catch = st.columns(2, gap="medium")


seen = audits.remembered(
    ("seen", scenario, analysis, values["seed"]), lambda: planning.share_seen(scenario, analysis, values["seed"])
)
attack = {"seen": seen, "method": values["method"]}


def answer(label: str, runs: int | None) -> None:
    """Draw a number of runs, or "never" for None, and say so if the attack sees only part of the leak."""
    st.metric(label, f"about {runs:,}" if runs else "never", help="For the threat model and method in the sidebar.")
    if seen < 1:
        st.caption(f"In a trial game this attack saw {seen:.0%} of the leak, and no number of runs shows the rest.")


with to_be_tight:
    share = controls.control("tightness") / 100
    answer(
        "Runs for a typical audit to get there", planning.runs_for_tightness(mu=claim.mu_implied, share=share, **attack)
    )
with to_catch:
    noise_share = controls.control("noise") / 100
    answer("Runs to catch it 8 times in 10", planning.runs_to_catch(claim, noise_share=noise_share, **attack))
