"""Tight Audit: does a differentially private synthetic data generator keep its promise?

The names below are the public API. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from audit_core.checks import InputError
from audit_core.version import __version__

if TYPE_CHECKING:
    from audit_core.api import (
        CheckResult,
        Comparison,
        HuntResult,
        PlanResult,
        Result,
        ReviewResult,
        Split,
        Survey,
        TraceResult,
        analyze,
        audit,
        check,
        compare,
        hunt,
        libraries,
        load_result,
        plan,
        review,
        split,
        survey,
        trace,
    )
    from audit_core.bounds.rank import mu_lower_bound

__all__ = [
    "CheckResult",
    "Comparison",
    "HuntResult",
    "InputError",
    "PlanResult",
    "Result",
    "ReviewResult",
    "Split",
    "Survey",
    "TraceResult",
    "__version__",
    "analyze",
    "audit",
    "check",
    "compare",
    "hunt",
    "libraries",
    "load_result",
    "mu_lower_bound",
    "plan",
    "review",
    "split",
    "survey",
    "trace",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("audit_core.bounds.rank" if name == "mu_lower_bound" else "audit_core.api"), name)
