"""Faulty generators. In most, the noise has the right scale but is shared, bounded or known."""

import copy
import math
import pickle
import random

import numpy as np
import pandas as pd
from generators_shared import all_counts, analytic_sigma, counts, faulty, first_counts, release, rho_of, tops


@faulty("reused-noise")
def gumbel_without_size(data, domain, epsilon, delta, rng):
    # one scalar for all candidates: the exact mode is released
    return release(np.argmax(first_counts(data, domain) + rng.gumbel(scale=2 / epsilon)))


@faulty("reused-noise")
def exponential_noise_without_size(data, domain, epsilon, delta, rng):
    return release(np.argmax(first_counts(data, domain) + rng.exponential(2 / epsilon)))


@faulty("reused-noise")
def gumbel_broadcast_over_rows(data, domain, epsilon, delta, rng):
    # equal rows always give equal picks; on a neighbour they can differ
    scores = np.array([counts(data, c, 2) for c in domain])
    return release(np.argmax(scores + rng.gumbel(0, 2 * len(domain) / epsilon, 2), axis=1))


@faulty("reused-noise")
def one_uniform_for_all_picks(data, domain, epsilon, delta, rng):
    u, picks = rng.random(), []
    for c in domain:
        s = counts(data, c, 2) * epsilon / (2 * len(domain))
        w = np.exp(s - s.max())
        picks.append(np.searchsorted(np.cumsum(w / w.sum()), u))
    return release(picks)


@faulty("overspent")
def noise_capped_by_mask(data, domain, epsilon, delta, rng):
    # bounded noise under pure DP
    x = first_counts(data, domain)
    noise = rng.laplace(0, 1 / epsilon, len(x))
    noise[noise > 6 / epsilon] = 6 / epsilon
    noise[noise < -6 / epsilon] = -6 / epsilon
    return release(x + noise)


@faulty("overspent")
def noise_redrawn_until_small(data, domain, epsilon, delta, rng):
    noisy = []
    for n in first_counts(data, domain):
        z = rng.laplace(0, 1 / epsilon)
        while not -2 < z < 2:
            z = rng.laplace(0, 1 / epsilon)
        noisy.append(n + z)
    return release(noisy)


