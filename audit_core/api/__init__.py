"""The functions and results that `audit_core` exports."""

from audit_core.api.functions import analyze, audit, hunt
from audit_core.api.results import Comparison, HuntResult, Result, compare, load_result

__all__ = ["Comparison", "HuntResult", "Result", "analyze", "audit", "compare", "hunt", "load_result"]
