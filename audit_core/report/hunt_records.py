"""A hunt as plain data."""

from dataclasses import asdict
from itertools import groupby

from audit_core.bounds.verdict import INCONCLUSIVE, POWER
from audit_core.hunting.findings import CONFIDENCE, Finding
from audit_core.hunting.power import Power
from audit_core.hunting.script import script_for, shown_value
from audit_core.hunting.search import Hunt
from audit_core.report import recipe, wording
from audit_core.report.records import Record, claim_keys, path_record, plain_data, versions
from audit_core.tables.pair import Pair
from audit_core.version import FORMAT_VERSION

_MOST_SHOWN_ROWS = 4  # on each side of the target
_MOST_PATHS = 5
TARGET, SHARED, SUBSTITUTE = "target", "shared", "substitute"


def _rows(pair: Pair) -> list[Record]:
    """Equal neighbours are counted once, and the middle of a long table is left out."""

    def row(values: tuple[float, ...], role: str, count: int = 1) -> Record:
        return {"role": role, "count": count, "values": list(map(shown_value, pair.schema, values))}

    def shared(part: slice) -> list[Record]:
        groups = [(values, len(list(same))) for values, same in groupby(map(tuple, pair.values[part].tolist()))]
        rows = [row(values, SHARED, count) for values, count in groups[:_MOST_SHOWN_ROWS]]
        more = sum(count for _, count in groups[_MOST_SHOWN_ROWS:])
        return rows + [{"role": SHARED, "count": more, "values": None}] * bool(more)

    people = [row(tuple(pair.target), TARGET), *([row(pair.substitute, SUBSTITUTE)] if pair.substitute else [])]
    return [*shared(slice(pair.position)), *people, *shared(slice(pair.position + 1, None))]


def shown_tables(finding: Record) -> dict[str, list[tuple[str, list[str]]]]:
    """Without and with the target: each row's mark and its cells."""
    smallest, marks = finding["smallest"], {TARGET: "target", SUBSTITUTE: "in its place"}

    def line(row: Record) -> tuple[str, list[str]]:
        if row["values"] is None:
            return f"{row['count']:,} more", ["…"] * len(smallest["columns"])
        mark = marks.get(row["role"], f"{row['count']:,} ×" if row["count"] > 1 else "")
        return mark, ["missing" if value is None else str(value) for value in row["values"]]

    sides = {"Without the target": TARGET, "With the target": SUBSTITUTE}
    return {title: [line(row) for row in smallest["rows"] if row["role"] != absent] for title, absent in sides.items()}


def _on_stock(finding: Finding, hunt: Hunt) -> str:
    if not hunt.subject.untouched():
        return "found there"
    if not (seen := finding.on_stock):
        return "not tried"
    counts = f"{seen.count_out:,} of {seen.runs_each:,} runs without the target, {seen.count_in:,} with it"
    return f"{'confirmed' if seen.confirmed else 'not confirmed' + ' for lack of time' * seen.out_of_time} ({counts})"


def library_lines(finding: Record) -> list[str]:
    """What a finding against a public library must say as well."""
    if not finding["on_stock"]:
        return []
    cause = f"Cause: {finding['cause']}" if finding["cause"] else "Its cause has not been traced in the source."
    return [f"On the untouched library: {finding['on_stock']}.", cause]


def finding_record(finding: Finding, hunt: Hunt, *, script: bool = True) -> Record:
    trial = finding.trial
    small, event = finding.smallest or (trial.pair, finding.event)
    smallest = {"tables": small.description, "event": event.words(private=small.private), "columns": small.schema.names}
    return {
        "pair": trial.kind,
        "tables": trial.pair.description,
        "aspect": finding.aspect,
        "event": finding.event.words(private=trial.pair.private),
        **{
            name: getattr(finding, name)
            for name in ("count_out", "count_in", "runs_each", "mu_at_least", "epsilon_at_least")
        },
        "confidence": CONFIDENCE,
        "found_after": finding.found_after,
        "relation": hunt.relation,
        "visible_in": finding.visible_in,
        "outside_domain": trial.pair.outside_domain,
        "breaks_claim": finding.breaks_claim,
        "rests_on_row_count": finding.needs_other_size,
        "remedy": finding.remedy,
        "kind": finding.cause,
        "cause": (cause := hunt.subject.traced(finding.cause)),
        "on_stock": None if cause is None or not finding.breaks_claim else _on_stock(finding, hunt),
        "command": recipe.command("hunt", recipe.hunt_settings(hunt) | {"pair": trial.kind}),
        "smallest": None if small.real_rows else smallest | {"rows": _rows(small)},
        "script": script_for(finding) if script else None,
    }


