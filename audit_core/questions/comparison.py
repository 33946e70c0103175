"""Two results side by side, and whether their difference is beyond luck."""

from typing import Any, Literal, NamedTuple, Self

from audit_core.errors import InputError
from audit_core.game.bounds.standard_errors import Estimate, estimate_behind, hardly_errs, p_of_difference
from audit_core.present.saved import Saved
from audit_core.present.text import printable
from audit_core.questions.audit.bound import BoundResult
from audit_core.questions.audit.result import AttackResult, Result
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.hunt.text import finding_title
from audit_core.questions.trace import text as ledgers
from audit_core.questions.trace.result import TraceResult
from audit_core.questions.trace.words import share_cell, share_words

_LEVEL = 0.05
_SETTING_TITLES = {
    "epsilon": "ε",
    "delta": "δ",
    "out_size": "D_out size",
    "threat": "threat model",
    "order": "marginal order",
    "graph": "algorithm",
    "relation": "neighbours",
}
_LONGEST_SOURCE = 60


class _Difference(NamedTuple):
    summary: str
    size: float | None = None
    p_value: float | None = None


class Comparison(Saved):
    """Two results side by side."""

    kind: Literal["comparison"] = "comparison"
    summary: str
    """How they differ, in words."""
    difference: float | None
    """The second's estimate of μ less the first's or, for traces, the same of the shares spent."""
    p_value: float | None
    """How often equal leaks differ as much."""
    beyond_luck: bool | None
    """True or False at the 5% level, or None where that cannot be said."""
    figures: dict[str, tuple[str, str]]
    """Each figure of the first and of the second, as it is shown."""
    settings_that_differ: dict[str, tuple[Any, Any]]
    """Each one's value in the first and in the second."""

    @classmethod
    def of(cls, first: Saved, second: Saved) -> Self:
        """Both results' figures, the settings that differ, and a test of whether their leaks do."""
        if reason := why_not(first, second):
            raise InputError(reason)
        if isinstance(first, TraceResult) and isinstance(second, TraceResult):
            difference = _in_spending(first, second)
        else:
            difference = _in_leaks(first, second)
        one, other = (getattr(each, "settings", {}) for each in (first, second))
        return cls(
            summary=difference.summary,
            difference=difference.size,
            p_value=difference.p_value,
            beyond_luck=None if difference.p_value is None else difference.p_value < _LEVEL,
            figures=_paired(_facts(first), _facts(second), absent=""),
            settings_that_differ={name: both for name, both in _paired(one, other).items() if both[0] != both[1]},
        )

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """As a table: each figure or setting, with its first and its second value."""
        differing = {_setting_title(name): values for name, values in self.settings_that_differ.items()}
        return [(name, _cell(first), _cell(second)) for name, (first, second) in (self.figures | differing).items()]

    def _text(self) -> str:
        rows = [("", "First", "Second"), *self.rows]
        names, firsts = (max(len(row[column]) for row in rows) for column in (0, 1))
        return printable([self.summary, "", *(f"  {a:<{names}}  {b:<{firsts}}  {c}" for a, b, c in rows)])


def why_not(first: Saved, second: Saved) -> str:
    """Why these two cannot be compared; empty if they can."""
    kinds = first.kind, second.kind
    if "survey" in kinds:
        return "A survey holds many results, so it cannot be compared. Compare two audits or hunts."
    for kind in kinds:
        if kind not in ("audit", "hunt", "bound", "trace"):
            return f"A {kind} cannot be compared. Compare two audits, hunts or traces."
    if kinds.count("trace") == 1:
        return "A trace has a ledger and no measured leak, so it can be compared only with another trace."
    return ""


