import pandas as pd
import streamlit as st

from audit_core.analysis import Analysis
from audit_core.report import study_charts
from audit_core.studies import planning, repeats
from audit_core.ui import controls, pins, settings, shell, studies
from audit_core.ui.text import chart, errors_shown_here, heading

shell.enter(__file__)
values = controls.sidebar(
    ["epsilon", "delta", "runs", "out_size", "threat", "order", "generator"],
    ["method", "columns", "synthetic_rows", "seed"],
)
heading(
    "What if?",
    "Notice that only ε and δ move the implied μ; everything else changes how much of it an audit can see.",
)
scenario = settings.scenario_of(values)
claim = scenario.claim()

sweep, pinned = st.columns(2, gap="medium")
with sweep:
    swept = controls.control("sweep")
    title, stops = repeats.SWEEPS[swept]
    analysis = Analysis(threat=values["threat"], method=values["method"])

    def show(rows: pd.DataFrame) -> None:
        chart(study_charts.sweep_chart(rows, title, list(stops)), f"μ_emp and the implied μ by {title}")

    with errors_shown_here():
        studies.fill_in(repeats.sweep_points(scenario, analysis, values["runs"], swept), 1, values["seed"], show)
with pinned, errors_shown_here():
    pins.show_pins(values)

st.subheader("How many runs do I need?", anchor=False)
to_be_tight, to_catch = st.columns(2, gap="medium")


def answer(label: str, runs: int | None) -> None:
    figure = f"{runs:,}" if runs else f"over {planning.MOST_PLANNED_RUNS:,}"
    st.metric(label, figure, help="For the tight method with the noisy marginals in view. Black-box needs more.")


with to_be_tight:
    share = controls.control("tightness") / 100
    answer("Runs for a typical audit to get there", planning.runs_for_tightness(mu=claim.mu_implied, share=share))
with to_catch:
    noise_share = controls.control("noise") / 100
    answer("Runs to catch it 8 times in 10", planning.runs_to_catch(claim, noise_share=noise_share))
