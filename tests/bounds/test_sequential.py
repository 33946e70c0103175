import numpy as np
import pytest
from scipy import stats

from audit_core import analyze, audit
from audit_core.game.bounds import bets
from audit_core.game.bounds.epsilon import epsilon_lower_bound
from audit_core.game.bounds.rank import mu_lower_bound
from audit_core.game.bounds.scores import Scores
from audit_core.game.bounds.sequential import SequentialTest, detectable_mu, detectable_share
from audit_core.game.bounds.standard_errors import estimate_behind, p_of_difference
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies.calibration import gaussian_scores
from benchmarks.known_truth import laplace_noise, randomised_response
from benchmarks.sequential import on_the_curve, pairs_to_verdict, pure, unequal_laplace

GDP, ZCDP, APPROX = (Claim(kind=kind, epsilon=1, delta=0.01) for kind in ("gdp", "zcdp", "approx"))


@pytest.mark.parametrize("claim", [GDP, ZCDP, APPROX, pure(0.1), Claim(kind="gdp", epsilon=8, delta=1e-9)])
def test_no_bet_on_an_event_gains_at_any_rates_that_the_claim_allows(claim):
    rare = np.r_[0, np.geomspace(1e-9, 0.5, 500), np.linspace(0.5, 1, 300)]
    most, factors = 1 - claim.least_fnr(rare), np.exp(bets.event_bets(claim).logs)
    for common, other in ((most, rare), (rare, most), (rare, rare)):
        means = (np.column_stack([common, 1 - common]) @ factors[:2]) * (
            np.column_stack([other, 1 - other]) @ factors[2:]
        )
        assert means.max() <= 1 + 1e-9


@pytest.mark.parametrize("claim", [GDP, ZCDP])
def test_no_bet_on_ranks_gains_on_gaussian_noise_wherever_its_bins_lie(claim):
    table, edges = bets.rank_bets(claim), stats.norm.ppf(bets.RANK_EDGES)
    for offset in np.linspace(-1, 1.5, 11):
        for shift in (claim.mu_implied, -claim.mu_implied):
            outs, ins = (np.diff(stats.norm.cdf(edges + offset, mean), prepend=0, append=1) for mean in (0, shift))
            assert ((outs @ np.exp(table.outs[:-1])) * (ins @ np.exp(table.ins[:-1]))).max() <= 1 + 1e-9


@pytest.mark.parametrize(
    ("draw", "claim"),
    [
        (gaussian_scores(GDP.mu_implied, "gaussian"), GDP),
        (on_the_curve(ZCDP, 0.3), ZCDP),
        (randomised_response(epsilon=1, delta=0.01), APPROX),
    ],
)
def test_false_alarms_at_the_worst_moment_stay_within_the_level(draw, claim):
    alarms = sum(bool(pairs_to_verdict(draw, claim, 0.3, 300, seed)) for seed in range(60))
    assert alarms <= stats.binom.ppf(0.99, 60, 0.3)


def test_a_run_never_chooses_the_bet_on_itself():
    """Among so many noisy features, hindsight would find one that tells the sides apart."""
    for seed in range(5):
        test = SequentialTest(pure(0.001), 0.01)
        test.update(*np.random.default_rng(seed).integers(2, size=(2, 40, 3000)).astype(float))
        assert not test.decided_at


def test_a_restarted_test_gains_nothing_from_the_runs_that_chose_its_bets():
    first, honest = SequentialTest(APPROX, 0.001), randomised_response(epsilon=1, delta=0.01)
    first.update(np.zeros((40, 1)), np.ones((40, 1)))
    assert first.decided_at
    alarms = 0
    for seed in range(200):
        again = first.restarted(0.2)
        again.update(*(side[:, np.newaxis] for side in honest(30, np.random.default_rng(seed))))
        alarms += bool(again.decided_at)
    assert 0 < alarms <= stats.binom.ppf(0.99, 200, 0.2)


@pytest.mark.parametrize("swapped", [False, True])
def test_it_decides_soon_in_both_directions_however_the_runs_are_grouped(swapped):
    sides = [side[:, np.newaxis] for side in unequal_laplace(0.1)(600, np.random.default_rng(0))][
        :: -1 if swapped else 1
    ]
    whole, singly = SequentialTest(pure(0.1), 0.05), SequentialTest(pure(0.1), 0.05)
    whole.update(*sides)
    for pair in range(600):
        singly.update(*(side[pair : pair + 1] for side in sides))
    assert whole.decided_at == singly.decided_at < 300
    assert (
        pairs_to_verdict(
            lambda each, _: (np.full(each, swapped * 1.0), np.full(each, 1.0 - swapped)), APPROX, 0.001, 99, 0
        )
        <= 20
    )


def test_what_it_says_it_would_catch_it_catches():
    share, mu = detectable_share(APPROX, 300, 0.001), detectable_mu(GDP, 300, 0.001)
    for draw, claim in (
        (lambda each, rng: (np.zeros(each), 1.0 * (rng.random(each) < share)), APPROX),
        (gaussian_scores(mu, "gaussian"), GDP),
    ):
        assert sum(bool(pairs_to_verdict(draw, claim, 0.001, 300, seed)) for seed in range(40)) >= stats.binom.ppf(
            0.01, 40, 0.8
        )


def test_run_and_analyze_stop_at_the_same_verdict(tmp_path):
    settings = {"engine": "simulated", "options": {"fault": "unsplit-budget"}}
    stopped = audit(**settings, sequential=True)
    assert stopped.verdict == "violation" and stopped.runs == stopped.runs_to_verdict < 4000
    assert stopped.mu_implied <= stopped.mu_emp < 3**0.5 * stopped.mu_implied
    audit(**settings).save_runs(tmp_path / "runs.csv")
    assert analyze(tmp_path / "runs.csv", sequential=True, false_alarm_rate=0.05).runs_to_verdict < 4000
    honest = audit(engine="simulated", sequential=True, runs=2000).to_dict()
    assert (honest["verdict"], honest["runs_to_verdict"]) == ("none-found", None)


@pytest.mark.parametrize(("draw", "least"), [(randomised_response(epsilon=1, delta=0), 0.9), (laplace_noise(1), 0.85)])
def test_epsilon_emp_is_tight_and_covers(draw, least):
    rng = np.random.default_rng(0)
    found = np.array([epsilon_lower_bound(Scores.of(*draw(5000, rng)), 0, 0.9, rng) for _ in range(150)])
    assert found.mean() >= least and np.mean(found > 1) <= 0.1


def test_equal_leaks_differ_beyond_luck_one_time_in_twenty_whatever_their_runs():
    rng = np.random.default_rng(0)

    def estimate(mu, each):
        return estimate_behind(mu_lower_bound(rng.normal(size=each), rng.normal(mu, size=each)), 2 * each, 0.9)

    assert 0.02 < np.mean([p_of_difference(estimate(0.5, 300), estimate(0.5, 3000)) < 0.05 for _ in range(300)]) < 0.09
    assert all(p_of_difference(estimate(0.5, 3000), estimate(0.7, 3000)) < 0.05 for _ in range(5))
