"""Tight Audit: does a differentially private synthetic data generator keep its promise?

The names below are the public API. Each loads on first use, so that a command waits only for its own question.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from audit_core.errors import InputError
from audit_core.version import __version__

if TYPE_CHECKING:
    from audit_core.game.bounds.rank import mu_lower_bound
    from audit_core.questions.audit.answer import analyze, audit
    from audit_core.questions.audit.result import Result
    from audit_core.questions.check.answer import check, split
    from audit_core.questions.check.result import CheckResult
    from audit_core.questions.check.split import Split
    from audit_core.questions.comparison import Comparison
    from audit_core.questions.hunt.answer import hunt
    from audit_core.questions.hunt.result import HuntResult
    from audit_core.questions.plan.answer import plan
    from audit_core.questions.plan.result import PlanResult
    from audit_core.questions.reopen import compare, load_result
    from audit_core.questions.review.answer import review
    from audit_core.questions.review.result import ReviewResult
    from audit_core.questions.survey.answer import libraries, survey
    from audit_core.questions.survey.result import Survey
    from audit_core.questions.trace.answer import trace
    from audit_core.questions.trace.result import TraceResult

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
_NAMES_BY_MODULE = {
    "game.bounds.rank": ("mu_lower_bound",),
    "questions.audit.answer": ("analyze", "audit"),
    "questions.audit.result": ("Result",),
    "questions.check.answer": ("check", "split"),
    "questions.check.result": ("CheckResult",),
    "questions.check.split": ("Split",),
    "questions.comparison": ("Comparison",),
    "questions.hunt.answer": ("hunt",),
    "questions.hunt.result": ("HuntResult",),
    "questions.plan.answer": ("plan",),
    "questions.plan.result": ("PlanResult",),
    "questions.reopen": ("compare", "load_result"),
    "questions.review.answer": ("review",),
    "questions.review.result": ("ReviewResult",),
    "questions.survey.answer": ("libraries", "survey"),
    "questions.survey.result": ("Survey",),
    "questions.trace.answer": ("trace",),
    "questions.trace.result": ("TraceResult",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
