"""The files of the page that checks a synthetic table. Their values are shown here, to their uploader alone."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import streamlit as st

from audit_core.questions.check.examples import example_tables
from audit_core.questions.check.pool import HOLDOUT, SYNTHETIC, TRAINING, spelling
from audit_core.questions.check.result import CheckResult
from audit_core.questions.check.split import Split
from audit_core.questions.check.values import Table, about, read_cells, rows_of
from audit_core.tables.own_table import UPLOAD_LIMITS
from audit_core.ui.files import downloads, uploads
from audit_core.ui.files.downloads import Download
from audit_core.ui.files.lines import Opened, open_upload
from audit_core.ui.files.uploads import Upload
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import plain

_PRIVATE = "CSV or Parquet. It stays in this server's memory, for you alone."
_UPLOADS = {
    SYNTHETIC: ("synthetic", "Synthetic table", "What the generator made."),
    TRAINING: ("table", "Training table", "The rows that the generator was fitted on."),
    HOLDOUT: ("holdout", "Holdout", "Rows that were split off at random before the fit. A verdict needs them."),
}
_MOST_ROWS = 10
LIMITS = replace(UPLOAD_LIMITS, least_rows=1)


def uploaded() -> dict[str, Upload]:
    """Draw the three uploads side by side, and give those that the visitor has made."""
    files = {}
    for column, (which, (kind, label, words)) in zip(st.columns(3), _UPLOADS.items(), strict=True):
        with column:
            belongings = uploads.OF_THE_TABLE if which == TRAINING else ()
            if file := uploads.upload(kind, label, f"{words} {_PRIVATE}", uploads.TABLE_ENDINGS, belongings):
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


def opened(file: Upload, which: str) -> Opened:
    """One upload as a table. Whatever a generator wrote is part of its release, so its lines are not asked about."""
    with about(which):
        return open_upload(_UPLOADS[which][0], file, LIMITS, ask=which != SYNTHETIC)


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


def show_values(result: CheckResult, tables: Mapping[str, Opened]) -> None:
    """The rows most at risk, each above the synthetic row that is most like it."""
    rows = {}
    for each in result.rows_at_risk[:_MOST_ROWS]:
        rows[f"Training {each.row}"] = _row(tables[TRAINING], each.row, result.columns)
        if match := each.synthetic_row:
            rows[f"Synthetic {match}"] = _row(tables[SYNTHETIC], match, result.columns)
    if rows:
        with st.expander("Their values, on your screen only"):
            st.dataframe(pd.DataFrame(list(rows.values()), list(rows), result.columns))


def offer_split(decimal: str) -> None:
    """Split an upload at random, for a visitor who has not fitted their generator yet."""
    st.markdown("A verdict needs a holdout that was split off at random **before** the fit. Make one here.")
    file = uploads.upload("whole", "Your whole table", _PRIVATE, uploads.TABLE_ENDINGS)
    share, plant = controls.control("held_out") / 100, controls.control("plant")
    if not file:
        return
    with about("whole table"):
        table = open_upload("whole", file, LIMITS)
    make = partial(Split, table.source, holdout_share=share, plant=plant, decimal=decimal, seed=None)
    made = uploads.kept("check split", (table.key, share, plant, decimal), make)
    st.markdown(plain(f"{made} Download both before you change a setting, which makes a new split."))
    downloads.offer(
        Download(f"{name.capitalize()} (CSV)", f"{name}.csv", "It holds your real rows.", partial(made.as_csv, side))
        for name, side in (("training", made.training), ("holdout", made.holdout))
    )
