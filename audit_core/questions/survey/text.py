"""A survey of libraries as tables and text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.present.text import aligned, printable
from audit_core.questions.survey.overview import overviews
from audit_core.questions.survey.words import (
    STANDINGS,
    hunt_cell,
    may_publish,
    programs,
    row_lines,
    row_title,
    trace_cell,
)
from audit_core.subjects.libraries.catalogue import LIBRARIES

if TYPE_CHECKING:
    from audit_core.questions.survey.result import Survey
    from audit_core.questions.survey.rows import SurveyRow


def left_out(survey: Survey) -> list[str]:
    """The algorithms that can be audited, but have no row in this survey."""
    surveyed = {(row.library, row.algorithm) for row in survey.rows}
    offered = ((name, algorithm) for name, library in LIBRARIES.items() for algorithm in library.algorithms)
    return [":".join(each) for each in offered if each not in surveyed]


def heading(survey: Survey) -> str:
    """When it was recorded, and at which budget."""
    stopped = " It was stopped early; the same command resumes it." if survey.provisional else ""
    budget = "ε = {:.4g}, δ = {:.4g}".format(*survey.budget)
    return f"Recorded on {survey.date} by Tight Audit {survey.versions['tight-audit']}, at {budget}.{stopped}"


def _result_cells(row: SurveyRow, survey: Survey) -> dict[str, str]:
    traces = {trace.relation == row.relation: trace_cell(trace) for trace in row.traces}
    return {
        "Verdict": STANDINGS[row.standing],
        "Algorithm": row.name,
        "Settings": row.settings,
        "Relation": row.relation,
        "Trace": traces.get(True, "not traced"),
        "Hunt": hunt_cell(row, survey),
        "Trace, other relation": traces.get(False, ""),
        "Shortcut": "yes" if row.has_shortcut else "no",
    }


def table_rows(survey: Survey) -> list[dict[str, str]]:
    """Each row's cells, by their column's title."""
    return [_result_cells(row, survey) for row in survey.rows]


def publishing_rows(survey: Survey) -> list[dict[str, str]]:
    """What may be published, as a table."""
    return [{"Algorithm": row.name, "Settings": row.settings, **may_publish(row)} for row in survey.rows]


def verdict_rows(survey: Survey) -> list[dict[str, str]]:
    """For the manual: each algorithm's verdict at each of its settings, with the line that it rests on."""
    rows: dict[str, dict[str, str]] = {}
    for row in survey.rows:
        lines = row.cause_lines or [lead.where for trace in row.traces[:1] for lead in trace.findings[:1] if lead.where]
        named = ", ".join(f"`{line.rpartition('/')[2]}`" for line in lines)
        cells = rows.setdefault(row.name, {"Algorithm": f"{row.name} {row.version}", "Defaults": "", "Adjusted": ""})
        cells[row.settings.capitalize()] = f"{STANDINGS[row.standing]}: {named}" if named else STANDINGS[row.standing]
    return list(rows.values())


def cause_rows(survey: Survey) -> list[dict[str, str]]:
    """For the manual: the causes behind those verdicts."""
    found = {line for row in survey.rows for line in row.cause_lines}
    causes = (cause for library in LIBRARIES.values() for cause in library.causes if cause.line in found)
    return [
        {"Line": f"`{each.line}`", "What it does": f"It {each.what}", "Documented": each.warning} for each in causes
    ]


def overview_lines(survey: Survey) -> list[str]:
    """One for each library."""
    return [f"{each.verdict}: {each.name}. {each.advice}" for each in overviews(survey)]


def markdown(rows: list[dict[str, str]]) -> str:
    """A table, as the manual has it."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def survey_text(survey: Survey) -> str:
    """A line for each library, the table and every row's findings, for a terminal."""
    table = aligned(table_rows(survey), indent="")
    lines = [heading(survey), "", *overview_lines(survey), "", *table]
    for row in survey.rows:
        lines += ["", row_title(row), *(f"  - {line}" for line in row_lines(row))]
    if any(map(programs, survey.rows)):
        lines += ["", "The report and the JSON have code for each clean call, and a script for each leak."]
    return printable([*lines, "", f"Repeat: {survey.command}"])
