"""The files of the page that checks a synthetic table. Their values are shown here, to their uploader alone."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import streamlit as st

from audit_core.errors import given
from audit_core.questions.check.examples import example_tables
from audit_core.questions.check.pool import HOLDOUT, SYNTHETIC, TRAINING, spelling
from audit_core.questions.check.result import CheckResult
from audit_core.questions.check.split import Split
from audit_core.questions.check.values import Table, about, read_cells, rows_of
from audit_core.tables.own_table import UPLOAD_LIMITS, people_in
from audit_core.ui.files import downloads, tables, uploads
from audit_core.ui.files.downloads import Download
from audit_core.ui.files.lines import Opened, open_upload
from audit_core.ui.files.uploads import Upload
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import plain

_PRIVATE = "CSV, Excel, Parquet or Stata. It stays in this server's memory, for you alone."
_UPLOADS = {
    SYNTHETIC: ("synthetic", "Synthetic table", "What the generator made."),
    TRAINING: ("table", "Training table", "The rows that the generator was fitted on."),
    HOLDOUT: ("holdout", "Holdout", "Rows that were split off at random before the fit. A verdict needs them."),
}
_MOST_ROWS, _SIDE_BY_SIDE = 10, 2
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
    parts = dict(zip((TRAINING, HOLDOUT, SYNTHETIC), example_tables(copied_percent / 100), strict=True))
    return {
        which: Upload(f"made-up-{which.split()[0]}.csv", f"{copied_percent}%", table.to_csv(index=False).encode())
        for which, table in parts.items()
    }


def opened(file: Upload, which: str) -> Opened:
    """One upload as a table. Whatever a generator wrote is part of its release, so its lines are not asked about."""
    with about(which):
        return open_upload(_UPLOADS[which][0], file, LIMITS, ask=which != SYNTHETIC)


def cells(table: Opened, which: str, decimal: str) -> Table:
    """Its columns, read once for each decimal mark."""
    with about(which):
        return uploads.kept(f"check cells:{which}", (table.key, decimal), partial(read_cells, table.source, decimal))


def choose_parts(training: Opened) -> dict[str, object]:
    """The person and the columns, as on the other pages."""
    names = list(training.source.columns)
    with st.sidebar:
        person = tables.choose_person(training.file, names)
        columns = tables.choose_columns(training.file, names, [name for name in names if name != person])
    return given(person=person or None, columns=columns if controls.current("kept") else None)


def settings_of(files: Mapping[str, Opened]) -> dict[str, str]:
    """The arguments of `check` that name these files and their lines."""
    settings = {"synthetic": files[SYNTHETIC].file.name, "data": files[TRAINING].file.name, **files[TRAINING].lines}
    if HOLDOUT in files:
        settings["holdout"] = files[HOLDOUT].file.name
        settings |= {f"holdout_{option}": lines for option, lines in files[HOLDOUT].lines.items()}
    return settings


def _row(table: Opened, row: int, names: list[str]) -> list[str]:
    values = rows_of(table.source, np.array([row - 1])).iloc[0]
    return [str(values[spelling(name, list(values.index))]) for name in names]


def show_values(result: CheckResult, files: Mapping[str, Opened]) -> None:
    """The rows most at risk, each beside the synthetic row that is most like it."""
    if not (at_risk := result.rows_at_risk[:_MOST_ROWS]):
        return
    with st.expander("Their values, on your screen only"):
        for start in range(0, len(at_risk), _SIDE_BY_SIDE):
            rows = {}
            for each in at_risk[start : start + _SIDE_BY_SIDE]:
                rows[f"Training {each.row}"] = _row(files[TRAINING], each.row, result.columns)
                if match := each.synthetic_row:
                    rows[f"Synthetic {match}"] = _row(files[SYNTHETIC], match, result.columns)
            st.dataframe(pd.DataFrame(rows, result.columns), height="content")


def _check_with(made: Split) -> None:
    for kind, name, side in (("table", "training.csv", made.training), ("holdout", "holdout.csv", made.holdout)):
        uploads.hold_made(kind, name, made.as_csv(side))


def offer_split(training: Opened | None, person: str, decimal: str) -> None:
    """Split the visitor's table at random, before they fit their generator."""
    st.markdown("A verdict needs a holdout that was split off at random **before** the fit.")
    if uploads.held("holdout"):
        st.caption("You have a holdout. To split another table, remove it and upload that one as the training table.")
        return
    share, plant = controls.control("held_out") / 100, controls.control("plant")
    if not training:
        st.caption("Upload your whole table above, as the training table, and it is split here.")
        return

    def make() -> Split:
        people = people_in(training.source, person) if person else None
        return Split(training.source, holdout_share=share, plant=plant, decimal=decimal, seed=None, people=people)

    made = uploads.kept("check split", (training.key, share, plant, person, decimal), make)
    st.markdown(plain(f"{made} Download both before you change a setting, which makes a new split."))
    downloads.offer(
        Download(f"{name.capitalize()} (CSV)", f"{name}.csv", "It holds your real rows.", partial(made.as_csv, side))
        for name, side in (("training", made.training), ("holdout", made.holdout))
    )
    words = "The training part then stands for your table on every page. Download both first."
    st.button("Check with these two", on_click=_check_with, args=(made,), help=words)
