"""Pinned results. A pin is its settings, so a link carries it and the audit is simply played again."""

import pandas as pd
import streamlit as st

from audit_core.analysis import Analysis
from audit_core.auditing import Audit
from audit_core.bounds.empirical import tradeoff_curve
from audit_core.checks import InputError
from audit_core.report import charts
from audit_core.ui import audits, controls
from audit_core.ui.settings import CONTROLS, MOST_PINS, PINS, Values, game_of
from audit_core.ui.text import chart


def _audit(pin: Values) -> Audit:
    if not audits.is_quick(game := game_of(pin), pin["runs"]):
        raise InputError("This game is too long to compare here. Use fewer runs, or the Audit page.")
    return audits.judged(audits.quick_play(game, pin["runs"]), Analysis(threat=pin["threat"], method=pin["method"]))


def _differences(pin: Values, shown: list[Values]) -> str:
    differing = [name for name in PINS.names if len({other[name] for other in shown}) > 1] or ["epsilon"]
    return ", ".join(f"{getattr(CONTROLS[name], 'label', name)} {pin[name]}" for name in differing)


def show_pins(values: Values) -> None:
    pinned = PINS.unpack(values["pins"])
    is_pinned = PINS.pack([values]) in [PINS.pack([pin]) for pin in pinned]
    st.markdown("Pin these settings, move a control, and compare the curves.")
    with st.container(horizontal=True):
        st.button(
            "Pin this result",
            icon=":material/keep:",
            on_click=controls.change,
            kwargs={"pins": PINS.pack([*pinned, values])},
            disabled=is_pinned or len(pinned) >= MOST_PINS or not audits.is_quick(game_of(values), values["runs"]),
            help=f"Keep this curve on the chart. There is room for {MOST_PINS}.",
        )
        st.button(
            "Clear pins",
            on_click=controls.change,
            kwargs={"pins": ""},
            disabled=not pinned,
            help="Remove them all.",
        )
    named = ({} if is_pinned else {"Now": values}) | {f"Pin {number}": pin for number, pin in enumerate(pinned, 1)}
    judged = {name: _audit(pin) for name, pin in named.items()}
    curves = {name: tradeoff_curve(audit.scores, 0.9) for name, audit in judged.items() if audit.scores}
    chart(charts.overlay_chart(curves), "The tradeoff curves of the pinned results")
    table = pd.DataFrame(
        {
            "Curve": name,
            "Settings": _differences(named[name], list(named.values())),
            "μ_emp": f"{audit.mu_emp:.3f}",
            "Implied μ": f"{audit.claim.mu_implied:.3f}",
        }
        for name, audit in judged.items()
    )
    st.table(table, hide_index=True)  # unlike a dataframe, it wraps long settings
