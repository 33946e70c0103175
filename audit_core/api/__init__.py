"""The functions and results that `audit_core` exports."""

from audit_core.api.checking import CheckResult, Split, check, split
from audit_core.api.functions import analyze, audit, hunt
from audit_core.api.planning import PlanResult, plan
from audit_core.api.reopening import compare, load_result
from audit_core.api.results import Comparison, HuntResult, Result, Survey
from audit_core.api.reviewing import ReviewResult, review
from audit_core.api.surveying import libraries, survey
from audit_core.api.tracing import TraceResult, trace

__all__ = [
    "CheckResult",
    "Comparison",
    "HuntResult",
    "PlanResult",
    "Result",
    "ReviewResult",
    "Split",
    "Survey",
    "TraceResult",
    "analyze",
    "audit",
    "check",
    "compare",
    "hunt",
    "libraries",
    "load_result",
    "plan",
    "review",
    "split",
    "survey",
    "trace",
]
