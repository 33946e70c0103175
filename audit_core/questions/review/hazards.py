"""What a review board asks: which known hazards were checked, the facts for a registry, and a library's known leaks.

The hazards follow NIST SP 800-226, and the facts follow OpenDP's registry of deployments.
"""

from collections import Counter
from enum import StrEnum

from audit_core.present.saved import Count, Part
from audit_core.present.words import delta_warning
from audit_core.privacy.claims import REPLACE, difference
from audit_core.questions.plan import words as plan_words
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.review.review import Review
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.result import TraceResult, known_cause
from audit_core.questions.trace.words import STEP_NAMES
from audit_core.subjects.libraries.library import Cause, PublicLibrary
from audit_core.tables.pair import Pair
from audit_core.tables.schema import Schema
from audit_core.tracer.ledger import Standing

_OF_THE_DOMAIN = ("unseen", "constant", "missing", "outlier")


class Checked(StrEnum):
    """Whether a hazard was checked, which does not say what came of it."""

    YES = "yes"
    PARTLY = "partly"
    NO = "no"


class LeakOutcome(StrEnum):
    """What became of a library's known leak."""

    FOUND = "found"
    NOTED = "noted"  # seen in the code, but proved by no attack
    NOT_SEEN = "not-seen"
    NOT_REACHED = "not-reached"


class Hazard(Part):
    """One of those that NIST SP 800-226 warns of."""

    hazard: str
    checked: Checked
    words: str


class KnownLeak(Part):
    """A leak of a public library that these settings and columns allow, and what became of it."""

    cause: str
    outcome: LeakOutcome
    pairs: Count
    """How many of the pairs that can show it were tested."""
    remedy: str


def _tested_pairs(inquiry: Inquiry) -> list[tuple[str, Pair]]:
    """With their kinds: each that was traced to its end, or played often enough to show a total leak."""
    traced = [(each.pair_kind, each.pair) for each in inquiry.trace.examinations if each.is_judged]
    trials = inquiry.hunt.trials if inquiry.hunt else []
    played = [(trial.pair_kind, trial.pair) for trial in trials if trial.duels >= trial.duels_to_show_a_total_leak]
    return list(dict.fromkeys([*traced, *played]))


def _delta(plan: PlanResult) -> tuple[Checked, str]:
    delta, rows = plan.advertised.delta, plan.table_rows
    if not delta:
        return Checked.YES, "δ is 0."
    if not rows:
        return Checked.NO, f"δ = {delta:g}. No table was given, so it was not held against one over the rows."
    return Checked.YES, delta_warning(delta, rows) or f"δ = {delta:g} is well below one over the {rows:,} rows."


def _algorithm(review: Review) -> tuple[Checked, str]:
    trace, hunt = review.inquiry.trace, review.inquiry.hunt
    work = f"{trace.fits:,} fits were traced, and {hunt.runs if hunt else 0:,} runs were played."
    if any(ledger.is_settled for ledger in trace.ledgers):
        return Checked.YES, work
    return Checked.PARTLY if hunt and hunt.runs else Checked.NO, f"{work} No trace followed a fit to its end."


def _domain(review: Review) -> tuple[Checked, str]:
    inquiry = review.inquiry
    tested = {kind for kind, _ in _tested_pairs(inquiry)}
    planned = [kind for kind in _OF_THE_DOMAIN if kind in inquiry.template.plan.pairs]
    tried = [kind for kind in planned if kind in tested]
    words = f"These kinds of pair were tried: {', '.join(tried)}." if tried else "No pair that shows it was reached."
    if not tried:
        return Checked.NO, words
    if review.schema_is_private:
        return Checked.PARTLY, f"{words} But labels, ranges or bins were read from the table, and only assumed public."
    return Checked.YES if tried == planned else Checked.PARTLY, words


def _floating_point(review: Review) -> tuple[Checked, str]:
    hunt = review.inquiry.hunt
    if not hunt or hunt.plan.probe != "float":
        return Checked.NO, "The last bits of released numbers were not read."
    if not any(trial.duels >= trial.duels_to_show_a_total_leak for trial in hunt.trials):
        return Checked.NO, "The hunt had too few runs to show a leak in the last bits of released numbers."
    return Checked.YES, "The hunt read the last bits of the numbers that were released."


def _bias(plan: PlanResult) -> tuple[Checked, str]:
    point = plan.own_point
    if not point or not point.groups:
        return Checked.NO, "No synthetic table was held against a real one."
    smallest, largest = (plan_words.percent(point.groups[at].error) for at in (0, -1))
    return (
        Checked.PARTLY,
        f"The smallest groups are off by {smallest}, and the largest by {largest}. No model was trained.",
    )


def hazards_of(review: Review, plan: PlanResult) -> list[Hazard]:
    """Each hazard, and how far this review checked it."""
    epsilon, accuracy = plan.epsilon, plan_words.percent(plan.accuracy)
    hazards = {
        "A large ε": (
            Checked.YES,
            f"At ε = {epsilon:g}, membership can be told at most {accuracy} of the time.",
        ),
        "A large δ": _delta(plan),
        "Comparing budgets of unlike δ": (
            Checked.NO,
            "Compare this release with others by its risk, and not by ε alone.",
        ),
        "The unit of privacy": _unit(review, plan),
        "Faults in the algorithm or its code": _algorithm(review),
        "Bins or a domain taken from the data": _domain(review),
        "Other releases of the same data": (Checked.NO, f"It was taken on trust that there will be {_releases(plan)}."),
        "Floating point": _floating_point(review),
        "Errors and timing": (Checked.PARTLY, "Exceptions count as releases in every test. Timing was not measured."),
        "Bias against small groups": _bias(plan),
    }
    return [Hazard(hazard=name, checked=checked, words=words) for name, (checked, words) in hazards.items()]


