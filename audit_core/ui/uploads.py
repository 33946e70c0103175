"""A visitor's file. It and all that is made from it stay in that visitor's session."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from audit_core.ui import controls

Value = TypeVar("Value")


@dataclass(frozen=True)
class Upload:
    name: str
    identity: str
    data: bytes
    is_sample: bool = False


def upload(label: str, words: str, sample_name: str, sample: Callable[[], bytes]) -> Upload:
    if file := st.file_uploader(label, type=["csv", "tsv", "txt"], help=words):
        return Upload(file.name, file.file_id, file.getvalue())
    return Upload(sample_name, sample_name, sample(), is_sample=True)


def decimal_mark() -> str:
    return "" if (mark := controls.current("decimal")) == "auto" else mark


def kept(slot: str, key: Hashable, compute: Callable[[], Value]) -> Value:
    """The last value computed for `slot`, if it was for the same key."""
    last = st.session_state.get(f"kept:{slot}")
    if not last or last[0] != key:
        with st.spinner("Reading the file"):
            last = st.session_state[f"kept:{slot}"] = (key, compute())
    return last[1]
