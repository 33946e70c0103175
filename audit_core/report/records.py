"""An audit as plain data: all that JSON, text, reports and pages are made from."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from audit_core.auditing import Audit
from audit_core.bounds import empirical
from audit_core.bounds.sequential import SequentialTest
from audit_core.bounds.verdict import VIOLATION, BettingEvidence, RankEvidence, TailEvidence
from audit_core.game.fingerprint import library_versions
from audit_core.privacy.claims import Claim
from audit_core.report import recipe, wording
from audit_core.report.plot import rounded
from audit_core.studies import budget
from audit_core.version import FORMAT_VERSION, __version__

Record = dict[str, Any]
_TESTS = {RankEvidence: "rank", TailEvidence: "tail", BettingEvidence: "sequential"}
_NOT_SHOWN = "–"
_ROUNDING = 1.001  # a figure within this factor of a limit is at the limit
_LIST_OF_NUMBERS = re.compile(r"\[\n\s+((?:[-\d.e+]+,?\n\s+)+)\]")


def to_json(record: Record) -> str:
    """With each list of numbers on one line."""
    text = json.dumps(record, indent=2, allow_nan=False)
    return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())}]", text)


def plain_data(value: Any) -> Any:
    """As JSON can hold it. That has no infinity, which a threshold can be, and no NaN, which μ is at δ = 0."""
    if isinstance(value, dict):
        return {key: plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def claim_keys(claim: Claim) -> Record:
    """The claim, as every kind of result states it."""
    figures = {"mu_implied": claim.mu_implied, "mu_direct": claim.mu_direct, "rho": claim.rho}
    return figures | {"claim": claim.kind, "epsilon": claim.epsilon, "delta": claim.delta, "relation": claim.relation}


def versions(of_host: Mapping[str, str]) -> dict[str, str]:
    """Of the environment that played the runs."""
    return {"tight-audit": __version__, **of_host} if of_host else dict(library_versions())


def path_record(label: str, test: SequentialTest) -> Record:
    """How a sequential test's evidence grew, as a share of what decides it."""
    duels, stakes = np.array(test.path).T
    return {"label": label, "runs": (2 * duels).astype(int).tolist(), "progress": rounded(stakes / test.line)}


def _columns(frame: pd.DataFrame) -> dict[str, list[float]]:
    return {name: rounded(values) for name, values in frame.items()}


def threshold_keys(audit: Audit) -> Record:
    """The paper's threshold and the curve that it was chosen on; None for a bound that needs no threshold."""
    if not (cut := audit.bound and audit.bound.cut):
        return {"threshold": None, "threshold_curve": None}
    curve = empirical.threshold_curve(cut.validation, cut.threshold)[["threshold", "fpr", "fnr", "advantage"]]
    return {
        "threshold": plain_data({"value": cut.threshold, **asdict(cut.test)}),
        "threshold_curve": _columns(curve) if len(curve) else None,
    }


def audit_record(audit: Audit) -> Record:
    """All that is ever shown or saved of an audit, but for its runs."""
    verdict, scores, confidence = audit.verdict, audit.scores, audit.analysis.confidence
    stepwise = audit.runs if audit.scenario and audit.bound and audit.claim.kind == "zcdp" else None
    record: Record = {
        "format_version": FORMAT_VERSION,
        "verdict": verdict.outcome,
        "mu_emp": audit.mu_emp,
        "epsilon_emp": audit.epsilon_emp,
        **claim_keys(audit.claim),
        "advertised": wording.advertised(audit),
        "engine": audit.engine,
        "evidence_about": wording.evidence_about(audit),
        "runs": audit.run_count,
        "runs_planned": audit.planned,
        "runs_in_bound": audit.bound.runs if audit.bound else 0,
        "runs_cached": audit.cached,
        **({"runs_to_verdict": audit.runs_to_verdict} if audit.analysis.sequential else {}),
        "provisional": not audit.complete,
        "summary": wording.headline(audit),
        "verdict_reason": wording.verdict_sentence(audit),
        "evidence": [
            {"test": _TESTS[type(item)], "words": wording.evidence_words(item), **asdict(item)}
            for item in verdict.evidence
        ],
        "would_catch": audit.would_catch,
        "detectable_mu": verdict.detectable_mu,
        "detectable_share": verdict.detectable_share,
        "power": wording.power(audit),
        "risk": wording.risk(audit),
        "how": wording.method(audit),
        "tables": audit.scenario.pair.description if audit.scenario else None,
        "caveats": wording.caveats(audit),
        "notes": wording.notes(audit),
        "not_tested": wording.not_tested(audit),
        "settings": recipe.audit_settings(audit),
        "command": recipe.command("run" if audit.scenario else "analyze", recipe.audit_settings(audit)),
        "versions": versions(audit.versions),
        "steps": budget.steps(stepwise, confidence) if stepwise else [],
        "selected": budget.selected(stepwise) if stepwise else [],
    }
    if is_overspent(record) and verdict.outcome != VIOLATION:
        warning = wording.overspending(spent_share(record) or 0)
        record |= {key: [warning, *record[key]] for key in ("caveats", "notes")}
    return plain_data(record) | {
        **threshold_keys(audit),
        "curve": _columns(empirical.tradeoff_curve(scores, confidence)) if scores else None,
        "paths": [path_record("The sequential test", audit.test)] if audit.test and audit.test.duels else [],
    }


