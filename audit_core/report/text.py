"""Results as text for a terminal."""

from audit_core.report.records import Record, finding_lines
from audit_core.report.wording import VERDICT_TITLES


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", title, *(f"  - {line}" for line in lines)] if lines else []


def _printable(lines: list[str]) -> str:
    """Column names and messages are users' text: none of it may steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _ending(record: Record) -> list[str]:
    return [*_section("Notes", record["notes"]), *_section("Not tested", record["not_tested"])]


def audit_text(record: Record) -> str:
    return _printable(
        [
            f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['verdict_reason']}",
            *(f"  {item['words']}" for item in record["evidence"]),
            "",
            f"  μ_emp      {record['mu_emp']:.4f}{'  (provisional)' if record['provisional'] else ''}",
            f"  implied μ  {record['mu_implied']:.4f}",
            f"  direct μ   {record['mu_direct']:.4f}",
            f"  (ε, δ)     {record['advertised']}",
            f"  engine     {record['engine']}: evidence about {record['evidence_about']}",
            *([f"  tables     {record['tables']}"] if record["tables"] else []),
            "",
            *filter(None, (record["summary"], record["how"], record["power"], *record["risk"])),
            *_ending(record),
        ]
    )


def finding_text(finding: Record) -> str:
    title = f"On the {finding['pair']} pair: {finding['event']}"
    return _printable(_section(title, [*finding_lines(finding), f"Repeat: {finding['command']}"]))


def hunt_text(record: Record) -> str:
    opening = [
        f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['summary']}",
        f"Engine {record['engine']}: evidence about {record['evidence_about']}.",
    ]
    return "\n".join([_printable(opening), *map(finding_text, record["findings"]), _printable(_ending(record))])
