"""Showing text and charts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from audit_core.errors import InputError
from audit_core.present.plot import Plot, source_title
from audit_core.present.style import Chart
from audit_core.ui.widgets.control_kinds import Number, OneOf
from audit_core.ui.widgets.settings import CONTROLS

_FLAG = re.compile(r" \((?:--([a-z-]+)|tight-audit ([a-z]+))( [^()]*)?\)")
_CONTROLS_OF_FLAGS = {
    "decimal": ("decimal", "file_decimal"),
    "minutes": ("minutes", "review_minutes"),
    "relation": ("relation", "file_relation"),
    "runs": ("runs", "hunt_runs"),
    "synthetic-rows": ("synthetic_rows", "table_rows"),
}
UNIT_LABEL = "Who is a person?"
_PLACES_OF_COMMANDS = {"trace": "the page Test a generator", "split": "see below"}
# Streamlit's own spacing would push the charts off a projector's screen.
_COMPACT = {
    "padding": {"left": 6, "top": 4, "right": 8, "bottom": 6},
    "config": {"axis": {"labelPadding": 5, "titlePadding": 8}, "legend": {"padding": 2}},
}


def _for_a_page(flag: re.Match[str]) -> str:
    name, command = flag[1], flag[2]
    if command:
        return f" ({_PLACES_OF_COMMANDS[command]})" if command in _PLACES_OF_COMMANDS else ""
    on_this_page = st.session_state.get("used", CONTROLS)
    if name in ("person", "rows-per-person") and "unit" in on_this_page:
        return f" (the control {UNIT_LABEL})"
    for address in _CONTROLS_OF_FLAGS.get(name, [name.replace("-", "_")]):
        if address in on_this_page and isinstance(control := CONTROLS.get(address), Number | OneOf):
            return f" (the control {control.label})"
    return ""


def plain(text: str) -> str:
    """`text`, escaped so that Streamlit shows it as it is. Labels and alerts render Markdown, images and emoji codes.

    A flag or a command in brackets becomes the name of its control or its page, or is dropped if there is none.
    """
    text = _FLAG.sub(_for_a_page, text)
    # Links, addresses and emoji are found after escapes are undone; a word joiner breaks them invisibly.
    joined = re.sub(r"([:@])(?=\S)|(www)(?=\.)", lambda match: match[0] + "\u2060", " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def bullets(lines: Iterable[str]) -> None:
    """Draw a list of lines that are shown as they are, not as Markdown."""
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def heading(title: str, notice: str) -> None:
    """Draw a page's title, and under it what to notice on the page. `notice` is Markdown, and is not escaped."""
    st.title(title, anchor=False)
    st.markdown(notice)


def chart(drawn: Plot | Chart, description: str, source: str = "") -> None:
    """Draw a Plot or an Altair chart at full width. `description` is what a screen reader says.

    The `source` is written into the chart, so that it goes with a download. A Plot may bring its own.
    """
    spec = drawn.spec() if isinstance(drawn, Plot) else drawn.to_dict(validate=False)
    st.vega_lite_chart(spec=spec | source_title(source) | _COMPACT, width="stretch", alt=description)


def table(rows: Iterable[Mapping[str, object]]) -> None:
    """Draw rows of plain text under their keys. Unlike a dataframe, it wraps on a narrow screen."""
    st.table([{plain(name): plain(str(cell)) for name, cell in row.items()} for row in rows], hide_index=True)


def command(text: str) -> None:
    """Draw a shell command in a box that it can be copied from."""
    st.code(text, language=None, wrap_lines=True)  # highlighting would make its flags too faint to read


@contextmanager
def errors_shown_here() -> Iterator[None]:
    """Show an InputError from the block in its place, and let the rest of the page go on."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)))
