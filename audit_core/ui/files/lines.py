"""Opening an uploaded table, and asking about its lines that may be no records. Only its uploader sees them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import streamlit as st

from audit_core.errors import InputError
from audit_core.tables.files.header import UnclearHeader
from audit_core.tables.files.line_choice import DoubtfulLines
from audit_core.tables.files.line_numbers import write_lines
from audit_core.tables.files.sheet import Limits, Sheet, read_sheet
from audit_core.tables.own_table import UPLOAD_LIMITS, Source, open_table
from audit_core.ui.files import uploads
from audit_core.ui.files.uploads import Upload
from audit_core.ui.widgets.text import plain

_KEEP, _DROP = "keep_lines", "drop_lines"
_MOST_SHOWN = 8
_MOST_LETTERS = 80
_Decisions = dict[int, str]  # _KEEP or _DROP, by line


@dataclass(frozen=True)
class Opened:
    """An upload whose doubtful lines have been decided on."""

    file: Upload
    source: Source
    lines: dict[str, str]  # the arguments of `open_table` that repeat those decisions

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for equal files and decisions."""
        return (self.file.identity, *self.lines.items())


def open_upload(
    kind: str, file: Upload, limits: Limits = UPLOAD_LIMITS, *, names: Sequence[str] = (), ask: bool = True
) -> Opened:
    """The upload of this `kind`, once each doubtful line is decided on. Until then it asks, and raises InputError.

    `names` and `ask` are those of `open_table`.
    """
    # Decisions go with this upload, and so stay out of the address, which outlives it.
    decisions = uploads.kept(f"line decisions:{kind}", file.identity, _Decisions)
    by_option = {option: [line for line in decisions if decisions[line] == option] for option in (_KEEP, _DROP)}
    chosen = {option: write_lines(lines) for option, lines in by_option.items() if lines}

    def source_or_doubt() -> Source | DoubtfulLines | UnclearHeader:
        keep, drop = chosen.get(_KEEP), chosen.get(_DROP)
        try:
            return open_table(file.data, limits, keep_lines=keep, drop_lines=drop, names=names, ask=ask)
        except (DoubtfulLines, UnclearHeader) as doubt:
            return doubt

    if chosen:
        titles = {_KEEP: "Lines kept", _DROP: "Lines dropped"}
        words = " ".join(f"{titles[option]}: {lines.replace(',', ', ')}." for option, lines in chosen.items())
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"{file.name}: {words}"), width="content")
            st.button("Undo", f"undo:{kind}", "Decide on these lines again.", on_click=decisions.clear)
    source = uploads.kept(f"source:{kind}", (file.identity, chosen, names, limits), source_or_doubt)
    if isinstance(source, UnclearHeader):
        _ask_about_header(file, source.line, limits, decisions)
        raise InputError("If that line is a record, add a header row to the file, and upload it again.")
    if isinstance(source, DoubtfulLines):
        read = partial(read_sheet, file.data, limits, kept=list(decisions), names=names)
        _ask_about_lines(kind, uploads.kept(f"whole sheet:{kind}", file.identity, read), source.lines, decisions)
        raise InputError("Nothing is audited until each of these lines is kept or dropped.")
    return Opened(file, source, chosen)


def _ask_about_header(file: Upload, line: int, limits: Limits, decisions: _Decisions) -> None:
    with st.container(border=True):
        st.markdown(f"**Does line {line} hold the column names?** It may be a record, and names are shown in results.")
        with suppress(InputError):  # whatever else is wrong with the file is said once this is settled
            st.text(f"Line {line}: {' | '.join(read_sheet(file.data, limits, kept=[line]).columns)[:_MOST_LETTERS]}")
        st.button("These are column names", f"header:{file.identity}", on_click=decisions.update, args=({line: _KEEP},))


def _ask_about_lines(kind: str, sheet: Sheet, lines: Sequence[int], decisions: _Decisions) -> None:
    def buttons(about: Sequence[int], which: str = "") -> None:
        for verb, decision, words, allowed in (
            ("Drop", _DROP, "Leave out of the table. Your file is not changed.", True),
            ("Keep", _KEEP, "Read as a record.", sheet.overlong.isdisjoint(about)),
        ):
            decide = partial(decisions.update, dict.fromkeys(about, decision))
            key = f"{kind}:{decision}:{write_lines(about)}"
            st.button(verb + which, key, words, on_click=decide, disabled=not allowed)

    with st.container(border=True):
        st.markdown("**Are these lines records?** They do not fit the others, and may be totals, notes or units.")
        if len(lines) > 1:
            with st.container(horizontal=True):
                buttons(lines, f" all {len(lines):,}")
        for line in lines[:_MOST_SHOWN]:
            with st.container(horizontal=True, vertical_alignment="center"):
                cells = " | ".join(sheet.cells_on(line)).rstrip(" |")
                st.text(f"Line {line}: {cells[:_MOST_LETTERS]}", width="stretch")
                buttons([line])
        if len(lines) > _MOST_SHOWN:
            st.caption(f"And {len(lines) - _MOST_SHOWN:,} more, which follow as you decide on these.")
        if overlong := sheet.overlong.intersection(lines):
            st.caption(plain(sheet.ragged_problem(min(overlong))))
