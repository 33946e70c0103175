import pandas as pd
import streamlit as st

from audit_core.game.analysis import Analysis
from audit_core.questions.audit.studies import repeats, run_counts, study_charts
from audit_core.ui import shell
from audit_core.ui.jobs import games
from audit_core.ui.views import pins, studies
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import chart, errors_shown_here, heading

shell.enter(__file__)
is_fixed = controls.current("graph") == "fixed"
values = studies.sidebar(
    ["epsilon", "delta", "runs", "out_size", "threat", "graph", "generator", *["order"] * is_fixed],
    ["method", "repeats", "columns", "synthetic_rows", "seed"],
)
values = games.for_a_study(values)
heading(
    "What if?",
    "Notice that only ε and δ move the implied μ; everything else changes how much of it an audit can see.",
)
scenario = games.game_of(values).scenario

sweep, pinned = st.columns(2, gap="medium")
with sweep:
    swept = controls.control("sweep")
    title, stops = repeats.SWEEPS[swept]
    analysis = Analysis(threat=values["threat"], method=values["method"])

    def show(rows: pd.DataFrame) -> None:
        """Draw the sweep from the audits that have finished."""
        source = f"{studies.source(values)}, but for the setting on the axis"
        chart(study_charts.sweep_plot(rows, title, list(stops)), f"μ_emp and the implied μ by {title}", source)
        st.caption("Each dot is the mean of independent audits. A wiggle within their band is luck, not a trend.")

    with errors_shown_here():
        studies.fill_in(
            repeats.sweep_points(scenario, analysis, values["runs"], swept), values["repeats"], values["seed"], show
        )
with pinned, errors_shown_here():
    pins.show_pins(values)

st.subheader("How many runs do I need?", anchor=False)
if not is_fixed:
    st.caption("This is for the paper's tables. On those that the Audit page searches for, selection leaks more.")
to_be_tight, to_catch = st.columns(2, gap="medium")


def answer(label: str, count: run_counts.RunCount) -> None:
    """Draw a number of runs, and say so if the attack sees only part of the leak."""
    shown = "out of reach"
    if count.runs:
        shown = f"{'over' if count.is_floor else 'about'} {count.runs:,}"
    st.metric(label, shown, help="For the settings in the sidebar, on the paper's tables.")
    if count.seen == 1:
        return
    words = f"In trial games this attack saw {count.seen:.0%} of the leak that the noise allows."
    if count.is_floor:
        words += " It learns from its runs, so in a longer game than the trial it may see enough."
    elif count.runs is None:
        words += " More runs do not show the rest, though a short audit can land higher by luck."
    st.caption(words)


with to_be_tight:
    share = controls.control("tightness") / 100
    tight = run_counts.runs_for_tightness(scenario, analysis, values["seed"], share=share)
    answer("Runs for a typical audit to get there", tight)
with to_catch:
    share = controls.control("noise") / 100
    answer(
        "Runs to catch it 8 times in 10",
        run_counts.runs_to_catch(scenario, analysis, values["seed"], noise_share=share),
    )
