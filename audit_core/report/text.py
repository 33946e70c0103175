"""Results as text for a terminal."""

from audit_core.privacy.claims import RELATIONS
from audit_core.report.hunt_records import POWER_TITLE, counts_line, finding_lines, power_lines
from audit_core.report.records import Record, figures
from audit_core.report.wording import VERDICT_TITLES


def section(title: str, lines: list[str]) -> list[str]:
    """A list under its title, after a blank line. Nothing if it is empty."""
    return ["", title, *(f"  - {line}" for line in lines)] if lines else []


def printable(lines: list[str]) -> str:
    """Column names and messages are users' text: none of it may steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def ending(record: Record) -> list[str]:
    """The notes, and what was not tested."""
    return [*section("Notes", record["notes"]), *section("Not tested", record["not_tested"])]


def scope(record: Record) -> dict[str, str]:
    """The relation, the engine and the tables, which every result must name."""
    about = {
        "Relation": f"{record['relation']} (the tables differ by {RELATIONS[record['relation']]})",
        "Engine": f"{record['engine']}, which is evidence about {record['evidence_about']}",
    }
    return about | ({"Tables": record["tables"]} if record.get("tables") else {})


def step_lines(record: Record) -> list[str]:
    """What each step of MST or AIM spent, and the leak up to it."""
    return [
        f"{number}. {step['step']}: spends {step['rho'] / record['rho']:.1%} of ρ, "
        f"{step['rho_so_far'] / record['rho']:.0%} in all; "
        f"the white-box leak so far is at least μ = {step['mu_so_far']:.3f}."
        for number, step in enumerate(record["steps"], start=1)
    ]


def audit_text(record: Record) -> str:
    """The verdict first, then the figures, and last what was not tested."""
    return printable(
        [
            f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['verdict_reason']}",
            *(f"  {item['words']}" for item in record["evidence"]),
            record["summary"],
            "",
            *(["  These figures are provisional."] if record["provisional"] else []),
            *(f"  {name:<10} {value:<7} {meaning}" for name, value, meaning in figures(record)),
            *(f"  {name:<10} {words}" for name, words in scope(record).items()),
            "",
            *filter(None, (record["how"], record["power"], *record["risk"])),
            *section("Where the budget goes", step_lines(record)),
            *ending(record),
        ]
    )


def finding_title(finding: Record) -> str:
    """Where it was found, and its event."""
    return f"On the {finding['pair']} pair: {finding['event']}"


def finding_headline(finding: Record) -> str:
    """The event and its counts. They say how large a leak is better than the bounds of a test that stopped early."""
    return f"{finding_title(finding)}. {counts_line(finding)}"


def hunt_text(record: Record) -> str:
    """The verdict, and then each finding or what would have been caught."""
    lines = [f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['summary']}"]
    lines += [f"  {name:<10} {words}" for name, words in scope(record).items()]
    for finding in record["findings"]:
        lines += section(finding_title(finding), [*finding_lines(finding, record), f"Repeat: {finding['command']}"])
    if any(finding["script"] for finding in record["findings"]):
        lines += ["", "--scripts FOLDER, or --report FILE.html, gives a script for each finding that runs on its own."]
    return printable([*lines, *section(POWER_TITLE, power_lines(record)), *ending(record)])


def bound_text(record: Record) -> str:
    """The one line of `tight-audit bound`."""
    bound = f"{100 * record['confidence']:.6g}% {record['estimator']} lower bound"
    return printable([f"μ_emp = {record['mu_emp']:.4f} ({bound}); point estimate {record['mu_hat']:.4f}"])
