"""A check's result in lines and tables, for the terminal, the report and the page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.present.text import ending, printable, section
from audit_core.present.words import VERDICT_TITLES, percent
from audit_core.privacy.claims import difference
from audit_core.questions.check.words import ATTACK_NAMES

if TYPE_CHECKING:
    from audit_core.questions.check.result import CheckResult, RowAtRisk

_MOST_LISTED = 30  # row numbers in a text; the JSON has all
_COPY_WORDS = {"exact": "exact copy", "near": "near copy", "none": "no copy"}


def _difference(result: CheckResult) -> str:
    return difference(result.relation, per_person="person" in result.settings)


def title(result: CheckResult) -> str:
    """The verdict in words."""
    return VERDICT_TITLES[result.verdict] if result.verdict else "No verdict"


def reasons(result: CheckResult) -> list[str]:
    """The evidence for a violation, or against the split."""
    imbalances = result.holdout.imbalances if result.holdout else []
    return [each.words for each in result.evidence] + [each.words for each in imbalances]


def figures(result: CheckResult) -> list[tuple[str, str, str]]:
    """Each figure's name, value and meaning."""
    sure = percent(result.confidence)
    listed = (
        ("ε_emp", result.epsilon_emp, ".2f", f"a {sure} lower bound on ε at δ = {result.delta:.4g}"),
        ("Claimed ε", result.epsilon, ".4g", f"the promise for {_difference(result)}"),
        ("μ_emp", result.mu_emp, ".3f", f"a {sure} lower bound on μ, if the curve is Gaussian"),
        ("Implied μ", result.mu_implied, ".3f", "that of Gaussian noise which is calibrated to the claim"),
    )
    return [(name, format(value, form), meaning) for name, value, form, meaning in listed if value is not None]


def tables_line(result: CheckResult) -> str:
    """The sizes of the tables, and the relation."""
    held = f"{result.holdout.rows:,}" if result.holdout else "none"
    return (
        f"{result.training_rows:,} training rows, {held} held out and {result.synthetic_rows:,} synthetic, in "
        f"{len(result.columns)} columns. Neighbouring tables differ by {_difference(result)}."
    )


def copy_lines(result: CheckResult) -> list[str]:
    """How many rows have a copy on each side, and which training rows they are."""
    lines, copies, holdout = [], result.copies, result.holdout
    for kind, rows, held_out in (
        ("an exact", copies.exact, holdout and holdout.exact_copies),
        ("a near", copies.near, holdout and holdout.near_copies),
    ):
        line = f"Rows with {kind} copy: {len(rows):,} in the training table"
        if holdout:
            line += f", and {held_out:,} in the holdout"
        if rows:
            line += f". Training rows {', '.join(map(str, rows[:_MOST_LISTED]))}"
        if len(rows) > _MOST_LISTED:
            line += f" and {len(rows) - _MOST_LISTED:,} more, which the JSON lists"
        lines.append(f"{line}.")
    return lines


def risk_title(result: CheckResult) -> str:
    """The heading of the rows most at risk."""
    return f"Training rows most at risk, by {ATTACK_NAMES[result.lead_attack]}"


def risk_rows(result: CheckResult) -> list[dict[str, str]]:
    """Each row's cells, by their column's title."""
    return [
        {
            "Training row": str(each.row),
            "Score": f"{each.score:.3g}",
            "Copy": _COPY_WORDS[each.copy_kind],
            "Synthetic row": str(each.synthetic_row or ""),
        }
        for each in result.rows_at_risk
    ]


def _risk_line(each: RowAtRisk) -> str:
    line = f"Row {each.row}: score {each.score:.3g}, {_COPY_WORDS[each.copy_kind]}"
    return f"{line}." if each.copy_kind == "none" else f"{line} in synthetic row {each.synthetic_row}."


def check_text(result: CheckResult) -> str:
    """The verdict first, then the figures and the rows, and last what was not tested."""
    heading = f"{title(result)} ({result.verdict})" if result.verdict else title(result)
    lines = [f"{heading}. {result.verdict_reason}", *(f"  {words}" for words in reasons(result))]
    lines += [result.summary, result.scope, ""]
    lines += [f"  {name:<10} {value:<7} {meaning}" for name, value, meaning in figures(result)]
    lines.append(f"  {'Tables':<10} {tables_line(result)}")
    lines += section("Copies", copy_lines(result))
    lines += section(risk_title(result), [_risk_line(each) for each in result.rows_at_risk[:10]])
    return printable([*lines, *ending(result)])
