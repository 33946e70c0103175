"""A Review as plain data. Its parts keep their own records, under `trace`, `hunt` and `plan`."""

import hashlib
import json

from audit_core.bounds.verdict import NONE_FOUND, VIOLATION
from audit_core.report import hazards, leak_words, plan_words, recipe, wording
from audit_core.report.hunt_records import hunt_record
from audit_core.report.plan_records import plan_record
from audit_core.report.publishing import Part, ruling_on
from audit_core.report.records import Record, claim_keys, plain_data
from audit_core.report.trace_records import trace_record
from audit_core.report.trace_words import place, share_words
from audit_core.reviewing import Review
from audit_core.tables import disclosure
from audit_core.tracing.search import OVERSPENT
from audit_core.version import FORMAT_VERSION


def _proved(finding: Record) -> Record:
    return {
        "standing": VIOLATION,
        "words": f"The {finding['visible_in']} can tell whether a person is in the table, where {finding['tables']}.",
        **{key: finding[key] for key in ("pair", "where", "source", "cause", "remedy")},
    }


def _traced(finding: Record) -> Record:
    words = f"At {place(finding['where'])}, {finding['title']}."
    if finding["spent"] is not None:
        words += f" The fit spends {share_words(finding['spent'])} the budget."
    return {
        "standing": finding["standing"],
        "words": words,
        **{key: finding[key] for key in ("pair", "where", "source", "cause", "remedy")},
    }


def _findings(trace: Record, hunt: Record | None) -> list[Record]:
    """The hunt's proofs, and then what only the trace saw. A known cause is listed once."""
    proved = [_proved(each) for each in hunt["findings"] if each["breaks_claim"]] if hunt else []
    traced = [_traced(each) for each in trace["findings"] if not each["proof"] or each["spent"] is not None]
    distinct: dict[object, Record] = {}
    for number, finding in enumerate([*proved, *traced]):
        distinct.setdefault(finding["cause"] or number, finding)
    return list(distinct.values())


def _summary(review: Review, trace: Record) -> str:
    claim, verdict, hunt = review.inquiry.trace.claim, review.verdict, review.inquiry.hunt
    if verdict == VIOLATION:
        return f"An attack proved a leak that contradicts {claim.label}."
    if verdict == OVERSPENT:
        return str(trace["summary"])
    if verdict == NONE_FOUND:
        least = wording.multiple_words(review.would_catch or 1, claim.kind)
        if review.is_traced:
            least = f"an overspend of {(review.would_catch or 1) - 1:.1%} on the tables that it traced"
        return f"It would have caught {least}. Nothing contradicts {claim.label}, which is no proof that it holds."
    if not review.complete:
        return "The review was stopped before its end."
    if hunt and hunt.plays.halt:
        return hunt.plays.halt
    if hunt and hunt.doubt and review.hunt_objects:
        return leak_words.doubt_words(hunt.doubt, hunt.plays.last_error)
    if not review.is_traced and not review.passes_by_hunt:
        return str(trace["summary"])
    if review.unreached:
        return "Nothing was found, but time ran out before every kind of pair was tried. Give it more (--minutes)."
    return f"It would not have caught {review.must_catch:g} times the claim, as you asked."


def _caught(review: Review, trace: Record) -> list[str]:
    """How large a fault each part would have caught."""
    hunt, traced = review.inquiry.hunt, sum(kind["traced"] for kind in trace["pairs"])
    if trace["spent"] is None:
        lines = ["The trace gave no ledger, so it would have caught nothing."]
    elif any(ledger.is_settled for ledger in review.inquiry.trace.ledgers):
        lines = [
            f"The trace would have caught an overspend of 0.1% on any pair of tables that it could follow. It "
            f"tried {traced:,}, and the most that was spent is {share_words(trace['spent'])} the budget."
        ]
    else:
        lines = ["The trace could not follow a fit to its end, so its ledger clears nothing."]
    if not hunt or not hunt.runs:
        why = "No time was left for a hunt" if review.complete else "The review did not get as far as its hunt"
        return [*lines, f"{why}, which tests the code without following it."]
    if not hunt.would_catch:
        return [*lines, f"The hunt's {hunt.runs:,} runs were too few to add to that. Give it more time."]
    least = wording.multiple_words(hunt.would_catch, hunt.plan.claim.kind)
    return [*lines, f"The hunt's {hunt.runs:,} runs would have caught {least}, on the pair that it played most."]


def _not_tested(review: Review, trace: Record) -> list[str]:
    lines = list(trace["not_tested"])
    if unreached := review.unreached:
        why = "for lack of time" if review.complete else "which the review did not get to"
        lines.insert(0, f"These kinds of pair, {why}: {', '.join(unreached)}.")
    return lines


def _conditions(review: Review, plan: Record) -> list[str]:
    """What any advice to publish rests on."""
    lines = []
    if review.inquiry.trace.battery.schema.from_table:
        lines.append(
            "Labels, ranges or bins were read from your table and treated as public. The guarantee does not cover "
            "them. For the real release, take them from a public source (--schema)."
        )
    rows, tolerable = plan["table_rows"], plan["tolerable"]
    if rows and (warning := wording.delta_warning(plan["advertised"]["delta"], rows)):
        lines.append(warning)
    if tolerable and (tolerable["epsilon"] or 0) < plan["epsilon"]:
        lines.append(f"This ε is too large for the risk that you tolerate. {plan_words.tolerable_line(plan)}")
    return lines


def _schema_hash(review: Review) -> str:
    """Of the schema as it may be shown: a hash of a rare label could be guessed back."""
    shown = plain_data(disclosure.shown_schema(review.inquiry.trace.battery.schema))
    return hashlib.sha256(json.dumps(shown, default=str).encode()).hexdigest()


def review_record(review: Review, *, scripts: bool = True) -> Record:
    """All that is ever shown or saved of a review, which may still be under way."""
    inquiry = review.inquiry
    trace, plan = trace_record(inquiry, with_hunt=False), plan_record(review.planning)
    hunt = hunt_record(inquiry.hunt, scripts=scripts) if inquiry.hunt else None
    settings = recipe.hunt_settings(inquiry.template) | review.origin
    conditions = _conditions(review, plan)
    notes = dict.fromkeys([*trace["notes"], *(hunt["notes"] if hunt else ()), *plan["notes"]])
    record = {
        "format_version": FORMAT_VERSION,
        "verdict": review.verdict,
        "summary": _summary(review, trace),
        "publish": {part.value: ruling_on(part, review)._asdict() for part in Part},
        "conditions": conditions,
        "findings": _findings(trace, hunt),
        "spent": trace["spent"],
        "would_catch": review.would_catch,
        "caught": _caught(review, trace),
        "not_tested": _not_tested(review, trace),
        "hazards": hazards.hazard_records(review, plan),
        "registry": hazards.registry_facts(review, plan, trace),
        "known_leaks": hazards.known_leak_records(inquiry),
        "date": review.day.isoformat(),
        "hashes": {"code": review.code.sha256, "code_covers": review.code.covers, "schema": _schema_hash(review)},
        **claim_keys(inquiry.trace.claim),
        **{key: trace[key] for key in ("engine", "evidence_about", "caveats")},
        "provisional": not review.complete,
        "notes": [note for note in notes if note not in conditions],
        "settings": settings,
        "command": recipe.command("review", settings),
        "versions": trace["versions"] | (hunt["versions"] if hunt else {}),
        "trace": trace,
        "hunt": hunt,
        "plan": plan,
    }
    return plain_data(record)
