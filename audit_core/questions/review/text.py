"""A ReviewResult as lines, tables and text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.present import text
from audit_core.present.words import place
from audit_core.questions.plan import words as plan_words
from audit_core.questions.review.advice import Advice, ReleasePart
from audit_core.questions.review.hazards import LeakOutcome
from audit_core.questions.trace import text as ledgers
from audit_core.tables import schema_draft
from audit_core.tracer.ledger import Standing

if TYPE_CHECKING:
    from audit_core.questions.review.result import ReviewFinding, ReviewResult

NOT_FOR_PUBLICATION = "This review depends on the real rows and is not private. It is not for publication."
PUBLISH_TITLE, FOUND_TITLE = "What may be published", "What was found, and what to change"
CAUGHT_TITLE, HAZARDS_TITLE = "How large a fault would have been caught", "Hazards, after NIST SP 800-226"
REGISTRY_TITLE, KNOWN_TITLE = "Facts for a registry", "This library's known leaks"
NOTHING_FOUND = "Nothing."
DRAFT_TITLE = "A draft schema to fill in"
DRAFT_WORDS = (
    "It has your columns and their kinds alone. Save it as a file, fill in the labels and the ranges, and review again "
    f"with that schema (--schema FILE.json). {schema_draft.HOW_TO_FILL_IN}"
)

PART_NAMES = {
    ReleasePart.ROWS: "The synthetic rows",
    ReleasePart.MODEL: "The model",
    ReleasePart.FILES: "The saved files",
}
ADVICE_NAMES = {
    Advice.WITHHOLD: "Do not publish",
    Advice.NOT_CLEARED: "Not cleared",
    Advice.NOT_TESTED: "Not tested",
    Advice.NOTHING_FOUND: "Nothing found",
}
_STANDINGS = {Standing.VIOLATION: "Proved", Standing.FINDING: "Overspent", Standing.LEAD: "Open", Standing.NOTE: "Note"}
_OUTCOMES = {
    LeakOutcome.FOUND: "Found",
    LeakOutcome.NOTED: "Seen in the code, but proved by no attack",
    LeakOutcome.NOT_SEEN: "Not seen",
    LeakOutcome.NOT_REACHED: "Not reached in time",
}


def publish_rows(result: ReviewResult) -> list[tuple[str, Advice, str]]:
    """Each part's name, the advice on it, and the reason."""
    return [(name, result.rulings[part].advice, result.rulings[part].reason) for part, name in PART_NAMES.items()]


def finding_line(finding: ReviewFinding) -> str:
    """What happens and where, and what to change."""
    words = [f"{_STANDINGS[finding.standing]}: {finding.words}"]
    if finding.cause:
        words.append(f"Cause: {finding.cause}")
    elif finding.where and finding.standing is Standing.VIOLATION:
        words.append(f"See {place(finding.where)}.")
    return " ".join([*words, f"What to change: {finding.remedy}"])


def finding_lines(result: ReviewResult) -> list[str]:
    """One for each finding, or one that says that there is none."""
    return [finding_line(finding) for finding in result.findings] or [NOTHING_FOUND]


def draft_lines(result: ReviewResult) -> list[str]:
    """The draft schema as a JSON file. Nothing if the review needs none."""
    return schema_draft.schema_lines(result.blank_schema) if result.blank_schema else []


def hazard_rows(result: ReviewResult) -> list[dict[str, str]]:
    """The hazards as a table."""
    return [{"Hazard": each.hazard, "Checked": each.checked, "Here": each.words} for each in result.hazards]


def known_leak_lines(result: ReviewResult) -> list[str]:
    """What became of each that these settings and columns allow."""
    lines = []
    for leak in result.known_leaks:
        tried = f" on {leak.pairs:,} of the pairs that can show it" if leak.outcome == LeakOutcome.NOT_SEEN else ""
        lines.append(f"{_OUTCOMES[leak.outcome]}{tried}: {leak.cause}")
    return lines


def identity(result: ReviewResult) -> dict[str, str]:
    """When, and of what."""
    hashes = result.hashes
    return {
        "Date": result.date,
        **result.scope,
        "Code": f"SHA-256 {hashes.code}, of {hashes.code_covers}",
        "Schema": f"SHA-256 {hashes.shown_schema}",
        "Versions": ", ".join(f"{name} {version}" for name, version in result.versions.items()),
    }


def review_text(result: ReviewResult) -> str:
    """What a board asks first comes first."""
    plan = result.plan
    publish = [f"{name}: {ADVICE_NAMES[advice].lower()}. {reason}" for name, advice, reason in publish_rows(result)]
    hazard_lines = [f"{each.hazard} (checked: {each.checked}). {each.words}" for each in result.hazards]
    draft = draft_lines(result)
    return text.printable(
        [
            f"{result.title} ({result.verdict}). {result.summary}",
            NOT_FOR_PUBLICATION,
            *text.section(PUBLISH_TITLE, [*publish, *result.conditions]),
            *text.section(FOUND_TITLE, finding_lines(result)),
            *([*text.section(DRAFT_TITLE, [DRAFT_WORDS]), *draft] if draft else []),
            *text.section(CAUGHT_TITLE, result.caught),
            *text.section("Not tested", result.not_tested),
            *ledgers.ledger_text(result.trace),
            *text.section(KNOWN_TITLE, known_leak_lines(result)),
            *text.section(plan_words.RISK_TITLE, plan_words.risk_lines(plan)),
            *text.section(plan_words.ACCURACY_TITLE, plan_words.accuracy_lines(plan)),
            *text.section(HAZARDS_TITLE, hazard_lines),
            *text.section(REGISTRY_TITLE, [f"{name}: {fact}" for name, fact in result.registry.items()]),
            *text.section("Notes", result.notes),
            *text.section("This review", [f"{name}: {fact}" for name, fact in identity(result).items()]),
        ]
    )
