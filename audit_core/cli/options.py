"""The options that the commands share. Their values are checked by the library, once."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from audit_core.checks import InputError
from audit_core.option_text import read_option

_WHAT, _TABLES, _JUDGING, _WORK = "What is audited", "The tables", "How it is judged", "Work and output"


def _option(panel: str, words: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=words, rich_help_panel=panel, **settings)


Engine = Annotated[str | None, _option(_WHAT, "simulated, dpmm or dpmm-stock.", show_default="dpmm")]
Generator = Annotated[str | None, _option(_WHAT, "mst, aim or, with full dpmm, privbayes.", show_default="mst")]
Graph = Annotated[str | None, _option(_WHAT, "fixed, or adaptive for selection too.", show_default="fixed")]
Interface = Annotated[str | None, _option(_WHAT, "dpmm's model or its whole pipeline.", show_default="model")]
Domain = Annotated[str | None, _option(_WHAT, "given, or inferred from the data.", show_default="given")]
Epsilon = Annotated[float, _option(_WHAT, "The advertised ε, from 0.001 to 100.")]
Delta = Annotated[float, _option(_WHAT, "The advertised δ, below 1; 0 for pure ε-DP.")]
Order = Annotated[int | None, _option(_WHAT, "A fixed graph's marginals: 1, 2 or 3.", show_default="1")]
SyntheticRows = Annotated[
    int | None, _option(_WHAT, "Rows in each release.", show_default="50; with --data its rows, up to 1,000")
]
Options = Annotated[
    list[str] | None,
    _option(_WHAT, "A setting of the generator, such as rounds=1.", "--option", metavar="KEY=VALUE"),
]
RecordedEpsilon = Annotated[float | None, _option(_WHAT, "The runs' ε.", show_default="the file's")]
RecordedDelta = Annotated[float | None, _option(_WHAT, "The runs' δ.", show_default="the file's")]
_RELATIONS = "add-remove, or replace if the number of rows is public."
Relation = Annotated[str | None, _option(_WHAT, _RELATIONS, show_default="add-remove, or the library's own")]
Library = Annotated[str | None, _option(_WHAT, "A public library, installed on first use.", metavar="NAME[:ALGORITHM]")]
Libraries = Annotated[
    list[str] | None, _option(_WHAT, "Only these.", "--library", metavar="NAME[:ALGORITHM]", show_default="all")
]
RecordedRelation = Annotated[str | None, _option(_WHAT, _RELATIONS, show_default="the file's, or add-remove")]
HuntGraph = Annotated[str | None, _option(_WHAT, "fixed or adaptive.", show_default="adaptive; fixed if simulated")]
Synthesizer = Annotated[
    str | None, _option(_WHAT, "Your function or fit/sample class, on raw tables.", metavar="FILE.py:NAME")
]
Mechanism = Annotated[str | None, _option(_WHAT, "Your function, on integer codes.", metavar="FILE.py:FUNCTION")]
Python = Annotated[str | None, _option(_WHAT, "Another interpreter for your code.", metavar="PATH")]
Timeout = Annotated[float | None, _option(_WHAT, "Seconds after which one run counts as hung.", show_default="300")]

OutSize = Annotated[int | None, _option(_TABLES, "Rows in D_out.", show_default="10")]
Columns = Annotated[
    str | None,
    _option(_TABLES, "How many; with --data, their names, joined by commas.", show_default="3, or all"),
]
Data = Annotated[Path | None, _option(_TABLES, "Your own table, as CSV or Parquet.", metavar="TABLE.csv")]
Schema = Annotated[
    Path | None,
    _option(_TABLES, "Each column's labels or range.", metavar="FILE.json", show_default="read from --data"),
]
HuntColumns = Annotated[
    str | None, _option(_TABLES, "Names in --data or --schema, joined by commas.", show_default="all")
]
AuditPair = Annotated[
    str | None,
    _option(_TABLES, "paper, or searched: where an adaptive graph's selection leaks most.", show_default="paper"),
]
Bins = Annotated[int | None, _option(_TABLES, "Levels in each column of --data, beside missing.", show_default="4")]
TargetRow = Annotated[int | None, _option(_TABLES, "The target's row in --data, from 1.", show_default="the rarest")]
Decimal = Annotated[str | None, _option(_TABLES, "point or comma, where the file leaves it open.")]
KeepLines = Annotated[
    str | None, _option(_TABLES, "Lines of --data that look like totals or notes, but are people.", metavar="42,45-47")
]
DropLines = Annotated[str | None, _option(_TABLES, "Lines of --data to leave out.", metavar="42,45-47")]
Pair = Annotated[
    str | None,
    _option(
        _TABLES,
        "ordinary, unseen, constant, missing, paper, outlier, position, threshold, boundary, correlated or exposed.",
        show_default="all",
    ),
]

_THREATS = "hybrid, black-box or white-box."
Threat = Annotated[str, _option(_JUDGING, _THREATS)]
RecordedThreat = Annotated[str | None, _option(_JUDGING, f"Learn a score from the features: {_THREATS}")]
Method = Annotated[str, _option(_JUDGING, "tight, or the paper's recipe: paper.")]
Attack = Annotated[
    str | None, _option(_JUDGING, "best, learned, xgboost or random-forest.", show_default="the method's")
]
Estimator = Annotated[
    str | None, _option(_JUDGING, "rank, bayes, clopper-pearson or chi-squared.", show_default="the method's")
]
Threshold = Annotated[str, _option(_JUDGING, "Choose the threshold by greatest advantage or mu.")]
Confidence = Annotated[float, _option(_JUDGING, "Of the bounds μ_emp and ε_emp.")]
Sequential = Annotated[bool, _option(_JUDGING, "Test after every pair of runs; stop at a violation.", "--sequential")]
FalseAlarmRate = Annotated[float, _option(_JUDGING, "The greatest chance of accusing correct code.")]
MustCatch = Annotated[
    float | None, _option(_JUDGING, "No pass unless this multiple of the claim would be caught.", metavar="RATIO")
]
Claim = Annotated[str | None, _option(_JUDGING, "gdp, zcdp or approx.", show_default="the one that applies")]
RecordedClaim = Annotated[str | None, _option(_JUDGING, "gdp, zcdp or approx.", show_default="the file's, or approx")]
Probe = Annotated[str | None, _option(_JUDGING, "float reads the low-order bits of released numbers; or none.")]

Runs = Annotated[int | None, _option(_WORK, "Both sides together.", show_default="10,000")]
Minutes = Annotated[
    float | None, _option(_WORK, "Play no longer than this.", show_default="10, unless --runs is given")
]
ConfirmMinutes = Annotated[
    float | None,
    _option(
        _WORK,
        "The most time for confirming each finding on the untouched library.",
        show_default="30 in a survey; in a hunt 10, or a part of --minutes",
    ),
]
HuntRuns = Annotated[int | None, _option(_WORK, "The most runs on one pair.", show_default="40,000")]
Fits = Annotated[int | None, _option(_WORK, "The most fits for the trace; at least 3.")]
LeadRuns = Annotated[
    int | None, _option(_WORK, "The most runs for proving one lead; 0 tries none.", show_default="40,000")
]
Seed = Annotated[int, _option(_WORK, "Fixes everything but dpmm's noise.")]
Jobs = Annotated[int | None, _option(_WORK, "Worker processes.", show_default="one for each core")]
Scheduler = Annotated[str | None, _option(_WORK, "Play on this Dask cluster.", metavar="ADDRESS")]
Fresh = Annotated[bool, _option(_WORK, "Play anew instead of using cached runs.", "--fresh")]
Save = Annotated[
    Path | None,
    _option(
        _WORK, "Write the runs here. With --data they depend on real rows: do not publish them.", metavar="RUNS.csv"
    ),
]
Report = Annotated[
    Path | None, _option(_WORK, "Write a report here; .svg, .png or .pdf gives its chart.", metavar="FILE.html")
]
Scripts = Annotated[Path | None, _option(_WORK, "Write a stand-alone script for each finding here.", metavar="FOLDER")]
Json = Annotated[bool, _option(_WORK, "Print one JSON object.", "--json")]


def parse_options(pairs: list[str] | None) -> dict[str, Any]:
    """Each KEY=VALUE, with its value read as a number, a flag, none or text."""
    parsed = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"--option must look like KEY=VALUE; got {pair!r}.")
        parsed[key] = read_option(text)
    return parsed


def parse_columns(text: str | None, *, names: bool) -> Any:
    """A list of `names`, or else how many columns there are."""
    if text is None:
        return None
    return next(csv.reader([text], skipinitialspace=True), []) if names else read_option(text)
