"""A form in which a visitor declares their table's schema."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from audit_core.errors import InputError
from audit_core.subjects.option_text import read_option
from audit_core.tables.schema import CATEGORY, DATE, NUMBER, Column
from audit_core.tables.schema_draft import Entries, draft_of, schema_lines
from audit_core.tables.schema_source import parse_schema
from audit_core.ui.files import downloads, uploads
from audit_core.ui.files.tables import Chosen
from audit_core.ui.widgets.text import errors_shown_here, plain

_FILE = "schema.json"


def _as_file(entries: Entries) -> bytes:
    return "\n".join([*schema_lines(entries), ""]).encode()


def _labels(column: Column, entry: Mapping[str, Any], key: str) -> list[Any]:
    written = "\n".join(map(str, entry["labels"]))
    lines = st.text_area("Labels, one on each line", written, key=f"{key}:labels").splitlines()
    labels = list(dict.fromkeys(filter(None, map(str.strip, lines))))
    is_text = any(isinstance(label, str) for label in column.labels)
    return labels if is_text else list(map(read_option, labels))


def _bound(column: Column, entry: Mapping[str, Any], end: str, key: str) -> Any:
    written = "" if entry[end] is None else str(entry[end])
    hint = "2024-01-31" if column.kind == DATE else None
    text = st.text_input(end.capitalize(), written, key=f"{key}:{end}", placeholder=hint, width=150).strip()
    if not text:
        return None
    return text if column.kind == DATE else read_option(text)


def _fields(column: Column, entry: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Draw one column's fields, which start as `entry`, and give what they hold."""
    st.markdown(f"**{plain(column.name)}** ({column.kind})")
    filled: dict[str, Any] = {"type": column.kind}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if column.kind == CATEGORY:
            filled["labels"] = _labels(column, entry, key)
        else:
            filled |= {end: _bound(column, entry, end, key) for end in ("min", "max")}
        if column.kind == NUMBER:
            filled["whole"] = st.checkbox("Whole numbers", entry.get("whole", False), key=f"{key}:whole")
        markers = entry.get("missing", False)
        filled["missing"] = st.checkbox("May be missing", bool(markers), key=f"{key}:missing") and (markers or True)
    if edges := entry.get("edges"):
        st.caption(plain(f"Its bins keep the file's inner edges: {', '.join(map(str, edges[1:-1])) or 'none'}."))
        filled["edges"] = [filled["min"], *edges[1:-1], filled["max"]]
    return filled


def _check_filled(entries: Entries) -> None:
    """The library's message for a draft speaks of JSON, which the form hides."""
    if empty := [name for name, entry in entries.items() if any(value in (None, []) for value in entry.values())]:
        raise InputError(f"Fill in the labels, or the min and the max, of: {', '.join(empty)}.")


def draw(chosen: Chosen, *, is_open: bool) -> None:
    """The declared schema to edit, or else a draft. One that fits the table is then held as if it had been uploaded."""
    schema = chosen.raw.schema
    entries = draft_of(schema) if schema.from_table else schema.described()
    title = "Declare its schema, so that the rows can be cleared" if schema.from_table else "Its schema is declared"
    with st.expander(title, expanded=is_open and schema.from_table):
        st.caption(
            "Labels and ranges that are read from the table would be published with it, outside the guarantee. Take "
            "them from public knowledge, such as a code book. To change a column's kind, its bin edges or its "
            "markers for missing values, edit the file and upload it."
        )
        with st.form("schema form", border=False, enter_to_submit=False):
            filled = {
                column.name: _fields(column, entries[column.name], f"schema:{chosen.files}:{column.name}")
                for column in schema
            }
            is_submitted = st.form_submit_button("Use this schema")
        if is_submitted:
            with errors_shown_here():
                _check_filled(filled)
                chosen.read_under(parse_schema(_as_file(filled), _FILE))
                uploads.hold_made("schema", _FILE, _as_file(filled))
                st.rerun()
        label, words = "Draft (JSON)" if schema.from_table else "Schema (JSON)", "To upload on another visit."
        name = chosen.origin.get("schema", _FILE)
        downloads.offer([downloads.Download(label, name, words, lambda: _as_file(entries))])
