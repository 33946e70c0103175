"""What a Review says about publishing each part of a release. A part is no cleaner than what it is made from."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from audit_core.game.observe.aspects import Channel
from audit_core.game.observe.features import RANDOM_STATE
from audit_core.privacy.verdict import Gap, Verdict
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.trace.result import known_cause
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.simulated import Simulated
from audit_core.tracer.ledger import Symptom

if TYPE_CHECKING:
    from audit_core.questions.review.review import Review


class ReleasePart(StrEnum):
    """What might be published."""

    ROWS = "rows"
    MODEL = "model"
    FILES = "files"


class Advice(StrEnum):
    """On publishing one part. The gravest is first."""

    WITHHOLD = "do-not-publish"
    NOT_CLEARED = "not-cleared"
    NOT_TESTED = "not-tested"
    NOTHING_FOUND = "nothing-found"


@dataclass(frozen=True)
class Ruling:
    """The advice on one part, and why."""

    advice: Advice
    reason: str


_CHANNELS = {
    ReleasePart.ROWS: (Channel.ROWS,),
    ReleasePart.MODEL: (Channel.MODEL, Channel.MEASUREMENTS),
    ReleasePart.FILES: (Channel.FILES,),
}
_WHY_NOT_CLEARED = {
    Gap.HALTED: "The code could not be tested to the end, for the reason above.",
    Gap.TOO_WEAK: "The tests were weaker than you asked for.",
    Gap.PRIVATE_SCHEMA: "The code was handed labels, ranges or bins that were read from the private table.",
    Gap.UNIT_UNSAID: "A person seems to have several rows, and only single rows were tested.",
}
_UNSEEN = {
    ReleasePart.ROWS: "No synthetic rows were read.",
    ReleasePart.MODEL: "The fitted model was not read, and models often keep the table. Keep it private.",
    ReleasePart.FILES: "No saved file was seen. Keep any that you write yourself private.",
}


def _after_proof(part: ReleasePart, proof: Proof) -> Ruling | None:
    if proof.channel == Channel.FILES:
        return Ruling(Advice.WITHHOLD, "They give a person away.") if part == ReleasePart.FILES else None
    if proof.channel == Channel.FLOAT_BITS:
        words = "The last bits of its noisy numbers give a person away."
        return Ruling(Advice.WITHHOLD, words) if part == ReleasePart.MODEL else None
    if proof.channel == Channel.ROWS:
        words = (
            "They give a person away."
            if part == ReleasePart.ROWS
            else "The leak in the rows can be drawn from there too."
        )
        return Ruling(Advice.WITHHOLD, words)
    if part == ReleasePart.MODEL:
        return Ruling(Advice.WITHHOLD, "It gives a person away.")
    return Ruling(Advice.NOT_CLEARED, "They come from a model that leaks, so the guarantee may not cover them.")


def _after_trace(part: ReleasePart, review: Review) -> Ruling | None:
    """Leads that a hunt has proved are left to their proofs."""
    inquiry, trace, evidence = review.inquiry, review.inquiry.trace, review.evidence
    if trace.is_overspent:
        return Ruling(Advice.WITHHOLD, "The fit spends more than its budget, so the claimed guarantee does not hold.")
    proved = [inquiry.lead_behind(proof) for proof in inquiry.proofs]
    leads = [] if evidence.attack_stands_in else [lead for lead in trace.leads if not any(lead is p for p in proved)]
    if part == ReleasePart.FILES and any(
        lead.symptom == Symptom.FILE and known_cause(lead, trace.subject) for lead in leads
    ):
        return Ruling(Advice.WITHHOLD, "The trace saw this library's known leak into its files.")
    if any(not lead.is_in_files or part == ReleasePart.FILES for lead in leads):
        return Ruling(Advice.NOT_CLEARED, "The trace met something that it cannot pass, which is listed below.")
    # The leads were weighed above, part by part. After a proof, the hunt's strength says nothing more.
    weighed = {Gap.SUSPICION, Gap.UNFOLLOWED, *([Gap.TOO_WEAK] if inquiry.proofs else [])}
    gap = next((gap for gap in evidence.gaps if gap not in weighed), None)
    return Ruling(Advice.NOT_CLEARED, _WHY_NOT_CLEARED.get(gap, "The tests did not come to an end.")) if gap else None


def _seen_in(part: ReleasePart, review: Review) -> set[str]:
    trials = review.inquiry.hunt.trials if review.inquiry.hunt else []
    return {name for trial in trials for channel in _CHANNELS[part] for name in trial.seen_in(channel)}


def _without_fault(part: ReleasePart, review: Review) -> Ruling:
    subject, seen = review.inquiry.trace.subject, _seen_in(part, review)
    if isinstance(subject, Simulated):
        return Ruling(Advice.NOT_TESTED, "Only a simulation ran. Review the code that you will use.")
    if not seen and not (part == ReleasePart.ROWS and review.is_traced):
        return Ruling(Advice.NOT_TESTED, _UNSEEN[part])
    if RANDOM_STATE.key in seen:
        return Ruling(Advice.NOT_CLEARED, "They hold a random generator's state, which may give its noise away.")
    if part == ReleasePart.MODEL:
        read = "The numbers that the code returns" if isinstance(subject, Hosted) else "Its structure and noisy counts"
        return Ruling(Advice.NOT_TESTED, f"{read} showed no leak. The fitted object was not read: keep it private.")
    if review.verdict == Verdict.NONE_FOUND:
        return Ruling(Advice.NOTHING_FOUND, "No test showed a reason to hold them back.")
    return Ruling(Advice.NOTHING_FOUND, "What was found is not in them. Review again once it is fixed.")


def ruling_on(part: ReleasePart, review: Review) -> Ruling:
    """The gravest that any finding calls for."""
    rulings = [*(_after_proof(part, proof) for proof in review.inquiry.proofs), _after_trace(part, review)]
    order = list(Advice)
    return min([*filter(None, rulings), _without_fault(part, review)], key=lambda ruling: order.index(ruling.advice))
