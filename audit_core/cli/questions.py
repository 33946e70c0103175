"""The commands that ask a question: a Request goes in, and its result comes out."""

from pathlib import Path
from typing import Annotated

import audit_core
from audit_core.cli.flags import Json, Report, Save, Scripts, output, with_flags
from audit_core.cli.output import check_outputs, conclude
from audit_core.errors import InputError
from audit_core.questions.audit.request import AnalyzeRequest, AuditRequest
from audit_core.questions.check.request import CheckRequest, SplitRequest
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.plan.request import PlanRequest
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.survey.request import SurveyRequest
from audit_core.questions.trace.request import TraceRequest


@with_flags
def review(request: ReviewRequest, report: Report = None, scripts: Scripts = None, as_json: Json = False) -> None:
    """May we publish? Start here. It traces, plans and hunts, and writes one report for a board.

    Code that starts processes of its own is hunted, but cannot be traced. It passes only with --must-catch.
    """
    conclude(audit_core.review(**vars(request)), as_json, report=report, scripts=scripts)


@with_flags
def plan(request: PlanRequest, report: Report = None, as_json: Json = False) -> None:
    """Which ε, and what does it cost? The risk of a budget and, with --data, the accuracy that it buys."""
    conclude(audit_core.plan(**vars(request)), as_json, report=report)


@with_flags
def trace(request: TraceRequest, report: Report = None, scripts: Scripts = None, as_json: Json = False) -> None:
    """Does my code spend what it claims? Charge each noisy line, from a few fits.

    The code needs no change. It must fit in one process: one that starts its own is inconclusive.
    """
    conclude(audit_core.trace(**vars(request)), as_json, report=report, scripts=scripts)


@with_flags
def run(request: AuditRequest, save: Save = None, report: Report = None, as_json: Json = False) -> None:
    """Can an attacker really do better? Play the membership game on one pair of tables, and measure the leak.

    The code may start processes of its own. They are ended with it.
    """
    conclude(audit_core.audit(**vars(request)), as_json, report=report, runs=save)


@with_flags
def hunt(request: HuntRequest, report: Report = None, scripts: Scripts = None, as_json: Json = False) -> None:
    """Can an attacker really do better? Search many pairs of tables for any event that gives a person away.

    The code may start processes of its own. They are ended with it.
    """
    conclude(audit_core.hunt(**vars(request)), as_json, report=report, scripts=scripts)


@with_flags
def check(request: CheckRequest, report: Report = None, as_json: Json = False) -> None:
    """Does this one synthetic table give people away? It proves gross leaks, and clears nothing."""
    conclude(audit_core.check(**vars(request)), as_json, report=report)


@with_flags
def split(
    request: SplitRequest,
    training: Annotated[Path, output("Write the training rows here.", "TRAIN.csv")],
    holdout: Annotated[Path, output("Write the held-out rows here.", "H.csv")],
    as_json: Json = False,
) -> None:
    """Split a table at random before the fit, so that check can judge the synthetic table."""
    check_outputs(training, holdout, None, inputs=[Path(request.data)])
    for path in (training, holdout):
        if path.suffix.lower() == ".parquet":
            raise InputError(f"A split is saved as CSV; got {path.name}.")
        if path.is_file():  # a fit may have been made on it, and a lost split cannot be made again
            raise InputError(f"{path} exists, and may be an earlier split. Remove it, or choose another name.")
    parts = audit_core.split(**vars(request))
    try:
        parts.save(training, holdout)
    except OSError as error:
        raise InputError(f"Cannot write {training} and {holdout}: {error.strerror}. Neither was saved.") from error
    conclude(parts, as_json)


@with_flags
def survey(request: SurveyRequest, report: Report = None, as_json: Json = False) -> None:
    """Trace and hunt in every public library, at its defaults and at adjusted settings. The same command resumes it."""
    conclude(audit_core.survey(**vars(request)), as_json, report=report)


@with_flags
def analyze(request: AnalyzeRequest, report: Report = None, as_json: Json = False) -> None:
    """Judge recorded runs. A file that run saved is judged as it was then, but for the options that are given."""
    conclude(audit_core.analyze(**vars(request)), as_json, report=report)
