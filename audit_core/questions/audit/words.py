"""An audit in plain words. All of it is plain text; whoever shows it escapes it."""

from audit_core.game.bounds.claim_test import POWER, BettingEvidence, RankEvidence, Refutation
from audit_core.game.observe.observer import shows_row_count
from audit_core.present.words import (
    FLOAT_BITS_UNTESTED,
    ROW_COUNT_CAVEAT,
    about_release,
    catchable,
    caught,
    claim_risk,
    doubt_words,
    percent,
    privacy_notes,
)
from audit_core.privacy import conversions, curves
from audit_core.privacy.verdict import Verdict
from audit_core.questions.audit.audit import Audit
from audit_core.tables import disclosure

ESTIMATOR_NAMES = {
    "rank": "rank bound",
    "bayes": "Bayesian bound",
    "clopper-pearson": "Clopper–Pearson bound",
    "chi-squared": "χ² baseline",
}
MST_UNSPENT = (
    "MST sets the noise of its selected marginals as if there were one for each column. Its tree has one fewer, and "
    "that one's share stays unspent."
)
LEAK_ABOVE_SPENDING = (
    "The measured leak can lie above what was spent. It is a bound that luck may lift past the truth, and a "
    "selection's leak need not be Gaussian."
)
_ONLY_IN_THE_ROWS = (
    "The leak that these runs would have caught is one in the synthetic rows. A fault may show there only in part, "
    "and must then be larger."
)
_LEAST_MU, _LEAST_EPSILON = 0.0005, 0.005  # anything less would be printed as 0
_SURENESS = {"bayes": "credibility", "chi-squared": "confidence, if the target shifts this Gaussian count by 1"}


def evidence_about(audit: Audit) -> str:
    """What the result says something about."""
    if audit.scenario:
        return audit.scenario.subject.scope(audit.claim.relation).evidence_about
    made = f", which says that they are from the engine {audit.recorded_engine}" if audit.recorded_engine else ""
    return f"the runs in the file{made}, taken to be independent and the score fixed beforehand"


def headline(audit: Audit) -> str:
    """What was measured, beside what was promised."""
    claim, runs = audit.claim, f"{audit.run_count:,} runs"
    if not audit.bound:
        return f"{runs} are too few to measure a leak." if audit.run_count else "No run has finished."
    if audit.runs_to_verdict:
        return f"The test stopped after {runs}, as soon as it was sure, so the leak may be far above its bounds."
    level = f"{100 * audit.analysis.confidence:.6g}%"
    mu, implied = audit.mu_emp, claim.mu_implied
    shows_mu, shows_epsilon = mu >= _LEAST_MU, audit.epsilon_emp >= _LEAST_EPSILON
    promise = f"The claim is ε = {claim.epsilon:.4g}."
    if shows_epsilon and (claim.kind == "approx" or not shows_mu):
        least = f"ε is at least {audit.epsilon_emp:.2f} at δ = {claim.delta:.4g}"
        return f"{runs} show that {least} ({level} confidence). {promise}"
    if not shows_mu:
        if claim.kind != "approx":
            promise = f"The budget allows a leak of μ = {implied:.3g}."
        if audit.verdict == Verdict.VIOLATION:
            return f"{runs} show a leak, but its size could not be bounded. {promise}"
        return f"{runs} could not tell the two tables apart. {promise}"
    if claim.kind == "approx":
        faint = f"too faintly to show an ε above 0 at δ = {claim.delta:.4g}"
        return f"{runs} tell the two tables apart ({level} confidence), but {faint}. {promise}"
    sureness = _SURENESS.get(audit.analysis.estimator, "confidence")
    measured = f"{runs} show a leak of at least μ = {mu:.3f} ({level} {sureness})"
    if claim.kind == "gdp":
        return f"{measured}, {mu / implied:.0%} of the {implied:.3f} that the budget allows."
    return f"{measured}. The whole budget, spent on Gaussian noise, would leak {implied:.3f}."


