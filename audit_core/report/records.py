"""Results as plain data, for JSON."""

import json
import math
from dataclasses import asdict
from typing import Any

from audit_core.auditing import Audit
from audit_core.bounds.verdict import POWER, RankEvidence
from audit_core.game.fingerprint import library_versions
from audit_core.report import recipe, wording
from audit_core.studies.hunt.search import Finding, Hunt
from audit_core.version import FORMAT_VERSION

Record = dict[str, Any]


def to_json(record: Record) -> str:
    return json.dumps(_finite(record), indent=2, allow_nan=False, default=lambda number: number.item())


def _finite(value: Any) -> Any:
    """JSON has no infinity, which a threshold on a user's scores can be."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def audit_record(audit: Audit) -> Record:
    claim, verdict, cut = audit.claim, audit.verdict, audit.bound and audit.bound.cut
    return {
        "format_version": FORMAT_VERSION,
        "verdict": verdict.outcome,
        "mu_emp": audit.mu_emp,
        "mu_implied": claim.mu_implied,
        "mu_direct": claim.mu_direct,
        "rho": claim.rho,
        "claim": claim.kind,
        "advertised": wording.advertised(audit),
        "engine": audit.engine,
        "evidence_about": wording.engine_evidence(audit.engine),
        "runs": audit.run_count,
        "runs_planned": audit.planned,
        "runs_in_bound": audit.bound.runs if audit.bound else 0,
        "runs_cached": audit.cached,
        "provisional": not audit.complete,
        "summary": wording.headline(audit),
        "verdict_reason": wording.verdict_sentence(audit),
        "evidence": [
            {"test": "rank" if isinstance(item, RankEvidence) else "tail", "words": str(item), **asdict(item)}
            for item in verdict.evidence
        ],
        "detectable_mu": verdict.detectable_mu,
        "detectable_share": verdict.detectable_share,
        "power": wording.power(audit),
        "risk": wording.risk(audit),
        "how": wording.method(audit),
        "threshold": {"value": cut.threshold, **asdict(cut.test)} if cut else None,
        "tables": audit.scenario.tables.description if audit.scenario else None,
        "notes": wording.notes(audit),
        "not_tested": wording.not_tested(audit),
        "settings": recipe.audit_settings(audit),
        "command": recipe.audit_command(audit),
        "versions": dict(library_versions()),
    }


def finding_record(finding: Finding, hunt: Hunt) -> Record:
    return {
        "pair": finding.pair,
        "tables": finding.tables,
        "aspect": finding.aspect,
        "event": finding.event,
        **asdict(finding.evidence),
        "visible_in": finding.visible_in,
        "outside_domain": finding.outside_domain,
        "breaks_claim": finding.breaks_claim,
        "remedy": finding.remedy,
        "command": recipe.command("hunt", recipe.hunt_settings(hunt) | {"pair": finding.pair}),
    }


def finding_lines(finding: Record) -> list[str]:
    """All but the event and the command, in words."""
    lines = [
        f"Tables: {finding['tables']}.",
        f"Seen in {finding['count_out']:,} of {finding['runs_each']:,} fresh runs without the target and "
        f"{finding['count_in']:,} with it: μ is at least {finding['mu_at_least']:.2f} "
        f"({finding['confidence']:.4%} confidence).",
        f"It matters if you release the {finding['visible_in']}.",
        f"Likely remedy: {finding['remedy']}",
    ]
    if finding["outside_domain"]:
        refusal = "" if finding["breaks_claim"] else " Refusing such a record does not count against the claim."
        lines.append(f"It needs a record outside the declared domain.{refusal}")
    return lines


def _hunt_summary(hunt: Hunt) -> str:
    breaking = sum(finding.breaks_claim for finding in hunt.findings)
    early = "" if hunt.complete else f" {hunt.halt or 'The hunt was not played to its end.'}"
    if breaking:
        return f"{breaking} finding{'s contradict' if breaking > 1 else ' contradicts'} {hunt.claim.label}.{early}"
    if hunt.verdict == "inconclusive":
        return early.strip() or f"These runs could not have caught even a total leak against {hunt.claim.label}."
    return f"Nothing in {hunt.runs:,} runs contradicts {hunt.claim.label}. That is not proof that it holds."


def hunt_record(hunt: Hunt) -> Record:
    findings = list(hunt.findings)
    faint = hunt.detectable_mu
    cached = [f"{hunt.cached:,} of the runs came from the cache."] if hunt.cached else []
    return {
        "format_version": FORMAT_VERSION,
        "verdict": hunt.verdict,
        "summary": _hunt_summary(hunt),
        "findings": [finding_record(finding, hunt) for finding in findings],
        "mu_emp": max((f.evidence.mu_at_least for f in findings if f.breaks_claim), default=0.0),
        "mu_implied": hunt.claim.mu_implied,
        "mu_direct": hunt.claim.mu_direct,
        "claim": hunt.claim.kind,
        "engine": hunt.subject.engine,
        "evidence_about": wording.engine_evidence(hunt.subject.engine),
        "runs": hunt.runs,
        "runs_cached": hunt.cached,
        "provisional": not hunt.complete,
        "pairs": hunt.pair_names[: hunt.pairs_done],
        "detectable_mu": faint,
        "notes": [*hunt.warnings, *cached],
        "not_tested": [
            *hunt.untested,
            *wording.generator_not_tested(hunt.subject),
            "Other pairs of tables, and events too rare to show in screening, which is 40 runs a side on most pairs.",
            f"Faint leaks. Even at best, {POWER:.0%} power needs μ = {faint:.2f} on the paper's pair."
            if faint
            else "Faint leaks in every run, which are sought on the paper's pair only and need many runs.",
        ],
        "settings": recipe.hunt_settings(hunt),
        "command": recipe.command("hunt", recipe.hunt_settings(hunt)),
        "versions": dict(library_versions()),
    }