def finding_lines(finding: Record, record: Record) -> list[str]:
    """All but the event, the command and the script, in words."""
    by_epsilon = record["claim"] == "approx" and finding["epsilon_at_least"] is not None
    name, bound = ("ε", finding["epsilon_at_least"]) if by_epsilon else ("μ", finding["mu_at_least"])
    size = f" So {name} is at least {bound:.3g} ({100 * finding['confidence']:.6g}% confidence)."
    if bound <= 1.001 * record["epsilon" if by_epsilon else "mu_implied"]:
        size = " The claim allows no such difference. The test stopped there, so it did not measure the whole leak."
    lines = [
        f"Tables: {finding['tables']} (relation: {finding['relation']}).",
        f"Seen in {finding['count_out']:,} of {finding['runs_each']:,} runs without the target, and in "
        f"{finding['count_in']:,} with it.{size}",
        f"It matters if you release the {finding['visible_in']}.",
        *library_lines(finding),
        f"Likely remedy: {finding['remedy']}",
    ]
    if (smallest := finding["smallest"]) and smallest["tables"] != finding["tables"]:
        lines.insert(1, f"The smallest pair that still showed it: {smallest['tables']}.")
    if finding["outside_domain"]:
        refusal = "" if finding["breaks_claim"] else " Refusing such a record does not count against the claim."
        lines.append(f"It needs a record outside the declared domain.{refusal}")
    return lines + [wording.ROW_COUNT_CAVEAT] * finding["rests_on_row_count"]


def _summary(hunt: Hunt, verdict: str) -> str:
    breaking = sum(finding.breaks_claim for finding in hunt.findings)
    early = "" if hunt.complete else f" {hunt.halt or 'The hunt was stopped before its end.'}"
    if breaking:
        return f"{breaking} finding{'s contradict' if breaking > 1 else ' contradicts'} {hunt.claim.label}.{early}"
    if verdict == INCONCLUSIVE:
        return f"{early.strip() or hunt.doubt} Nothing so far contradicts {hunt.claim.label}."
    failed = ", ".join(hunt.unplayable)
    untested = f" Next to every run failed on these pairs: {failed}." * bool(failed)
    return f"Nothing in {hunt.runs:,} runs contradicts {hunt.claim.label}. That is not proof that it holds.{untested}"


def _power_words(power: Power, unplayable: list[str]) -> str:
    if power.kind in unplayable:
        return "nothing, since next to every run failed"
    return wording.catchable(power.mu, power.share) or "nothing for sure"


def _paths(hunt: Hunt) -> list[Record]:
    """The tests behind the findings, and then on each other pair the one that came nearest."""
    tests = {(each.trial.kind, each.channel): each.trial.attacks[each.channel].test for each in hunt.findings}
    others = [(trial.kind, channel, attack.test) for trial in hunt.trials for channel, attack in trial.attacks.items()]
    for kind, channel, test in sorted(others, key=lambda other: -max(stake for _, stake in other[2].path)):
        if any(stake for _, stake in test.path) and not test.decided_at and all(kind != shown for shown, _ in tests):
            tests[kind, channel] = test
    return [
        path_record(f"{kind} pair, seen in the {channel}", test)
        for (kind, channel), test in list(tests.items())[:_MOST_PATHS]
    ]


def hunt_record(hunt: Hunt, *, scripts: bool = True) -> Record:
    findings, powers, verdict = list(hunt.findings), hunt.powers, hunt.verdict
    breaking, unplayable = [finding for finding in findings if finding.breaks_claim], hunt.unplayable
    notes = [
        *(caveats := hunt.subject.why_this_claim(hunt.relation)),
        *hunt.warnings,
        *hunt.subject.notes(hunt.relation),
    ]
    if hunt.timed_out:
        notes.append("Time ran out before every pair had its runs. Give it more (--minutes) to catch a smaller leak.")
    if hunt.cached:
        notes.append(f"{hunt.cached:,} of the runs came from the cache.")
    for pair in sorted((trial.pair for trial in hunt.trials), key=lambda pair: not pair.private)[:1]:
        notes += wording.privacy_notes(pair, binned=hunt.subject.takes_codes)
    record = {
        "format_version": FORMAT_VERSION,
        "verdict": verdict,
        "summary": _summary(hunt, verdict),
        "findings": [finding_record(finding, hunt, script=scripts) for finding in findings],
        "mu_emp": max((finding.mu_at_least for finding in breaking), default=0.0),
        "epsilon_emp": max((finding.epsilon_at_least for finding in breaking), default=0.0),
        **claim_keys(hunt.claim),
        "engine": hunt.subject.engine,
        "evidence_about": hunt.subject.evidence_about,
        "runs": hunt.runs,
        "runs_cached": hunt.cached,
        "runs_to_verdict": hunt.runs_to_verdict,
        "provisional": not hunt.complete,
        "pairs": [power.kind for power in powers if power.pairs],
        "detectable_mu": min((power.mu for power in powers if power.mu), default=None),
        "powers": [asdict(power) | {"words": _power_words(power, unplayable)} for power in powers],
        "caveats": caveats,
        "notes": notes,
        "not_tested": [
            *hunt.subject.not_tested(),
            "Other pairs of tables, and leaks that are fainter or rarer than those that would have been caught.",
            *["Other leaks that the findings may hide. Hunt again after a fix."] * bool(breaking),
            *["The low-order bits of released numbers. The float probe reads those."] * (hunt.probe == "none"),
        ],
        "settings": recipe.hunt_settings(hunt),
        "command": recipe.command("hunt", recipe.hunt_settings(hunt)),
        "versions": versions(hunt.versions),
        "paths": _paths(hunt),
    }
    return plain_data(record)


POWER_TITLE = f"What would have been caught, with {POWER:.0%} probability"


def power_lines(record: Record) -> list[str]:
    """Only where nothing was found: a finding ends the search for its like."""
    if any(finding["breaks_claim"] for finding in record["findings"]):
        return []
    return [
        "{kind} ({pairs} of {planned_pairs} pairs, {runs:,} runs): {words}.".format_map(power)
        for power in record["powers"]
    ]
