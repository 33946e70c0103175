"""The settings of an audit as it was played and judged, and the command that repeats it."""

from audit_core.errors import given
from audit_core.game.analysis import Analysis
from audit_core.limits import MIN_RUNS
from audit_core.options.declaration import Settings
from audit_core.options.repeat_command import command
from audit_core.questions.audit.audit import Audit
from audit_core.questions.audit.request import AnalyzeRequest, AuditRequest


def audit_settings(audit: Audit) -> Settings:
    """The keyword arguments of `audit` or, for recorded runs, of `analyze`."""
    analysis, scenario = audit.analysis, audit.scenario
    if scenario:
        is_stopped = not audit.complete and audit.run_count >= MIN_RUNS
        runs = audit.run_count if is_stopped else max(audit.planned, audit.runs_allowed)
        settings = scenario.subject.settings() | {"runs": runs}
        if not {"data", "schema", "pair"} & audit.origin.keys():
            settings |= {"out_size": len(scenario.pair.rows), "columns": len(scenario.pair.schema)}
        settings = given(**settings | audit.origin)
    else:
        settings = {**audit.origin, "epsilon": audit.claim.epsilon, "delta": audit.claim.delta}
    if not (audit.runs and audit.runs.score is not None):
        settings["threat"] = analysis.threat
    settings |= {"method": analysis.method, "threshold": analysis.threshold, "confidence": analysis.confidence}
    settings |= {name: value for name, value in analysis.departures.items() if name not in ("threat", "claim")}
    return settings | {"relation": audit.claim.relation, "claim": audit.claim.kind, "seed": int(audit.seed)}


def audit_command(audit: Audit) -> str:
    """The command `run` or `analyze`."""
    settings = audit_settings(audit)
    if audit.scenario:
        return command(AuditRequest, settings)
    for name in ("threshold", "confidence"):  # the origin has those that overrule the file
        if name not in audit.origin and settings[name] == getattr(Analysis, name):
            del settings[name]
    return command(AnalyzeRequest, settings)
