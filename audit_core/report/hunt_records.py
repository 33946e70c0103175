"""A hunt as plain data."""

from itertools import groupby
from typing import NamedTuple

from audit_core.bounds.verdict import POWER
from audit_core.hunting.false_alarms import CONFIDENCE
from audit_core.hunting.findings import Finding
from audit_core.hunting.power import Power
from audit_core.hunting.search import Hunt
from audit_core.observe.doubts import TooWeak
from audit_core.report import leak_words, recipe, wording
from audit_core.report.records import Record, claim_keys, path_record, plain_data, versions
from audit_core.report.script import script_for
from audit_core.report.trace_words import places
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair
from audit_core.version import FORMAT_VERSION

_MOST_SHOWN_ROWS = 4  # on each side of the target
_MOST_PATHS = 5
TARGET, SHARED, SUBSTITUTE = "target", "shared", "substitute"


def _rows(pair: Pair) -> list[Record]:
    """Equal neighbours are counted once, and the middle of a long table is left out."""

    def row(values: tuple[float, ...], role: str, count: int = 1) -> Record:
        return {"role": role, "count": count, "values": list(map(disclosure.shown_value, pair.schema, values))}

    def shared(part: slice) -> list[Record]:
        groups = [(values, len(list(same))) for values, same in groupby(map(tuple, pair.values[part].tolist()))]
        rows = [row(values, SHARED, count) for values, count in groups[:_MOST_SHOWN_ROWS]]
        more = sum(count for _, count in groups[_MOST_SHOWN_ROWS:])
        if more:
            rows.append({"role": SHARED, "count": more, "values": None})
        return rows

    people = [row(tuple(pair.target), TARGET), *([row(pair.substitute, SUBSTITUTE)] if pair.substitute else [])]
    return [*shared(slice(pair.position)), *people, *shared(slice(pair.position + 1, None))]


class ShownRow(NamedTuple):
    """One line of a finding's table, as text."""

    mark: str
    cells: list[str]
    is_target: bool = False


def shown_tables(finding: Record) -> dict[str, list[ShownRow]]:
    """Without the target and with it, by their titles."""
    smallest, marks = finding["smallest"], {TARGET: "target", SUBSTITUTE: "in its place"}

    def line(row: Record) -> ShownRow:
        if row["values"] is None:
            return ShownRow(f"{row['count']:,} more", ["…"] * len(smallest["columns"]))
        mark = marks.get(row["role"], f"{row['count']:,} ×" if row["count"] > 1 else "")
        cells = ["missing" if value is None else str(value) for value in row["values"]]
        return ShownRow(mark, cells, row["role"] == TARGET)

    sides = {"Without the target": TARGET, "With the target": SUBSTITUTE}
    return {title: [line(row) for row in smallest["rows"] if row["role"] != absent] for title, absent in sides.items()}


def _on_stock(finding: Finding, library: PublicLibrary) -> str:
    if not library.untouched():
        return "found there"
    if not (seen := finding.on_stock):
        return "not tried"
    outcome = "not confirmed for lack of time" if seen.out_of_time else "not confirmed"
    if not seen.runs_each:
        return outcome
    counts = f"{seen.count_out:,} of {seen.runs_each:,} runs without the target, {seen.count_in:,} with it"
    return f"{'confirmed' if seen.confirmed else outcome} ({counts})"


def _advice(finding: Finding, hunt: Hunt) -> Record:
    """The remedy and, for a public library, the cause in its source and what its untouched code showed."""
    subject, trial = hunt.plan.subject, finding.trial
    if not isinstance(subject, PublicLibrary):
        return {"remedy": leak_words.remedy(finding, None), "cause": None, "on_stock": None}
    cause = subject.cause_of(finding.kind, trial.pair, trial.pair_kind)
    return {
        "remedy": leak_words.remedy(finding, cause),
        "cause": f"{cause.source} {cause.warning}".strip() if cause else "",
        "on_stock": _on_stock(finding, subject) if finding.breaks_claim else None,
    }


def _smallest(finding: Finding) -> Record | None:
    pair, event = finding.smallest or (finding.trial.pair, finding.event)
    if not disclosure.may_show_rows(pair):
        return None
    words = leak_words.event_words(event, pair)
    return {"tables": pair.description, "event": words, "columns": pair.schema.names, "rows": _rows(pair)}


