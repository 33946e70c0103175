"""A visitor's table: its file, its schema, its columns and its target. The pages that take one share them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from audit_core.errors import InputError, given
from audit_core.limits import MAX_COLUMNS, MAX_OWN_COLUMNS
from audit_core.questions.audit.studies.samples import sample_schema, sample_table
from audit_core.tables.bins import BinnedTable, bin_table
from audit_core.tables.own_table import OwnTable, own_table
from audit_core.tables.schema import Schema
from audit_core.tables.schema_source import SCHEMA_LIMITS, parse_schema
from audit_core.tables.targets import Suggestion, suggestions
from audit_core.ui.files import lines, uploads
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import UNIT_LABEL, plain

CONTROLS = ("bins", "decimal")  # which a page must draw even if the file cannot be read
ROW_UNIT = "row"
_NO_COLUMN = "999"  # beyond any table, since an empty choice stands for the usual columns
LABEL = "Your table, as CSV, Excel, Parquet or Stata"


@dataclass(frozen=True)
class Chosen:
    """A visitor's table, as it is and in bins, with the rows that are worth auditing."""

    raw: OwnTable
    binned: BinnedTable
    suggested: list[Suggestion]
    key: tuple[object, ...]  # equal for equal files and choices
    origin: dict[str, Any]  # the arguments that repeat it
    files: tuple[str | None, ...]  # the identities of the table's upload and the schema's
    read_under: Callable[[Schema | None], OwnTable]  # the same columns, with another schema


def is_uploaded() -> bool:
    """Whether the table or its schema is the visitor's. If not, work on it can be shared, and outlasts a reload."""
    return bool(uploads.held("table") or uploads.held("schema"))


def _take(name: str, widget: str, identity: str, spell: Callable[[Any], str] = str) -> None:
    if identity == uploads.identity("table"):  # or else the file has just been replaced
        controls.change(**{name: spell(st.session_state[widget])})


def _positions(names: list[str], chosen: list[str]) -> str:
    return ",".join(str(names.index(name)) for name in chosen if name in names) or _NO_COLUMN


def choose_person(file: uploads.Upload, names: list[str]) -> str:
    """Draw the choice of the unit of privacy, and give the person's column or nothing."""
    columns = {str(at): name for at, name in enumerate(names)}
    labels = {"": "Not said", ROW_UNIT: "Each row is one person"}
    labels |= {at: f"All rows that share {name}" for at, name in columns.items()}
    widget, unit = f"widget:unit:{file.identity}", controls.current("unit")
    st.session_state[widget] = unit if unit in labels else ""
    words = "The guarantee must cover all of a person's rows. Unless you say, each row counts as a person."
    taking: dict[str, Any] = {"on_change": _take, "args": ("unit", widget, file.identity)}
    st.selectbox(UNIT_LABEL, labels, format_func=labels.__getitem__, key=widget, help=words, **taking)
    return columns.get(unit, "")


def choose_columns(file: uploads.Upload, names: list[str], usual: list[str]) -> list[str]:
    """Draw the choice among the `names` of the visitor's table, which starts at the `usual` ones."""
    widget = f"widget:kept:{file.identity}"  # or the browser would send one file's choice for the next file
    positions = [int(at) for at in controls.current("kept").split(",") if at]
    chosen = [names[at] for at in positions if at < len(names)] if positions else usual
    st.session_state[widget] = chosen
    words = "The columns that the generator gets."
    st.multiselect(
        "Columns",
        names,
        key=widget,
        max_selections=MAX_OWN_COLUMNS,
        wrap=True,
        help=words,
        on_change=_take,
        args=("kept", widget, file.identity, partial(_positions, names)),
    )
    if not chosen:
        raise InputError("Choose at least one column.")
    return chosen


