"""A ReviewResult as lines, tables and text."""

from __future__ import annotations

import re
from textwrap import shorten
from typing import TYPE_CHECKING

from audit_core.present import text
from audit_core.present.words import place
from audit_core.privacy.claims import REPLACE
from audit_core.privacy.verdict import Verdict
from audit_core.questions.plan import words as plan_words
from audit_core.questions.review.advice import Advice, ReleasePart
from audit_core.questions.review.hazards import LeakOutcome
from audit_core.questions.trace import text as ledgers
from audit_core.subjects.option_text import write_option
from audit_core.tables import schema_draft
from audit_core.tracer.ledger import Standing

if TYPE_CHECKING:
    from audit_core.questions.review.result import ReviewFinding, ReviewResult

NOT_FOR_PUBLICATION = "This review depends on the real rows and is not private. It is not for publication."
ABOUT_TITLE = "What was reviewed"
PUBLISH_TITLE, FOUND_TITLE = "What may be published", "What was found, and what to change"
CAUGHT_TITLE, HAZARDS_TITLE = "How large a fault would have been caught", "Hazards, after NIST SP 800-226"
REGISTRY_TITLE, KNOWN_TITLE = "Facts for a registry", "This library's known leaks"
NOTHING_FOUND, NOTHING_YET = "Nothing.", "No fault was shown. But this review is no pass, for the reason at its top."
RISK_TITLE, REMEDY_TITLE, SIGNING_TITLE = "Risk and accuracy", "A script that does this job correctly", "Decision"
SPENDING = (
    "The fit that made the release spends the budget, and a second one would spend it again.",
    "Choosing ε or other settings by looking at the real rows is not charged to it.",
)
_MOST_ON_THE_FIRST_PAGE, _LONGEST_NAME = 2, 120
_FOLDERS = r"^(?:(?!\.py|\.ipynb).)*[/\\]"  # before a file's name, and not among a script's arguments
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
    return [finding_line(finding) for finding in result.findings] or [
        NOTHING_YET if result.verdict is Verdict.INCONCLUSIVE else NOTHING_FOUND
    ]


def first_findings(result: ReviewResult) -> list[str]:
    """As many as the first page has room for, without their remedies."""
    lines = [f"{_STANDINGS[each.standing]}: {each.words}" for each in result.findings[:_MOST_ON_THE_FIRST_PAGE]]
    lines = [shorten(line, 2 * _LONGEST_NAME, placeholder=" …") for line in lines]
    if result.findings:
        lines.append(
            f"The next page has all {len(result.findings)}, and what to change."
            if result.findings[1:]
            else "The next page says what to change."
        )
    return lines or finding_lines(result)


def _generator(result: ReviewResult) -> str:
    settings = result.settings
    options = "".join(f", {name}={write_option(value)}" for name, value in settings.get("options", {}).items())
    if code := next((settings[name] for name in ("script", "synthesizer", "mechanism") if name in settings), ""):
        return f"{re.sub(_FOLDERS, '', code)}{options}"
    named = settings.get("library") or f"{result.engine}, {settings.get('generator', '').upper()}"
    return f"{named}{', as a pipeline' * (settings.get('interface') == 'pipeline')}{options}"


def about(result: ReviewResult) -> dict[str, str]:
    """What was reviewed."""
    plan, settings = result.plan, result.settings
    table = "None was given."
    if plan.table_rows:
        columns = len(settings.get("columns", plan.columns))
        table = f"{re.sub(_FOLDERS, '', settings.get('data', ''))}: {plan.table_rows:,} rows, {columns} columns"
    unit = "one row" if plan.rows_per_person == 1 else f"one row; a person has up to {plan.rows_per_person:,}"
    if result.per_person:
        unit = f"a person: all rows that share a value of {settings.get('person')}"
    return {
        "Table": table,
        "Generator": shorten(_generator(result), _LONGEST_NAME, placeholder=" …"),
        "Unit of privacy": f"{unit}, {'replaced' if result.relation == REPLACE else 'added or removed'}",
        "Budget": f"ε = {result.epsilon:g}, δ = {result.delta:g}"
        + f", for each of {plan.releases:,} releases" * (plan.releases > 1),
    }


def risk_lines(result: ReviewResult) -> list[str]:
    """The risk of the whole budget, and the accuracy, each in a sentence."""
    plan, percent = result.plan, plan_words.percent
    risk = (
        f"If the code keeps this budget, an attacker who knows everyone else tells whether a person is in the table "
        f"at most {percent(plan.accuracy)} of the time, where a coin gets 50%."
    )
    if result.verdict in (Verdict.VIOLATION, Verdict.OVERSPENT) and result.publish["rows"] != Advice.NOTHING_FOUND:
        risk += " It does not keep it, so the true risk may be greater."
    lines = [risk]
    if result.stronger_accuracy:
        lines.append(
            "On the traced tables it also keeps the stronger claim ρ-zCDP, which gives "
            f"{percent(result.stronger_accuracy)}. "
            "The first figure is greater because ε and δ alone also allow worse noise than this code's."
        )
    if point := plan.own_point:
        alone = (
            ""
            if plan.independent_error is None or len(plan.columns) < 2
            else f" Exact but unrelated columns would give {percent(plan.independent_error)}."
        )
        lines.append(
            f"About {percent(point.error)} of the synthetic rows would have to change to make a table of any two "
            f"columns right.{alone}"
        )
        if alone and point.error > (plan.independent_error or 0):
            lines[-1] += " So it is less accurate than those."
    elif plan.table_rows:
        lines.append("The accuracy is not known: no fit to the whole table gave a synthetic one in time.")
    return lines


def release_lines(result: ReviewResult) -> list[str]:
    """The file to publish, or why there is none. Nothing if none was asked for."""
    if release := result.release:
        return [
            f"The release is {re.sub(_FOLDERS, '', release.file)}, with {release.rows:,} rows. {' '.join(SPENDING)}"
        ]
    return [f"No release was written. {result.not_released}"] if result.not_released else []


def remedy_words(result: ReviewResult) -> str:
    """What to do with its script."""
    assert result.remedy
    blanks = (
        ""
        if "schema" in result.settings
        else " Fill in its labels and edges from public knowledge, and declare the same in SCHEMA.json."
    )
    return f"Save it as {result.remedy.file} (--scripts FOLDER).{blanks} Then review it with the command below."


def hashes(result: ReviewResult) -> dict[str, str]:
    """SHA-256 of what was reviewed, and of what is to be published."""
    found = {"Code": result.hashes.code, "Schema": result.hashes.shown_schema}
    return found | ({"Release": result.release.sha256} if result.release else {})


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
    return {
        "Date": result.date,
        **result.scope,
        **{name: f"SHA-256 {digest}" for name, digest in hashes(result).items()},
        "Code": f"SHA-256 {result.hashes.code}, of {result.hashes.code_covers}",
        "Versions": ", ".join(f"{name} {version}" for name, version in result.versions.items()),
    }


def _remedy_text(result: ReviewResult) -> list[str]:
    assert result.remedy
    return [
        *text.section(REMEDY_TITLE, [remedy_words(result)]),
        "",
        result.remedy.command,
        "",
        *result.remedy.script.splitlines(),
    ]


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
            *text.section(ABOUT_TITLE, [f"{name}: {fact}" for name, fact in about(result).items()]),
            *text.section(PUBLISH_TITLE, [*publish, *result.conditions, *release_lines(result)]),
            *text.section(RISK_TITLE, risk_lines(result)),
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
            *(_remedy_text(result) if result.remedy else []),
        ]
    )
