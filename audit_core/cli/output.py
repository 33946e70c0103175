"""The end of a command: its files, its text and its exit status."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

import typer

from audit_core.errors import InputError

EXIT_STATUS = {"none-found": 0, "violation": 3, "overspent": 3, "inconclusive": 4}


def check_outputs(
    runs: Path | None, report: Path | None, scripts: Path | None, *, inputs: Iterable[Path | None]
) -> None:
    """Before the game, so that an hour of runs is not lost to a typing error."""
    if report:
        from audit_core.present.saved import check_report_name

        check_report_name(report)
    taken = [os.path.realpath(path) for path in inputs if path]
    for path in filter(None, (runs, report, scripts)):
        try:
            exists = path.exists()
            right_kind = not exists or path.is_dir() == (path is scripts)
            writable = path.parent.is_dir() and os.access(path if exists else path.parent, os.W_OK)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        if not (right_kind and writable):
            kind = "folder" if path is scripts else "file"
            raise InputError(f"Cannot write {path}: it must be a {kind} in a folder that exists and can be written.")
        if os.path.realpath(path) in taken:
            raise InputError(f"{path} is also an input or another output. Choose another name.")
        taken.append(os.path.realpath(path))


def conclude(result: Any, as_json: bool, **outputs: Path | None) -> NoReturn:
    """Files come first, and one that fails stops no other: nobody may be reading the text."""
    problems = []
    for what, path in outputs.items():
        if path and (what != "runs" or result.runs):
            try:
                if not hasattr(result, f"save_{what}"):
                    raise InputError(f"This result has no {what}.")
                getattr(result, f"save_{what}")(path)
            except OSError as error:
                problems.append(f"Cannot write {path}: {error.strerror}.")
            except InputError as error:
                problems.append(str(error))
    is_provisional = getattr(result, "provisional", False)
    if as_json and is_provisional and (why := getattr(result, "verdict_reason", getattr(result, "summary", ""))):
        typer.echo(why, err=True)
    try:
        print(result.to_json() if as_json else result, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would fail again as it exits
        if not isinstance(error, BrokenPipeError):
            problems.append(f"Cannot write the result: {error.strerror}.")
    if problems:
        raise InputError(" ".join(problems))
    if getattr(result, "not_released", None) and result.verdict == "none-found":
        raise InputError(f"No release was written. {result.not_released}")
    without_verdict = "inconclusive" if is_provisional else "none-found"
    raise typer.Exit(EXIT_STATUS[getattr(result, "verdict", None) or without_verdict])
