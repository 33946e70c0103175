"""A visitor's settings: kept across pages, mirrored in the URL, and drawn as widgets.

Streamlit's own binding to the URL is not used, because it turns an invalid value into the default in silence.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from audit_core.errors import InputError
from audit_core.privacy.risk import default_delta
from audit_core.ui.widgets.control_kinds import FROM_FILE, Number, OneOf, Stated
from audit_core.ui.widgets.settings import CONTROLS, GAME, Values, defaults
from audit_core.ui.widgets.text import plain

Works = Callable[[Values], bool]
_MOST_BUTTON_LETTERS = 26  # a longer row of choices becomes a menu
_ALWAYS_USED = ("axes", "uploads")  # a page reads these only once it has a chart or a file
# On this page a link's ε, δ and decimal mark are its file's, unless the link says otherwise.
_FILE_PAGE, _OF_THE_FILE = "recorded_runs", {name: f"file_{name}" for name in ("epsilon", "delta", "decimal")}


def _values() -> dict[str, Any]:
    if "values" not in st.session_state:
        st.session_state["values"] = defaults()
    return st.session_state["values"]


def current(name: str) -> Any:
    """This visitor's value of a setting in CONTROLS, whether or not the page shows it. It then counts as used."""
    st.session_state.setdefault("used", set()).add(name)
    return _values()[name]


def change(**settings: Any) -> None:
    """Set these settings, and write them to the URL.

    A change to the game itself also returns to the simulated engine, until the new game is played on dpmm.
    """
    if any(name in GAME and value != _values()[name] for name, value in settings.items()):
        reset("engine", "take")
    _values().update(settings)
    st.session_state.update(problems=[], refused={})
    _write_link()  # here too, because a control inside a fragment reruns nothing else


def reset(*names: str) -> None:
    """Put these settings back to their defaults, as `change` would."""
    change(**{name: CONTROLS[name].default for name in names})


def _write_link() -> None:
    usual = defaults()
    link = {name: str(value) for name, value in _values().items() if value != usual[name]}
    if st.session_state.get("page") == _FILE_PAGE:
        link |= {own: str(_values()[own]) for name, own in _OF_THE_FILE.items() if name in link}
    st.session_state["link"] = link
    if st.query_params.to_dict() != link:
        st.query_params.from_dict(link)


def follow_link(page: str) -> None:
    """Read the URL if someone else wrote it, then write it, and report what could not be used."""
    linked, state = st.query_params.to_dict(), st.session_state
    moved = state.get("page", page) != page  # changing page empties the URL, but the settings stay
    state["used"] = set()
    if moved:
        state["linked"] = set()
    if linked != state.get("link") and (linked or not moved):
        state.update(values=defaults(), problems=[], refused={}, linked=set(linked))
        if page == _FILE_PAGE:
            linked = {own: linked[name] for name, own in _OF_THE_FILE.items() if name in linked} | linked
        for name, text in linked.items():
            try:
                if name not in CONTROLS:
                    raise InputError("There is no such setting.")
                _values()[name] = CONTROLS[name].parse(text)
                # The address is about to drop a δ that equals its control's default, though it was asked for.
                if f"{name}_from" in CONTROLS and _values()[name] == CONTROLS[name].default and page != _FILE_PAGE:
                    _values()[f"{name}_from"] = "set"
            except InputError as error:
                state["problems"].append(f"The link's {name[:40]} was not used. {str(error)[:300]}")
    state["page"] = page
    _write_link()
    for problem in state["problems"]:
        st.warning(plain(problem), icon=":material/error:")


def report_unused() -> None:
    """Once the page has run, name the settings that came in a link and that it made no use of."""
    state, usual = st.session_state, defaults()
    exempt = {*_ALWAYS_USED, *(_OF_THE_FILE if state["page"] == _FILE_PAGE else ())}
    unused = [name for name in usual if name in state.get("linked", set()) - state["used"] - exempt]
    if given := [f"{name}={_values()[name]}"[:60] for name in unused if _values()[name] != usual[name]]:
        words = f"Not used on this page with these settings, but kept for others: {', '.join(given)}."
        st.markdown(f":material/link_off: {plain(words)}")


def _take(name: str, also: Callable[[Any], Values] | None) -> None:
    value = st.session_state[f"widget:{name}"]
    settings = {name: value}
    if also:
        settings.update(also(value))
    change(**settings)


def _stops(control: Number) -> set[float]:
    allowed = set()
    for stop in control.stops:
        with suppress(InputError):
            allowed.add(control.parse(str(stop)))
    return allowed


