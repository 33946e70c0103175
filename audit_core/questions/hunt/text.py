"""A hunt's result as text, for a terminal, a report or a page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.game.bounds.claim_test import POWER
from audit_core.present.text import ending, printable, section
from audit_core.present.words import ROW_COUNT_CAVEAT, places
from audit_core.questions.audit.budget_steps import ROUNDING

if TYPE_CHECKING:
    from audit_core.questions.hunt.result import HuntFinding, HuntResult

POWER_TITLE = f"What would have been caught, with {POWER:.0%} probability"


def finding_title(finding: HuntFinding) -> str:
    """Where it was found, and its event."""
    return f"On the {finding.pair} pair: {finding.event}"


def finding_headline(finding: HuntFinding) -> str:
    """The event and its counts. They say how large a leak is better than the bounds of a test that stopped early."""
    return f"{finding_title(finding)}. {counts_line(finding)}"


def counts_line(finding: HuntFinding) -> str:
    """How often the finding's event happened on each side."""
    return (
        f"Seen in {finding.count_out:,} of {finding.runs_each:,} runs without the target, and in "
        f"{finding.count_in:,} with it."
    )


def finding_lines(finding: HuntFinding, result: HuntResult) -> list[str]:
    """All but the event, the command and the script, in words."""
    name, bound, allowed = "μ", finding.mu_at_least, result.mu_implied or 0
    if result.claim == "approx" and finding.epsilon_at_least is not None:
        name, bound, allowed = "ε", finding.epsilon_at_least, result.epsilon
    size = f" So {name} is at least {bound:.3g} ({100 * finding.confidence:.6g}% confidence)."
    if bound <= ROUNDING * allowed:
        size = " The claim allows no such difference. The test stopped there, so it did not measure the whole leak."
    lines = [
        f"Tables: {finding.tables} (relation: {finding.relation}).",
        counts_line(finding) + size,
        f"It matters if you release the {finding.visible_in}.",
        *([f"A trace of this pair points to {places(finding.where)}: {finding.source}"] if finding.where else []),
        *library_lines(finding.on_stock, finding.cause),
        f"Likely remedy: {finding.remedy}",
    ]
    if (smallest := finding.smallest) and smallest.tables != finding.tables:
        lines.insert(1, f"The smallest pair that still showed it: {smallest.tables}.")
    if finding.outside_domain:
        refusal = "" if finding.breaks_claim else " Refusing such a record does not count against the claim."
        lines.append(f"It needs a record outside the declared domain.{refusal}")
    if finding.rests_on_row_count:
        lines.append(ROW_COUNT_CAVEAT)
    return lines


def power_lines(result: HuntResult) -> list[str]:
    """Only where nothing was found: a finding ends the search for its like."""
    if any(finding.breaks_claim for finding in result.findings):
        return []
    return [
        f"{power.kind} ({power.pairs} of {power.planned_pairs} pairs, {power.runs:,} runs): {power.words}."
        for power in result.powers
    ]


def library_lines(on_stock: str | None, cause: str | None) -> list[str]:
    """What a finding against a public library must say as well."""
    if not on_stock:
        return []
    return [
        f"On the untouched library: {on_stock}.",
        f"Cause: {cause}" if cause else "Its cause has not been traced in the source.",
    ]


def hunt_text(result: HuntResult) -> str:
    """The verdict, and then each finding or what would have been caught."""
    lines = [f"{result.title} ({result.verdict}). {result.summary}"]
    lines += [f"  {name:<10} {words}" for name, words in result.scope.items()]
    for finding in result.findings:
        lines += section(finding_title(finding), [*finding_lines(finding, result), f"Repeat: {finding.command}"])
    if any(finding.script for finding in result.findings):
        lines += ["", "--scripts FOLDER, or --report FILE.html, gives a script for each finding that runs on its own."]
    return printable([*lines, *section(POWER_TITLE, power_lines(result)), *ending(result)])
