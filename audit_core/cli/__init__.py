"""The `tight-audit` command. Each subcommand imports what it needs only when it runs."""

import io
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import audit_core
from audit_core.checks import InputError, check_choice
from audit_core.cli import options as o
from audit_core.cli.serving import serve

if TYPE_CHECKING:
    from audit_core.api import HuntResult, Result

BAD_INPUT = 2
EXIT_STATUS = {"none-found": 0, "violation": 3, "inconclusive": 4}

cli = typer.Typer(
    help="Check whether a differentially private synthetic data generator keeps its promise.",
    epilog="Exit status: 0 none found, 2 bad input, 3 violation, 4 inconclusive.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _check_outputs(*outputs: Path | None, inputs: tuple[Path | None, ...]) -> None:
    """Before the game, so that an hour of runs is not lost to a typing error."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK) or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: it must be a file in a folder that exists and can be written.")
        if path.resolve() in taken:
            raise InputError(f"{path} is also an input or another output. Choose another name.")
        taken.append(path.resolve())


def _show(result: "Result | HuntResult", as_json: bool) -> None:
    from audit_core.report.records import to_json

    record = result.to_dict()
    if as_json and record["provisional"]:
        typer.echo(record.get("verdict_reason", record["summary"]), err=True)
    typer.echo(to_json(record) if as_json else str(result))


def _conclude(result: "Result", as_json: bool, report: Path | None, save: Path | None = None) -> NoReturn:
    _show(result, as_json)
    try:
        if save and result.runs:
            result.save_runs(save)
        if report:
            result.save_report(report)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or 'the output'}: {error.strerror}.") from error
    raise typer.Exit(EXIT_STATUS[result.verdict])


def _library_settings(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in ("as_json", "save", "report")}


@cli.command()
def app(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens the app, which has no login, to the network.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="8501")] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
) -> None:
    """Open the explorer in a browser."""
    raise typer.Exit(serve(host, port, headless))


@cli.command()
def run(
    engine: o.Engine = None,
    generator: o.Generator = None,
    graph: o.Graph = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    order: o.Order = None,
    synthetic_rows: o.SyntheticRows = None,
    options: o.Options = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    out_size: o.OutSize = None,
    columns: o.Columns = None,
    data: o.Data = None,
    bins: o.Bins = None,
    target_row: o.TargetRow = None,
    decimal: o.Decimal = None,
    threat: o.Threat = "hybrid",
    method: o.Method = "tight",
    attack: o.Attack = None,
    estimator: o.Estimator = None,
    threshold: o.Threshold = "advantage",
    confidence: o.Confidence = 0.9,
    claim: o.Claim = None,
    probe: o.Probe = None,
    runs: o.Runs = 10_000,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    save: o.Save = None,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Play the membership game and judge the runs."""
    settings = _library_settings(locals())
    settings |= {
        "options": o.parse_options(options),
        "columns": o.parse_columns(columns, names=data is not None),
    }
    _check_outputs(save, report, inputs=(data, Path(mechanism.rpartition(":")[0]) if mechanism else None))
    _conclude(audit_core.audit(**settings, progress=True), as_json, report, save)


@cli.command()
def analyze(
    path: Annotated[Path, typer.Argument(metavar="RUNS.csv", help="Runs made anywhere.")],
    epsilon: o.Epsilon,
    delta: o.Delta,
    claim: o.RecordedClaim = "approx",
    threat: o.RecordedThreat = None,
    method: o.Method = "tight",
    attack: o.Attack = None,
    estimator: o.Estimator = None,
    threshold: o.Threshold = "advantage",
    confidence: o.Confidence = 0.9,
    probe: o.Probe = None,
    decimal: o.Decimal = None,
    seed: o.Seed = 0,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Judge recorded runs."""
    settings = _library_settings(locals())
    _check_outputs(report, inputs=(path,))
    _conclude(audit_core.analyze(**settings), as_json, report)


@cli.command()
def hunt(
    engine: o.Engine = None,
    generator: o.Generator = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    options: o.Options = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    pair: o.Pair = None,
    claim: o.Claim = None,
    probe: o.Probe = "float",
    runs: o.HuntRuns = 12_800,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    as_json: o.Json = False,
) -> None:
    """Seek the leaks that one game cannot see, on a battery of neighbouring tables."""
    settings = _library_settings(locals())
    settings["options"] = o.parse_options(options)
    result = audit_core.hunt(**settings, progress=True)
    _show(result, as_json)
    raise typer.Exit(EXIT_STATUS[result.verdict])


@cli.command()
def bound(
    tp: Annotated[int, typer.Option(help="Members called members.")],
    fn: Annotated[int, typer.Option(help="Members missed.")],
    fp: Annotated[int, typer.Option(help="Non-members called members.")],
    tn: Annotated[int, typer.Option(help="Non-members called non-members.")],
    estimator: Annotated[str, typer.Option(help="bayes or clopper-pearson.")] = "bayes",
    confidence: Annotated[float, typer.Option(help="Of the bound.")] = 0.9,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """A lower bound on μ from one attack's confusion matrix."""
    from audit_core.analysis import check_confidence
    from audit_core.bounds.at_threshold import COUNT_BOUNDS
    from audit_core.bounds.scores import Counts
    from audit_core.version import FORMAT_VERSION

    check_choice("estimator", estimator, COUNT_BOUNDS)
    check_confidence(confidence)
    counts = Counts(tp=tp, fn=fn, fp=fp, tn=tn)
    mu = COUNT_BOUNDS[estimator](counts, confidence)
    figures = {"mu_emp": mu, "mu_hat": counts.mu_hat, "estimator": estimator, "confidence": confidence}
    words = f"μ_emp = {mu:.4f} ({100 * confidence:.6g}% {estimator} lower bound); point estimate {counts.mu_hat:.4f}"
    typer.echo(json.dumps({"format_version": FORMAT_VERSION, **figures}) if as_json else words)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has Greek letters
    try:
        cli(prog_name="tight-audit")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(BAD_INPUT)
