import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from audit_core import InputError, mu_lower_bound
from audit_core.game.bounds.empirical import tradeoff_curve
from audit_core.game.bounds.rank import WrongShare, bound_from_wrong_pairs
from audit_core.game.bounds.scores import Scores

scores = st.lists(st.integers(-5, 5) | st.floats(-1e9, 1e9), min_size=8, max_size=8)


def test_wrong_pairs_are_mann_whitneys():
    rng = np.random.default_rng(0)
    outs, ins = rng.integers(5, size=40), rng.integers(6, size=70)
    assert Scores.of(outs, ins).wrong_pairs() == stats.mannwhitneyu(outs, ins).statistic


def test_moments_match_closed_forms():
    null = WrongShare.gaussian(0, 30, 50)
    assert (null.mean, null.sd) == pytest.approx((0.5, math.sqrt(81 / (12 * 30 * 50))))
    assert WrongShare.gaussian(3, 30, 50).mean == pytest.approx(stats.norm.cdf(-3 / math.sqrt(2)))


@pytest.mark.parametrize(("n_out", "n_in"), [(4, 4), (30, 30), (2, 600), (200, 200)])
@pytest.mark.parametrize("mu", [0, 1, 3])
@pytest.mark.parametrize("confidence", [0.6, 0.9])
def test_coverage_by_brute_force(n_out, n_in, mu, confidence):
    rng, repeats = np.random.default_rng(1), 4000
    wrong = [Scores.of(rng.normal(size=n_out), rng.normal(mu, size=n_in)).wrong_pairs() for _ in range(repeats)]
    # The bound falls as wrong pairs rise, so one quantile decides the rate.
    allowed = stats.binom.ppf(0.999, repeats, 1 - confidence)
    assert bound_from_wrong_pairs(sorted(wrong)[int(allowed)], n_out, n_in, confidence) <= mu


@pytest.mark.parametrize("n", [3, 10, 40])
@pytest.mark.parametrize(("mu", "cut"), [(0, 0), (0, 1.3), (0.45, 0.2), (2, 1), (2, -0.5)])
def test_exact_coverage_with_mid_ranks_on_binary_scores(n, mu, cut):
    ones_out, ones_in = np.meshgrid(np.arange(n + 1), np.arange(n + 1))
    chance = stats.binom.pmf(ones_out, n, stats.norm.sf(cut)) * stats.binom.pmf(ones_in, n, stats.norm.sf(cut - mu))
    wrong = n * (n + ones_out - ones_in) / 2
    too_high = [count for count in np.unique(wrong) if bound_from_wrong_pairs(count, n, n, 0.9) > mu]
    assert chance[np.isin(wrong, too_high)].sum() <= 0.1


@pytest.mark.parametrize("n", [5, 50])
def test_perfect_separation_is_near_the_exact_bound(n):
    rng = np.random.default_rng(2)
    exact = np.quantile(rng.normal(size=(40_000, n)).max(axis=1) - rng.normal(size=(40_000, n)).min(axis=1), 0.1)
    assert exact - 0.15 < mu_lower_bound(np.arange(n), np.arange(n) + n) <= exact


def test_constant_and_reversed_scores_give_zero():
    assert mu_lower_bound([1] * 500, [1] * 500) == 0
    assert mu_lower_bound(np.arange(500) + 300, np.arange(500)) == 0


@given(scores, scores, st.randoms())
def test_finite_blind_to_order_and_monotone(outs, ins, random):
    bound = mu_lower_bound(outs, ins)
    assert 0 <= bound < math.inf
    assert bound == mu_lower_bound(random.sample(outs, 8), random.sample(ins, 8))
    assert bound <= mu_lower_bound(outs, [score + 3 for score in ins])
    assert mu_lower_bound(outs, ins, 0.9999) <= mu_lower_bound(outs, ins, 0.99) <= bound


def test_monotone_where_the_table_ends():
    for each in (20, 30, 5000):
        bounds = [bound_from_wrong_pairs(wrong, each, each, 0.9) for wrong in np.arange(295, 306, 0.5)]
        assert bounds == sorted(bounds, reverse=True)


@pytest.mark.parametrize("bad", [[], [math.nan], [[1, 2]], ["x"]])
def test_bad_scores_are_refused(bad):
    with pytest.raises(InputError):
        mu_lower_bound(bad, [1.0])


@pytest.mark.parametrize("tied", [False, True])
def test_the_band_holds_the_whole_true_curve(tied):
    rng, missed = np.random.default_rng(3), 0
    for _ in range(100):
        outs, ins = rng.normal(size=400), rng.normal(1, size=400)
        curve = tradeoff_curve(Scores.of(outs > 0.5, ins > 0.5) if tied else Scores.of(outs, ins), 0.9)
        corner = stats.norm.sf(0.5)
        truth = (
            np.interp(curve.fpr, [0, corner, 1], [1, corner, 0])
            if tied
            else stats.norm.cdf(stats.norm.isf(curve.fpr) - 1)
        )
        missed += bool(((truth < curve.fnr_low) | (truth > curve.fnr_high)).any())
    assert missed <= 10
    assert (curve.fnr_high - curve.fnr_low).median() < 0.3
    assert np.abs(curve.fnr - truth).max() < 0.15


@pytest.mark.parametrize("n_out", [1, 2, 5])
def test_exact_coverage_with_ties_and_a_handful_of_runs_on_one_side(n_out):
    n_in = 100
    ones_out, ones_in = np.meshgrid(np.arange(n_out + 1), np.arange(n_in + 1))
    too_high = np.vectorize(lambda a, b: mu_lower_bound(np.arange(n_out) < a, np.arange(n_in) < b) > 0)(
        ones_out, ones_in
    )
    for rate in np.linspace(0.02, 0.98, 49):
        chance = stats.binom.pmf(ones_out, n_out, rate) * stats.binom.pmf(ones_in, n_in, rate)
        assert chance[too_high].sum() <= 0.1
