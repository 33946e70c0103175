"""A review's record as lines, tables, charts and text. All are made from the record alone."""

from audit_core.report import hazards, ledgers, plan_charts, plan_records, plan_words, shapes, text
from audit_core.report.plot import Plot
from audit_core.report.publishing import Advice, Part
from audit_core.report.records import Record
from audit_core.report.shapes import OrNull
from audit_core.report.trace_words import place
from audit_core.report.wording import VERDICT_TITLES

NOT_FOR_PUBLICATION = "This review depends on the real rows and is not private. It is not for publication."
PUBLISH_TITLE, FOUND_TITLE = "What may be published", "What was found, and what to change"
CAUGHT_TITLE, HAZARDS_TITLE = "How large a fault would have been caught", "Hazards, after NIST SP 800-226"
REGISTRY_TITLE, KNOWN_TITLE = "Facts for a registry", "This library's known leaks"
NOTHING_FOUND = "Nothing."

PART_NAMES = {Part.ROWS: "The synthetic rows", Part.MODEL: "The model", Part.FILES: "The saved files"}
ADVICE_NAMES = {
    Advice.WITHHOLD: "Do not publish",
    Advice.NOT_CLEARED: "Not cleared",
    Advice.NOT_TESTED: "Not tested",
    Advice.NOTHING_FOUND: "Nothing found",
}
_STANDINGS = {"violation": "Proved", "finding": "Overspent", "lead": "Open"}
_OUTCOMES = {
    hazards.FOUND: "Found",
    hazards.NOTED: "Seen in the code, but proved by no attack",
    hazards.NOT_SEEN: "Not seen",
    hazards.NOT_REACHED: "Not reached in time",
}

SHAPE = {
    **shapes.about_a_claim(),
    "publish": {part.value: {"advice": {each.value for each in Advice}, "reason": str} for part in Part},
    **{key: [str] for key in ("conditions", "caught")},
    **dict.fromkeys(("spent", "would_catch"), OrNull(float)),
    "findings": [
        {
            **{"standing": set(_STANDINGS), "words": str, "where": [str], "remedy": str},
            **dict.fromkeys(("source", "cause"), OrNull(str)),
        }
    ],
    "hazards": [{"hazard": str, "checked": {hazards.YES, hazards.PARTLY, hazards.NO}, "words": str}],
    "registry": dict,
    "known_leaks": [{"cause": str, "outcome": set(_OUTCOMES), "pairs": int}],
    "date": str,
    "hashes": dict.fromkeys(("code", "code_covers", "schema"), str),
    "trace": ledgers.SHAPE,
    "hunt": OrNull(shapes.HUNT),
    "plan": plan_records.SHAPE,
}


def publish_rows(record: Record) -> list[tuple[str, Advice, str]]:
    """Each part's name, the advice on it, and the reason."""
    rulings = record["publish"]
    return [(name, Advice(rulings[part]["advice"]), rulings[part]["reason"]) for part, name in PART_NAMES.items()]


def finding_line(finding: Record) -> str:
    """What happens and where, and what to change."""
    words = [f"{_STANDINGS[finding['standing']]}: {finding['words']}"]
    if finding["cause"]:
        words.append(f"Cause: {finding['cause']}")
    elif finding["where"] and finding["standing"] == "violation":
        words.append(f"See {place(finding['where'])}.")
    return " ".join([*words, f"What to change: {finding['remedy']}"])


def finding_lines(record: Record) -> list[str]:
    """One for each finding, or one that says that there is none."""
    return [finding_line(finding) for finding in record["findings"]] or [NOTHING_FOUND]


def hazard_rows(record: Record) -> list[dict[str, str]]:
    """The hazards as a table."""
    return [{"Hazard": each["hazard"], "Checked": each["checked"], "Here": each["words"]} for each in record["hazards"]]


def known_leak_lines(record: Record) -> list[str]:
    """What became of each that these settings and columns allow."""
    lines = []
    for leak in record["known_leaks"]:
        tried = f" on {leak['pairs']:,} of the pairs that can show it" if leak["outcome"] == hazards.NOT_SEEN else ""
        lines.append(f"{_OUTCOMES[leak['outcome']]}{tried}: {leak['cause']}")
    return lines


def identity(record: Record) -> dict[str, str]:
    """When, and of what."""
    hashes = record["hashes"]
    return {
        "Date": record["date"],
        **text.scope(record),
        "Code": f"SHA-256 {hashes['code']}, of {hashes['code_covers']}",
        "Schema": f"SHA-256 {hashes['schema']}",
        "Versions": ", ".join(f"{name} {version}" for name, version in record["versions"].items()),
    }


def plots_of(record: Record) -> dict[str, tuple[str, Plot]]:
    """Those of its trace, and then those of its plan."""
    return ledgers.plots_of(record["trace"]) | plan_charts.plots_of(record["plan"])


def review_text(record: Record) -> str:
    """What a board asks first comes first."""
    plan = record["plan"]
    publish = [f"{name}: {ADVICE_NAMES[advice].lower()}. {reason}" for name, advice, reason in publish_rows(record)]
    hazard_lines = ["{Hazard} (checked: {Checked}). {Here}".format_map(row) for row in hazard_rows(record)]
    return text.printable(
        [
            f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['summary']}",
            NOT_FOR_PUBLICATION,
            *text.section(PUBLISH_TITLE, [*publish, *record["conditions"]]),
            *text.section(FOUND_TITLE, finding_lines(record)),
            *text.section(CAUGHT_TITLE, record["caught"]),
            *text.section("Not tested", record["not_tested"]),
            *ledgers.ledger_text(record["trace"]),
            *text.section(KNOWN_TITLE, known_leak_lines(record)),
            *text.section(plan_words.RISK_TITLE, plan_words.risk_lines(plan)),
            *text.section(plan_words.ACCURACY_TITLE, plan_words.accuracy_lines(plan)),
            *text.section(HAZARDS_TITLE, hazard_lines),
            *text.section(REGISTRY_TITLE, [f"{name}: {fact}" for name, fact in record["registry"].items()]),
            *text.section("Notes", record["notes"]),
            *text.section("This review", [f"{name}: {fact}" for name, fact in identity(record).items()]),
        ]
    )