def _estimate(result: Saved) -> Estimate | str:
    """Or else why there is none."""
    if isinstance(result, HuntResult):
        return "is a hunt, which stops once it has decided"
    if not isinstance(result, Result):
        return "is a bound without its runs"
    if result.runs_to_verdict or result.provisional:
        return "was stopped early"
    if not result.runs_in_bound:
        return "has too few runs"
    if not 0 < result.confidence < 1 or result.mu_emp < 0:
        return "has a confidence level or a bound that no audit gives"
    found = estimate_behind(
        result.mu_emp,
        result.runs_in_bound,
        result.confidence,
        counts=result.threshold.to_dict() if result.threshold else None,
        chi_squared=result.settings.get("estimator") == "chi-squared",
    )
    if found:
        return found
    if hardly_errs(result.mu_emp):
        return "tells the tables apart in nearly every run, so its leak may be far larger"
    return "has too few runs of some outcome to say how much luck moves it"


def _estimate_words(estimate: Estimate) -> str:
    if estimate.low < estimate.high:
        return f"up to {estimate.high:.3f} ± {estimate.error:.3f}"
    return f"{estimate.middle:.3f} ± {estimate.error:.3f}"


def _in_leaks(first: Saved, second: Saved) -> _Difference:
    one, other = _estimate(first), _estimate(second)
    if isinstance(one, str) or isinstance(other, str):
        why = f"the first result {one}" if isinstance(one, str) else f"the second result {other}"
        return _Difference(f"Whether the leaks differ beyond luck cannot be said: {why}.")
    p_value = p_of_difference(one, other)
    luck, share = ("beyond", f"under {_LEVEL:.0%}") if p_value < _LEVEL else ("within", f"{p_value:.0%}")
    summary = (
        f"The first attack's μ is estimated as {_estimate_words(one)}, and the second's as {_estimate_words(other)}. "
        f"That is {luck} luck: equal leaks differ as much in {share} of such pairs of audits. "
        "These are estimates with their standard errors. The bounds, μ_emp, also rise with the runs."
    )
    return _Difference(summary, other.middle - one.middle, p_value)


def _in_spending(first: TraceResult, second: TraceResult) -> _Difference:
    if first.spent is None or second.spent is None:
        return _Difference("The spending cannot be compared, since one trace has no ledger.")
    summary = (
        f"The first spends {share_words(first.spent)} its budget, and the second {share_words(second.spent)} "
        "its own. Each ledger is exact for its tables and its path through the code."
    )
    return _Difference(summary, second.spent - first.spent)


def _facts(result: Saved) -> dict[str, str]:
    if isinstance(result, BoundResult):
        return {"μ_emp": f"{result.mu_emp:.4f}"}
    if isinstance(result, TraceResult):
        return _ledger_facts(result)
    assert isinstance(result, AttackResult)
    facts = {"Verdict": result.title} | {name: value for name, value, _ in result.figures()}
    facts |= {"Runs": f"{result.runs:,}", "Engine": result.engine, "Relation": result.relation}
    if isinstance(result, HuntResult):
        facts["Findings"] = "; ".join(map(finding_title, result.findings)) or "none"
    return facts


def _ledger_facts(result: TraceResult) -> dict[str, str]:
    """Lines are known by their code, since an edit moves their numbers."""
    shares: dict[str, float] = {}
    for step in result.steps:
        shares[step.source] = shares.get(step.source, 0) + step.share
    return {
        "Verdict": result.title,
        "Spent": "" if result.spent is None else share_cell(result.spent),
        **{source[:_LONGEST_SOURCE]: share_cell(share) for source, share in shares.items()},
        "Findings": "; ".join(map(ledgers.finding_title, result.findings)) or "none",
        "Fits": f"{result.fits:,}",
        "Engine": result.engine,
    }


def _paired(first: dict[str, Any], second: dict[str, Any], absent: Any = None) -> dict[str, tuple[Any, Any]]:
    return {name: (first.get(name, absent), second.get(name, absent)) for name in first | second}


def _setting_title(name: str) -> str:
    return f"Setting: {_SETTING_TITLES.get(name, name.replace('_', ' '))}"


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={each}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
