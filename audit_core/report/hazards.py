"""What a review board asks: which known hazards were checked, the facts for a registry, and a library's known leaks.

The hazards follow NIST SP 800-226, and the facts follow OpenDP's registry of deployments.
"""

from collections import Counter

from audit_core.hunting.inquiry import Inquiry
from audit_core.privacy.claims import RELATIONS, REPLACE
from audit_core.report import plan_words, wording
from audit_core.report.records import Record
from audit_core.report.trace_records import known_cause
from audit_core.report.trace_words import STEP_NAMES
from audit_core.reviewing import Review
from audit_core.subjects.libraries.library import Cause, PublicLibrary
from audit_core.tables.pair import Pair
from audit_core.tables.schema import Schema
from audit_core.tracing.ledger import Standing

YES, PARTLY, NO = "yes", "partly", "no"
FOUND, NOTED, NOT_SEEN, NOT_REACHED = "found", "noted", "not-seen", "not-reached"
_OF_THE_DOMAIN = ("unseen", "constant", "missing", "outlier")


def _tested_pairs(inquiry: Inquiry) -> list[tuple[str, Pair]]:
    """With their kinds: each that was traced to its end, or played often enough to show a total leak."""
    traced = [(each.pair_kind, each.pair) for each in inquiry.trace.examinations if each.is_judged]
    trials = inquiry.hunt.trials if inquiry.hunt else []
    played = [(trial.pair_kind, trial.pair) for trial in trials if trial.duels >= trial.duels_to_show_a_total_leak]
    return list(dict.fromkeys([*traced, *played]))


def _delta(plan: Record) -> tuple[str, str]:
    delta, rows = plan["advertised"]["delta"], plan["table_rows"]
    if not delta:
        return YES, "δ is 0."
    if not rows:
        return NO, f"δ = {delta:g}. No table was given, so it was not held against one over the rows."
    return YES, wording.delta_warning(delta, rows) or f"δ = {delta:g} is well below one over the {rows:,} rows."


def _algorithm(review: Review) -> tuple[str, str]:
    trace, hunt = review.inquiry.trace, review.inquiry.hunt
    work = f"{trace.fits:,} fits were traced, and {hunt.runs if hunt else 0:,} runs were played."
    if any(ledger.is_settled for ledger in trace.ledgers):
        return YES, work
    return PARTLY if hunt and hunt.runs else NO, f"{work} No trace followed a fit to its end."


def _domain(review: Review) -> tuple[str, str]:
    inquiry = review.inquiry
    tested = {kind for kind, _ in _tested_pairs(inquiry)}
    planned = [kind for kind in _OF_THE_DOMAIN if kind in inquiry.template.plan.pairs]
    tried = [kind for kind in planned if kind in tested]
    words = f"These kinds of pair were tried: {', '.join(tried)}." if tried else "No pair that shows it was reached."
    if not tried:
        return NO, words
    if inquiry.trace.battery.schema.from_table:
        return PARTLY, f"{words} But labels, ranges or bins were read from the table, and only assumed public."
    return YES if tried == planned else PARTLY, words


def _floating_point(review: Review) -> tuple[str, str]:
    hunt = review.inquiry.hunt
    if not hunt or hunt.plan.probe != "float":
        return NO, "The last bits of released numbers were not read."
    if not any(trial.duels >= trial.duels_to_show_a_total_leak for trial in hunt.trials):
        return NO, "The hunt had too few runs to show a leak in the last bits of released numbers."
    return YES, "The hunt read the last bits of the numbers that were released."


def _bias(plan: Record) -> tuple[str, str]:
    point = plan_words.own_point(plan)
    if not point or not point["groups"]:
        return NO, "No synthetic table was held against a real one."
    smallest, largest = (plan_words.percent(point["groups"][at]["error"]) for at in (0, -1))
    return PARTLY, f"The smallest groups are off by {smallest}, and the largest by {largest}. No model was trained."


