"""Of all that the Pairs of a trace gave, the Ledger and the Findings to show."""

from collections.abc import Sequence
from dataclasses import replace

from audit_core.tables.battery import STEPPED_KINDS
from audit_core.tracer.ledger import Finding, Ledger, Standing, Symptom


def worst(ledgers: Sequence[Ledger]) -> Ledger | None:
    """The one that spends most. One that is over the budget and unsettled counts only if no other is there."""
    trusted = [ledger for ledger in ledgers if ledger.is_settled or not ledger.is_over]
    doubted = [ledger for ledger in ledgers if any(step.is_doubtful for step in ledger.steps)]
    if not any(ledger.is_over for ledger in trusted):
        trusted += doubted
    return max(trusted or ledgers, key=lambda ledger: (round(ledger.spent, 9), ledger.is_settled), default=None)


def distinct(findings: Sequence[Finding]) -> list[Finding]:
    """One for each symptom and line. One within the domain is the better witness, and then the one that spends more."""
    kept: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        is_single = finding.symptom in (Symptom.OVERSPENT, Symptom.FLOATING_POINT)
        key: tuple[object, ...] = (finding.symptom,) if is_single else (finding.symptom, finding.where[:1])
        if finding.pair_kind in STEPPED_KINDS and finding.symptom == Symptom.BRANCH:  # a step is a fault of its own
            key = (*key, finding.pair_kind)
        elif finding.at_branch:  # one branch is one fault, however it shows
            key = finding.where[:1]
        known = kept.setdefault(key, finding)
        if _strength(finding) > _strength(known):
            kept[key] = replace(finding, found_after=known.found_after)
    order = list(Standing)
    return sorted(kept.values(), key=lambda finding: order.index(finding.standing))


def _strength(finding: Finding) -> tuple[bool, bool, float]:
    return not finding.outside_domain, not finding.on_rare_path, round(finding.spent or 0.0, 6)
