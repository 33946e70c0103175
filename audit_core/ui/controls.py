"""A visitor's settings: kept across pages, mirrored in the URL, and drawn as widgets.

Streamlit's own binding to the URL is not used, because it turns an invalid value into the default in silence.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from audit_core.checks import InputError
from audit_core.ui.settings import CONTROLS, Choice, Number, Values, defaults
from audit_core.ui.text import plain

_MOST_BUTTON_LETTERS = 26  # a longer row of choices becomes a menu


def _values() -> dict[str, Any]:
    return st.session_state.setdefault("values", defaults())


def change(**settings: Any) -> None:
    _values().update(settings)
    st.session_state["problems"] = []
    _write_link()  # here too, because a control inside a fragment reruns nothing else


def _write_link() -> None:
    usual = defaults()
    link = st.session_state["link"] = {name: str(value) for name, value in _values().items() if value != usual[name]}
    if st.query_params.to_dict() != link:
        st.query_params.from_dict(link)


def follow_link(page: str) -> None:
    """Read the URL if someone else wrote it, then write it, and report what could not be used."""
    linked, state = st.query_params.to_dict(), st.session_state
    moved = state.get("page", page) != page  # changing page empties the URL, but the settings stay
    if linked != state.get("link") and (linked or not moved):
        state.update(values=defaults(), problems=[])
        for name, text in linked.items():
            try:
                if name not in CONTROLS:
                    raise InputError("There is no such setting.")
                _values()[name] = CONTROLS[name].parse(text)
            except InputError as error:
                state["problems"].append(f"The link's {name[:40]} was not used. {str(error)[:300]}")
    state["page"] = page
    _write_link()
    for problem in state["problems"]:
        st.warning(plain(problem), icon=":material/error:")


def _take(name: str) -> None:
    change(**{name: st.session_state[f"widget:{name}"]})


def _allowed(control: Number) -> set[float]:
    allowed = set()
    for stop in control.stops:
        with suppress(InputError):
            allowed.add(control.parse(str(stop)))
    return allowed


def _written(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.10g}"


def control(name: str) -> Any:
    """Draw one control here, and give its value."""
    spec, value = CONTROLS[name], _values()[name]
    assert isinstance(spec, Number | Choice)
    st.session_state[f"widget:{name}"] = value
    shared: dict[str, Any] = {"key": f"widget:{name}", "help": spec.help, "on_change": _take, "args": (name,)}
    if isinstance(spec, Number):
        st.select_slider(spec.label, sorted(_allowed(spec) | {value}), format_func=_written, **shared)
    elif sum(map(len, spec.options.values())) <= _MOST_BUTTON_LETTERS and len(spec.options) <= 3:
        st.segmented_control(
            spec.label, list(spec.options), format_func=spec.options.__getitem__, required=True, **shared
        )
    else:
        st.selectbox(spec.label, list(spec.options), format_func=spec.options.__getitem__, **shared)
    return value


def _take_typed(name: str) -> None:
    try:
        change(**{name: CONTROLS[name].parse(st.session_state[f"typed:{name}"].strip())})
    except InputError as error:
        st.session_state["problems"] = [f"{str(error)[:300]} The setting was left as it was."]


def sidebar(main: Sequence[str], more: Sequence[str] = ()) -> Values:
    """Draw the controls that this page heeds, and give every setting."""
    with st.sidebar:
        for name in main:
            control(name)
        if more:
            with st.expander("More settings"):
                for name in more:
                    control(name)
        with st.expander("Type exact values"):
            for name in (*main, *more):
                if isinstance(spec := CONTROLS[name], Number):
                    st.session_state[key := f"typed:{name}"] = str(_values()[name])
                    st.text_input(spec.label, key=key, help=spec.help, on_change=_take_typed, args=(name,))
    return dict(_values())


def current(name: str) -> Any:
    return _values()[name]
