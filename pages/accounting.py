import math

import streamlit as st

from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies import lesson_charts, study_charts
from audit_core.questions.plan import budgets
from audit_core.ui import shell
from audit_core.ui.jobs import audits
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import chart, heading

shell.enter(__file__)
heading(
    "One promise, three notations",
    "Notice that the detour through ρ makes MST and AIM add more noise than their ε needs.",
)
given, delta = controls.current("given"), controls.current("delta")
known = "epsilon" if given == "budget" else given
converted = budgets.Conversion.given(given, controls.current(known), delta=delta)


def carried(notation: str) -> dict[str, float]:
    """The same guarantee in another notation. A setting that already says as much is left as it is."""
    name, value = {
        "budget": ("epsilon", float(f"{converted.epsilon_via_rho:.7g}")),
        "rho": ("rho", float(f"{converted.rho:.12g}")),
        "mu": ("mu", float(f"{converted.mu:.12g}")),
    }[notation]
    return {} if math.isclose(value, controls.current(name), rel_tol=1e-6) else {name: value}


with st.sidebar:
    controls.control(
        "given",
        works=lambda notation: notation != "budget" or converted.epsilon_is_allowed,
        also=carried,
    )
values = controls.sidebar([known, "delta", "accuracy"])

figures, curves = st.columns([5, 4], gap="medium")
with figures.container(horizontal=True):
    st.metric(
        "ε, through ρ",
        f"{converted.epsilon_via_rho:.4g}",
        help="The ε that MST and AIM advertise for this noise.",
    )
    st.metric("ρ", f"{converted.rho:.4g}", help="The zCDP budget that they spend.")
    st.metric("Implied μ", f"{converted.mu:.4g}", help="√(2ρ), which holds where every step is Gaussian.")
    st.metric(
        "ε, if Gaussian",
        f"{converted.epsilon_direct:.4g}",
        help="The smaller ε that the same noise really meets.",
    )
    st.metric(
        "Best attacker",
        f"{converted.accuracy:.1%}",
        help="How often the best attacker is right. A coin gets 50%.",
    )

figures.subheader(
    f"The largest ε that keeps an attacker under {values['accuracy']:g}%, at δ = {delta:.4g}", anchor=False
)
accuracy = values["accuracy"] / 100
largest = audits.remembered(
    ("largest", accuracy, delta), lambda: budgets.epsilons_for_accuracy(accuracy=accuracy, delta=delta)
)
with figures.container(horizontal=True):
    for label, epsilon, words in (
        ("MST or AIM, whole", largest.whole, "They also select their marginals, and so promise only ρ-zCDP."),
        ("MST or AIM, fixed graph", largest.fixed_graph, "Gaussian noise, calibrated through ρ."),
        ("Gaussian, calibrated directly", largest.gaussian, "The same noise, without the detour."),
        ("Any (ε, δ) mechanism", largest.anything, "If nothing is known but ε and δ."),
    ):
        shown = "none" if epsilon is None else f"{budgets.rounded_down(epsilon):g}"
        st.metric(label, shown, help=f"{words} None means that at this δ even the least ε allows more.")

if converted.epsilon_is_allowed:
    claim = Claim(kind="gdp", epsilon=converted.epsilon_via_rho, delta=delta)
    extra = budgets.extra_noise(claim)
    source = f"Exact, for ε = {claim.epsilon:.4g}, δ = {delta:.4g}"
    with curves:
        st.markdown("**What each notation allows.** Lower is leakier.")
        chart(lesson_charts.theory_plot(claim), "The tradeoff curve of each notation", source)
        st.markdown(f"**The detour costs {extra:.0%} more noise.** The direct μ is {claim.mu_direct:.4g}.")
        costs = audits.remembered(("detour", claim), lambda: budgets.detour_costs(epsilon=claim.epsilon, delta=delta))
        chart(study_charts.detour_plot(costs, claim.epsilon, extra), "The extra noise by ε", source)
else:
    st.caption("The charts need an ε from 0.001 to 100.")
