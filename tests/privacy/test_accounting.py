import math

import numpy as np
import pytest
from dpmm.models.base.mechanisms import cdp_rho
from hypothesis import given
from hypothesis import strategies as st
from riskcal import analysis as riskcal

from audit_core import InputError
from audit_core.privacy import conversions, curves
from audit_core.privacy.claims import Claim
from audit_core.privacy.risk import Guarantee

epsilons = st.floats(-3, 2).map(lambda power: min(100, max(0.001, 10**power)))
deltas = st.floats(-12, math.log10(0.5)).map(lambda power: 10**power)


def test_reference_values():
    claim = Claim(kind="gdp", epsilon=1, delta=0.01)
    assert (claim.rho, claim.mu_implied, claim.mu_direct) == pytest.approx(
        (0.1034128314, 0.4547808955, 0.5325166485), abs=1e-10
    )
    assert conversions.rho_from_budget(epsilon=1, delta=1e-6) == pytest.approx(0.024356, abs=1e-6)
    assert conversions.delta_from_mu(mu=3, epsilon=1) == pytest.approx(0.78760074, abs=1e-8)


@pytest.mark.parametrize("epsilon", [0.001, 0.3, 7, 100])
@pytest.mark.parametrize("delta", [1e-200, 1e-12, 0.01, 0.5, 0.999])
def test_rho_is_dpmms(epsilon, delta):
    ours, theirs = conversions.rho_from_budget(epsilon=epsilon, delta=delta), cdp_rho(epsilon, delta)
    assert abs(ours - theirs) <= 1e-9 * min(1, theirs)


@given(epsilons, deltas)
def test_conversions_round_trip(epsilon, delta):
    claim = Claim(kind="gdp", epsilon=epsilon, delta=delta)
    assert 0 < claim.mu_implied <= claim.mu_direct < math.inf
    assert conversions.epsilon_from_rho(rho=claim.rho, delta=delta) == pytest.approx(epsilon, rel=1e-6)
    assert conversions.epsilon_from_mu(mu=claim.mu_direct, delta=delta) == pytest.approx(epsilon, rel=1e-6)
    assert conversions.delta_from_mu(mu=claim.mu_direct, epsilon=epsilon) == pytest.approx(delta, rel=1e-6)


@given(epsilons, deltas)
def test_a_smaller_budget_gives_a_smaller_mu(epsilon, delta):
    claim = Claim(kind="gdp", epsilon=max(epsilon, 0.002), delta=delta)
    for less in (
        Claim(kind="gdp", epsilon=claim.epsilon / 2, delta=delta),
        Claim(kind="gdp", epsilon=claim.epsilon, delta=delta / 2),
    ):
        assert less.mu_implied < claim.mu_implied
        assert less.mu_direct < claim.mu_direct


@given(epsilons, deltas)
def test_each_claim_is_weaker_than_the_one_before(epsilon, delta):
    fpr = np.array([1e-9, 1e-4, 0.1, 0.5, 0.99])
    gdp, zcdp, approx = (Claim(kind=k, epsilon=epsilon, delta=delta).least_fnr(fpr) for k in ("gdp", "zcdp", "approx"))
    assert np.all(1 - fpr >= gdp) and np.all(gdp >= zcdp - 1e-12)
    assert np.all(zcdp >= approx - 2e-3)  # the zCDP curve uses finitely many orders, and errs low


def test_curves_match_riskcal():
    fpr = np.array([0.001, 0.02, 0.2, 0.5, 0.9])
    assert curves.gdp_fnr(fpr, mu=0.7) == pytest.approx(riskcal.get_beta_from_gdp(0.7, fpr))
    assert curves.approx_fnr(fpr, epsilon=1, delta=0.01) == pytest.approx(riskcal.get_beta_from_adp(1, 0.01, fpr))
    for rho in (0.1, 1.0):
        assert curves.zcdp_fnr(fpr, rho=rho) == pytest.approx(riskcal.get_beta_from_zcdp(rho, fpr), abs=5e-4)


def test_best_accuracy_has_its_closed_form():
    assert Guarantee.of(Claim(kind="gdp", epsilon=1, delta=0.01)).accuracy == pytest.approx(0.58994, abs=1e-5)
    assert Guarantee.of(Claim(kind="approx", epsilon=1, delta=0.01)).accuracy == pytest.approx(
        1 - 0.99 / (1 + math.e), abs=2e-4
    )


@pytest.mark.parametrize(
    ("epsilon", "delta"), [(0, 0.1), (-1, 0.1), (math.nan, 0.1), (101, 0.1), (1, 0), (1, 1), (1, math.nan), ("1", 0.1)]
)
def test_impossible_budgets_name_the_range(epsilon, delta):
    with pytest.raises(InputError, match=r"from 0\.001 to 100|between 0 and 1"):
        Claim(kind="gdp", epsilon=epsilon, delta=delta)