def _written(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


def control(
    name: str, works: Callable[[Any], bool] = lambda _: True, also: Callable[[Any], Values] | None = None
) -> Any:
    """Draw one control here, and give its value. It offers what `works`; a change sets what `also` gives too."""
    spec, value = CONTROLS[name], current(name)
    if isinstance(spec, Stated):
        return _typed(name, spec)
    assert isinstance(spec, Number | OneOf)
    if isinstance(spec, Number) and not spec.stops:
        return _count(name, spec)
    every = sorted(_stops(spec) | {value}) if isinstance(spec, Number) else list(spec.options)
    offered = [option for option in every if option == value or works(option)]
    words = spec.help
    if offered != every:
        words += " Values that the other settings rule out are not offered."
    st.session_state[f"widget:{name}"] = value
    shared: dict[str, Any] = {"key": f"widget:{name}", "help": words, "on_change": _take, "args": (name, also)}
    if isinstance(spec, Number) and len(offered) > 1:
        st.select_slider(spec.label, offered, format_func=_written, **shared)
    elif isinstance(spec, Number):
        st.selectbox(spec.label, offered, format_func=_written, **shared)
    elif sum(map(len, spec.options.values())) <= _MOST_BUTTON_LETTERS and len(spec.options) <= 3:
        st.segmented_control(spec.label, offered, format_func=spec.options.__getitem__, required=True, **shared)
    else:
        st.selectbox(spec.label, offered, format_func=spec.options.__getitem__, **shared)
    return value


def _take_typed(name: str) -> None:
    try:
        change(**{name: CONTROLS[name].parse(str(st.session_state[f"typed:{name}"]).strip())})
    except InputError as error:
        st.session_state["refused"] = {name: f"{str(error)[:300]} The setting was left as it was."}
        st.toast(plain(st.session_state["refused"][name]), icon=":material/error:", duration="long")


def _typed(name: str, spec: Number | Stated) -> Any:
    key = f"typed:{name}"
    st.session_state[key] = "" if current(name) == FROM_FILE else str(current(name))
    hint = "The file's own" if isinstance(spec, Stated) else None
    st.text_input(spec.label, key=key, help=spec.help, on_change=_take_typed, args=(name,), placeholder=hint)
    _show_refusal(name)
    return current(name)


def _count(name: str, spec: Number) -> Any:
    st.session_state[key := f"typed:{name}"] = current(name)
    st.number_input(spec.label, step=1, key=key, help=spec.help, on_change=_take_typed, args=(name,))
    _show_refusal(name)
    return current(name)


def _show_refusal(name: str) -> None:
    if problem := st.session_state.get("refused", {}).get(name):
        st.warning(plain(problem), icon=":material/error:")


def budget_start() -> str:
    """Draw the choice between a tolerable risk and an ε, and give the name of the control that goes with it."""
    state, usual = st.session_state, CONTROLS["epsilon"].default
    # An ε that came with a link, or from another page, was chosen by the visitor.
    if current("plan_from") == "risk" and (_values()["epsilon"] != usual or "epsilon" in state.get("linked", ())):
        change(plan_from="epsilon")
        state["linked"].discard("epsilon")

    def carried(start: str) -> Values:
        state["linked"].discard("epsilon")
        return {"epsilon": usual if start == "risk" else state.get("epsilon of the risk", usual)}

    with st.sidebar:
        return "accuracy" if control("plan_from", also=carried) == "risk" else "epsilon"


def offer_epsilon(epsilon: float) -> None:
    """Where a tolerable risk led to this ε: a button that hands it to the pages which take an ε alone."""
    if current("plan_from") == "risk":
        st.session_state["epsilon of the risk"] = epsilon
        words = "What ε buys and Review share the tolerable risk already. This gives its ε to the other pages too."
        settings = {"plan_from": "epsilon", "epsilon": epsilon}
        st.sidebar.button(f"Use ε = {epsilon:g} on every page", on_click=change, kwargs=settings, help=words)


def _choose_delta(name: str) -> bool:
    """Draw the choice between the table's δ and one that is set with the control `name`. Says whether it is set."""
    choice, usual = f"{name}_from", CONTROLS[name].default
    # A δ that came with a link, or from another page, was chosen by the visitor.
    if current(choice) == "table" and current(name) != usual:
        change(**{choice: "set"})
    return bool(control(choice, also=lambda how: {name: default_delta() if how == "set" else usual}) == "set")


def heeded(names: Sequence[str]) -> Values:
    """These settings, and the default of every other: what a page does not show must not steer it."""
    return defaults() | {name: current(name) for name in names}


def sidebar(
    main: Sequence[str], more: Sequence[str] = (), works: Works = lambda _: True, *, delta_by_table: str = ""
) -> Values:
    """Draw the controls that this page heeds, and give their values.

    Those in `more` are folded away. A control offers a value only if the settings would then pass `works`.
    On a page about a visitor's table, `delta_by_table` names the control of δ. Its value is None, for the library's
    default, until the visitor sets one.
    """
    values = dict(heeded((*main, *more)))
    stuck = not works(values)  # then no single change may be enough, so every value is offered

    def draw(name: str) -> None:
        if name == delta_by_table and not _choose_delta(name):
            values[name] = None
        else:
            control(name, lambda option: stuck or works({**values, name: option}))

    with st.sidebar:
        for name in main:
            draw(name)
        # Drawn only while open: a browser spends as long on a hidden widget as on any other.
        if more:
            box = st.expander("More settings", key="more settings", on_change="rerun")
            if box.open:
                with box:
                    for name in more:
                        draw(name)
        box = st.expander("Type exact values", key="exact values", on_change="rerun")
        if box.open:
            with box:
                for name in (*main, *more):
                    spec = CONTROLS[name]
                    if isinstance(spec, Number) and spec.stops and values[name] is not None:
                        _typed(name, spec)
    return values