def library_lines(finding: Record) -> list[str]:
    """What a finding against a public library must say as well."""
    if not finding["on_stock"]:
        return []
    cause = f"Cause: {finding['cause']}" if finding["cause"] else "Its cause has not been traced in the source."
    return [f"On the untouched library: {finding['on_stock']}.", cause]


def finding_record(finding: Finding, hunt: Hunt, *, script: bool = True) -> Record:
    """One finding. Writing its script takes a moment, so that can be left out."""
    trial = finding.trial
    return {
        "pair": trial.pair_kind,
        "tables": trial.pair.description,
        "aspect": finding.aspect,
        "event": leak_words.event_words(finding.event, trial.pair),
        "count_out": finding.count_out,
        "count_in": finding.count_in,
        "runs_each": finding.runs_each,
        "mu_at_least": finding.mu_at_least,
        "epsilon_at_least": finding.epsilon_at_least,
        "confidence": CONFIDENCE,
        "found_after": finding.found_after,
        "relation": trial.claim.relation,
        "visible_in": finding.visible_in,
        "outside_domain": trial.pair.outside_domain,
        "breaks_claim": finding.breaks_claim,
        "rests_on_row_count": finding.needs_other_size,
        "kind": finding.kind,
        "where": finding.traced.calls if finding.traced else [],
        "source": finding.traced.source if finding.traced else None,
        **_advice(finding, hunt),
        "command": recipe.command("hunt", recipe.hunt_settings(hunt) | {"pair": trial.pair_kind}),
        "smallest": _smallest(finding),
        "script": script_for(finding) if script else None,
    }


def _line_of_code(finding: Record) -> list[str]:
    where = finding.get("where")
    return [f"A trace of this pair points to {places(where)}: {finding['source']}"] if where else []


def counts_line(finding: Record) -> str:
    """How often the finding's event happened on each side."""
    return (
        f"Seen in {finding['count_out']:,} of {finding['runs_each']:,} runs without the target, and in "
        f"{finding['count_in']:,} with it."
    )


def finding_lines(finding: Record, record: Record) -> list[str]:
    """All but the event, the command and the script, in words."""
    by_epsilon = record["claim"] == "approx" and finding["epsilon_at_least"] is not None
    name, bound = ("ε", finding["epsilon_at_least"]) if by_epsilon else ("μ", finding["mu_at_least"])
    size = f" So {name} is at least {bound:.3g} ({100 * finding['confidence']:.6g}% confidence)."
    if bound <= 1.001 * record["epsilon" if by_epsilon else "mu_implied"]:
        size = " The claim allows no such difference. The test stopped there, so it did not measure the whole leak."
    lines = [
        f"Tables: {finding['tables']} (relation: {finding['relation']}).",
        counts_line(finding) + size,
        f"It matters if you release the {finding['visible_in']}.",
        *_line_of_code(finding),
        *library_lines(finding),
        f"Likely remedy: {finding['remedy']}",
    ]
    if (smallest := finding["smallest"]) and smallest["tables"] != finding["tables"]:
        lines.insert(1, f"The smallest pair that still showed it: {smallest['tables']}.")
    if finding["outside_domain"]:
        refusal = "" if finding["breaks_claim"] else " Refusing such a record does not count against the claim."
        lines.append(f"It needs a record outside the declared domain.{refusal}")
    if finding["rests_on_row_count"]:
        lines.append(wording.ROW_COUNT_CAVEAT)
    return lines


def _summary(hunt: Hunt, powers: list[Power]) -> str:
    claim, breaking = hunt.plan.claim.label, sum(finding.breaks_claim for finding in hunt.findings)
    early = "" if hunt.complete else hunt.plays.halt or "The hunt was stopped before its end."
    if breaking:
        found = f"{breaking} findings contradict" if breaking > 1 else "1 finding contradicts"
        return f"{found} {claim}. {early}".strip()
    if early:
        return f"{early} Nothing so far contradicts {claim}."
    caught = wording.caught(hunt.would_catch, hunt.plan.claim)
    if doubt := hunt.doubt:
        why = leak_words.doubt_words(doubt, hunt.plays.last_error)
        return f"{caught if isinstance(doubt, TooWeak) else ''} {why} Nothing so far contradicts {claim}.".strip()
    words = f"{caught} Nothing in {hunt.runs:,} runs contradicts {claim}. That is not proof that it holds.".strip()
    if failed := [power.kind for power in powers if power.is_unplayable]:
        words += f" Next to every run failed on these pairs: {', '.join(failed)}."
    return words