def choose_table(most_columns: int = MAX_COLUMNS, *, declares_sample: bool = False) -> Chosen:
    """Draw the controls for a table, and give it as chosen.

    `most_columns` are taken until the visitor chooses. With `declares_sample`, the made-up table comes with a schema.
    """
    words = "It stays in this server's memory, for you alone. The audit's figures depend on it and are not private."
    file = uploads.upload("table", LABEL, words, uploads.TABLE_ENDINGS, uploads.OF_THE_TABLE)
    if not file:
        st.caption("Until you upload one, this is a made-up table of 1,000 people.")
        file = uploads.Upload("made-up-table.csv", "", sample_table())
    with st.expander("Declare a schema", expanded=bool(st.session_state.get("upload:schema"))):
        words = "Without one, labels and ranges are read from the table and assumed to be public."
        declared = uploads.upload("schema", "The schema, as JSON", words, ["json"], ["kept"], SCHEMA_LIMITS.megabytes)
        st.caption(plain("For example: " + json.dumps({"job": {"labels": ["a", "b"]}, "age": {"min": 0, "max": 99}})))
    if declares_sample and not declared and not uploads.held("table"):
        declared = uploads.Upload("made-up-schema.json", "made up", sample_schema())
    schema = parse_schema(declared.data, declared.name) if declared else None
    opened = lines.open_upload("table", file, names=schema.names if schema else ())
    names = list(opened.source.columns)
    person = choose_person(file, names)
    if person:
        st.caption("No generator in this app caps a person's rows, so its noise is sized for a single row.")
    usual = [name for name in names if name != person and (not schema or name in schema.names)]
    columns = choose_columns(file, names, usual[:most_columns])
    if len(usual) > most_columns and not controls.current("kept"):
        st.caption(f"These are the first {most_columns} of {len(usual)} columns, since a game on more is slow.")
    bins, decimal = controls.current("bins"), uploads.decimal_mark("decimal")
    files = file.identity, declared.identity if declared else None
    key = (*files, tuple(columns), person, bins, decimal, *opened.lines.items())

    def read_under(declaration: Schema | None) -> OwnTable:
        return own_table(opened.source, columns, schema=declaration, decimal=decimal, few=bins, person=person)

    def read() -> Chosen:
        raw = read_under(schema)
        origin = given(
            data=file.name,
            schema=declared and declared.name,
            columns=list(raw.schema.names),
            person=person or None,
            bins=bins,
            decimal=decimal or None,
            **opened.lines,
        )
        return Chosen(raw, binned := bin_table(raw, bins), suggestions(binned), key, origin, files, read_under)

    chosen = uploads.kept("table", key, read)
    for warning in (*chosen.raw.warnings, *chosen.binned.warnings):
        st.warning(plain(warning))
    return chosen


def choose_folded_table(*, is_open: bool, declares_sample: bool = False) -> Chosen:
    """`choose_table` in a box that folds, and with as many columns as a table may have.

    The box is open anyway if it has to say that a reload has lost the file.
    """
    is_lost = uploads.is_lost("table") or uploads.is_lost("schema")
    title = "Your table" if uploads.held("table") else "This table is made up: upload yours"
    with st.expander(title, expanded=is_open or is_lost):
        return choose_table(MAX_OWN_COLUMNS, declares_sample=declares_sample)


def choose_row(chosen: Chosen) -> int:
    """The first suggestion until the visitor chooses. After that only the visitor changes it."""
    if not 1 <= int(controls.current("row") or 0) <= len(chosen.raw.frame):
        controls.change(row=str(chosen.suggested[0].row))
    identity = uploads.identity("table")
    widget = f"widget:row:{identity}"  # or the browser would send one file's row for the next file
    st.session_state[widget] = row = int(controls.current("row"))
    words = "The record whose presence the attacker tries to detect. Rows count from 1, below the header."
    st.number_input(
        "Target row", 1, len(chosen.raw.frame), key=widget, on_change=_take, args=("row", widget, identity), help=words
    )
    for each in chosen.suggested:
        label, settings = plain(f"Row {each.row}: {each.reason}"), {"row": str(each.row)}
        st.button(
            label,
            type="tertiary",
            icon=":material/my_location:",
            on_click=controls.change,
            kwargs=settings,
            help="Make this row the target.",
            wrap=True,
        )
    with st.expander("The bins, and the target's"):
        levels = [
            {"Column": name, "Target": level, "Levels": " | ".join(chosen.binned.levels[name])}
            for name, level in chosen.binned.describe(row).items()
        ]
        st.dataframe(levels, hide_index=True)
    return row
