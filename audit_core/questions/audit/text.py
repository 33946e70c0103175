"""An audit's result as text for a terminal and as a report, with the figures that a hunt's shows too."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from audit_core.options import repeat_command
from audit_core.present.text import ending, printable, section
from audit_core.privacy.verdict import Verdict
from audit_core.questions.audit.budget_steps import ROUNDING

if TYPE_CHECKING:
    from audit_core.questions.audit.result import AttackResult, PaperBound, Result

ShownFigures = list[tuple[str, str, str]]  # each one's name, value and meaning
_NOT_SHOWN = "–"


def figures(result: AttackResult, digits: int, paper: PaperBound | None = None, advertised: str = "") -> ShownFigures:
    """A figure that assumes a Gaussian curve is given only where one is claimed."""
    at = f"at δ = {result.delta:.4g}"
    stopped_early = result.verdict == Verdict.VIOLATION and result.runs_to_verdict

    def stated(name: str, value: float | None, meaning: str) -> ShownFigures:
        return [] if value is None else [(name, f"{value:.{digits}f}", meaning)]

    def measured(name: str, value: float | None, allowed: float | None, meaning: str) -> ShownFigures:
        if value is not None and stopped_early and value <= ROUNDING * (allowed or 0):
            return [(name, _NOT_SHOWN, "not measured: the test stopped as soon as the claim was broken")]
        if value == 0:  # 0.0000 would read as a finding that nothing leaks
            return [(name, _NOT_SHOWN, "unknown: these runs showed no leak, which does not make it 0")]
        return stated(name, value, meaning)

    rows = []
    if result.claim != "approx":
        meaning = "the leak measured: how far apart the two tables' releases are, at least"
        rows += measured("μ_emp", result.mu_emp, result.mu_implied, meaning)
        if paper:
            value = f"{paper.mu_emp:.{digits}f}" if paper.mu_emp else _NOT_SHOWN
            rows.append(("Paper's μ_emp", value, "the same, by the paper's recipe"))
    if result.claim == "gdp":
        rows += stated("Implied μ", result.mu_implied, "the most that the generator's noise may leak")
        rows += stated("Direct μ", result.mu_direct, "the most that Gaussian noise with this (ε, δ) could leak")
    elif result.claim == "zcdp":
        rows += stated(
            "Gaussian μ", result.mu_implied, "a yardstick: what the whole budget would leak as Gaussian noise"
        )
        rows += stated("Claimed ρ", result.rho, "the budget that the generator accounts in")
    meaning = f"the ε measured {at}: a lower bound, whatever the noise"
    rows += measured("ε_emp", result.epsilon_emp, result.epsilon, meaning)
    return [*rows, ("Claimed ε", f"{result.epsilon:.4g}", f"the promise {at}{advertised and ': '}{advertised}")]


def step_lines(result: Result) -> list[str]:
    """What each step of MST or AIM spent, and the leak up to it."""
    return [
        f"{number}. {step.step}: spends {result.share_of_budget(step.rho):.1%} of ρ, "
        f"{result.share_of_budget(step.rho_so_far):.0%} in all; "
        f"the white-box leak so far is at least μ = {step.mu_so_far:.3f}."
        for number, step in enumerate(result.steps, start=1)
    ]


def audit_text(result: Result) -> str:
    """The verdict first, then the figures, and last what was not tested."""
    return printable(
        [
            f"{result.title} ({result.verdict}). {result.verdict_reason}",
            *(f"  {item.words}" for item in result.evidence),
            result.summary,
            "",
            *(["  These figures are provisional."] if result.provisional else []),
            *(f"  {name:<10} {value:<7} {meaning}" for name, value, meaning in result.figures()),
            *(f"  {name:<10} {words}" for name, words in result.scope.items()),
            "",
            *filter(None, (result.how, result.power, *result.risk)),
            *section("Where the budget goes", step_lines(result)),
            *ending(result),
        ]
    )


def report(result: AttackResult, template: str, *, brief: bool, **values: Any) -> str:
    """Fill a template that extends attack.html.j2."""
    from audit_core.present.page import pictures, render  # Matplotlib is slow to load

    plots = dict(list(result.plots().items())[: 1 if brief else None])
    shared = {"python": repeat_command.python(result.command, result.settings), "pictures": pictures(plots)}
    return render(template, result=result, title=result.title, brief=brief, **shared, **values)
