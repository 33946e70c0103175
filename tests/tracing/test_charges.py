"""Charges and their sums, against closed forms, brute force and another library."""

import itertools
import math

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution as pld
from scipy.stats import binom

from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges import composition

PURE = Claim(kind="approx", epsilon=1, delta=0)
ZCDP = Claim(kind="zcdp", epsilon=1, delta=1e-6)


def gaussian(sigma, cells=1, **kind):
    return charges.gaussian(np.ones(cells), np.full(cells, float(sigma)), **kind)


def laplace(scale, cells=1, distance=1.0, **kind):
    return charges.laplace(np.full(cells, distance), np.full(cells, float(scale)), **kind)


def choice(first, second, times=1):
    with np.errstate(divide="ignore"):
        return charges.choice([(np.log(first), np.log(second))], times)


def test_each_rule_has_its_closed_form():
    assert charges.gaussian(np.array([3.0, 4.0]), np.array([2.0, 2.0])).rho == pytest.approx(25 / 8)
    assert charges.laplace(np.array([3.0, 4.0]), np.array([2.0, 8.0])).epsilon == pytest.approx(2)
    picked = choice([0.5, 0.5], [0.25, 0.75])
    assert picked.epsilon == pytest.approx(math.log(2))
    assert picked.rho == pytest.approx(math.log(3) ** 2 / 8)


def test_gaussian_steps_compose_as_mu():
    claim = Claim(kind="approx", epsilon=1, delta=0.01)
    steps = [gaussian(math.sqrt(5) / claim.mu_direct)] * 5
    assert composition.spent(steps, claim) == pytest.approx(1)
    assert composition.shares(steps, claim) == pytest.approx([0.2] * 5)


def test_one_laplace_step_gains_from_delta_as_its_closed_form_says():
    assert composition.least_epsilon([laplace(1)], 0.01) == pytest.approx(1 + 2 * math.log(0.99), rel=1e-4)


@pytest.mark.parametrize("delta", [1e-2, 1e-6])
def test_a_mixture_composes_as_dp_accounting_has_it(delta):
    theirs = pld.from_laplace_mechanism(20).self_compose(30).compose(pld.from_gaussian_mechanism(6))
    theirs = theirs.compose(pld.from_discrete_laplace_mechanism(0.1, 3))
    theirs = theirs.compose(pld.from_discrete_gaussian_mechanism(4.0))
    ours = [laplace(20, 30), gaussian(6), laplace(10, distance=3.0, is_whole=True), gaussian(4, is_whole=True)]
    assert composition.least_epsilon(ours, delta) == pytest.approx(theirs.get_epsilon_for_delta(delta), rel=1e-3)


def test_choices_compose_as_brute_force_has_it():
    first, second = np.array([0.7, 0.2, 0.099, 0.001]), np.array([0.5, 0.3, 0.2, 0.0])
    epsilon = composition.least_epsilon([choice(first, second, times=4)], 0.02)
    p, q = (np.prod(list(itertools.product(each, repeat=4)), axis=1) for each in (first, second))
    deltas = [np.maximum(a - math.exp(epsilon) * b, 0).sum() for a, b in ((p, q), (q, p))]
    assert max(deltas) == pytest.approx(0.02, rel=1e-2)


def test_pure_choices_add_up_in_each_direction_as_brute_force_has_it():
    even, low = np.array([0.5, 0.5]), np.array([0.2, 0.8])
    ratios = np.log(np.outer(even, low) / np.outer(low, even))
    assert composition.spent([choice(even, low), choice(low, even)], PURE) == pytest.approx(abs(ratios).max())


@pytest.mark.parametrize("count", [50, 3200, 100_000])
def test_many_geometric_steps_compose_as_their_binomial_has_it(count):
    each, heads = 0.25 / math.sqrt(count), np.arange(count + 1)
    epsilon = composition.least_epsilon([laplace(1 / each, count, is_whole=True)], 1e-6)
    chances = binom.pmf(heads, count, 1 / (1 + math.exp(-each)))
    delta = chances @ np.maximum(0, -np.expm1(epsilon - (2 * heads - count) * each))
    assert delta == pytest.approx(1e-6, rel=0.005)


def test_a_mere_upper_bound_near_the_budget_accuses_nobody():
    steps = [laplace(55)] * 1000
    truth = pld.from_laplace_mechanism(55).self_compose(1000).get_epsilon_for_delta(1e-12)
    assert not composition.may_be_within(steps, Claim(kind="approx", epsilon=truth / 1.05, delta=1e-12))
    bounded = Claim(kind="approx", epsilon=composition.least_epsilon(steps, 1e-20) / 1.02, delta=1e-20)
    assert composition.spent(steps, bounded) > 1.01 and composition.may_be_within(steps, bounded)


def test_no_budget_covers_gaussian_noise_without_delta_or_an_outcome_that_one_table_lacks():
    assert composition.shares([laplace(4), gaussian(100)], PURE).tolist() == [0.25, math.inf]
    assert composition.spent([choice([0.5, 0.5], [1.0, 0.0])], ZCDP) == math.inf


def test_a_tighter_rule_clears_what_the_usual_one_would_accuse():
    usual = laplace(1 / math.sqrt(2 * 1.02 * ZCDP.rho))
    assert usual.rho / ZCDP.rho == pytest.approx(1.02)
    assert composition.spent([usual], ZCDP) < 1


@pytest.mark.parametrize("spread", [0.05, 1.0, 6.0])
def test_no_weights_diverge_more_than_the_tight_rule_for_their_range(spread):
    p = np.linspace(1e-4, 1 - 1e-4, 20_001)
    q = p * math.exp(-spread) / (p * math.exp(-spread) + 1 - p)
    divergence = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
    at = np.argmax(divergence)
    charge = choice([p[at], 1 - p[at]], [q[at], 1 - q[at]])
    assert charge.least_rho == pytest.approx(divergence[at], rel=1e-3)


def test_laplace_noise_breaks_a_gaussian_curve_of_the_same_rho():
    claim = Claim(kind="gdp", epsilon=1, delta=1e-6)
    mu = conversions.mu_from_accuracy(1 - math.exp(-claim.mu_implied / 2) / 2)
    assert composition.spent([laplace(1 / claim.mu_implied)], claim) == pytest.approx(
        (mu / claim.mu_implied) ** 2, rel=1e-3
    )


@pytest.mark.parametrize("family", ["laplace", "exponential", "gumbel"])
def test_the_odds_of_a_noisy_maximum_are_those_of_a_simulation(family):
    scores = np.array([0.0, 1.5, -1.0, 1.2])
    noise = getattr(np.random.default_rng(0), family)(size=(400_000, 4))
    seen = np.bincount(np.argmax(scores + noise, axis=1)) / len(noise)
    assert np.exp(charges.odds_of_maximum(family, scores)) == pytest.approx(seen, abs=0.003)
