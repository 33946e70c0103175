"""A trace as plain data. Whatever it measured on a user's real rows passes through `disclosure`."""

import numpy as np

from audit_core.bounds.verdict import INCONCLUSIVE, VIOLATION
from audit_core.hunting import locating
from audit_core.hunting.findings import Finding as Proof
from audit_core.hunting.inquiry import Inquiry
from audit_core.report import leak_words, recipe, wording
from audit_core.report.hunt_records import hunt_record
from audit_core.report.records import Record, claim_keys, plain_data, versions
from audit_core.report.trace_words import FINDING_WORDS, UNBOUNDED, place, share_words
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries import library
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair
from audit_core.tracing.ledger import TOLERANCE, Finding, Ledger, Standing, Step
from audit_core.tracing.search import OVERSPENT, Doubt, Trace
from audit_core.version import FORMAT_VERSION

_MOST_POINTS = 200
_BLIND_SPOTS = (
    "Other pairs of tables, and paths through the code that these fits did not take.",
    "Whether each sampler really gives the distribution that it is named for.",
)


def _share(share: float, pair: Pair) -> float:
    return min(disclosure.shown_share(share, pair), UNBOUNDED)


def _step(step: Step, pair: Pair) -> Record:
    is_shown = disclosure.may_show_measures(pair)
    return {
        "where": step.where,
        "source": step.source,
        "kind": step.kind,
        "calls": disclosure.shown_calls(step.calls, pair),
        "moved_calls": disclosure.shown_calls(step.moved_calls, pair),
        "scale": step.raw_scale if is_shown else None,
        "moved": step.raw_moved if is_shown else None,
        "share": _share(step.share, pair),
        "doubtful": step.is_doubtful,
    }


def _running_total(ledger: Ledger) -> Record:
    totals = [0.0, *(_share(entry.total, ledger.pair) for entry in ledger.running_total)]
    moved = len(totals) - 1
    shown = disclosure.shown_calls(moved, ledger.pair)
    calls = np.unique(np.linspace(0, shown, _MOST_POINTS).round().astype(int)).tolist()
    return {"calls": calls, "share": [totals[round(call * moved / (shown or 1))] for call in calls]}


def known_cause(finding: Finding, subject: Subject) -> library.Cause | None:
    """The cause in a public library's source that fits this finding's tables and settings, if one does."""
    if not isinstance(subject, library.PublicLibrary):
        return None
    causes = (subject.cause_of(kind, finding.pair, finding.pair_kind) for kind in locating.kinds_of_leak(finding))
    return next(filter(None, causes), None)


def _proof(proof: Proof) -> Record:
    return {
        "event": leak_words.event_words(proof.event, proof.trial.pair),
        "count_out": proof.count_out,
        "count_in": proof.count_in,
        "runs_each": proof.runs_each,
        "visible_in": proof.visible_in,
    }


def _finding(finding: Finding, subject: Subject, proof: Proof | None) -> Record:
    words, cause = FINDING_WORDS[finding.symptom], known_cause(finding, subject)
    remedy = cause.remedy if cause else words.remedy
    if proof and not locating.kinds_of_leak(finding):  # the trace only lost its way there, so the hunt knows better
        remedy = leak_words.remedy(proof, None)
    return {
        "standing": VIOLATION if proof else finding.standing,
        "kind": finding.symptom,
        "title": words.title,
        "where": finding.where,
        "at_branch": finding.at_branch,
        "source": finding.source,
        "also_at": finding.also_at,
        "pair": finding.pair_kind,
        "tables": finding.pair.description,
        "outside_domain": finding.outside_domain,
        "on_rare_path": finding.on_rare_path,
        "spent": None if finding.spent is None else _share(finding.spent, finding.pair),
        "found_after": finding.found_after,
        "cause": f"{cause.source} {cause.warning}".strip() if cause else None,
        "remedy": remedy,
        "proof": _proof(proof) if proof else None,
    }


def _findings(inquiry: Inquiry) -> list[Record]:
    """Proved leads first. A proof that no line accounts for goes to a lead on its pair that may hide its line."""
    trace = inquiry.trace
    proofs: dict[int, Proof] = {}
    for proof in inquiry.proofs:
        on_its_pair = (lead for lead in trace.leads if lead.pair == proof.trial.pair and locating.may_hide_more(lead))
        lead = inquiry.lead_behind(proof) or next(on_its_pair, None)
        proofs.setdefault(id(lead), proof)
    listed = [each for each in trace.findings if each.standing != Standing.NOTE or id(each) in proofs]
    listed.sort(key=lambda finding: id(finding) not in proofs)
    return [_finding(finding, trace.subject, proofs.get(id(finding))) for finding in listed]


