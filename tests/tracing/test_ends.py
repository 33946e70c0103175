"""The two ends of a ledger lie on either side of the truth, and close to it."""

import itertools
import math
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution as pld
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import log_softmax, logsumexp
from scipy.stats import norm

from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim
from audit_core.tracer.charges import charge, composition, privacy_curve

ORDERS = 1 + np.geomspace(1e-4, 1e3, 200)


def step(mu, batch=None, rate=1.0):
    return replace(charge.gaussian(np.array([mu]), np.array([1.0])), batch=batch, rate=rate)


def approx(epsilon, delta):
    return Claim(kind="approx", epsilon=epsilon, delta=delta)


def with_rho(kind, rho):
    return Claim(kind=kind, epsilon=conversions.epsilon_from_rho(rho=rho, delta=1e-6), delta=1e-6)


def assert_ends(steps, claim_of, truth, *, gap):
    """It passes a budget that is the truth, and is accused under one that is less by `gap`."""
    assert 1 - 1e-4 < composition.spent(steps, claim_of(truth)) < 1.001
    assert composition.may_be_within(steps, claim_of(truth / 1.0009))
    assert not composition.may_be_within(steps, claim_of(truth / (1 + gap)))


def brute_epsilon(p, q, delta):
    def excess(epsilon):
        return max(np.maximum(a - math.exp(epsilon) * b, 0).sum() for a, b in ((p, q), (q, p))) - delta

    return brentq(excess, 0, 100)


def brute_rho(log_p, log_q):
    moments = [
        logsumexp(np.outer(ORDERS, a) - np.outer(ORDERS - 1, b), axis=1) for a, b in ((log_p, log_q), (log_q, log_p))
    ]
    return np.max(moments / (ORDERS * (ORDERS - 1)))


def geometric_laws(distance, scale):
    points = np.arange(-round(40 * scale), round(40 * scale) + distance + 1)
    return log_softmax(-abs(points) / scale), log_softmax(-abs(points - distance) / scale)


def random_choices(rng):
    firsts = [rng.normal(0, 2, size) for size in rng.integers(2, 5, 5)]
    odds = [(log_softmax(first), log_softmax(first + rng.normal(0, 0.5, len(first)))) for first in firsts]
    joint = [np.sum(list(itertools.product(*(each[side] for each in odds))), axis=1) for side in (0, 1)]
    return [charge.choice([each]) for each in odds], joint


@pytest.mark.parametrize("seed", range(6))
def test_choices_have_the_epsilon_of_brute_force(seed):
    steps, joint = random_choices(np.random.default_rng(seed))
    delta = 10.0 ** -(2 + seed)
    assert_ends(steps, lambda epsilon: approx(epsilon, delta), brute_epsilon(*np.exp(joint), delta), gap=0.002)


@pytest.mark.parametrize(("seed", "kind"), [(0, "zcdp"), (1, "zcdp"), (2, "zcdp"), (0, "gdp")])
def test_choices_are_accused_by_their_own_odds_and_not_by_a_rule_for_their_range(seed, kind):
    steps, joint = random_choices(np.random.default_rng(seed))
    truth = brute_rho(*joint)
    if kind == "gdp":  # the corners of the trade-off curve
        p, q = np.exp(joint)[:, np.argsort(joint[1] - joint[0])].cumsum(axis=1)[:, :-1]
        truth = (
            np.max(abs(norm.ppf(p) - norm.ppf(q))[(np.minimum(p, q) > 1e-7) & (np.maximum(p, q) < 1 - 1e-7)]) ** 2 / 2
        )
    assert composition.spent(steps, with_rho(kind, truth)) > 0.9999
    assert composition.may_be_within(steps, with_rho(kind, truth))
    assert not composition.may_be_within(steps, with_rho(kind, truth / 1.005))


@pytest.mark.parametrize(("distance", "scale"), [(1, 2.0), (2, 0.7), (10, 10.0), (10, 3.0), (150, 40.0)])
def test_geometric_noise_has_the_rho_and_the_epsilon_of_brute_force(distance, scale):
    steps = [charge.laplace(np.array([float(distance)]), np.array([scale]), is_whole=True)]
    laws = geometric_laws(distance, scale)
    assert steps[0].least_rho == pytest.approx(brute_rho(*laws), rel=2e-4)
    assert_ends(steps, lambda rho: with_rho("zcdp", rho), brute_rho(*laws), gap=0.002)
    assert_ends(steps, lambda epsilon: approx(epsilon, 0.1), brute_epsilon(*np.exp(laws), 0.1), gap=0.002)


@pytest.mark.parametrize("is_whole", [False, True])
def test_the_divergences_of_laplace_noise_are_those_of_brute_force(is_whole):
    orders, cells = np.array([1.5, 4.0, 30.0]), 1 if is_whole else 300
    log_p, log_q = geometric_laws(3 * cells, 2.0 * cells)
    (((loss, _), _),) = charge.laplace(np.array([3.0]), np.array([2.0]), is_whole=is_whole).losses
    renyi = [logsumexp(order * log_p - (order - 1) * log_q) / (order - 1) for order in orders]
    assert loss.divergences(orders) == pytest.approx([np.exp(log_p) @ (log_p - log_q), *renyi], rel=1e-5)


def test_narrow_discrete_gaussian_noise_stays_discrete_beside_wide_noise():
    points = np.arange(-20, 22)
    laws = np.exp([log_softmax(-((points - centre) ** 2) / 0.5) for centre in (0, 1)])
    steps = [charge.gaussian(np.ones(2), np.array([0.5, 1e6]), is_whole=True)]
    assert_ends(steps, lambda epsilon: approx(epsilon, 1e-3), brute_epsilon(*laws, 1e-3), gap=0.002)


