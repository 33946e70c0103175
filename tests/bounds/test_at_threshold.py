import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_curve

from audit_core.game.analysis import Analysis
from audit_core.game.bounds.at_threshold import (
    bayes_bound,
    choose_threshold,
    clopper_pearson_bound,
    rate_lower,
    rate_upper,
)
from audit_core.game.bounds.estimators import estimate
from audit_core.game.bounds.scores import Counts, Scores

PAPER = Counts(tp=1257, fn=743, fp=949, tn=1051)
counts = st.integers(1, 10**6) | st.integers(1, 5)


def test_reference_values():
    assert PAPER.mu_hat == pytest.approx(0.3918, abs=5e-5)
    assert bayes_bound(PAPER, 0.9) == pytest.approx(0.3405, abs=5e-5)
    assert clopper_pearson_bound(PAPER, 0.95) == pytest.approx(0.27962, abs=5e-6)
    assert bayes_bound(Counts(tp=1000, fn=1000, fp=1000, tn=1000), 0.9) == 0
    assert bayes_bound(Counts(tp=1900, fn=100, fp=100, tn=1900), 0.9) == pytest.approx(3.204, abs=5e-4)


@pytest.mark.parametrize("cells", [(100, 0, 0, 100), (9, 1, 2, 8), (3, 7, 0, 100_000), (60_000, 40_000, 1, 9)])
def test_bayes_bound_is_the_posterior_quantile(cells):
    tp, fn, fp, tn = cells
    rng = np.random.default_rng(0)
    draws = stats.norm.isf(rng.beta(fp + 0.5, tn + 0.5, 400_000)) + stats.norm.isf(
        rng.beta(fn + 0.5, tp + 0.5, 400_000)
    )
    assert bayes_bound(Counts(tp=tp, fn=fn, fp=fp, tn=tn), 0.9) == pytest.approx(np.quantile(draws, 0.1), abs=0.01)


@pytest.mark.parametrize("count", [0, 7, 50])
def test_limits_are_scipys_exact_ones(count):
    interval = stats.binomtest(count, 50).proportion_ci(0.9)
    assert (rate_lower(count, 50, 0.05), rate_upper(count, 50, 0.05)) == pytest.approx(interval)


@given(counts, counts, counts, counts, st.sampled_from([bayes_bound, clopper_pearson_bound]))
def test_bounds_are_finite_and_monotone(tp, fn, fp, tn, bound):
    here = bound(Counts(tp=tp, fn=fn, fp=fp, tn=tn), 0.9)
    assert 0 <= bound(Counts(tp=tp, fn=fn, fp=fp, tn=tn), 0.99) <= here < math.inf
    assert here <= bound(Counts(tp=tp + 1, fn=fn - 1, fp=fp, tn=tn), 0.9) + 1e-8


def test_the_threshold_has_the_greatest_advantage():
    rng = np.random.default_rng(0)
    outs, ins = rng.normal(size=300).round(1), rng.normal(1, size=200).round(1)
    fpr, tpr, _ = roc_curve([0] * 300 + [1] * 200, np.concatenate([outs, ins]))
    threshold = choose_threshold(Scores.of(outs, ins), "advantage")
    assert np.mean(ins > threshold) - np.mean(outs > threshold) == pytest.approx(max(tpr - fpr))


def test_one_seed_does_not_pick_the_same_ranks_in_every_audit():
    """A fair split's validation scores have the variance of a sample mean. Fixed ranks would give a third of it."""
    rng, means = np.random.default_rng(0), []
    for _ in range(200):
        outs, ins = rng.normal(size=(2, 300))
        bound = estimate(outs, ins, Analysis(estimator="clopper-pearson"), np.random.default_rng(4))
        means.append(bound.cut.validation.outs.mean())
    low, high = stats.chi2.ppf([1e-4, 1 - 1e-4], 199) / 199
    assert low < 100 * np.var(means, ddof=1) < high
    reordered = estimate(outs[::-1], ins, Analysis(estimator="clopper-pearson"), np.random.default_rng(4))
    assert reordered.cut.test == bound.cut.test


@pytest.mark.parametrize("digits", [15, 9])
def test_a_split_outlasts_rounding_and_differs_between_audits(digits):
    def chosen_ranks(scores):
        few, _ = scores.split(5, np.random.default_rng(0))
        return np.searchsorted(scores.outs, few.outs).tolist(), np.searchsorted(scores.ins, few.ins).tolist()

    samples = [np.random.default_rng(seed).normal([[0], [1]], size=(2, 1000)) for seed in range(10)]
    exact = [chosen_ranks(Scores.of(*sides)) for sides in samples]
    as_saved = np.vectorize(lambda score: float(f"{score:.{digits}g}"))
    assert [chosen_ranks(Scores.of(*as_saved(sides))) for sides in samples] == exact
    assert len(set(map(str, exact))) == len(samples)


@pytest.mark.parametrize("estimator", ["bayes", "clopper-pearson"])
def test_the_papers_bound_outlasts_rounding(estimator):
    def bound(sides):
        return estimate(*sides, Analysis(estimator=estimator), np.random.default_rng(0)).mu

    sides = np.random.default_rng(0).normal([[0], [1]], size=(2, 1000))
    assert bound(sides.round(9)) == bound(sides) > 0.5