def _unit(review: Review, plan: PlanResult) -> tuple[Checked, str]:
    if person := review.inquiry.trace.battery.schema.person:
        is_tested = any(kind == "person" for kind, _ in _tested_pairs(review.inquiry))
        words = f"A person is all rows that share a value of {person.name}."
        return (Checked.YES, f"{words} People with many rows were tried.") if is_tested else (Checked.NO, words)
    if review.suspects:
        return Checked.NO, f"{review.suspects[0]} looks like an identifier, and it repeats."
    return Checked.NO, f"It was taken on trust that a person has {_rows_each(plan)}."


def _rows_each(plan: PlanResult) -> str:
    return "one row" if plan.rows_per_person == 1 else f"at most {plan.rows_per_person:,} rows"


def _releases(plan: PlanResult) -> str:
    return "one release" if plan.releases == 1 else f"{plan.releases:,} releases"


def _columns(schema: Schema) -> str:
    source = "read from the table" if schema.from_table else "declared"
    return f"{len(schema)} columns, {source}: {', '.join(schema.names)}."


def _post_processing(review: Review) -> str:
    if review.is_traced:
        return "On the traced tables, all that follows the noisy steps, such as sampling, used their outcomes alone."
    return "Not confirmed: no whole trace showed that what follows the noisy steps uses their outcomes alone."


def _justification(plan: PlanResult) -> str:
    words = f"This budget holds any attacker to {plan_words.percent(plan.accuracy)} on membership"
    if point := plan.own_point:
        words += f", and gives an error of {plan_words.percent(point.error)}"
    if plan.tolerable:
        return f"{words}. {plan_words.tolerable_line(plan)}"
    return f"{words}. Why that is acceptable is for the publisher to say."


def registry_facts(review: Review, plan: PlanResult, trace: TraceResult) -> dict[str, str]:
    """By the registry's own headings."""
    claim, battery = review.inquiry.trace.claim, review.inquiry.trace.battery
    subject, calls = review.inquiry.trace.subject, Counter[str]()
    for step in trace.steps:
        calls[STEP_NAMES[step.kind]] += step.calls
    unprotected = ["the schema", "the number of synthetic rows"]
    if claim.relation == REPLACE:
        unprotected.append("the number of real rows")
    binning = "None by us: the generator got the table as it is."
    # A library's adapter encodes the table if it is told to, or if the library takes nothing but codes.
    is_encoded = isinstance(subject, PublicLibrary) and (
        dict(subject.options).get("public_schema") or subject.library.takes_only_codes
    )
    if subject.takes_codes or is_encoded:
        source = "the table" if battery.schema.from_table else "the schema"
        binning = f"We encoded each column before the generator saw it, in bins from {source}. No budget was spent."
    unit = "person" if claim.per_person else "row"
    return {
        "Variant of DP": f"{claim.label}.",
        "Deployment model": "Central: whoever runs the generator holds the real rows. Nobody can query them.",
        "Unit of privacy": f"Tables differ by {difference(claim.relation, per_person=claim.per_person)}."
        + ("" if claim.per_person else f" A person has {_rows_each(plan)}."),
        "Parameters": f"ε = {claim.epsilon:g}, δ = {claim.delta:g}, for each {unit} and release.",
        "Domain": "None was given: made-up columns stood in." if battery.is_usual else _columns(battery.schema),
        "Left unprotected": f"Taken as public: {', '.join(unprotected)}.",
        "Preprocessing": " ".join([binning, *trace.caveats]),
        "Composition": f"The risk is for {_releases(plan)} from these people, and no other use of their rows.",
        "Mechanisms": "; ".join(f"{name} ({count:,} in a fit)" for name, count in calls.items()) or "None was traced.",
        "Post-processing": _post_processing(review),
        "Justification": _justification(plan),
    }


def _could_show(cause: Cause, subject: PublicLibrary, kind: str, pair: Pair) -> bool:
    return any(subject.cause_of(leak, pair, kind) is cause for leak in cause.kinds)


def known_leaks(inquiry: Inquiry) -> list[KnownLeak]:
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
    leaks = []
    for cause in subject.library.causes:
        tried = sum(_could_show(cause, subject, *each) for each in tested)
        outcome = LeakOutcome.NOT_SEEN if tried else LeakOutcome.NOT_REACHED
        if any(cause is each for each in found):
            outcome = LeakOutcome.FOUND
        elif any(cause is each for each in noted):
            outcome = LeakOutcome.NOTED
        if outcome != LeakOutcome.NOT_REACHED or any(_could_show(cause, subject, *each) for each in planned):
            leaks.append(KnownLeak(cause=cause.source, outcome=outcome, pairs=tried, remedy=cause.remedy))
    return leaks
