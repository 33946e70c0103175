"""Generators that draw through SciPy and OpenDP."""

import math

import numpy as np
import opendp.prelude as dp
from generators_shared import (
    all_counts,
    correct,
    faulty,
    first_column,
    first_counts,
    release,
    sampled,
    sigma_of,
)
from scipy import stats

dp.enable_features("contrib", "honest-but-curious")


def _vectors(kind, metric):
    return dp.vector_domain(dp.atom_domain(T=kind)), metric(T=kind)


@correct(1)
def scipy_laplace(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(true + stats.laplace.rvs(scale=len(domain) / epsilon, size=len(true)))


@correct(1, claim="zcdp")
def scipy_frozen_gaussian(data, domain, epsilon, delta, rng):
    return release(stats.norm(all_counts(data, domain), sigma_of(epsilon, delta, len(domain))).rvs(random_state=rng))


@correct(1)
def scipy_discrete_laplace(data, domain, epsilon, delta, rng):
    return release([count + stats.dlaplace.rvs(epsilon / len(domain)) for count in all_counts(data, domain)])


@correct()
def scipy_gumbel(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argmax(stats.gumbel_r.rvs(loc=true, scale=1 / epsilon)))


@faulty("fixed-seed")
def scipy_with_a_constant_seed(data, domain, epsilon, delta, rng):
    return release(stats.laplace.rvs(first_counts(data, domain), 1 / epsilon, random_state=0))


@correct(1)
def opendp_geometric(data, domain, epsilon, delta, rng):
    measurement = dp.m.make_laplace(*_vectors(int, dp.l1_distance), len(domain) / epsilon)
    return release(measurement(all_counts(data, domain).tolist()))


@correct(1, claim="zcdp")
def opendp_gaussian(data, domain, epsilon, delta, rng):
    measurement = _vectors(float, dp.l2_distance) >> dp.m.then_gaussian(sigma_of(epsilon, delta, len(domain)))
    return sampled(measurement(all_counts(data, domain).astype(float).tolist()), domain, rng)


@correct(1)
def opendp_chain(data, domain, epsilon, delta, rng):
    space = dp.vector_domain(dp.atom_domain(T=int)), dp.symmetric_distance()
    measurement = space >> dp.t.then_count() >> dp.m.then_laplace(1 / epsilon) >> (lambda count: max(count, 0))
    return release(measurement(first_column(data, domain)[0].tolist()))


@correct()
def opendp_noisy_max(data, domain, epsilon, delta, rng):
    measurement = dp.m.make_report_noisy_max_gumbel(*_vectors(int, dp.linf_distance), 1 / epsilon, "max")
    return release(measurement(first_counts(data, domain).tolist()))


@faulty("overspent", 1.01)
def opendp_one_percent_over(data, domain, epsilon, delta, rng):
    measurement = dp.m.make_laplace(
        dp.atom_domain(T=float), dp.absolute_distance(T=float), len(domain) / epsilon / 1.01
    )
    return release([measurement(float(count)) for count in all_counts(data, domain)])


@correct(relation="replace")
def opendp_randomised_response(data, domain, epsilon, delta, rng):
    measurement = dp.m.make_randomized_response_bool(1 / (1 + math.exp(-epsilon)))
    return release(measurement(bool(first_column(data, domain)[0][-1])))
