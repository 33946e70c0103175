"""Two results side by side, and whether their difference is beyond luck."""

from audit_core.bounds.luck import Estimate, estimate_behind, hardly_errs, p_of_difference
from audit_core.checks import InputError
from audit_core.report import ledgers, saved
from audit_core.report.records import Record, figures
from audit_core.report.text import finding_title, printable
from audit_core.report.trace_words import share_cell, share_words
from audit_core.report.wording import VERDICT_TITLES
from audit_core.version import FORMAT_VERSION

_LEVEL = 0.05
_SETTING_TITLES = {
    "epsilon": "ε",
    "delta": "δ",
    "out_size": "D_out size",
    "threat": "threat model",
    "order": "marginal order",
    "graph": "algorithm",
    "relation": "neighbours",
}
_LONGEST_SOURCE = 60


def _estimate(record: Record) -> Estimate | str:
    """Or else why there is none."""
    if (kind := saved.kind_of(record)) != saved.AUDIT:
        return "is a hunt, which stops once it has decided" if kind == saved.HUNT else "is a bound without its runs"
    if record.get("runs_to_verdict") or record["provisional"]:
        return "was stopped early"
    if not record["runs_in_bound"]:
        return "has too few runs"
    settings = record["settings"]
    if not 0 < settings["confidence"] < 1 or record["mu_emp"] < 0:
        return "has a confidence level or a bound that no audit gives"
    found = estimate_behind(
        record["mu_emp"],
        record["runs_in_bound"],
        settings["confidence"],
        counts=record["threshold"],
        chi_squared=settings.get("estimator") == "chi-squared",
    )
    if found:
        return found
    if hardly_errs(record["mu_emp"]):
        return "tells the tables apart in nearly every run, so its leak may be far larger"
    return "has too few runs of some outcome to say how much luck moves it"


def _estimate_words(estimate: Estimate) -> str:
    if estimate.low < estimate.high:
        return f"at most {estimate.high:.3f} ± {estimate.error:.3f}"
    return f"{estimate.middle:.3f} ± {estimate.error:.3f}"


def _facts(record: Record) -> dict[str, str]:
    if saved.kind_of(record) == saved.BOUND:
        return {"μ_emp": f"{record['mu_emp']:.4f}"}
    facts = {"Verdict": VERDICT_TITLES[record["verdict"]]}
    facts |= {name: value for name, value, _ in figures(record)}
    facts |= {"Runs": f"{record['runs']:,}", "Engine": record["engine"], "Relation": record["relation"]}
    if "findings" in record:
        facts["Findings"] = "; ".join(map(finding_title, record["findings"])) or "none"
    return facts


def why_not(first: Record, second: Record) -> str:
    """Why these two cannot be compared; empty if they can."""
    kinds = saved.kind_of(first), saved.kind_of(second)
    if saved.SURVEY in kinds:
        return "A survey holds many results, so it cannot be compared. Compare two audits or hunts."
    for kind in kinds:
        if kind in (saved.PLAN, saved.CHECK, saved.REVIEW):
            return f"A {kind} cannot be compared. Compare two audits, hunts or traces."
    if kinds.count(saved.TRACE) == 1:
        return "A trace has a ledger and no measured leak, so it can be compared only with another trace."
    return ""


def comparison_record(first: Record, second: Record) -> Record:
    """Both results' figures, the settings that differ, and a test of whether their leaks do."""
    if reason := why_not(first, second):
        raise InputError(reason)
    if saved.TRACE in map(saved.kind_of, (first, second)):
        return _of_traces(first, second)
    estimates = {"first": _estimate(first), "second": _estimate(second)}
    one, other = estimates.values()
    record: Record = {"format_version": FORMAT_VERSION, "difference": None, "p_value": None, "beyond_luck": None}
    if isinstance(one, Estimate) and isinstance(other, Estimate):
        difference, p_value = other.middle - one.middle, p_of_difference(one, other)
        size = (
            f"The first attack's μ is estimated at {_estimate_words(one)}, and the second's at {_estimate_words(other)}"
        )
        summary = (
            f"{size}. That is beyond luck: equal leaks differ as much in under {_LEVEL:.0%} of such pairs of audits."
            if p_value < _LEVEL
            else f"{size}. That is within luck: equal leaks differ as much in {p_value:.0%} of such pairs of audits."
        )
        record |= {"difference": difference, "p_value": p_value, "beyond_luck": p_value < _LEVEL}
        summary += " These are estimates with their standard errors. The bounds, μ_emp, also rise with the runs."
    else:
        which, reason = next((which, each) for which, each in estimates.items() if isinstance(each, str))
        summary = f"Whether the leaks differ beyond luck cannot be said: the {which} result {reason}."
    return record | _side_by_side(summary, (first, second), (_facts(first), _facts(second)))


def _ledger_facts(record: Record) -> dict[str, str]:
    """Lines are known by their code, since an edit moves their numbers."""
    shares: dict[str, float] = {}
    for step in record["steps"]:
        shares[step["source"]] = shares.get(step["source"], 0) + step["share"]
    return {
        "Verdict": VERDICT_TITLES[record["verdict"]],
        "Spent": "" if record["spent"] is None else share_cell(record["spent"]),
        **{source[:_LONGEST_SOURCE]: share_cell(share) for source, share in shares.items()},
        "Findings": "; ".join(map(ledgers.finding_title, record["findings"])) or "none",
        "Fits": f"{record['fits']:,}",
        "Engine": record["engine"],
    }


def _of_traces(first: Record, second: Record) -> Record:
    record: Record = {"format_version": FORMAT_VERSION, "difference": None, "p_value": None, "beyond_luck": None}
    summary = "The spending cannot be compared, since one trace has no ledger."
    if None not in (first["spent"], second["spent"]):
        record["difference"] = second["spent"] - first["spent"]
        summary = (
            f"The first spends {share_words(first['spent'])} its budget, and the second {share_words(second['spent'])} "
            "its own. Each ledger is exact for its tables and its path through the code."
        )
    return record | _side_by_side(summary, (first, second), (_ledger_facts(first), _ledger_facts(second)))


def _side_by_side(summary: str, records: tuple[Record, Record], facts: tuple[dict[str, str], ...]) -> Record:
    first, second = records
    settings = first.get("settings", {}), second.get("settings", {})
    return {
        "summary": summary,
        "figures": {name: [each.get(name, "") for each in facts] for name in facts[0] | facts[1]},
        "settings_that_differ": {
            name: [each.get(name) for each in settings]
            for name in settings[0] | settings[1]
            if settings[0].get(name) != settings[1].get(name)
        },
    }


def _setting_title(name: str) -> str:
    return f"Setting: {_SETTING_TITLES.get(name, name.replace('_', ' '))}"


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={each}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def comparison_rows(record: Record) -> list[tuple[str, str, str]]:
    """A comparison as a table: each figure or setting, with its first and its second value."""
    differing = {_setting_title(name): values for name, values in record["settings_that_differ"].items()}
    return [(name, _cell(first), _cell(second)) for name, (first, second) in (record["figures"] | differing).items()]


def comparison_text(record: Record) -> str:
    """A comparison as the command prints it."""
    rows = [("", "First", "Second"), *comparison_rows(record)]
    names, firsts = (max(len(row[column]) for row in rows) for column in (0, 1))
    return printable([record["summary"], "", *(f"  {a:<{names}}  {b:<{firsts}}  {c}" for a, b, c in rows)])
