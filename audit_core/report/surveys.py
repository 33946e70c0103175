"""A survey of libraries as a table, and the one that is recorded with this package."""

import json
from pathlib import Path

from audit_core.report.hunt_records import library_lines
from audit_core.report.records import Record
from audit_core.report.text import printable
from audit_core.report.wording import percent

RECORDED = Path(__file__).with_name("survey.json")


def recorded_survey() -> Record:
    """The one that comes with this package."""
    return json.loads(RECORDED.read_bytes())


def heading(record: Record) -> str:
    """When it was recorded, and at which budget."""
    stopped = " It was stopped early; the same command resumes it." if record["provisional"] else ""
    budget = f"ε = {record['settings']['epsilon']:.4g}, δ = {record['settings']['delta']:.4g}"
    return f"Recorded on {record['date']} by Tight Audit {record['versions']['tight-audit']}, at {budget}.{stopped}"


def row_title(row: Record) -> str:
    """The algorithm, its version and its settings."""
    return f"{row['library']}:{row['algorithm']} {row['version']}, {row['settings']}"


def table_rows(record: Record) -> list[dict[str, str]]:
    """Each row's cells, by their column's title."""

    def catch(row: Record) -> str:
        best = row["would_catch"] if row["verdict"] != "violation" else None
        if not best:
            return ""
        rare = f"{percent(best['share'])} of runs"
        return f"μ = {best['mu']:.2g} or {rare}" if best["mu"] else rare

    return [
        {
            "Algorithm": f"{row['library']}:{row['algorithm']}",
            "Version": row["version"],
            "Settings": row["settings"],
            "Claim": row["claim"].partition(" with ")[0],
            "Relation": row["relation"],
            "Verdict": row["verdict"],
            "Findings": str(sum(finding["breaks_claim"] for finding in row["findings"]) or ""),
            "ε at least": f"{row['epsilon_emp']:.2f}" if row["epsilon_emp"] else "",
            "Runs": f"{row['runs']:,}",
            "At best, would catch": catch(row),
        }
        for row in record["rows"]
    ]


def finding_words(finding: Record) -> str:
    """One finding, with its cause and its remedy."""
    counts = (
        f"{finding['count_out']:,} of {finding['runs_each']:,} runs without the target, {finding['count_in']:,} with it"
    )
    scope = " It needs a record outside the declared domain." if finding["outside_domain"] else ""
    seen = f"On the {finding['pair']} pair, {finding['event']} ({counts}; visible in the {finding['visible_in']})."
    return " ".join([seen + scope, *library_lines(finding), f"Remedy: {finding['remedy']}"])


def row_lines(row: Record) -> list[str]:
    """All that is said about one row beyond the table."""
    options = ", ".join(f"{name}={str(value).lower()}" for name, value in row["options"].items())
    found = [finding_words(finding) for finding in row["findings"] if finding["breaks_claim"]]
    reason = f"{row['reason']} Options: {options}." if options else row["reason"]
    return [reason, *found, *filter(None, [row["caveat"]])]


def markdown(record: Record) -> str:
    """The table, as the manual has it."""
    rows = table_rows(record)
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)] if rows else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def survey_text(record: Record) -> str:
    """The table and every row's findings, for a terminal."""
    rows = table_rows(record)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [heading(record), "", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)]
    for row in record["rows"]:
        lines += ["", row_title(row), *(f"  - {line}" for line in row_lines(row))]
    return printable([*lines, "", f"Repeat: {record['command']}"])
