"""The commands `check` and `split`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import audit_core
from audit_core.checks import InputError
from audit_core.cli import options as o
from audit_core.cli.output import check_outputs, conclude

_TABLES, _CLAIM, _OUTPUT = "The tables", "The claim", "Work and output"


def _option(panel: str, words: str, **settings: Any) -> Any:
    return typer.Option(help=words, rich_help_panel=panel, **settings)


Synthetic = Annotated[Path, _option(_TABLES, "The generator's output, as CSV or Parquet.", metavar="S.csv")]
Training = Annotated[Path, _option(_TABLES, "The table that it was trained on.", metavar="TRAIN.csv")]
Holdout = Annotated[
    Path | None, _option(_TABLES, "Rows split off at random before the fit. A verdict needs them.", metavar="H.csv")
]
Columns = Annotated[str | None, _option(_TABLES, "The columns to check, joined by commas.", show_default="all")]
HoldoutKeepLines = Annotated[str | None, _option(_TABLES, "As --keep-lines, for the holdout.", metavar="42,45-47")]
HoldoutDropLines = Annotated[str | None, _option(_TABLES, "As --drop-lines, for the holdout.", metavar="42,45-47")]
Epsilon = Annotated[float | None, _option(_CLAIM, "The claimed ε.", show_default="none: the bound alone")]
Delta = Annotated[float | None, _option(_CLAIM, "The claimed δ; 0 for pure ε-DP.", show_default="1e-6")]
Relation = Annotated[
    str | None, _option(_CLAIM, "add-remove, or replace if the number of rows is public.", show_default="add-remove")
]
Claim = Annotated[str | None, _option(_CLAIM, "approx, or gdp for a Gaussian curve.", show_default="approx")]
Seed = Annotated[int, _option(_OUTPUT, "Breaks ties. Trying several and keeping the worst voids the test.")]

Whole = Annotated[Path, _option(_TABLES, "The whole table, as CSV or Parquet.", metavar="TABLE.csv")]
HoldoutShare = Annotated[float, _option(_TABLES, "The share of rows to hold out. Half makes the check strongest.")]
Plant = Annotated[int, _option(_TABLES, "Made-up records to add first, with labels and extremes of their own.")]
NewTraining = Annotated[Path, _option(_OUTPUT, "Write the training rows here.", metavar="TRAIN.csv")]
NewHoldout = Annotated[Path, _option(_OUTPUT, "Write the held-out rows here.", metavar="H.csv")]
SplitSeed = Annotated[int | None, _option(_OUTPUT, "Repeats a split.", show_default="a new split each time")]


def check(
    synthetic: Synthetic,
    data: Training,
    holdout: Holdout = None,
    epsilon: Epsilon = None,
    delta: Delta = None,
    relation: Relation = None,
    claim: Claim = None,
    columns: Columns = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    holdout_keep_lines: HoldoutKeepLines = None,
    holdout_drop_lines: HoldoutDropLines = None,
    seed: Seed = 0,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Does this one synthetic table give people away? It proves gross leaks, and clears nothing."""
    settings = {name: value for name, value in locals().items() if name not in ("report", "as_json")}
    settings["columns"] = o.parse_columns(columns, names=True)
    check_outputs(None, report, None, inputs=[synthetic, data, holdout])
    conclude(audit_core.check(**settings), as_json, report=report)


def split(
    data: Whole,
    training: NewTraining,
    holdout: NewHoldout,
    holdout_share: HoldoutShare = 0.5,
    plant: Plant = 0,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    seed: SplitSeed = None,
    as_json: o.Json = False,
) -> None:
    """Split a table at random before the fit, so that check can judge the synthetic table."""
    settings = {name: value for name, value in locals().items() if name not in ("training", "holdout", "as_json")}
    check_outputs(training, holdout, None, inputs=[data])
    for path in (training, holdout):
        if path.suffix.lower() == ".parquet":
            raise InputError(f"A split is saved as CSV; got {path.name}.")
        if path.is_file():  # a fit may have been made on it, and a lost split cannot be made again
            raise InputError(f"{path} exists, and may be an earlier split. Remove it, or choose another name.")
    conclude(audit_core.split(**settings), as_json, training=training, holdout=holdout)
