"""The functions and results that `audit_core` exports."""

from audit_core.api.functions import analyze, audit, hunt
from audit_core.api.reopening import compare, load_result
from audit_core.api.results import Comparison, HuntResult, Result, Survey
from audit_core.api.surveying import libraries, survey
from audit_core.api.tracing import TraceResult, trace

__all__ = [
    "Comparison",
    "HuntResult",
    "Result",
    "Survey",
    "TraceResult",
    "analyze",
    "audit",
    "compare",
    "hunt",
    "libraries",
    "load_result",
    "survey",
    "trace",
]
