"""A visitor's file. It and all that is made from it stay in that visitor's session."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import plain

Value = TypeVar("Value")
TEXT_ENDINGS = ("csv", "tsv", "txt")
TABLE_ENDINGS = (*TEXT_ENDINGS, "gz", "parquet", "xlsx", "dta")
OF_THE_TABLE = ("kept", "row", "unit", "decimal")  # the controls that go with the one table that all pages share


@dataclass(frozen=True)
class Upload:
    """A file as it was uploaded. Its `identity` differs for each upload, even of the same bytes."""

    name: str
    identity: str
    data: bytes


def _mark(kind: str, given: bool) -> None:
    kinds = set(controls.current("uploads").split(",")) - {kind, ""}
    controls.change(uploads=",".join(sorted(kinds | {kind} if given else kinds)))


def held(kind: str) -> Upload | None:
    """The file of this kind that the visitor has given, on any page."""
    return st.session_state.get(f"upload:{kind}")


def identity(kind: str) -> str:
    """Of that file; empty if there is none."""
    return file.identity if (file := held(kind)) else ""


def hold_made(kind: str, name: str, data: bytes) -> None:
    """Hold a file that the visitor made on a page, as if they had uploaded it."""
    st.session_state[f"upload:{kind}"] = Upload(name, uuid.uuid4().hex, data)
    st.session_state[f"made:{kind}"] = identity(kind)  # a new widget, since the old one would show the old file
    st.session_state.pop(f"lost:{kind}", None)
    _mark(kind, True)


def is_lost(kind: str) -> bool:
    """Whether the address was about a file of this kind that the visitor no longer has, as after a reload."""
    is_in_address = kind in controls.current("uploads").split(",")
    return not held(kind) and (is_in_address or f"lost:{kind}" in st.session_state)


def upload(
    kind: str,
    label: str,
    words: str,
    endings: Sequence[str],
    belongings: Sequence[str] = (),
    megabytes: int | None = None,
) -> Upload | None:
    """Streamlit forgets a file when its page is left, so it is held here until the visitor removes it.

    `belongings` are the controls that describe this file, and that go with it. `megabytes` is its reader's limit,
    where that is below the server's.
    """
    state = st.session_state
    widget, slot = f"uploader:{kind}{state.get(f'made:{kind}', '')}", f"upload:{kind}"

    def hold() -> None:
        file = state.get(widget)
        state[slot] = file and Upload(file.name, file.file_id, file.getvalue())
        state.pop(f"lost:{kind}", None)
        controls.reset(*belongings)
        _mark(kind, bool(file))

    if kind in controls.current("uploads").split(",") and not state.get(slot):
        hold()
        state[f"lost:{kind}"] = True
    in_widget = st.file_uploader(
        label, type=list(endings), help=words, key=widget, on_change=hold, max_upload_size=megabytes
    )
    if is_lost(kind):
        st.warning("The address was about a file of yours, which is not kept past a reload. Upload it again.")
    if (file := held(kind)) and not in_widget:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Using {file.name}"), width="content")
            st.button("Remove", on_click=hold, help="Forget this file.", key=f"remove:{kind}")
    return file


def decimal_mark(name: str) -> str:
    """The decimal mark that the control `name` is set to, or empty if the file is to show it."""
    return "" if (mark := controls.current(name)) == "auto" else mark


def kept(slot: str, key: object, compute: Callable[[], Value]) -> Value:
    """The last value computed for `slot`, if it was for the same key."""
    last = st.session_state.get(f"kept:{slot}")
    if not last or last[0] != key:
        with st.spinner("Working on your file"):
            last = st.session_state[f"kept:{slot}"] = (key, compute())
    return last[1]
