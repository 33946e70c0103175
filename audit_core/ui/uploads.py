"""A visitor's file. It and all that is made from it stay in that visitor's session."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from audit_core.ui import controls
from audit_core.ui.text import plain

Value = TypeVar("Value")


@dataclass(frozen=True)
class Upload:
    name: str
    identity: str
    data: bytes
    is_sample: bool = False


def upload(label: str, words: str, sample_name: str, sample: Callable[[], bytes]) -> Upload:
    """Streamlit forgets a file when its page is left, so it is held here until the visitor removes it."""
    widget, slot = f"uploader:{sample_name}", f"upload:{sample_name}"

    def hold() -> None:
        file = st.session_state[widget]
        st.session_state[slot] = file and Upload(file.name, file.file_id, file.getvalue())

    in_widget = st.file_uploader(label, type=["csv", "tsv", "txt"], help=words, key=widget, on_change=hold)
    if not (held := st.session_state.get(slot)):
        return Upload(sample_name, sample_name, sample(), is_sample=True)
    if not in_widget:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Using {held.name}"), width="content")
            st.button("Remove", on_click=hold, help="Forget this file, and go back to the sample.")
    return held


def decimal_mark() -> str:
    return "" if (mark := controls.current("decimal")) == "auto" else mark


def kept(slot: str, key: Hashable, compute: Callable[[], Value]) -> Value:
    """The last value computed for `slot`, if it was for the same key."""
    last = st.session_state.get(f"kept:{slot}")
    if not last or last[0] != key:
        with st.spinner("Reading the file"):
            last = st.session_state[f"kept:{slot}"] = (key, compute())
    return last[1]
