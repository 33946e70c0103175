"""The risk to a person, against riskcal, closed forms and brute force."""

import itertools
import math

import numpy as np
import pytest
from riskcal import analysis as riskcal

from audit_core import InputError
from audit_core.privacy.claims import Claim
from audit_core.privacy.risk import Guarantee, default_delta, is_large_delta, largest_epsilon

BASE_RATES = np.array([1e-4, 0.01, 0.1, 0.5, 0.9])


def successes(guarantee):
    return [guarantee.success(rate) for rate in BASE_RATES]


@pytest.mark.parametrize(("epsilon", "rows", "releases"), [(1, 1, 1), (1, 2, 3), (3, 1, 4)])
def test_gaussian_and_concentrated_risk_are_riskcals(epsilon, rows, releases):
    claim = Claim(kind="gdp", epsilon=epsilon, delta=1e-6)
    gaussian = Guarantee.of(claim, rows_per_person=rows, releases=releases)
    mu = rows * releases**0.5 * claim.mu_implied
    assert gaussian.mu == pytest.approx(mu)
    assert successes(gaussian) == pytest.approx(1 - riskcal.get_beta_from_gdp(mu, BASE_RATES))
    assert gaussian.accuracy == pytest.approx(0.5 + riskcal.get_advantage_from_gdp(mu) / 2)

    whole = Guarantee.of(Claim(kind="zcdp", epsilon=epsilon, delta=1e-6), rows_per_person=rows, releases=releases)
    assert whole.mu is None and whole.rho == pytest.approx(mu**2 / 2)
    assert successes(whole) == pytest.approx(
        [1 - riskcal.get_beta_from_zcdp(whole.rho, b) for b in BASE_RATES], abs=2e-3
    )
    assert whole.accuracy == pytest.approx(0.5 + riskcal.get_advantage_from_zcdp(whole.rho) / 2, abs=2e-3)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 0.0), (1, 0.01), (3, 1e-6)])
def test_the_risk_of_a_bare_budget_is_riskcals(epsilon, delta):
    guarantee = Guarantee.of(Claim(kind="approx", epsilon=epsilon, delta=delta))
    assert successes(guarantee) == pytest.approx(1 - riskcal.get_beta_from_adp(epsilon, delta, BASE_RATES))
    assert guarantee.accuracy == pytest.approx(0.5 + riskcal.get_advantage_from_adp(epsilon, delta) / 2)


def test_several_releases_allow_what_the_worst_mechanism_gives():
    epsilon, delta, releases = 0.7, 0.02, 4
    truthful = 1 / (1 + math.exp(-epsilon))
    one = np.array([delta, (1 - delta) * truthful, (1 - delta) * (1 - truthful), 0])
    within, without = (np.prod(list(itertools.product(side, repeat=releases)), axis=1) for side in (one, one[::-1]))
    order = np.argsort(-within / (without + 1e-300))
    guarantee = Guarantee.of(Claim(kind="approx", epsilon=epsilon, delta=delta), releases=releases)
    assert successes(guarantee) == pytest.approx(np.interp(BASE_RATES, without[order].cumsum(), within[order].cumsum()))
    assert guarantee.accuracy == pytest.approx(0.5 + np.abs(within - without).sum() / 4)


def test_several_rows_cost_no_more_than_the_textbook_and_as_much_at_a_small_base_rate():
    guarantee = Guarantee.of(Claim(kind="approx", epsilon=0.5, delta=1e-4), rows_per_person=3)
    textbook = 1 - riskcal.get_beta_from_adp(1.5, 1e-4 * math.expm1(1.5) / math.expm1(0.5), BASE_RATES)
    assert (successes(guarantee) <= textbook + 1e-12).all() and successes(guarantee)[0] == pytest.approx(textbook[0])


@pytest.mark.parametrize("kind", ["gdp", "zcdp", "approx"])
def test_the_ends_of_every_range_give_probabilities(kind):
    least = Guarantee.of(Claim(kind=kind, epsilon=0.001, delta=1e-12))
    most = Guarantee.of(Claim(kind=kind, epsilon=100, delta=0.5), rows_per_person=1000, releases=10_000)
    assert 0.5 < least.accuracy < 0.501 and most.accuracy == most.success(1e-6) == 1
    with pytest.raises(InputError, match="releases must be"):
        Guarantee.of(Claim(kind=kind, epsilon=1, delta=0.1), releases=0)


def test_the_largest_epsilon_is_never_above_the_limit():
    assert 2.4999 < largest_epsilon(lambda epsilon: epsilon <= 2.5) <= 2.5
    assert (largest_epsilon(lambda _: False), largest_epsilon(lambda _: True)) == (None, 100)


def test_the_default_delta_is_well_below_one_over_the_rows():
    rows = (2, 1000, 1001, 5960, 100_000)
    assert [default_delta(each) for each in rows] == [1e-6, 1e-6, 1e-6, 1e-6, 1e-7]
    assert not any(is_large_delta(default_delta(each), each) for each in rows)
    assert is_large_delta(1e-4, 5960) and not is_large_delta(1e-4, 1000)
