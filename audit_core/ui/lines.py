"""Keeping or dropping the lines of an uploaded table that may be no records. Only its uploader sees them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from audit_core.checks import InputError
from audit_core.tables.line_choice import DoubtfulLines
from audit_core.tables.line_numbers import write_lines
from audit_core.tables.own_table import LIMITS, Source, open_table
from audit_core.tables.sheet import read_sheet
from audit_core.ui import uploads
from audit_core.ui.text import plain

KEEP, DROP = "keep_lines", "drop_lines"
_MOST_SHOWN = 8
_MOST_LETTERS = 80


def _decisions(file: uploads.Upload) -> dict[int, str]:
    """KEEP or DROP by line. They go with this upload, and so stay out of the address, which outlives it."""
    return uploads.kept("line decisions", file.identity, dict)


def _decide(file: uploads.Upload, lines: Sequence[int], decision: str) -> None:
    _decisions(file).update(dict.fromkeys(lines, decision))


def chosen_lines(file: uploads.Upload) -> dict[str, str]:
    """The arguments of `open_table` that repeat the visitor's decisions."""
    decisions = _decisions(file)
    by_option = {option: [line for line in decisions if decisions[line] == option] for option in (KEEP, DROP)}
    return {option: write_lines(lines) for option, lines in by_option.items() if lines}


def _open(file: uploads.Upload) -> Source | DoubtfulLines:
    try:
        return open_table(file.data, **chosen_lines(file))
    except DoubtfulLines as doubt:
        return doubt


def open_upload(file: uploads.Upload) -> Source:
    """The table, once the visitor has decided on each doubtful line. Until then it asks, and raises InputError."""
    _show_decisions(file)
    opened = uploads.kept("source", (file.identity, chosen_lines(file)), partial(_open, file))
    if isinstance(opened, DoubtfulLines):
        _ask(file, opened.lines)
        raise InputError("Nothing is audited until each of these lines is kept or dropped.")
    return opened


def _show_decisions(file: uploads.Upload) -> None:
    if not (chosen := chosen_lines(file)):
        return
    titles = {KEEP: "Lines kept", DROP: "Lines dropped"}
    words = " ".join(f"{titles[option]}: {lines.replace(',', ', ')}." for option, lines in chosen.items())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(words), width="content")
        st.button("Undo", on_click=_decisions(file).clear, help="Decide on these lines again.")


def _ask(file: uploads.Upload, lines: Sequence[int]) -> None:
    sheet = uploads.kept("whole sheet", file.identity, partial(read_sheet, file.data, LIMITS))
    with st.container(border=True):
        st.markdown("**Are these lines records?** They do not fit the others, and may be totals, notes or units.")
        if len(lines) > 1:
            with st.container(horizontal=True):
                _buttons(file, lines, f" all {len(lines):,}", may_keep=not sheet.overlong.intersection(lines))
        for line in lines[:_MOST_SHOWN]:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(
                    f"Line {line}: {' | '.join(sheet.cells_on(line)).rstrip(' |')[:_MOST_LETTERS]}", width="stretch"
                )
                _buttons(file, [line], "", may_keep=line not in sheet.overlong)
        if len(lines) > _MOST_SHOWN:
            st.caption(f"And {len(lines) - _MOST_SHOWN:,} more, which follow as you decide on these.")
        if sheet.overlong.intersection(lines):
            st.caption(plain(sheet.ragged_problem(min(sheet.overlong.intersection(lines)))))


def _buttons(file: uploads.Upload, lines: Sequence[int], which: str, *, may_keep: bool) -> None:
    for verb, decision, words, allowed in (
        ("Drop", DROP, "Leave out of the table. Your file is not changed.", True),
        ("Keep", KEEP, "Read as a record.", may_keep),
    ):
        key = f"{decision}:{write_lines(lines)}"
        st.button(verb + which, key, words, on_click=_decide, args=(file, lines, decision), disabled=not allowed)