def _why_no_pass(inquiry: Inquiry, findings: list[Record]) -> str:
    trace = inquiry.trace
    if Doubt.HALTED in trace.doubts:
        return trace.halt
    if Doubt.LEADS in trace.doubts:
        words = f"At {place(findings[0]['where'])}, {findings[0]['title']}. So the trace cannot pass this code."
        if inquiry.hunt and inquiry.complete:
            return f"{words} A hunt on the same tables proved no leak in {inquiry.hunt.runs:,} runs."
        return f"{words} Only a hunt can prove that it leaks."
    if Doubt.FAILING in trace.doubts:
        error = f" One error: {trace.failure}" if trace.failure else ""
        return f"The code raised an exception on most pairs of tables, so there was next to nothing to trace.{error}"
    if trace.complete:
        return "The time or the fits ran out before one pair of tables was traced. That takes at least three fits."
    return "The trace was stopped before its end."


def _summary(inquiry: Inquiry, verdict: str, findings: list[Record], spent: float | None) -> str:
    claim, first = inquiry.trace.claim.label, findings[0] if findings else {}
    if verdict == VIOLATION:
        lead = f"At {place(first['where'])}, {first['title']}. " if first.get("proof") else ""
        return f"{lead}A hunt then proved a leak that contradicts {claim}."
    if verdict == OVERSPENT:
        return (
            f"It spends {share_words(first['spent'])} the budget, the most of it at {place(first['where'])}. That "
            f"breaks the proof of {claim}, whether or not an attack has shown it."
        )
    if verdict == INCONCLUSIVE:
        return _why_no_pass(inquiry, findings)
    traced = sum(kind.traced for kind in inquiry.trace.summaries)
    pairs = "the one pair of tables that was traced" if traced == 1 else f"any of {traced:,} pairs of tables"
    return (
        f"This trace would have caught {1 + TOLERANCE:g} times the budget on {pairs}. The most that was spent is "
        f"{share_words(spent or 0)} the budget of {claim}, and nothing escaped the noise. That is no proof for other "
        "tables."
    )


def _notes(inquiry: Inquiry) -> list[str]:
    trace, template = inquiry.trace, inquiry.template
    scope = trace.subject.scope(trace.claim.relation)
    notes = [*scope.caveats, *template.warnings, *trace.warnings]
    for finding in trace.findings:
        if finding.standing == Standing.NOTE:
            words = FINDING_WORDS[finding.symptom]
            notes.append(f"At {place(list(finding.where))}, {words.title}. {words.remedy}")
    if trace.timed_out:
        notes.append("The time or the fits ran out before every pair was traced. Give it more (--minutes).")
    if trace.ledger and not disclosure.may_show_measures(trace.ledger.pair):
        notes.append("This ledger is of real rows, so its scales are left out and its shares are rounded.")
    if trace.examinations:
        pair = max((each.pair for each in trace.examinations), key=lambda pair: pair.private)
        notes += wording.privacy_notes(pair, binned=trace.subject.takes_codes)
    return [*notes, *scope.notes]


def _not_tested(trace: Trace) -> list[str]:
    lines = [*_BLIND_SPOTS, *trace.subject.scope(trace.claim.relation).not_tested]
    if isinstance(trace.subject, MarginalSubject):  # the scope of any other subject names them itself
        lines.append("Side channels such as timing and printed text.")
    return lines


def _kinds(trace: Trace) -> list[Record]:
    records = []
    for kind in trace.summaries:
        ledgers = [ledger for ledger in trace.ledgers if ledger.pair_kind == kind.kind and ledger.spent == kind.spent]
        spent = _share(ledgers[0].spent, ledgers[0].pair) if ledgers else None
        counts = {"planned": kind.planned, "traced": kind.traced, "failed": kind.failed, "leads": kind.leads}
        records.append({"kind": kind.kind, **counts, "spent": spent})
    return records


def trace_record(inquiry: Inquiry, *, scripts: bool = True, with_hunt: bool = True) -> Record:
    """All that is ever shown or saved of a trace, which may still be under way."""
    trace, ledger, verdict = inquiry.trace, inquiry.trace.ledger, inquiry.verdict
    scope, findings = trace.subject.scope(trace.claim.relation), _findings(inquiry)
    spent = _share(ledger.spent, ledger.pair) if ledger else None
    settings = recipe.trace_settings(inquiry)
    record = {
        "format_version": FORMAT_VERSION,
        "verdict": verdict,
        "summary": _summary(inquiry, verdict, findings, spent),
        "spent": spent,
        "fits": trace.fits,
        "findings": findings,
        "steps": [_step(step, ledger.pair) for step in ledger.steps] if ledger else [],
        "running_total": _running_total(ledger) if ledger and ledger.running_total else None,
        "pair": ledger.pair_kind if ledger else None,
        "tables": ledger.pair.description if ledger else None,
        "pairs": _kinds(trace),
        **claim_keys(trace.claim),
        "engine": trace.subject.engine,
        "evidence_about": scope.evidence_about,
        "provisional": not inquiry.complete,
        "caveats": scope.caveats,
        "notes": _notes(inquiry),
        "not_tested": _not_tested(trace),
        "settings": settings,
        "command": recipe.command("trace", settings),
        "versions": versions(trace.versions),
        "runs": inquiry.hunt.runs if inquiry.hunt else 0,
        "hunt": hunt_record(inquiry.hunt, scripts=scripts) if inquiry.hunt and with_hunt else None,
    }
    return plain_data(record)
