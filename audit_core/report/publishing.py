"""What a Review says about publishing each part of a release. A part is no cleaner than what it is made from."""

from enum import StrEnum
from typing import NamedTuple

from audit_core.bounds.verdict import NONE_FOUND
from audit_core.hunting.findings import Finding as Proof
from audit_core.observe.aspects import Channel
from audit_core.observe.features import RANDOM_STATE
from audit_core.report.trace_records import known_cause
from audit_core.reviewing import Review
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.simulated import Simulated
from audit_core.tracing.ledger import Symptom
from audit_core.tracing.search import OVERSPENT, Doubt


class Part(StrEnum):
    """What might be published."""

    ROWS = "rows"
    MODEL = "model"
    FILES = "files"


class Advice(StrEnum):
    """The gravest is first."""

    WITHHOLD = "do-not-publish"
    NOT_CLEARED = "not-cleared"
    NOT_TESTED = "not-tested"
    NOTHING_FOUND = "nothing-found"


class Ruling(NamedTuple):
    """The advice on one part, and why."""

    advice: Advice
    reason: str


_CHANNELS = {
    Part.ROWS: (Channel.ROWS,),
    Part.MODEL: (Channel.MODEL, Channel.MEASUREMENTS),
    Part.FILES: (Channel.FILES,),
}
_UNSEEN = {
    Part.ROWS: "No synthetic rows were read.",
    Part.MODEL: "The fitted model was not read, and models often keep the table. Keep it private.",
    Part.FILES: "No saved file was seen. Keep any that you write yourself private.",
}


def _after_proof(part: Part, proof: Proof) -> Ruling | None:
    if proof.channel == Channel.FILES:
        return Ruling(Advice.WITHHOLD, "They give a person away.") if part == Part.FILES else None
    if proof.channel == Channel.FLOAT_BITS:
        words = "The last bits of its noisy numbers give a person away."
        return Ruling(Advice.WITHHOLD, words) if part == Part.MODEL else None
    if proof.channel == Channel.ROWS:
        words = "They give a person away." if part == Part.ROWS else "The leak in the rows can be drawn from there too."
        return Ruling(Advice.WITHHOLD, words)
    if part == Part.MODEL:
        return Ruling(Advice.WITHHOLD, "It gives a person away.")
    return Ruling(Advice.NOT_CLEARED, "They come from a model that leaks, so the guarantee may not cover them.")


def _after_trace(part: Part, review: Review) -> Ruling | None:
    """Leads that a hunt has proved are left to their proofs."""
    inquiry, trace = review.inquiry, review.inquiry.trace
    if trace.verdict == OVERSPENT:
        return Ruling(Advice.WITHHOLD, "The fit spends more than its budget, so the claimed guarantee does not hold.")
    proved = [inquiry.lead_behind(proof) for proof in inquiry.proofs]
    leads = [] if review.passes_by_hunt else [lead for lead in trace.leads if not any(lead is each for each in proved)]
    if part == Part.FILES and any(lead.symptom == Symptom.FILE and known_cause(lead, trace.subject) for lead in leads):
        return Ruling(Advice.WITHHOLD, "The trace saw this library's known leak into its files.")
    if any(lead.symptom != Symptom.FILE or part == Part.FILES for lead in leads):
        return Ruling(Advice.NOT_CLEARED, "The trace met something that it cannot pass, which is listed below.")
    if set(trace.doubts) - {Doubt.LEADS} or review.hunt_objects or review.unreached or not review.complete:
        return Ruling(Advice.NOT_CLEARED, "The tests did not come to an end.")
    if not review.is_strong_enough and not inquiry.proofs:
        return Ruling(Advice.NOT_CLEARED, "The tests were weaker than you asked for.")
    return None


def _seen_in(part: Part, review: Review) -> set[str]:
    trials = review.inquiry.hunt.trials if review.inquiry.hunt else []
    return {name for trial in trials for channel in _CHANNELS[part] for name in trial.seen_in(channel)}


def _without_fault(part: Part, review: Review) -> Ruling:
    subject, seen = review.inquiry.trace.subject, _seen_in(part, review)
    if isinstance(subject, Simulated):
        return Ruling(Advice.NOT_TESTED, "Only a simulation ran. Review the code that you will use.")
    if not seen and not (part == Part.ROWS and review.is_traced):
        return Ruling(Advice.NOT_TESTED, _UNSEEN[part])
    if RANDOM_STATE.key in seen:
        return Ruling(Advice.NOT_CLEARED, "They hold a random generator's state, which may give its noise away.")
    if part == Part.MODEL:
        read = "The numbers that the code returns" if isinstance(subject, Hosted) else "Its structure and noisy counts"
        return Ruling(Advice.NOT_TESTED, f"{read} showed no leak. The fitted object was not read: keep it private.")
    if review.verdict == NONE_FOUND:
        return Ruling(Advice.NOTHING_FOUND, "No test showed a reason to hold them back.")
    return Ruling(Advice.NOTHING_FOUND, "What was found is not in them. Review again once it is fixed.")


def ruling_on(part: Part, review: Review) -> Ruling:
    """The gravest that any finding calls for."""
    rulings = [*(_after_proof(part, proof) for proof in review.inquiry.proofs), _after_trace(part, review)]
    order = list(Advice)
    return min([*filter(None, rulings), _without_fault(part, review)], key=lambda ruling: order.index(ruling.advice))