def verdict_sentence(audit: Audit) -> str:
    """Why the verdict is what it is."""
    claim, verdict = audit.claim, audit.verdict
    if not audit.complete:
        reason = audit.halt or "The game was stopped before its end."
        figures = f" The figures, from {audit.run_count:,} of {audit.planned:,} runs, are provisional."
        return reason + figures if audit.bound else reason
    if audit.doubt:
        return f"{caught(audit.would_catch, claim)} {doubt_words(audit.doubt, audit.last_error)}".strip()
    if verdict == Verdict.INCONCLUSIVE and audit.overspent_share:
        return overspending(audit.overspent_share)
    if verdict == Verdict.INCONCLUSIVE:
        return f"These runs are too few to catch even a total leak against {claim.label}."
    if verdict == Verdict.VIOLATION:
        chance = percent(audit.analysis.false_alarm_rate)
        return f"The runs contradict {claim.label}; the chance of a false alarm is at most {chance}."
    consistent = f"are consistent with {claim.label}. That is not proof that it holds."
    if audit.would_catch:
        return f"{caught(audit.would_catch, claim)} They {consistent}"
    return f"These runs would have caught only a leak that gives the target away outright. They {consistent}"


def evidence_words(found: Refutation) -> str:
    """What one test saw, beside what the claim allows."""
    if isinstance(found, RankEvidence):
        return (
            f"A run with the target outscores a run without it {found.auc:.1%} of the time; "
            f"the claim allows {1 - found.auc_allowed:.1%} to {found.auc_allowed:.1%}."
        )
    if isinstance(found, BettingEvidence):
        return (
            f"After {found.pairs:,} pairs of runs, bets against the claim had multiplied their stake by "
            f"{found.odds:,.0f}. If the claim holds, they cannot gain on average."
        )
    return (
        f"The score is {found.side} {found.threshold:.4g} in {found.count_out:,} of {found.runs_out:,} runs "
        f"without the target and {found.count_in:,} of {found.runs_in:,} with it. The higher rate is at "
        f"least {found.rate_at_least:.2%}, and the claim allows at most {found.rate_allowed:.2%}."
    )


def advertised(audit: Audit) -> str:
    """What became of the advertised (ε, δ), which is weaker than a claim in ρ or μ."""
    return "shown broken" if audit.claim_test.advertised_broken else "not shown broken"


def above_claim(audit: Audit) -> str:
    """Why the measured leak may exceed the promised one without a violation; empty unless it does."""
    claim = audit.claim
    above = audit.epsilon_emp > claim.epsilon if claim.kind == "approx" else audit.mu_emp > claim.mu_implied
    if not above or audit.verdict == Verdict.VIOLATION:
        return ""
    if claim.kind == "zcdp":
        return (
            f"μ_emp is above that of Gaussian noise. That alone does not contradict {claim.label}, which promises no "
            "Gaussian curve. Compare the measured curve with the claim's own."
        )
    what = "ε_emp is above the claimed ε" if claim.kind == "approx" else "μ_emp is above the implied μ"
    return (
        f"{what}, which luck alone gives in up to {percent(1 - audit.analysis.confidence)} of honest audits. "
        "The verdict is a much stricter test, and it found too little to rule luck out."
    )


def overspending(share: float) -> str:
    """For an algorithm that spends this share of its budget, and in which the runs showed no violation."""
    return (
        f"Its steps spend {share:.0%} of ρ, so the proof of its promise does not hold, though these runs showed no "
        "violation."
    )


def power(audit: Audit) -> str:
    """What these runs would probably have caught."""
    leaks = catchable(audit.claim_test.detectable_mu, audit.claim_test.detectable_share)
    return f"With {POWER:.0%} probability these runs would have caught {leaks}, if the score shows it." if leaks else ""


