"""The `tight-audit` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import audit_core
from audit_core.cli import questions
from audit_core.cli.app_server import serve
from audit_core.cli.flags import Json, Report
from audit_core.cli.output import check_outputs, conclude
from audit_core.console import SPELLED
from audit_core.errors import InputError
from audit_core.subjects.option_text import write_option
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


def show(
    path: Annotated[Path, typer.Argument(metavar="RESULT.json", help="What --json printed, or the app saved.")],
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Reopen a saved result."""
    check_outputs(None, report, None, inputs=[path])
    conclude(audit_core.load_result(path), as_json, report=report)


def compare(
    first: Annotated[Path, typer.Argument(metavar="A.json", help="A saved result.")],
    second: Annotated[Path, typer.Argument(metavar="B.json", help="Another.")],
    as_json: Json = False,
) -> None:
    """Set two saved results side by side, and say whether their difference is beyond luck."""
    conclude(audit_core.compare(first, second), as_json)


def list_libraries(as_json: Json = False) -> None:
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


def bound(
    tp: Annotated[int, typer.Option(help="Members called members.")],
    fn: Annotated[int, typer.Option(help="Members missed.")],
    fp: Annotated[int, typer.Option(help="Non-members called members.")],
    tn: Annotated[int, typer.Option(help="Non-members called non-members.")],
    estimator: Annotated[str, typer.Option(help="bayes or clopper-pearson.")] = "bayes",
    confidence: Annotated[float, typer.Option(help="Of the bound.")] = 0.9,
    as_json: Json = False,
) -> None:
    """A lower bound on μ from one attack's confusion matrix."""
    from audit_core.questions.audit.bound import BoundResult

    conclude(BoundResult.of(tp=tp, fn=fn, fp=fp, tn=tn, estimator=estimator, confidence=confidence), as_json)


_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Start here": {"review": questions.review, "app": app},
    "One question at a time": {
        "plan": questions.plan,
        "trace": questions.trace,
        "run": questions.run,
        "hunt": questions.hunt,
        "check": questions.check,
        "split": questions.split,
    },
    "Public libraries": {"libraries": list_libraries, "survey": questions.survey},
    "Saved results and runs": {"show": show, "compare": compare, "analyze": questions.analyze, "bound": bound},
}
for _panel, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        cli.command(_name, rich_help_panel=_panel)(_command)


def main() -> None:
    """Run the command. Bad input ends in one line on standard error, and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELLED)
    atexit.register(gc.freeze)  # or Python would end with a slow search for garbage among all that it has imported
    try:
        cli(prog_name="tight-audit")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(BAD_INPUT)
