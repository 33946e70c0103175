"""The files of the page that checks a synthetic table. Their values are shown here, to their uploader alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import streamlit as st

from audit_core.api.checking import Split
from audit_core.checking.examples import example_tables
from audit_core.checking.pool import HOLDOUT, SYNTHETIC, TRAINING, spelling
from audit_core.checking.reading import LIMITS, Table, about, open_source, read_cells, rows_of
from audit_core.checks import InputError
from audit_core.report.records import Record
from audit_core.tables.line_choice import DoubtfulLines
from audit_core.tables.line_numbers import write_lines
from audit_core.tables.own_table import Source
from audit_core.tables.sheet import read_sheet
from audit_core.ui import controls, downloads, uploads
from audit_core.ui.downloads import Download
from audit_core.ui.text import plain
from audit_core.ui.uploads import Upload

_ENDINGS = (*uploads.TEXT_ENDINGS, "parquet")
_PRIVATE = "CSV or Parquet. It stays in this server's memory, for you alone."
_WHOLE = "whole table"
_UPLOADS = {
    SYNTHETIC: ("synthetic", "Synthetic table", "What the generator made."),
    TRAINING: ("table", "Training table", "The rows that the generator was fitted on."),
    HOLDOUT: ("holdout", "Holdout", "Rows that were split off at random before the fit. A verdict needs them."),
}
_MOST_LINES, _MOST_LETTERS, _MOST_ROWS = 8, 80, 10


@dataclass(frozen=True)
class Opened:
    """An upload whose doubtful lines have been decided on."""

    file: Upload
    source: Source
    lines: dict[str, str]  # the arguments of `open_source` that repeat those decisions

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for equal files and decisions."""
        return (self.file.identity, *self.lines.items())


def uploaded() -> dict[str, Upload]:
    """Draw the three uploads side by side, and give those that the visitor has made."""
    files = {}
    for column, (which, (kind, label, words)) in zip(st.columns(3), _UPLOADS.items(), strict=True):
        with column:
            belongings = uploads.OF_THE_TABLE if which == TRAINING else ()
            if file := uploads.upload(kind, label, f"{words} {_PRIVATE}", _ENDINGS, belongings):
                files[which] = file
    return files


@lru_cache(maxsize=16)
def made_up(copied_percent: int) -> dict[str, Upload]:
    """Three files to open on."""
    tables = dict(zip((TRAINING, HOLDOUT, SYNTHETIC), example_tables(copied_percent / 100), strict=True))
    return {
        which: Upload(f"made-up-{which.split()[0]}.csv", f"{copied_percent}%", table.to_csv(index=False).encode())
        for which, table in tables.items()
    }


def _source_or_doubt(file: Upload, which: str) -> Source | DoubtfulLines:
    try:
        return open_source(file.data, doubt=which != SYNTHETIC)
    except DoubtfulLines as doubt:
        return doubt


def _decide(file: Upload, which: str, lines: tuple[int, ...]) -> dict[str, str]:
    """Ask which of these lines are records. Until the visitor has said, it raises InputError."""
    sheet = uploads.kept(f"check sheet:{which}", file.identity, partial(read_sheet, file.data, LIMITS))
    decided = uploads.kept(f"check lines:{which}", file.identity, dict[str, list[int]])
    with st.expander(f"Lines of the {which} that may be no records", expanded=not decided):
        for line in lines[:_MOST_LINES]:
            st.text(f"Line {line}: {' | '.join(sheet.cells_on(line))[:_MOST_LETTERS]}")
        possible = [line for line in lines if line not in sheet.overlong]
        words = "The others are left out, as totals, notes or units. Your file is not changed."
        kept = st.multiselect(
            "These are records", possible, decided.get("kept"), help=words, key=f"lines:{file.identity}"
        )
        st.button("Go on", f"decide:{which}", words, on_click=decided.update, kwargs={"kept": kept})
    if not decided:
        raise InputError("Say which of these lines are records.")
    by_option = {"keep_lines": set(decided["kept"]), "drop_lines": set(lines) - set(decided["kept"])}
    return {option: write_lines(chosen) for option, chosen in by_option.items() if chosen}


def opened(file: Upload, which: str) -> Opened:
    """One upload as a table. It asks about lines that may be no records."""
    with about(which):
        source = uploads.kept(f"check source:{which}", file.identity, partial(_source_or_doubt, file, which))
        if not isinstance(source, DoubtfulLines):
            return Opened(file, source, {})
        lines = _decide(file, which, source.lines)
        reopen = partial(open_source, file.data, doubt=True, **lines)
        return Opened(file, uploads.kept(f"check records:{which}", (file.identity, lines), reopen), lines)


def cells(table: Opened, which: str, decimal: str) -> Table:
    """Its columns, read once for each decimal mark."""
    with about(which):
        return uploads.kept(f"check cells:{which}", (table.key, decimal), partial(read_cells, table.source, decimal))


def choose_columns(training: Opened) -> list[str]:
    """The columns that the visitor has picked, or none for all."""
    held = uploads.kept("check columns", training.file.identity, list[str])
    st.session_state["widget:check columns"] = list(held)

    def take() -> None:
        held[:] = st.session_state["widget:check columns"]

    words = "Leave out a column that one of the files lacks, such as an identifier."
    names = list(training.source.columns)
    st.sidebar.multiselect("Columns", names, key="widget:check columns", on_change=take, placeholder="All", help=words)
    return list(held)


def settings_of(tables: Mapping[str, Opened]) -> dict[str, str]:
    """The arguments of `check` that name these files and their lines."""
    settings = {"synthetic": tables[SYNTHETIC].file.name, "data": tables[TRAINING].file.name, **tables[TRAINING].lines}
    if HOLDOUT in tables:
        settings["holdout"] = tables[HOLDOUT].file.name
        settings |= {f"holdout_{option}": lines for option, lines in tables[HOLDOUT].lines.items()}
    return settings


def _row(table: Opened, row: int, names: list[str]) -> list[str]:
    values = rows_of(table.source, np.array([row - 1])).iloc[0]
    return [str(values[spelling(name, list(values.index))]) for name in names]


def show_values(record: Record, tables: Mapping[str, Opened]) -> None:
    """The rows most at risk, each above the synthetic row that is most like it."""
    rows = {}
    for each in record["at_risk"][:_MOST_ROWS]:
        rows[f"Training {each['row']}"] = _row(tables[TRAINING], each["row"], record["columns"])
        if match := each["synthetic_row"]:
            rows[f"Synthetic {match}"] = _row(tables[SYNTHETIC], match, record["columns"])
    if rows:
        with st.expander("Their values, on your screen only"):
            st.dataframe(pd.DataFrame(list(rows.values()), list(rows), record["columns"]))


def offer_split(decimal: str) -> None:
    """Split an upload at random, for a visitor who has not fitted their generator yet."""
    st.markdown("A verdict needs a holdout that was split off at random **before** the fit. Make one here.")
    file = uploads.upload("whole", "Your whole table", _PRIVATE, _ENDINGS)
    share, plant = controls.control("held_out") / 100, controls.control("plant")
    if not file:
        return
    table = opened(file, _WHOLE)
    make = partial(Split, table.source, holdout_share=share, plant=plant, decimal=decimal, seed=None)
    made = uploads.kept("check split", (table.key, share, plant, decimal), make)
    st.markdown(plain(f"{made} Download both before you change a setting, which makes a new split."))
    downloads.offer(
        Download(f"{name.capitalize()} (CSV)", f"{name}.csv", "It holds your real rows.", partial(made.as_csv, side))
        for name, side in (("training", made.training), ("holdout", made.holdout))
    )
