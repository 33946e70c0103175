"""Showing text and charts."""

import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import streamlit as st

from audit_core.checks import InputError
from audit_core.report.style import Chart

_serials: WeakKeyDictionary[object, str] = WeakKeyDictionary()  # unlike id(), never used twice


def plain(text: str) -> str:
    """For Streamlit's labels and alerts, which render Markdown, images and emoji codes."""
    # Links, addresses and emoji are found after escapes are undone; a word joiner breaks them invisibly.
    joined = re.sub(r"([:@])(?=\S)|(www)(?=\.)", lambda match: match[0] + "\u2060", " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def bullets(lines: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def heading(title: str, notice: str) -> None:
    st.title(title, anchor=False)
    st.markdown(notice)


def chart(drawn: Chart, description: str) -> None:
    # Streamlit's own spacing would push the legends off a projector's screen.
    compact = drawn.configure_axis(labelPadding=5, titlePadding=8).configure_legend(offset=6, padding=2)
    st.altair_chart(compact, width="stretch", alt=description)


def shared_chart(source: object, variant: str, draw: Callable[[], Chart], description: str) -> None:
    """Built once however many visitors see it. Altair takes a tenth of a second, and a room polls every second."""
    _replayed(_serials.setdefault(source, uuid.uuid4().hex), variant, draw, description)


@st.cache_data(max_entries=200, ttl=300, show_spinner=False)
def _replayed(serial: str, variant: str, _draw: Callable[[], Chart], description: str) -> None:
    chart(_draw(), description)


@contextmanager
def errors_shown_here() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)))