def _power_record(power: Power) -> Record:
    words = wording.catchable(power.mu, power.share) or "nothing for sure"
    return {
        "kind": power.kind,
        "pairs": power.pairs,
        "planned_pairs": power.planned_pairs,
        "runs": power.runs,
        "share": power.share,
        "mu": power.mu,
        "words": "nothing, since next to every run failed" if power.is_unplayable else words,
    }


def _paths(hunt: Hunt) -> list[Record]:
    """The tests behind the findings, and then on each other pair the one that came nearest."""
    tests = {(each.trial.pair_kind, each.channel): each.trial.attacks[each.channel].test for each in hunt.findings}
    others = [
        (trial.pair_kind, channel, attack.test) for trial in hunt.trials for channel, attack in trial.attacks.items()
    ]
    for kind, channel, test in sorted(others, key=lambda other: -max(stake for _, stake in other[2].path)):
        if any(stake for _, stake in test.path) and not test.decided_at and all(kind != shown for shown, _ in tests):
            tests[kind, channel] = test
    return [
        path_record(f"{kind} pair, seen in the {channel}", test)
        for (kind, channel), test in list(tests.items())[:_MOST_PATHS]
    ]


def _notes(hunt: Hunt) -> list[str]:
    subject, plays = hunt.plan.subject, hunt.plays
    scope = subject.scope(hunt.plan.claim.relation)
    notes = [*scope.caveats, *hunt.warnings, *plays.warnings, *scope.notes]
    if plays.timed_out:
        notes.append("Time ran out before every pair had its runs. Give it more (--minutes) to catch a smaller leak.")
    if plays.cached:
        notes.append(f"{plays.cached:,} of the runs came from the cache.")
    if hunt.trials:
        most_private = max((trial.pair for trial in hunt.trials), key=lambda pair: (pair.real_rows, pair.private))
        seen = {name for trial in hunt.trials for attack in trial.attacks.values() for name in attack.names.copy()}
        notes += wording.about_release(subject, most_private, seen)
        notes += wording.privacy_notes(most_private, binned=subject.takes_codes)
    return notes


def hunt_record(hunt: Hunt, *, scripts: bool = True) -> Record:
    """All that is ever shown or saved of a hunt, which may still be under way."""
    plan, findings, powers = hunt.plan, list(hunt.findings), hunt.powers
    breaking, scope = [finding for finding in findings if finding.breaks_claim], plan.subject.scope(plan.claim.relation)
    not_tested = [
        *scope.not_tested,
        "Other pairs of tables, and leaks that are fainter or rarer than those that would have been caught.",
    ]
    if breaking:
        not_tested.append("Other leaks that the findings may hide. Hunt again after a fix.")
    if plan.probe == "none":
        not_tested.append("The low-order bits of released numbers. The float probe reads those.")
    record = {
        "format_version": FORMAT_VERSION,
        "verdict": hunt.verdict,
        "summary": _summary(hunt, powers),
        "findings": [finding_record(finding, hunt, script=scripts) for finding in findings],
        "mu_emp": max((finding.mu_at_least for finding in breaking), default=0.0),
        "epsilon_emp": max((finding.epsilon_at_least for finding in breaking), default=0.0),
        **claim_keys(plan.claim),
        "engine": plan.subject.engine,
        "evidence_about": scope.evidence_about,
        "runs": hunt.runs,
        "runs_cached": hunt.plays.cached,
        "runs_to_verdict": hunt.judge.runs_to_verdict,
        "provisional": not hunt.complete,
        "pairs": [power.kind for power in powers if power.pairs],
        "would_catch": None if breaking else hunt.would_catch,
        "detectable_mu": min((power.mu for power in powers if power.mu), default=None),
        "powers": list(map(_power_record, powers)),
        "caveats": scope.caveats,
        "notes": _notes(hunt),
        "not_tested": not_tested,
        "settings": recipe.hunt_settings(hunt),
        "command": recipe.command("hunt", recipe.hunt_settings(hunt)),
        "versions": versions(hunt.plays.versions),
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
