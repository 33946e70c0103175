import numpy as np
import pytest
from scipy import stats

from audit_core.game.bounds.claim_test import TailEvidence, evidence_against, judge
from audit_core.game.bounds.scores import Scores
from audit_core.game.play.play import finish
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies import calibration
from benchmarks import known_truth

GDP, ZCDP, APPROX = (Claim(kind=kind, epsilon=1, delta=0.01) for kind in ("gdp", "zcdp", "approx"))
ON_THEIR_CLAIMS = [
    (calibration.gaussian_scores(GDP.mu_implied, "gaussian"), GDP),
    (calibration.gaussian_scores(GDP.mu_implied, "reversed"), ZCDP),
    (known_truth.randomised_response(epsilon=1, delta=0.01), APPROX),
    (known_truth.laplace_noise(1), Claim(kind="approx", epsilon=1, delta=1e-12)),
]


def gaussian(mu, each=5000, seed=0):
    return Scores.of(*calibration.gaussian_scores(mu, "gaussian")(each, np.random.default_rng(seed)))


@pytest.mark.parametrize(("draw", "claim"), ON_THEIR_CLAIMS)
@pytest.mark.parametrize("each", [50, 500])
def test_false_alarms_stay_within_their_level(draw, claim, each):
    assert known_truth.false_alarms(draw, claim, each=each, repeats=1000, seed=0) <= stats.binom.ppf(0.99, 1000, 0.001)
    # A level that is often reached tests the accounting of the budget far more sharply.
    rng = np.random.default_rng(0)
    assert sum(bool(evidence_against(Scores.of(*draw(each, rng)), claim, 0.2)) for _ in range(300)) <= 60


@pytest.mark.parametrize("shape", calibration.SHAPES)
@pytest.mark.parametrize(("mu", "each"), [(0, 50), (0.45, 500), (3, 50), (6, 500)])
def test_quick_calibration(shape, mu, each):
    rows = finish(calibration.calibrate(mu=mu, shape=shape, each=each, repeats=100, seed=0)).rows
    above = calibration.coverage(rows).set_index("variant")["above"]
    assert above["Rank (tight)"] <= stats.binom.ppf(0.999, 100, 0.1) / 100
    assert calibration.alarm_count(rows) <= 1


def test_the_stated_power_is_real():
    smallest = judge(gaussian(0, 1000), GDP).detectable_mu
    caught = np.mean([bool(evidence_against(gaussian(smallest, 1000, seed), GDP)) for seed in range(400)])
    assert 0.74 < caught < 0.88


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("swap", [False, True])
def test_a_rare_total_leak_is_caught_in_either_tail_on_either_side(sign, swap):
    outs, ins = np.random.default_rng(0).normal(size=(2, 5000))
    ins[:200] = sign * 99
    verdict = judge(Scores.of(*((ins, outs) if swap else (outs, ins))), APPROX)
    (evidence,) = verdict.evidence
    assert isinstance(evidence, TailEvidence)
    assert evidence.side == ("above" if sign > 0 else "below")
    assert (evidence.count_out if swap else evidence.count_in) >= 200
    assert verdict.evidence and verdict.advertised_broken


def test_the_stated_rare_leak_is_caught():
    share, rng = judge(gaussian(0, 1000), APPROX).detectable_share, np.random.default_rng(0)
    caught = [bool(evidence_against(Scores.of(np.zeros(1000), rng.random(1000) < share), APPROX)) for _ in range(400)]
    assert 0.74 < np.mean(caught) < 0.88


def test_reversed_scores_are_caught():
    assert judge(gaussian(0.8).negated(), GDP).evidence


def test_the_verdict_tests_the_claim_that_applies():
    answers = Scores.of(*known_truth.randomised_response(epsilon=1, delta=0.01)(5000, np.random.default_rng(0)))
    assert judge(answers, APPROX).catches_total_leak and not judge(answers, APPROX).evidence
    assert judge(answers, GDP).evidence
    assert not judge(answers, GDP).advertised_broken


def test_too_few_runs_for_a_total_leak_are_inconclusive():
    assert not judge(gaussian(0, 5), GDP).catches_total_leak
    assert not judge(gaussian(0), Claim(kind="approx", epsilon=20, delta=0.01)).catches_total_leak