def with_paper(record: Record, paper: Audit | None) -> Record:
    """Beside the tight bound, that of the paper's recipe on the same runs."""
    if not paper:
        return record
    return record | {"paper": {"mu_emp": paper.mu_emp, **threshold_keys(paper)}}


def _is_unmeasured(record: Record, key: str) -> bool:
    """Whether this bound is from a test that stopped at a violation, and says no more than the claim allows."""
    if record["verdict"] != VIOLATION or not record.get("runs_to_verdict"):
        return False
    return bool(record[key] <= _ROUNDING * record["mu_implied" if key == "mu_emp" else "epsilon"])


def spent_share(record: Record) -> float | None:
    """The share of ρ that a whole algorithm's steps spend; None for a result that has no steps."""
    return record["steps"][-1]["rho_so_far"] / record["rho"] if record.get("steps") else None


def leak_passes_spending(record: Record) -> bool:
    """Whether, after some step, the measured μ²/2 is above the ρ that had been spent."""
    return any(step["mu_so_far"] ** 2 / 2 > step["rho_so_far"] for step in record["steps"])


def is_overspent(record: Record) -> bool:
    """Whether its steps spend more than the whole of ρ."""
    return (spent_share(record) or 0) > _ROUNDING


def figures(record: Record, digits: int = 4) -> list[tuple[str, str, str]]:
    """Each one's name, value and meaning. A figure that assumes a Gaussian curve is given only where one is claimed."""
    is_audit, at = "findings" not in record, f"at δ = {record['delta']:.4g}"
    rows = {
        "mu_emp": ("μ_emp", "the leak measured: how far apart the two tables' releases are, at least"),
        "mu_implied": ("Implied μ", "the most that the generator's noise may leak"),
        "mu_direct": ("Direct μ", "the most that Gaussian noise with this (ε, δ) could leak"),
        "rho": ("Claimed ρ", "the budget that the generator accounts in"),
        "epsilon_emp": ("ε_emp", f"the ε measured {at}: a lower bound, whatever the noise"),
        "epsilon": ("Claimed ε", f"the promise {at}" + (f": {record['advertised']}" if is_audit else "")),
    }
    if record["claim"] == "zcdp":
        rows["mu_implied"] = "Gaussian μ", "a yardstick: what the whole budget would leak as Gaussian noise"
    shown = {"gdp": ("mu_emp", "mu_implied", "mu_direct"), "zcdp": ("mu_emp", "mu_implied", "rho"), "approx": ()}[
        record["claim"]
    ]
    found = []
    for key in (*shown, "epsilon_emp", "epsilon"):
        (name, meaning), value = rows[key], record[key]
        if value is None:
            continue
        if key.endswith("_emp") and _is_unmeasured(record, key):
            found.append((name, _NOT_SHOWN, "not measured: the test stopped as soon as the claim was broken"))
        elif key.endswith("_emp") and value == 0:  # 0.0000 would read as a finding that nothing leaks
            found.append((name, _NOT_SHOWN, "unknown: these runs showed no leak, which does not make it 0"))
        else:
            found.append((name, f"{value:.4g}" if key == "epsilon" else f"{value:.{digits}f}", meaning))
    if record.get("paper") and shown:
        paper = record["paper"]["mu_emp"]
        value = f"{paper:.{digits}f}" if paper else _NOT_SHOWN
        found.insert(1, ("Paper's μ_emp", value, "the same, by the paper's recipe"))
    return found
