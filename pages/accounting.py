import streamlit as st

from audit_core.privacy.claims import Claim
from audit_core.report import lesson_charts, study_charts
from audit_core.studies import planning
from audit_core.ui import audits, controls, shell
from audit_core.ui.text import chart, heading

shell.enter(__file__)
heading(
    "One promise, three notations",
    "Notice that the detour through ρ makes MST and AIM add more noise than their ε needs.",
)
given, delta = controls.current("given"), controls.current("delta")
known = "epsilon" if given == "budget" else given
converted = planning.Conversion.given(given, controls.current(known), delta=delta)
# The same guarantee in each notation, so that changing the notation changes nothing else.
carried = {"budget": {"epsilon": converted.epsilon_via_rho}, "rho": {"rho": converted.rho}, "mu": {"mu": converted.mu}}
with st.sidebar:
    controls.control(
        "given",
        works=lambda notation: notation != "budget" or converted.epsilon_is_allowed,
        also=lambda notation: {name: float(f"{value:.9g}") for name, value in carried[notation].items()},
    )
values = controls.sidebar([known, "delta", "accuracy"])

with st.container(horizontal=True):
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

if converted.epsilon_is_allowed:
    claim = Claim(kind="gdp", epsilon=converted.epsilon_via_rho, delta=delta)
    extra = planning.extra_noise(claim)
    curves, detour = st.columns(2, gap="medium")
    with curves:
        st.markdown("**What each notation allows.** Lower is leakier.")
        chart(lesson_charts.theory_plot(claim), "The tradeoff curve of each notation")
    with detour:
        st.markdown(f"**The detour costs {extra:.0%} more noise.** The direct μ is {claim.mu_direct:.4g}.")
        costs = audits.remembered(("detour", claim), lambda: planning.detour_costs(epsilon=claim.epsilon, delta=delta))
        chart(study_charts.detour_plot(costs, claim.epsilon, extra), "The extra noise by ε")
else:
    st.caption("The charts need an ε from 0.001 to 100.")

st.subheader(f"The largest ε that keeps an attacker under {values['accuracy']:g}%", anchor=False)
gaussian, anything = planning.epsilons_for_accuracy(accuracy=values["accuracy"] / 100, delta=delta)
with st.container(horizontal=True):
    for label, epsilon, words in (
        ("MST or AIM, fixed graph", gaussian.epsilon_via_rho, "Gaussian noise, calibrated through ρ."),
        ("Gaussian, calibrated directly", gaussian.epsilon_direct, "The same noise, without the detour."),
        ("Any (ε, δ) mechanism", anything, "If nothing is known but ε and δ. None: δ alone allows more."),
    ):
        st.metric(label, "none" if epsilon is None else f"{planning.rounded_down(epsilon):g}", help=words)
