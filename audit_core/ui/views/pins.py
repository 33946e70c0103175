"""Pinned results. A pin is its settings, so a link carries it and the audit is simply played again."""

import streamlit as st

from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.questions.audit.result import Result
from audit_core.questions.audit.studies import lesson_charts
from audit_core.ui.jobs import audits
from audit_core.ui.jobs.games import for_a_study, game_of
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import CONTROLS, PINS, Values, defaults
from audit_core.ui.widgets.text import chart, plain, table


def _audit(pin: Values) -> Result:
    game = game_of(pin)
    if not audits.is_quick(game, pin["runs"]):
        raise InputError("Its game is too long to compare here. Use fewer runs, or the Audit page.")
    play = audits.quick_play(game, pin["runs"])
    return audits.judged(play, Analysis(threat=pin["threat"], method=pin["method"])).result


def _differences(pin: Values, shown: list[Values]) -> str:
    """The pin's value of each setting in which the `shown` results differ, or its ε if they differ in none."""
    differing = [name for name in PINS.settings if len({other[name] for other in shown}) > 1] or ["epsilon"]
    return ", ".join(f"{getattr(CONTROLS[name], 'label', name)} {pin[name]}" for name in differing)


def show_pins(values: Values) -> None:
    """Draw the buttons that pin and clear, and the curve of the present `values` among the pinned ones."""
    pinned: list[Values] = [for_a_study(defaults() | pin) for pin in PINS.unpack(controls.current("pins"))]
    is_pinned = PINS.pack([values]) in [PINS.pack([pin]) for pin in pinned]
    st.markdown("Pin these settings, move a control, and compare the curves.")
    with st.container(horizontal=True):
        st.button(
            "Pin this result",
            icon=":material/keep:",
            on_click=controls.change,
            kwargs={"pins": PINS.pack([*pinned, values])},
            disabled=is_pinned or len(pinned) >= PINS.most or not audits.is_quick(game_of(values), values["runs"]),
            help=f"Keep this curve on the chart. There is room for {PINS.most}.",
        )
        st.button(
            "Clear pins",
            on_click=controls.change,
            kwargs={"pins": ""},
            disabled=not pinned,
            help="Remove them all.",
        )
    # A pin keeps its place in the series of colours, whatever the controls do.
    shown = dict(enumerate([values, *pinned]))
    if is_pinned:
        del shown[0]
    names = {place: f"Pin {place}" if place else "Now" for place in shown}
    settings = {place: _differences(pin, list(shown.values())) for place, pin in shown.items()}
    judged = {}
    for place, pin in shown.items():
        try:
            judged[place] = _audit(pin)
        except InputError as error:
            st.warning(plain(f"The curve “{names[place]}” is left out. {error}"))
    if not judged:
        return
    curves = {
        place: (f"{names[place]}: {settings[place]}", result.tradeoff)
        for place, result in judged.items()
        if result.tradeoff
    }
    sources = {result.source for result in judged.values()}
    source = sources.pop() if len(sources) == 1 else "Engine: simulated · the legend has the settings that differ"
    chart(lesson_charts.overlay_plot(curves), "The tradeoff curves of the pinned results", source)
    table(
        {
            "Curve": names[place],
            "Settings": settings[place],
            "μ_emp": f"{result.mu_emp:.3f}",
            "Implied μ": f"{result.mu_implied:.3f}",
        }
        for place, result in judged.items()
    )
