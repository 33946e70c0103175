"""What is said about one row of a survey. Rows that earlier releases saved have no trace, and say less."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.privacy import conversions
from audit_core.privacy.claims import RELATIONS
from audit_core.privacy.verdict import Verdict
from audit_core.questions.hunt.text import library_lines
from audit_core.questions.trace.words import STEP_NAMES
from audit_core.subjects.libraries.library import SHORTCUT
from audit_core.tracer.ledger import Symptom

if TYPE_CHECKING:
    from audit_core.questions.survey.result import Survey
    from audit_core.questions.survey.rows import RowFinding, RowTrace, SurveyRow
    from audit_core.subjects.libraries.model_contents import Holdings

STANDINGS = {
    Verdict.VIOLATION: "Leaks",
    Verdict.OVERSPENT: "Overspends",
    Verdict.INCONCLUSIVE: "Not cleared",
    Verdict.NONE_FOUND: "Nothing found",
}
_NOT_CLEARED = "not cleared"


def row_title(row: SurveyRow) -> str:
    """The algorithm, its version and its settings."""
    return f"{row.name} {row.version}, {row.settings}"


def place_words(line: str | None) -> str:
    """FILE:LINE, or why there is none."""
    return line or "within the library's compiled or untraced code"


def times_the_budget(spent: float | None) -> str:
    """None stands for a step that no budget would cover."""
    return "more than any budget" if spent is None else f"{spent:.2f} × the budget"


def trace_cell(trace: RowTrace) -> str:
    """In a few words."""
    if trace.verdict != Verdict.INCONCLUSIVE:
        return f"spends {times_the_budget(trace.spent)}"
    if any(finding.is_escape for finding in trace.findings):
        return "a lead"
    if trace.spent and any(finding.kind == Symptom.UNCONFIRMED for finding in trace.findings):
        return f"{times_the_budget(trace.spent)}, unconfirmed"
    if trace.spent and not trace.findings:
        return f"{times_the_budget(trace.spent)}, unfinished"
    return "cannot judge" if trace.pairs else "too slow"


def hunt_cell(row: SurveyRow, survey: Survey) -> str:
    """In a few words: what it proved, or else how large a leak it would have caught."""
    if found := len(row.breaking):
        return "1 leak proved" if found == 1 else f"{found} leaks proved"
    if not row.runs:
        return "not played"
    best, (epsilon, delta) = row.would_catch, survey.budget
    multiple = best.multiple if best else None
    if best and best.mu and delta and not row.traces:  # a survey from before traces gave only μ
        multiple = conversions.epsilon_from_mu(mu=best.mu, delta=delta) / epsilon
    if multiple is None or row.verdict != Verdict.NONE_FOUND:
        return "too few runs to say"
    return f"would catch {multiple:.1f} × the budget"


def _as_the_row_stands(row: SurveyRow) -> str:
    return "nothing found" if row.standing == Verdict.NONE_FOUND else _NOT_CLEARED


def _of_rows(row: SurveyRow) -> str:
    if any(finding.visible_in == "rows" for finding in row.breaking):
        return "no, they leak"
    return _as_the_row_stands(row)


def _of_model(held: Holdings) -> str:
    if not held.can_be_pickled:
        return "pickle refuses it"
    if held.model_has_rows:
        return "no, it holds the rows"
    if held.values_in_model:
        return f"no, it holds {held.values_in_model:,} of {held.values:,} raw numbers"
    return f"{_NOT_CLEARED}, but no rows seen"


def _of_files(row: SurveyRow, held: Holdings) -> str:
    if held.values_in_files:
        return f"no, they hold {held.values_in_files:,} of {held.values:,} raw numbers"
    if any(finding.visible_in == "files" for finding in row.breaking):
        return "no, they leak"
    return _as_the_row_stands(row) if held.files else "none are saved"


def may_publish(row: SurveyRow) -> dict[str, str]:
    """By what might be published."""
    if not (held := row.holdings):
        return {"Rows": _of_rows(row), "Pickled model": "not tested", "Saved files": "not tested"}
    return {"Rows": _of_rows(row), "Pickled model": _of_model(held), "Saved files": _of_files(row, held)}


def _claim_lines(row: SurveyRow) -> list[str]:
    """What the library promises in its own words, and what it was therefore held to."""
    if not (promise := row.promise):
        return [f"Held to {row.claim}."]
    lines = [f"It claims, in {promise.where}: “{promise.quotation}”", f"Held to {row.claim}."]
    if not promise.relation:
        lines.append("It does not say which tables are neighbours, so it is held to those that its noise is sized for.")
    elif row.calibrated_for and promise.relation != row.calibrated_for:
        lines.append(f"Its noise is sized for {RELATIONS[row.calibrated_for]}.")
    return lines


def _call_lines(row: SurveyRow) -> list[str]:
    """How it was called, with every departure from its documentation."""
    options = ", ".join(f"{name}={str(value).lower()}" for name, value in row.options.items())
    lines = [f"Call: {row.call}."] if row.call else []
    if options:
        lines.append(f"Options: {options}.")
    lines += [f"Departure: {departure}" for departure in row.departures]
    if row.has_shortcut:
        lines.append(f"Shortcut: {SHORTCUT}")
    return lines


def finding_words(finding: RowFinding) -> str:
    """One of the hunt's findings, with its cause and its remedy."""
    counts = f"{finding.count_out:,} of {finding.runs_each:,} runs without the target, {finding.count_in:,} with it"
    scope = " It needs a record outside the declared domain." if finding.outside_domain else ""
    seen = f"On the {finding.pair} pair, {finding.event} ({counts}; visible in the {finding.visible_in})."
    return " ".join([seen + scope, *library_lines(finding.on_stock, finding.cause), f"Remedy: {finding.remedy}"])


