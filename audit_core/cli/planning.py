"""The command `plan`, and the options that it shares with `review`."""

from typing import Annotated

import typer

import audit_core
from audit_core.cli import options as o
from audit_core.cli.arguments import settings_of
from audit_core.cli.output import conclude

_RISK, _WHAT, _TABLES, _WORK = "The risk", "What is audited", "The tables", "Work and output"


def _option(panel: str, words: str, default: str | bool = True, metavar: str | None = None) -> object:
    return typer.Option(help=words, rich_help_panel=panel, show_default=default, metavar=metavar)


Epsilon = Annotated[float | None, _option(_RISK, "The budget, from 0.001 to 100.", "for the tolerable risk, or 1")]
Delta = Annotated[float | None, _option(_RISK, "Below 1; 0 for pure ε-DP.", "well below 1/rows of --data, or 0.01")]
Claim = Annotated[str | None, _option(_RISK, "gdp, zcdp or approx.", "the generator's, or zcdp")]
RowsPerPerson = Annotated[int, _option(_RISK, "The most rows that one person has.", metavar="K")]
Releases = Annotated[int, _option(_RISK, "Tables made from the same people, each with this budget.", metavar="M")]
BaseRate = Annotated[float, _option(_RISK, "How often an attribute would be guessed right anyway.", metavar="B")]
TolerableAccuracy = Annotated[
    float | None, _option(_RISK, "Find the largest ε at which membership is told at most this often, such as 0.6.")
]
TolerableInference = Annotated[
    float | None, _option(_RISK, "Find the largest ε at which the attribute is guessed at most this often.")
]
Engine = Annotated[str | None, _option(_WHAT, "simulated, dpmm or dpmm-stock.", "simulated, unless dpmm is needed")]
Graph = Annotated[str | None, _option(_WHAT, "adaptive, which is the whole algorithm, or fixed.", "adaptive")]
SyntheticRows = Annotated[int | None, _option(_WHAT, "Rows in each release.", "those of --data")]
Bins = Annotated[int | None, _option(_TABLES, "Levels in each column, in which the error is measured.", "4")]
Epsilons = Annotated[str | None, _option(_WORK, "Other values of ε to fit.", "eight, from 0.01 to 10", "0.5,1,2")]
ReviewEpsilons = Annotated[str | None, _option(_WORK, "Other values of ε to fit.", "half and twice ε", "0.5,1,2")]
Minutes = Annotated[float | None, _option(_WORK, "Fit no longer than this.", "10")]


def plan(
    epsilon: Epsilon = None,
    delta: Delta = None,
    claim: Claim = None,
    rows_per_person: RowsPerPerson = 1,
    releases: Releases = 1,
    base_rate: BaseRate = 0.1,
    tolerable_accuracy: TolerableAccuracy = None,
    tolerable_inference: TolerableInference = None,
    engine: Engine = None,
    generator: o.Generator = None,
    graph: Graph = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    relation: o.Relation = None,
    order: o.Order = None,
    synthetic_rows: SyntheticRows = None,
    options: o.Options = None,
    library: o.Library = None,
    synthesizer: o.Synthesizer = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    data: o.Data = None,
    schema: o.Schema = None,
    columns: o.HuntColumns = None,
    bins: Bins = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    epsilons: Epsilons = None,
    minutes: Minutes = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Which ε, and what does it cost? The risk of a budget and, with --data, the accuracy that it buys."""
    settings = settings_of(locals())
    conclude(audit_core.plan(**settings, progress=True), as_json, report=report)
