"""The `tight-audit` command. Each subcommand imports what it needs only when it runs."""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import audit_core
from audit_core.checks import InputError, check_choice
from audit_core.cli import checking, planning, searching
from audit_core.cli import options as o
from audit_core.cli.arguments import settings_of
from audit_core.cli.output import check_outputs, conclude
from audit_core.cli.serving import serve
from audit_core.console import SPELLED
from audit_core.option_text import write_option
from audit_core.version import FORMAT_VERSION

BAD_INPUT = 2

cli = typer.Typer(
    help="Check whether a differentially private synthetic data generator keeps its promise.",
    epilog="Exit status: 0 none found, 2 bad input, 3 violation or overspent, 4 inconclusive.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def app(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens the app, which has no login, to the network.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, show_default="8501")] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
) -> None:
    """Open the explorer in a browser."""
    raise typer.Exit(serve(host, port, headless))


def run(
    engine: o.Engine = None,
    generator: o.Generator = None,
    graph: o.Graph = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    relation: o.Relation = None,
    order: o.Order = None,
    synthetic_rows: o.SyntheticRows = None,
    options: o.Options = None,
    library: o.Library = None,
    synthesizer: o.Synthesizer = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    pair: o.AuditPair = None,
    out_size: o.OutSize = None,
    columns: o.Columns = None,
    data: o.Data = None,
    schema: o.Schema = None,
    bins: o.Bins = None,
    target_row: o.TargetRow = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    threat: o.Threat = "hybrid",
    method: o.Method = "tight",
    attack: o.Attack = None,
    estimator: o.Estimator = None,
    threshold: o.Threshold = "advantage",
    confidence: o.Confidence = 0.9,
    claim: o.Claim = None,
    probe: o.Probe = None,
    sequential: o.Sequential = False,
    false_alarm_rate: o.FalseAlarmRate = 0.001,
    must_catch: o.MustCatch = None,
    runs: o.Runs = None,
    minutes: o.Minutes = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    save: o.Save = None,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Can an attacker really do better? Play the membership game on one pair of tables, and measure the leak.

    The code may start processes of its own. They are ended with it.
    """
    settings = settings_of(locals())
    conclude(audit_core.audit(**settings, progress=True), as_json, report=report, runs=save)


def analyze(
    path: Annotated[Path, typer.Argument(metavar="RUNS.csv", help="Runs made anywhere.")],
    epsilon: o.RecordedEpsilon = None,
    delta: o.RecordedDelta = None,
    relation: o.RecordedRelation = None,
    claim: o.RecordedClaim = None,
    threat: o.RecordedThreat = None,
    method: o.Method = "tight",
    attack: o.Attack = None,
    estimator: o.Estimator = None,
    threshold: o.Threshold = "advantage",
    confidence: o.Confidence = 0.9,
    probe: o.Probe = None,
    sequential: o.Sequential = False,
    false_alarm_rate: o.FalseAlarmRate = 0.001,
    decimal: o.Decimal = None,
    seed: o.Seed = 0,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Judge recorded runs."""
    settings = settings_of(locals())
    conclude(audit_core.analyze(**settings), as_json, report=report)


def show(
    path: Annotated[Path, typer.Argument(metavar="RESULT.json", help="What --json printed, or the app saved.")],
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Reopen a saved result."""
    check_outputs(None, report, None, inputs=[path])
    conclude(audit_core.load_result(path), as_json, report=report)


def compare(
    first: Annotated[Path, typer.Argument(metavar="A.json", help="A saved result.")],
    second: Annotated[Path, typer.Argument(metavar="B.json", help="Another.")],
    as_json: o.Json = False,
) -> None:
    """Set two saved results side by side, and say whether their difference is beyond luck."""
    conclude(audit_core.compare(first, second), as_json)


def list_libraries(as_json: o.Json = False) -> None:
    """List the public libraries that --library takes, and which are installed."""
    listed = audit_core.libraries()
    if as_json:
        typer.echo(json.dumps({"format_version": FORMAT_VERSION, "libraries": listed}, indent=2))
        return
    for each in listed:
        safe = " ".join(f"--option {name}={write_option(value)}" for name, value in each["safe_options"].items())
        typer.echo(
            f"{each['name']} {each['version']} ({'installed' if each['installed'] else 'installed on first use'})"
        )
        typer.echo(f"  algorithms  {', '.join(f'{name} ({claim})' for name, claim in each['claims'].items())}")
        typer.echo(f"  relation    {each['relation']}: {each['claim_source']}\n  model       {each['saves']}")
        typer.echo(f"  adjusted    {safe or 'nothing more'}")


def survey(
    libraries: o.Libraries = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    minutes: Annotated[float, typer.Option(help="For all the traces and hunts together.")] = 240.0,
    confirm_minutes: o.ConfirmMinutes = 30.0,
    fits: Annotated[int | None, typer.Option(help="The most fits in a row's trace.")] = None,
    runs: Annotated[int | None, typer.Option(help="The most runs in a row's hunt.")] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    report: o.Report = None,
    as_json: o.Json = False,
) -> None:
    """Trace and hunt in every public library, at its defaults and at adjusted settings. The same command resumes it."""
    settings = settings_of(locals())
    settings["libraries"] = libraries or ()
    conclude(audit_core.survey(**settings, progress=True), as_json, report=report)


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

    check_choice("estimator", estimator, COUNT_BOUNDS)
    check_confidence(confidence)
    counts = Counts(tp=tp, fn=fn, fp=fp, tn=tn)
    mu = COUNT_BOUNDS[estimator](counts, confidence)
    figures = {"mu_emp": mu, "mu_hat": counts.mu_hat, "estimator": estimator, "confidence": confidence}
    words = f"μ_emp = {mu:.4f} ({100 * confidence:.6g}% {estimator} lower bound); point estimate {counts.mu_hat:.4f}"
    typer.echo(json.dumps({"format_version": FORMAT_VERSION, **figures}) if as_json else words)


_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Start here": {"review": searching.review, "app": app},
    "One question at a time": {
        "plan": planning.plan,
        "trace": searching.trace,
        "run": run,
        "hunt": searching.hunt,
        "check": checking.check,
        "split": checking.split,
    },
    "Public libraries": {"libraries": list_libraries, "survey": survey},
    "Saved results and runs": {"show": show, "compare": compare, "analyze": analyze, "bound": bound},
}
for _panel, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        cli.command(_name, rich_help_panel=_panel)(_command)


def main() -> None:
    """Run the command. Bad input ends in one line on standard error, and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELLED)
    try:
        cli(prog_name="tight-audit")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(BAD_INPUT)
