import streamlit as st

from audit_core.questions.audit.studies import calibration, study_charts
from audit_core.questions.audit.studies.repeats import Partial
from audit_core.ui import shell
from audit_core.ui.jobs import work
from audit_core.ui.views import results
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import chart, heading, table

shell.enter(__file__)
values = controls.sidebar(["truth", "each", "audits", "scores"], ["seed"])
heading(
    "Can the bounds be trusted?",
    "Each dot is an audit: notice that a good 90% bound crowds up to the truth, yet passes it only one time in ten.",
)
study = {
    "mu": values["truth"],
    "shape": values["scores"],
    "each": values["each"],
    "repeats": values["audits"],
}


def show(partial: Partial) -> None:
    """Draw the bounds of the audits so far, and how often each estimator passed the truth."""
    chart(
        study_charts.calibration_chart(partial.rows, values["truth"]),
        "Each estimator's bounds around the true μ",
        f"Simulated {values['scores']} scores · {partial.done:,} audits of {2 * values['each']:,} runs",
    )
    alarms = calibration.alarm_count(partial.rows)
    st.markdown(f"The verdict raised **{alarms}** false alarms in {partial.done:,} audits; it may raise 1 in 1,000.")
    table(
        {
            "Estimator": row.variant,
            "Mean bound": f"{row.mean:.3f}",
            "Above the truth": f"{row.above:.1%}",
            "95% interval": f"{row.low:.1%} to {row.high:.1%}",
        }
        for row in calibration.coverage(partial.rows).itertuples()
    )


key = ("calibration", *study.values(), values["seed"])
work.watch(work.follow(key, lambda: calibration.calibrate(**study, seed=values["seed"])), show)
results.engine_badge("simulated")
st.caption(
    "The scores are drawn directly, so the truth is known. The χ² baseline appears only where its assumptions hold."
)
