"""A survey of libraries as a table, and the one that is recorded with this package."""

import json
from pathlib import Path

from audit_core.report.records import Record
from audit_core.report.survey_overview import overviews
from audit_core.report.survey_records import standing_of
from audit_core.report.survey_words import (
    STANDINGS,
    has_shortcut,
    hunt_cell,
    may_publish,
    row_lines,
    row_title,
    settings_name,
    trace_cell,
)
from audit_core.report.text import printable
from audit_core.subjects.libraries.catalogue import LIBRARIES

RECORDED = Path(__file__).with_name("survey.json")


def recorded_survey() -> Record:
    """The one that comes with this package."""
    return json.loads(RECORDED.read_bytes())


def left_out(record: Record) -> list[str]:
    """The algorithms that can be audited, but have no row in this survey."""
    surveyed = {(row["library"], row["algorithm"]) for row in record["rows"]}
    offered = ((name, algorithm) for name, library in LIBRARIES.items() for algorithm in library.algorithms)
    return [":".join(each) for each in offered if each not in surveyed]


def heading(record: Record) -> str:
    """When it was recorded, and at which budget."""
    stopped = " It was stopped early; the same command resumes it." if record["provisional"] else ""
    budget = f"ε = {record['settings']['epsilon']:.4g}, δ = {record['settings']['delta']:.4g}"
    return f"Recorded on {record['date']} by Tight Audit {record['versions']['tight-audit']}, at {budget}.{stopped}"


def _result_cells(row: Record, settings: Record) -> dict[str, str]:
    traces = {trace["relation"] == row["relation"]: trace_cell(trace) for trace in row.get("traces", ())}
    return {
        "Verdict": STANDINGS[standing_of(row)],
        "Algorithm": f"{row['library']}:{row['algorithm']}",
        "Settings": settings_name(row),
        "Relation": row["relation"],
        "Trace": traces.get(True, "not traced"),
        "Hunt": hunt_cell(row, settings),
        "Trace, other relation": traces.get(False, ""),
        "Shortcut": "yes" if has_shortcut(row) else "no",
    }


def table_rows(record: Record) -> list[dict[str, str]]:
    """Each row's cells, by their column's title."""
    return [_result_cells(row, record["settings"]) for row in record["rows"]]


def publishing_rows(record: Record) -> list[dict[str, str]]:
    """What may be published, as a table."""
    return [
        {"Algorithm": f"{row['library']}:{row['algorithm']}", "Settings": settings_name(row), **may_publish(row)}
        for row in record["rows"]
    ]


def overview_lines(record: Record) -> list[str]:
    """One for each library."""
    return [f"{each.verdict}: {each.name}. {each.advice}" for each in overviews(record)]


def markdown(rows: list[dict[str, str]]) -> str:
    """A table, as the manual has it."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def survey_text(record: Record) -> str:
    """A line for each library, the table and every row's findings, for a terminal."""
    rows = table_rows(record)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    lines = [heading(record), "", *overview_lines(record), "", *table]
    for row in record["rows"]:
        lines += ["", row_title(row), *(f"  - {line}" for line in row_lines(row))]
    return printable([*lines, "", f"Repeat: {record['command']}"])
