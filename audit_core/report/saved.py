"""Reopening a saved result, from any release."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from audit_core.checks import InputError
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.report import (
    charts,
    check_records,
    ledgers,
    plan_charts,
    plan_records,
    plan_words,
    recipe,
    reviews,
    shapes,
    surveys,
    text,
)
from audit_core.report.hunt_records import shown_tables
from audit_core.report.plot import Plot
from audit_core.report.records import Record
from audit_core.tables.sheet import Limits
from audit_core.version import FORMAT_VERSION

LIMITS = Limits(megabytes=20, rows=0, columns=0, cells=0)
AUDIT, HUNT, BOUND, SURVEY, TRACE = "audit", "hunt", "bound", "survey", "trace"
PLAN, CHECK, REVIEW = "plan", "check", "review"


@dataclass(frozen=True)
class _Kind:
    key: str  # that tells it from every kind after it
    shape: Any
    text: Callable[[Record], str]
    plots: Callable[[Record], dict[str, tuple[str, Plot]]] = lambda _: {}


_KINDS = {
    REVIEW: _Kind("hazards", reviews.SHAPE, reviews.review_text, reviews.plots_of),
    PLAN: _Kind(plan_records.KEY, plan_records.SHAPE, plan_words.plan_text, plan_charts.plots_of),
    CHECK: _Kind("holdout", check_records.SHAPE, check_records.check_text, check_records.plots_of),
    TRACE: _Kind("fits", ledgers.SHAPE, ledgers.trace_text, ledgers.plots_of),
    HUNT: _Kind("findings", shapes.HUNT, text.hunt_text, charts.plots_of),
    BOUND: _Kind("mu_hat", shapes.BOUND, text.bound_text),
    SURVEY: _Kind("rows", shapes.SURVEY, surveys.survey_text),
    AUDIT: _Kind("format_version", shapes.AUDIT, text.audit_text, charts.plots_of),
}
# Keys that release 9e928d1 did not write. It knew one relation only.
_LATER: Record = {"relation": ADD_REMOVE, "epsilon_emp": None, "rho": None, "paths": [], "caveats": []}
_LATER_BY_KIND: dict[str, Record] = {
    AUDIT: {"curve": None, "threshold_curve": None, "steps": [], "selected": []},
    HUNT: {"powers": [], "runs_to_verdict": None},
}
_LATER_IN_FINDING = {
    "relation": ADD_REMOVE,
    "epsilon_at_least": None,
    "rests_on_row_count": False,
    "smallest": None,
    "script": None,
    "kind": None,
    "cause": None,
    "on_stock": None,
}


def kind_of(record: Record) -> str:
    """Which command made it."""
    return next(name for name, kind in _KINDS.items() if kind.key in record)


def plots_of(record: Record) -> dict[str, tuple[str, Plot]]:
    """Its plots by name, each with its caption. The first is the main one."""
    return _KINDS[kind_of(record)].plots(record)


def text_of(record: Record) -> str:
    """The result as the command prints it."""
    return _KINDS[kind_of(record)].text(record)


def _filled(record: Record, later: Record) -> Record:
    return record | {key: value for key, value in later.items() if key not in record}


def _upgraded(record: Record) -> Record:
    if (kind := kind_of(record)) not in _LATER_BY_KIND:
        return record
    shapes.check_shape(record, {"settings": {"epsilon": float, "delta": float}, "findings": shapes.IfPresent([dict])})
    budget = {name: record["settings"][name] for name in ("epsilon", "delta")}
    record = _filled(record, budget | _LATER | _LATER_BY_KIND[kind])
    if kind == HUNT:
        record["findings"] = [_filled(finding, _LATER_IN_FINDING) for finding in record["findings"]]
    return record


def _try_out(record: Record) -> None:
    """Values of the right kinds may still not fit together. This makes what a page or a report would."""
    text_of(record)
    json.dumps(record, allow_nan=False)
    for _, plot in plots_of(record).values():
        plot.spec()
    if kind_of(record) in (AUDIT, HUNT, TRACE, REVIEW):
        charts.claim_of(record)
        recipe.python(record)
    if kind_of(record) == CHECK:
        check_records.try_out(record)
    if kind_of(record) == REVIEW:
        for part in filter(None, (record["trace"], record["hunt"], record["plan"])):
            _try_out(part)
    for finding in record["findings"] if kind_of(record) == HUNT else ():
        if finding["runs_each"] == 0:
            raise shapes.Misshapen("a finding has no runs")
        if finding["smallest"]:
            shown_tables(finding)


def read_result(content: bytes, name: str) -> Record:
    """The record in a file that messages call `name`. A damaged one is refused here, and so nowhere later."""
    LIMITS.check_size(len(content))
    advice = "A result is what --json prints, or the app's Result (JSON) download."
    try:
        record: Any = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). {advice}") from error
    if not isinstance(record, dict) or not isinstance(version := record.get("format_version"), int):
        raise InputError(f"{name} is not a result of Tight Audit. {advice}")
    if version > FORMAT_VERSION:
        raise InputError(f"{name} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade it.")
    try:
        record = _upgraded(record)
        shapes.check_shape(record, _KINDS[kind_of(record)].shape)
        _try_out(record)
    except shapes.Misshapen as problem:
        raise InputError(f"{name} is not a whole result: {problem}. {advice}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else "a value in it is not of the right kind"
        raise InputError(f"{name} is not a whole result: {fault}. {advice}") from error
    return record
