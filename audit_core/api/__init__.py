"""The functions and results that `audit_core` exports. docs/reference.md describes every argument."""

from audit_core.api.functions import analyze, audit, hunt
from audit_core.api.results import HuntResult, Result

__all__ = ["HuntResult", "Result", "analyze", "audit", "hunt"]