def hazard_records(review: Review, plan: Record) -> list[Record]:
    """`plan` is the record of the review's plan."""
    accuracy = plan_words.percent(plan["accuracy"])
    hazards = {
        "A large ε": (YES, f"At ε = {plan['epsilon']:g}, membership can be told at most {accuracy} of the time."),
        "A large δ": _delta(plan),
        "Comparing budgets of unlike δ": (NO, "Compare this release with others by its risk, and not by ε alone."),
        "The unit of privacy": (NO, f"It was taken on trust that a person has {_rows_each(plan)}."),
        "Faults in the algorithm or its code": _algorithm(review),
        "Bins or a domain taken from the data": _domain(review),
        "Other releases of the same data": (NO, f"It was taken on trust that there will be {_releases(plan)}."),
        "Floating point": _floating_point(review),
        "Errors and timing": (PARTLY, "Exceptions count as releases in every test. Timing was not measured."),
        "Bias against small groups": _bias(plan),
    }
    return [{"hazard": name, "checked": checked, "words": words} for name, (checked, words) in hazards.items()]


def _rows_each(plan: Record) -> str:
    return "one row" if plan["rows_per_person"] == 1 else f"at most {plan['rows_per_person']:,} rows"


def _releases(plan: Record) -> str:
    return "one release" if plan["releases"] == 1 else f"{plan['releases']:,} releases"


def _columns(schema: Schema) -> str:
    source = "read from the table" if schema.from_table else "declared"
    return f"{len(schema)} columns, {source}: {', '.join(schema.names)}."


def registry_facts(review: Review, plan: Record, trace: Record) -> dict[str, str]:
    """By the registry's own headings. `plan` and `trace` are the records of those parts."""
    claim, battery = review.inquiry.trace.claim, review.inquiry.trace.battery
    subject, calls = review.inquiry.trace.subject, Counter[str]()
    for step in trace["steps"]:
        calls[STEP_NAMES[step["kind"]]] += step["calls"]
    unprotected = ["the schema", "the number of synthetic rows"]
    if claim.relation == REPLACE:
        unprotected.append("the number of real rows")
    binning = "None by us: the generator got the table as it is."
    if subject.takes_codes:
        binning = "Each column was binned before the generator saw it, at no cost to the budget."
    return {
        "Variant of DP": f"{claim.label}.",
        "Unit of privacy": f"Tables differ by {RELATIONS[claim.relation]}. A person has {_rows_each(plan)}.",
        "Parameters": f"ε = {claim.epsilon:g}, δ = {claim.delta:g}, for each row and release.",
        "Domain": "None was given: made-up columns stood in." if battery.is_usual else _columns(battery.schema),
        "Left unprotected": f"Taken as public: {', '.join(unprotected)}.",
        "Preprocessing": " ".join([binning, *trace["caveats"]]),
        "Composition": f"The risk is for {_releases(plan)} from these people, and no other use of their rows.",
        "Mechanisms": "; ".join(f"{name} ({count:,} in a fit)" for name, count in calls.items()) or "None was traced.",
    }


def _could_show(cause: Cause, subject: PublicLibrary, kind: str, pair: Pair) -> bool:
    return any(subject.cause_of(leak, pair, kind) is cause for leak in cause.kinds)


def known_leak_records(inquiry: Inquiry) -> list[Record]:
    """Those of a public library's leaks that these settings and columns allow, and what became of each."""
    subject, plan = inquiry.trace.subject, inquiry.template.plan
    if not isinstance(subject, PublicLibrary):
        return []
    traced = inquiry.trace.findings
    noted = [known_cause(finding, subject) for finding in traced if finding.standing == Standing.NOTE]
    found = [known_cause(finding, subject) for finding in traced if finding.standing != Standing.NOTE]
    found += [subject.cause_of(each.kind, each.trial.pair, each.trial.pair_kind) for each in inquiry.proofs]
    tested = _tested_pairs(inquiry)
    planned = [(kind, pair) for kind, pairs in plan.pairs.items() for pair in pairs or plan.battery.ordinary()]
    records = []
    for cause in subject.library.causes:
        tried = sum(_could_show(cause, subject, *each) for each in tested)
        outcome = NOT_SEEN if tried else NOT_REACHED
        if any(cause is each for each in found):
            outcome = FOUND
        elif any(cause is each for each in noted):
            outcome = NOTED
        if outcome != NOT_REACHED or any(_could_show(cause, subject, *each) for each in planned):
            records.append({"cause": cause.source, "outcome": outcome, "pairs": tried, "remedy": cause.remedy})
    return records
