"""What a result says of the whole review: why it has its verdict, what it would have caught, and what it rests on."""

from dataclasses import replace

from audit_core.options.repeat_command import quoted
from audit_core.present.words import delta_warning, doubt_words, multiple_words
from audit_core.privacy.verdict import Gap, Verdict
from audit_core.questions.plan import words as plan_words
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.review.review import TRACE_SHARE, Review
from audit_core.questions.trace.result import TraceResult
from audit_core.questions.trace.summary import shortfall_words
from audit_core.questions.trace.words import share_words
from audit_core.tracer.ledger import TOLERANCE


def summary(review: Review, trace: TraceResult) -> str:
    """The verdict in a few sentences."""
    claim, verdict, hunt = review.inquiry.trace.claim, review.verdict, review.inquiry.hunt
    if verdict == Verdict.VIOLATION:
        return f"An attack proved a leak that contradicts {claim.label}."
    if verdict == Verdict.OVERSPENT:
        return trace.summary
    evidence = review.evidence
    if verdict == Verdict.NONE_FOUND:
        least = multiple_words(evidence.would_catch or 1, claim.kind)
        if review.is_traced:
            least = f"an overspend of {(evidence.would_catch or 1) - 1:.1%} on the tables that it traced"
        return f"It would have caught {least}. Nothing contradicts {claim.label}, which is no proof that it holds."
    if not review.complete:
        return "The review was stopped before its end."
    if hunt and hunt.plays.halt:
        return hunt.plays.halt
    if hunt and hunt.doubt and hunt.tested.gaps & {Gap.UNREAD, Gap.FAILING}:
        return doubt_words(hunt.doubt, hunt.plays.last_error)
    if evidence.gaps[0] is Gap.UNFINISHED:
        return shortfall_words(review.inquiry.trace, share_of_time=TRACE_SHARE)
    if evidence.gaps[0] is Gap.TOO_WEAK:
        return f"It would not have caught {review.must_catch:g} times the claim, as you asked."
    if evidence.gaps[0] is Gap.PRIVATE_SCHEMA:
        return (
            "No test found a fault. But the code was handed labels, ranges or bins that were read from the private "
            "table, and those can give a person away. Declare them from public knowledge, and review again."
        )
    if evidence.gaps[0] is Gap.UNIT_UNSAID:
        return f"No test found a fault for single rows. {_unit_question(review)}"
    return trace.summary


def _unit_question(review: Review) -> str:
    name = review.suspects[0]
    return (
        f"Is {name} a person? It looks like an identifier, and it repeats. If so, review again for all of a person's "
        f"rows (--person {quoted(name)}). If not, say that each row is one person (--rows-per-person 1)."
    )


def stronger_risk(review: Review) -> float | None:
    """The risk under ρ-zCDP, if only (ε, δ) was claimed and every ledger of a whole trace keeps to that ρ too."""
    trace, planning = review.inquiry.trace, review.planning
    if (
        trace.claim.kind != "approx"
        or not trace.claim.delta
        or review.verdict != Verdict.NONE_FOUND
        or not review.is_traced
    ):
        return None
    if any(ledger.spent_in_rho * ledger.tolerance > 1 + TOLERANCE for ledger in trace.ledgers):
        return None
    stronger = replace(planning.risks, kind="zcdp").guarantee_if_any(planning.epsilon)
    return (
        stronger.accuracy
        if stronger and stronger.accuracy < planning.risks.guarantee(planning.epsilon).accuracy
        else None
    )


def caught(review: Review, trace: TraceResult) -> list[str]:
    """How large a fault each part would have caught."""
    hunt = review.inquiry.hunt
    if trace.spent is None:
        lines = ["The trace gave no ledger, so it would have caught nothing."]
    elif any(ledger.is_settled for ledger in review.inquiry.trace.ledgers):
        lines = [
            f"The trace would have caught an overspend of 0.1% on any pair of tables that it could follow. It "
            f"tried {trace.traced_pairs:,}, and the most that was spent is {share_words(trace.spent)} the budget."
        ]
    else:
        lines = ["The trace could not follow a fit to its end, so its ledger clears nothing."]
    if not hunt or not hunt.runs:
        had_no_time = review.complete and not review.inquiry.trace.halt
        why = "No time was left for a hunt" if had_no_time else "The review did not get as far as its hunt"
        if not review.inquiry.hunts_everywhere:
            why = "You asked for no hunt"
        return [*lines, f"{why}, which tests the code without following it."]
    if not hunt.would_catch:
        return [*lines, f"The hunt's {hunt.runs:,} runs were too few to add to that. Give it more time."]
    least = multiple_words(hunt.would_catch, hunt.plan.claim.kind)
    return [*lines, f"The hunt's {hunt.runs:,} runs would have caught {least}, on the pair that it played most."]


def conditions(review: Review, plan: PlanResult) -> list[str]:
    """What any advice to publish rests on."""
    lines = []
    if review.schema_is_private:
        lines.append(
            "Labels, ranges or bins were read from your table and handed to the code. The guarantee does not cover "
            "them. Fill in the draft schema below from public knowledge, and review again (--schema)."
        )
    if review.suspects and review.evidence.gaps[0] is not Gap.UNIT_UNSAID:
        lines.append(_unit_question(review))
    rows, tolerable = plan.table_rows, plan.tolerable
    if rows and (warning := delta_warning(plan.advertised.delta, rows)):
        lines.append(warning)
    if tolerable and (tolerable.epsilon or 0) < plan.epsilon:
        lines.append(f"This ε is too large for the risk that you tolerate. {plan_words.tolerable_line(plan)}")
    return lines
