"""Every kind of result, and the one migration that brings a saved one of any release to today's format."""

from typing import Any

from audit_core.present.saved import Saved
from audit_core.questions.audit.bound import BoundResult
from audit_core.questions.audit.result import Result
from audit_core.questions.check.result import CheckResult
from audit_core.questions.comparison import Comparison
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.survey.result import Survey
from audit_core.questions.trace.result import TraceResult
from audit_core.version import FORMAT_VERSION

KINDS: dict[str, type[Saved]] = {
    "audit": Result,
    "hunt": HuntResult,
    "trace": TraceResult,
    "review": ReviewResult,
    "survey": Survey,
    "bound": BoundResult,
    "comparison": Comparison,
    "plan": PlanResult,
    "check": CheckResult,
}
# Format 1 did not name its kind. Each of these keys tells a kind from all after it, and what has none is an audit.
_KIND_BY_KEY = {
    "hazards": "review",
    "inference": "plan",
    "holdout": "check",
    "fits": "trace",
    "findings": "hunt",
    "mu_hat": "bound",
    "rows": "survey",
    "beyond_luck": "comparison",
}
_PARTS = {"trace": ("hunt",), "review": ("trace", "plan", "hunt")}  # results within a result, each under its kind


def migrated(saved: dict[str, Any], kind: str | None = None) -> dict[str, Any]:
    """A result of format 1 as format 2 has it. Keys that only early releases lack are the models' defaults."""
    kind = kind or next((kind for key, kind in _KIND_BY_KEY.items() if key in saved), "audit")
    new = saved | {"format_version": FORMAT_VERSION, "kind": kind}
    if kind in ("audit", "hunt") and isinstance(settings := saved.get("settings"), dict):
        new = {name: settings[name] for name in ("epsilon", "delta") if name in settings} | new  # they stood only there
    if kind == "survey":
        new["rows"] = [row | {"settings": "adjusted"} if row["settings"] == "safe" else row for row in saved["rows"]]
    return new | {
        part: migrated(saved[part], part) for part in _PARTS.get(kind, ()) if isinstance(saved.get(part), dict)
    }