def risk(audit: Audit) -> list[str]:
    """The promised risk and, under a Gaussian claim, the measured one."""
    claim, mu = audit.claim, audit.mu_emp
    sentences = [claim_risk(claim)]
    if mu and claim.kind == "gdp":
        sentences.append(
            f"Read as a Gaussian curve, μ_emp means an attacker who is right {conversions.accuracy_from_mu(mu):.1%} "
            f"of the time and finds {1 - float(curves.gdp_fnr(0.01, mu=mu)):.1%} of members at 1% false alarms, "
            f"or ε = {conversions.epsilon_from_mu(mu=min(mu, 1e6), delta=claim.delta):.2f} at δ = {claim.delta:g}."
        )
    return sentences


def method(audit: Audit) -> str:
    """Which attack and which bound gave the figures."""
    if audit.runs_to_verdict:
        return f"The sequential test decided after {audit.runs_to_verdict:,} runs. Its bounds hold wherever it stops."
    if not (audit.attack and audit.bound):
        return ""
    estimator = ESTIMATOR_NAMES[audit.analysis.estimator]
    tested = " The verdict is the sequential test's." if audit.test else ""
    return f"The score is {audit.attack.description}. μ_emp is the {estimator} on {audit.bound.runs:,} runs.{tested}"


def caveats(audit: Audit) -> list[str]:
    """What must stand right beside the verdict."""
    why = audit.scenario.subject.scope(audit.claim.relation).caveats if audit.scenario else []
    if audit.analysis.threat == "black-box" and audit.verdict == Verdict.NONE_FOUND and audit.would_catch:
        why = [*why, _ONLY_IN_THE_ROWS]
    return [*filter(None, [above_claim(audit)]), *why]


def notes(audit: Audit) -> list[str]:
    """The caveats, and then all else that helps to understand the result."""
    found, scenario, runs = [*caveats(audit), *audit.warnings], audit.scenario, audit.runs
    if audit.cut_from:
        found.append(
            f"Time allowed {audit.run_count:,} of the {audit.cut_from:,} runs, so only a larger leak could be caught. "
            "Give it more time (--minutes) to catch a smaller one."
        )
    if audit.cached:
        found.append(f"{audit.cached:,} of the runs came from the cache.")
    if runs and (failed := int(runs.failed.sum())):
        found.append(f"{failed:,} runs raised an exception. Each counts as an outcome that the attacker sees.")
    if scenario:
        if (
            runs
            and audit.verdict == Verdict.VIOLATION
            and not scenario.known_graph
            and shows_row_count(runs, scenario.pair)
        ):
            found.append(ROW_COUNT_CAVEAT)
        if audit.claim.kind == "gdp" and scenario.claim().kind != "gdp":
            found.append(
                "μ-GDP is proven only where every step is Gaussian, so this generator may never have claimed it."
            )
        found += scenario.subject.scope(audit.claim.relation).notes
        found += privacy_notes(scenario.pair, binned=scenario.subject.takes_codes)
        found += about_release(scenario.subject, scenario.pair, runs.names if runs else ())
        if not disclosure.may_save_amounts(scenario.pair):
            found.append("A released amount could be a real value, so saved runs hold only its rank among the runs.")
    return [note for note in found if note]


def not_tested(audit: Audit) -> list[str]:
    """Where a leak could still hide."""
    gaps = ["How the runs in the file were made."]
    if audit.scenario:
        gaps = audit.scenario.subject.scope(audit.claim.relation).not_tested
    gaps.append("Other tables and targets, such as those with a rare or missing value. The leak hunt tries many.")
    if audit.analysis.threat == "black-box":
        gaps.append("The noisy marginals, the model and saved files, which a black-box attacker does not see.")
    elif audit.analysis.threat == "white-box" or (audit.attack and not audit.attack.reads_rows):
        gaps.append("The synthetic rows, which add nothing as long as they are made from the noisy marginals alone.")
    if audit.analysis.probe == "none" and audit.analysis.threat != "black-box":
        gaps.append(FLOAT_BITS_UNTESTED)
    return gaps