def hunt_lines(row: SurveyRow) -> list[str]:
    """What the game showed, after what would decide the row if nothing has."""
    return [*filter(None, [undecided_line(row)]), f"Hunt: {row.reason}", *map(finding_words, row.breaking)]


def programs(row: SurveyRow) -> dict[str, str]:
    """Its code, by titles."""
    shown = {f"Shows the leak at {line}, without Tight Audit": script for line, script in row.scripts.items() if script}
    return {"The whole call, for a table of your own": row.code} if row.code else shown


def trace_lines(trace: RowTrace, row: SurveyRow) -> list[str]:
    """What one trace showed."""
    title = f"Trace for {RELATIONS[trace.relation]}"
    if trace.relation != row.relation:
        title += ", which does not count towards the verdict"
    found = [
        f"On the {finding.pair} pair, {finding.words} ({place_words(finding.where)})." for finding in trace.findings
    ]
    lines = [f"{title} ({trace.fits:,} fits): {trace.summary}", *found]
    if trace.steps:
        doubt = "" if trace.is_settled else " With a lead open, that settles nothing by itself."
        lines.append(f"Its ledger on the {trace.pair} pair comes to {times_the_budget(trace.spent)}.{doubt}")
    return lines


def ledger_lines(trace: RowTrace) -> list[str]:
    """The steps of its dearest Ledger."""
    return [
        f"{'unbounded' if step.share is None else f'{step.share:.1%}'} for {STEP_NAMES[step.kind]}, "
        f"{step.calls:,} in a fit ({place_words(step.where)})"
        for step in trace.steps
    ]


def undecided_line(row: SurveyRow) -> str:
    """Where its trace was held up, and what would decide it. Nothing for a row with a verdict."""
    if row.standing is not Verdict.INCONCLUSIVE or not row.traces:
        return ""
    leads = [lead for lead in row.traces[0].findings if lead.kind is not Symptom.UNCONFIRMED]
    if not leads:
        return "Undecided: its trace ran out of time. More minutes would decide it."
    lead = max(leads, key=lambda each: each.is_escape)
    way = "A trace that could follow that code would decide it."
    if lead.is_escape:
        way = "A change that makes that line independent of the rows would let a trace go on."
    return (
        f"Undecided: {lead.words} ({place_words(lead.where)}). {way} "
        f"A longer hunt could convict it, but never clear it: {row.runs:,} runs proved nothing."
    )


def _publishing_lines(row: SurveyRow) -> list[str]:
    """What may be published, and whether the library invites pickling."""
    if row.saves is None:
        return []
    verdicts = " ".join(f"{what}: {answer}." for what, answer in may_publish(row).items())
    invites = "It invites saving" if row.invites_pickling else "It does not invite saving"
    lines = [f"May it be published? {verdicts}", f"{invites} the fitted object. {row.saves}"]
    if row.holdings_problem:
        lines.append(f"Its pickle was not tested. {row.holdings_problem}")
    return lines


def library_facts(row: SurveyRow) -> list[str]:
    """What follows a row's hunt and its traces."""
    return [*_publishing_lines(row), *_claim_lines(row), *_call_lines(row), *([row.caveat] if row.caveat else [])]


def row_lines(row: SurveyRow) -> list[str]:
    """All that is said about one row beyond the table."""
    traced = []
    for trace in row.traces:
        traced += trace_lines(trace, row)
        if steps := ledger_lines(trace):
            traced.append(f"Ledger: {'; '.join(steps)}.")
    return [*hunt_lines(row), *traced, *library_facts(row)]
