"""Reopening and comparing results of every kind."""

from pathlib import Path
from typing import Any

from audit_core.api.checking import CheckResult
from audit_core.api.planning import PlanResult
from audit_core.api.results import Comparison, File, HuntResult, Result, Saved, Survey
from audit_core.api.reviewing import ReviewResult
from audit_core.api.tracing import TraceResult
from audit_core.report import comparing, saved
from audit_core.tables.sheet import read_file

_CLASSES: dict[str, type[Saved]] = {
    saved.AUDIT: Result,
    saved.HUNT: HuntResult,
    saved.BOUND: Saved,
    saved.SURVEY: Survey,
    saved.TRACE: TraceResult,
    saved.PLAN: PlanResult,
    saved.CHECK: CheckResult,
    saved.REVIEW: ReviewResult,
}


def load_result(path: File) -> Any:
    """Reopen what `--json`, `save_json` or the app saved, in any release, as the result that it was."""
    record = saved.read_result(read_file(path, saved.LIMITS), Path(path).name)
    return _CLASSES[saved.kind_of(record)](record)


def compare(first: Saved | File, second: Saved | File) -> Comparison:
    """Set two results, or the files that they were saved to, side by side, and test the difference of their leaks."""
    records = ((each if isinstance(each, Saved) else load_result(each)).to_dict() for each in (first, second))
    return Comparison(comparing.comparison_record(*records))
