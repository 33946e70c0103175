"""An audit in plain words. All of it is plain text; whoever shows it escapes it."""

from audit_core.auditing import Audit
from audit_core.bounds.verdict import FALSE_ALARMS, INCONCLUSIVE, POWER, VIOLATION
from audit_core.privacy import accounting, curves
from audit_core.scenario import ENGINES, Scenario

VERDICT_TITLES = {
    "violation": "Violation",
    "none-found": "No violation found",
    "inconclusive": "Inconclusive",
}
ESTIMATOR_NAMES = {
    "rank": "rank bound",
    "bayes": "Bayesian bound",
    "clopper-pearson": "Clopper–Pearson bound",
    "chi-squared": "χ² baseline",
}
_SURENESS = {"bayes": "credibility", "chi-squared": "confidence, if the target shifts this Gaussian count by 1"}


def engine_evidence(engine: str) -> str:
    return ENGINES.get(engine, "the runs in the file, taken to be independent and the score fixed beforehand")


def headline(audit: Audit) -> str:
    if not audit.bound:
        return f"Only {audit.run_count:,} of {audit.planned:,} runs were played, too few for a bound."
    mu, implied = audit.mu_emp, audit.claim.mu_implied
    confidence = f"{100 * audit.analysis.confidence:.6g}% {_SURENESS.get(audit.analysis.estimator, 'confidence')}"
    measured = f"{audit.run_count:,} runs show a leak of at least μ = {mu:.3f} ({confidence})"
    if audit.claim.kind == "gdp":
        return f"{measured}, {mu / implied:.0%} of the promised {implied:.3f}."
    return f"{measured}. Gaussian noise, calibrated through ρ, would leak {implied:.3f}."


def verdict_sentence(audit: Audit) -> str:
    claim, verdict = audit.claim, audit.verdict
    if not audit.complete:
        reason = audit.halt or "The game was not played to its end."
        return f"{reason} Figures from {audit.run_count:,} of {audit.planned:,} runs are provisional."
    if verdict.outcome == INCONCLUSIVE:
        return f"These runs are too few to catch even a total leak against {claim.label}."
    if verdict.outcome == VIOLATION:
        return f"The runs contradict {claim.label}; the chance of a false alarm is at most {FALSE_ALARMS:.1%}."
    return f"The runs are consistent with {claim.label}. That is not proof that it holds."


def advertised(audit: Audit) -> str:
    return "shown broken" if audit.verdict.advertised_broken else "not shown broken"


def above_implied(audit: Audit) -> str:
    """Why μ_emp may exceed the implied μ without a violation; empty unless it does."""
    if audit.mu_emp <= audit.claim.mu_implied or audit.verdict.outcome == VIOLATION:
        return ""
    if audit.claim.kind != "gdp":
        return (
            f"μ_emp is above the implied μ. That alone does not contradict {audit.claim.label}, which promises no "
            "Gaussian curve. Compare the measured curve with the claim's own."
        )
    return (
        f"μ_emp is above the implied μ. A tight bound lands above the truth in up to "
        f"{100 * (1 - audit.analysis.confidence):.4g}% of honest audits; "
        "only the verdict says whether it is more than luck."
    )


def power(audit: Audit) -> str:
    verdict, leaks = audit.verdict, []
    if verdict.detectable_mu is not None:
        leaks.append(f"scores separated by μ = {verdict.detectable_mu:.3g} or more")
    if verdict.detectable_share is not None:
        leaks.append(f"a score that gives the target away in {verdict.detectable_share:.2%} of its runs")
    return f"With {POWER:.0%} probability these runs would have caught {', or '.join(leaks)}." if leaks else ""


def risk(audit: Audit) -> list[str]:
    claim, mu = audit.claim, audit.mu_emp
    sentences = [
        f"The claim lets the best attacker be right {claim.best_accuracy:.1%} of the time (a coin: 50%) and find "
        f"{1 - float(claim.least_fnr(0.01)):.1%} of members at 1% false alarms."
    ]
    if audit.bound:
        sentences.append(
            f"Read as a Gaussian curve, μ_emp means an attacker who is right {accounting.accuracy_from_mu(mu):.1%} "
            f"of the time and finds {1 - float(curves.gdp_fnr(0.01, mu=mu)):.1%} of members at 1% false alarms, "
            f"or ε = {accounting.epsilon_from_mu(mu=min(mu, 1e6), delta=claim.delta):.2f} at δ = {claim.delta:g}."
        )
    return sentences


def method(audit: Audit) -> str:
    if not (audit.attack and audit.bound):
        return ""
    estimator = ESTIMATOR_NAMES[audit.analysis.estimator]
    return f"The score is {audit.attack.description}. μ_emp is the {estimator} on {audit.bound.runs:,} runs."


def notes(audit: Audit) -> list[str]:
    found = [above_implied(audit), *audit.warnings]
    if audit.cached:
        found.append(f"{audit.cached:,} of the runs came from the cache.")
    if audit.runs and (failed := int(audit.runs.failed.sum())):
        found.append(f"{failed:,} runs raised an exception. Each counts as an outcome that the attacker sees.")
    if audit.scenario and audit.claim.kind == "gdp" and not audit.scenario.is_fixed_graph:
        found.append("μ-GDP is proven only where every step is Gaussian, so this generator may never have claimed it.")
    if audit.scenario and audit.scenario.tables.private:
        found.append(
            "The binning is treated as public. The audit itself is not private: its figures depend on real rows."
        )
    return [note for note in found if note]


def generator_not_tested(scenario: Scenario) -> list[str]:
    if scenario.mechanism:
        return ["The table's index, the text of exceptions, and side channels such as logs, files and timing."]
    gaps = []
    if scenario.engine == "simulated":
        gaps.append("Any real implementation: the simulated engine is our own model of one.")
    if scenario.graph == "fixed":
        gaps.append("MST's and AIM's own selection and budget splitting: the graph was fixed and ρ split equally.")
    elif not dict(scenario.options).get("compress"):
        gaps.append("Domain compression, which was off (option compress=true turns it on).")
    if scenario.engine == "dpmm" and scenario.graph == "fixed":
        gaps.append("dpmm's own inference and sampling: ours stood in, and they only post-process noisy values.")
    elif scenario.engine == "dpmm":
        gaps.append(
            "dpmm's full-length inference. Cutting it short changes what is selected and blurs the "
            "synthetic rows, but does not change the guarantee."
        )
    return gaps


def not_tested(audit: Audit) -> list[str]:
    gaps = generator_not_tested(audit.scenario) if audit.scenario else ["How the runs in the file were made."]
    gaps.append("Other tables and targets, preprocessing, and the order and types of rows. The leak hunt tries those.")
    if audit.analysis.threat == "black-box":
        gaps.append("The noisy marginals and the model, which a black-box attacker does not see.")
    elif audit.analysis.threat == "white-box" or (audit.attack and not audit.attack.reads_rows):
        gaps.append("The synthetic rows, which add nothing as long as they are made from the noisy marginals alone.")
    if audit.analysis.probe == "none" and audit.analysis.threat != "black-box":
        gaps.append("The low-order bits of released numbers. The float probe reads those.")
    return gaps


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