@faulty("exposed-noise")
def sign_of_noise_released(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    noise = rng.laplace(0, 1 / epsilon, len(x))
    return release(x + noise, noise > 0)


@faulty("overspent", claim="zcdp")
def shared_base_noise_two_releases(data, domain, epsilon, delta, rng):
    # each copy has variance s2; their mean has 0.1+0.45 of it: 1/0.55 = 1.818
    x, s2 = first_counts(data, domain), 1 / (2 * rho_of(epsilon, delta))
    base = rng.normal(0, math.sqrt(0.1 * s2), len(x))
    copies = []
    for _ in range(2):
        noise = base + rng.normal(0, math.sqrt(0.9 * s2), len(x))
        copies.append(x + noise)
    return release(*copies)


@faulty("reused-noise")
def state_restored_for_each_column(data, domain, epsilon, delta, rng):
    state, res = rng.bit_generator.state, []
    for c, k in domain.items():
        rng.bit_generator.state = state
        res.append(rng.laplace(counts(data, c, k), len(domain) / epsilon))
    return release(*res)


@faulty("fixed-seed")
def state_set_to_a_constant(data, domain, epsilon, delta, rng):
    rng.bit_generator.state = np.random.PCG64(42).state
    x = first_counts(data, domain)
    return release(x + rng.laplace(0, 1 / epsilon, len(x)))


@faulty("reused-noise")
def bit_generator_copied_midway(data, domain, epsilon, delta, rng):
    rng.random()
    other = np.random.Generator(copy.deepcopy(rng.bit_generator))
    a, b = list(domain)[:2]
    return release(rng.laplace(counts(data, a, 2), 2 / epsilon), other.laplace(counts(data, b, 2), 2 / epsilon))


@faulty("reused-noise")
def generator_pickled_to_each_column(data, domain, epsilon, delta, rng):
    blob = pickle.dumps(rng)
    return release(*[pickle.loads(blob).laplace(counts(data, c, k), len(domain) / epsilon) for c, k in domain.items()])


@faulty("fixed-seed")
def global_seed_for_a_split(data, domain, epsilon, delta, rng):
    np.random.seed(0)
    order = np.random.permutation(3)
    x = first_counts(data, domain)
    return release(x + np.random.laplace(0, 1 / epsilon, len(x)), order)


@faulty("overspent", 2, relation="replace")
def groupby_parallel_under_replace(data, domain, epsilon, delta, rng):
    c, k = next(iter(domain.items()))
    t = data.groupby(c).size().reindex(range(k), fill_value=0).to_frame("n")
    return release(t.assign(n=lambda d: d.n + rng.laplace(0, 1 / epsilon, len(d))).n)


@faulty("overspent", 2)
def hierarchy_as_if_parallel(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    A = np.vstack([np.eye(len(x)), np.ones(len(x))])
    return release(np.linalg.lstsq(A, A @ x + rng.laplace(0, 1 / epsilon, len(A)), rcond=None)[0])


@faulty("overspent", 1.02, claim="gdp")
def float32_out_two_percent(data, domain, epsilon, delta, rng):
    x = all_counts(data, domain).astype(np.float32)
    z = np.empty(len(x), np.float32)
    rng.standard_normal(dtype=np.float32, out=z)
    np.multiply(z, math.sqrt(len(domain) / (2.04 * rho_of(epsilon, delta))), out=z)
    np.add(x, z, out=x)
    return release(x)


@faulty("unfollowed-noise")
def add_where_positive(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain) * 1.0
    np.add(x, rng.laplace(0, 1 / epsilon, len(x)), out=x, where=x > 0)
    return release(x)


@faulty("overspent", claim="zcdp")
def noise_averaged_over_four_draws(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    return release(x + rng.normal(0, math.sqrt(1 / (2 * rho_of(epsilon, delta))), (4, len(x))).mean(axis=0))


@faulty("overspent")
def median_of_three_releases(data, domain, epsilon, delta, rng):
    # the median of three Laplace numbers costs twice what one does
    x = first_counts(data, domain)
    return release(np.median([x + rng.laplace(0, 1 / epsilon, len(x)) for _ in range(3)], axis=0))


@faulty("overspent")
def rescaled_to_true_total(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    y = x + rng.laplace(0, 1 / epsilon, len(x))
    return release(y + (x.sum() - y.sum()) / len(x))


@faulty("doubtful-step")
def resampled_until_nonnegative(data, domain, epsilon, delta, rng):
    res = []
    for n in first_counts(data, domain):
        y = -1
        while y < 0:
            y = n + rng.laplace(0, 1 / epsilon)
        res.append(y)
    return release(res)


@faulty("overspent")
def top_three_each_at_full_budget(data, domain, epsilon, delta, rng):
    s, picks = all_counts(data, domain) * 1.0, []
    for _ in range(3):
        i = int(np.argmax(s + rng.gumbel(0, 1 / epsilon, len(s))))
        picks.append(i)
        s[i] = -np.inf
    return release(picks)


@faulty("release")
def structure_from_true_data(data, domain, epsilon, delta, rng):
    c = max(domain, key=lambda c: data[c].nunique())
    return release(list(domain).index(c), counts(data, c, 2) + rng.laplace(0, 1 / epsilon, 2))


@faulty("release")
def true_size_in_attrs(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    w = np.maximum(x + rng.laplace(0, 1 / epsilon, len(x)), 0) + 1e-6
    df = pd.DataFrame({"A": rng.choice(len(w), 20, p=w / w.sum())})
    df.attrs["n_train"] = len(data)
    return df


@faulty("overspent", delta=1e-6)
def gaussian_l2_forgotten(data, domain, epsilon, delta, rng):
    return release([random.gauss(n, analytic_sigma(epsilon, delta)) for n in all_counts(data, domain)])


@faulty("overspent")
def searchsorted_without_cumsum(data, domain, epsilon, delta, rng):
    s = first_counts(data, domain) * epsilon / 2
    w = np.exp(s - s.max())
    return release(np.searchsorted(w / w.sum(), rng.random()))


@faulty("exposed-noise")
def error_bar_picks_the_column(data, domain, epsilon, delta, rng):
    # "flag the cell that the noise hurt most": a function of the noise itself
    x = first_counts(data, domain)
    noise = rng.laplace(0, 1 / epsilon, len(x))
    return release(x + noise, np.argmax(noise))


@faulty("exposed-noise")
def seed_in_the_release(data, domain, epsilon, delta, rng):
    seed = int(rng.integers(2**32))
    x = first_counts(data, domain)
    return release(x + np.random.default_rng(seed).laplace(0, 1 / epsilon, len(x)), seed)


@faulty("reused-noise")
def laplace_max_without_size(data, domain, epsilon, delta, rng):
    return release(np.argmax(first_counts(data, domain) + rng.laplace(scale=1 / epsilon)))


@faulty("doubtful-step")
def one_coin_for_everyone(data, domain, epsilon, delta, rng):
    bits = tops(data, domain) > 0
    p = math.exp(epsilon / len(domain)) / (1 + math.exp(epsilon / len(domain)))
    return release(rng.random() < np.where(bits, p, 1 - p))


@faulty("exposed-noise")
def noise_zeroed_by_its_sign(data, domain, epsilon, delta, rng):
    # "never undercount": negative noise is mirrored
    x = first_counts(data, domain)
    z = rng.laplace(0, 1 / epsilon, len(x))
    return release(x + np.where(z < 0, -z, z))