@pytest.mark.parametrize(("mu", "rate", "delta"), [(1.5, 0.2, 1e-3), (1.0, 1e-3, 1e-8), (8.0, 1e-3, 1e-5)])
def test_one_sampled_step_costs_what_the_closed_form_says(mu, rate, delta):
    # Sampling turns (ε, δ) into (log(1 + q(e^ε − 1)), qδ), and that is tight.
    truth = math.log1p(rate * math.expm1(conversions.epsilon_from_mu(mu=mu, delta=delta / rate)))
    assert_ends([step(mu, 0, rate)], lambda epsilon: approx(epsilon, delta), truth, gap=0.002)


def test_two_sampled_steps_cost_what_an_integral_says():
    def delta_of_one(mu, rate, epsilon):
        if math.exp(epsilon) <= 1 - rate:
            return -math.expm1(epsilon)
        inner = math.log1p(math.expm1(epsilon) / rate)
        return rate * (norm.cdf(mu / 2 - inner / mu) - math.exp(inner) * norm.cdf(-mu / 2 - inner / mu))

    def given(x):
        density = 0.9 * norm.pdf(x) + 0.1 * norm.pdf(x - 2)
        return density * delta_of_one(1.0, 0.3, 1.5 - math.log(density / norm.pdf(x)))

    delta = quad(given, -9, 11, points=[2, 3, 4])[0]
    assert_ends([step(2.0, 0, 0.1), step(1.0, 1, 0.3)], lambda epsilon: approx(epsilon, delta), 1.5, gap=0.002)


def test_a_step_that_hides_nothing_is_paid_for_by_delta_alone():
    steps = [step(1e9, batch, 1e-4) for batch in range(5)]
    assert composition.spent(steps, approx(1, 6e-4)) < 1
    assert not composition.may_be_within(steps, approx(100, 4e-4))


def test_the_layers_of_one_batch_share_its_coin():
    together = composition.least_epsilon([step(0.6, 0, 0.1), step(0.8, 0, 0.1)], 1e-3)
    assert together == pytest.approx(composition.least_epsilon([step(1.0, 0, 0.1)], 1e-3))
    assert composition.least_epsilon([step(0.6, 0, 0.1), step(0.8, 1, 0.1)], 1e-3) < 0.9 * together


def test_a_long_run_at_a_low_rate_spends_what_a_fine_grid_says():
    theirs = pld.from_gaussian_mechanism(2, sampling_prob=1e-3, value_discretization_interval=1e-5)
    truth = theirs.self_compose(5000).get_epsilon_for_delta(1e-6)
    steps = [step(0.5, batch, 1e-3) for batch in range(5000)]
    assert_ends(steps, lambda epsilon: approx(epsilon, 1e-6), truth, gap=0.01)


def test_steps_of_more_sizes_than_there_are_bands_are_bounded_on_both_sides(monkeypatch):
    mus = [1e-6, 1e-3, 0.2, 0.3, 0.4, 0.5, 0.6]
    theirs = [pld.from_gaussian_mechanism(1 / mu, sampling_prob=0.5, value_discretization_interval=2e-3) for mu in mus]
    claim = approx(reduce(lambda first, second: first.compose(second), theirs).get_epsilon_for_delta(1e-5), 1e-5)
    steps = [step(mu, batch, 0.5) for batch, mu in enumerate(mus)]
    monkeypatch.setitem(privacy_curve._BANDS, privacy_curve.Gaussian, 3)
    assert composition.spent(steps, claim) == pytest.approx(1, abs=1e-3)
    monkeypatch.setattr(composition, "EFFORTS", [0])
    assert composition.spent(steps, claim) > 1.01 and composition.may_be_within(steps, claim)


def test_steps_of_too_many_kinds_neither_pass_nor_are_accused_wrongly(monkeypatch):
    steps, joint = random_choices(np.random.default_rng(0))
    truth = brute_epsilon(*np.exp(joint), 1e-2)
    monkeypatch.setattr(privacy_curve, "_MOST_KINDS", 3)
    monkeypatch.setattr(composition, "EFFORTS", [0])
    assert composition.spent(steps, approx(truth, 1e-2)) > 1 and composition.may_be_within(steps, approx(truth, 1e-2))
    assert composition.spent(steps, with_rho("gdp", 5)) == math.inf and composition.may_be_within(
        steps, with_rho("gdp", 5)
    )


@pytest.mark.parametrize("kind", ["zcdp", "gdp"])
def test_sampling_earns_nothing_under_rho(kind):
    steps = [step(0.1, batch, 0.01) for batch in range(20)]
    assert_ends(steps, lambda rho: with_rho(kind, rho), 0.1, gap=0.002)


CLAIMS = [approx(1, 0), approx(1, 1e-6), with_rho("zcdp", 1), with_rho("gdp", 1)]


@pytest.mark.parametrize("rule", [charge.gaussian, charge.laplace])
@pytest.mark.parametrize("distance", [1e9, math.inf, math.nan])
def test_no_noise_hides_a_boundless_move(rule, distance):
    for claim, is_whole in itertools.product(CLAIMS, (False, True)):
        steps = [rule(np.array([distance, 1.0]), np.ones(2), is_whole=is_whole)]
        assert composition.spent(steps, claim) > 1e6 and not composition.may_be_within(steps, claim)


@pytest.mark.parametrize("claim", CLAIMS[1:])
def test_a_batch_that_takes_nobody_is_not_accused(claim):
    assert composition.may_be_within([step(5.0, 0, 0.0)], claim)
