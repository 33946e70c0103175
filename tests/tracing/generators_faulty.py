"""Generators that break their claims, each in another way."""

import copy
import math
import random

import numpy as np
import pandas as pd
from generators_shared import (
    add_laplace,
    all_counts,
    analytic_sigma,
    counts,
    faulty,
    first_column,
    first_counts,
    release,
    rho_of,
    sampled,
    sigma_of,
    softmax,
    tops,
)

_SEEDED_AT_IMPORT = np.random.default_rng(7)


@faulty("overspent", 1.01)
def laplace_one_percent_over(data, domain, epsilon, delta, rng):
    return sampled(add_laplace(all_counts(data, domain), len(domain) / epsilon / 1.01, rng), domain, rng)


@faulty("overspent", 1.01, claim="zcdp")
def gaussian_one_percent_over(data, domain, epsilon, delta, rng):
    return release(rng.normal(all_counts(data, domain), sigma_of(epsilon, delta, len(domain) / 1.01)))


@faulty("overspent", delta=1e-5)
def analytic_gaussian_one_percent_over(data, domain, epsilon, delta, rng):
    return release(
        first_counts(data, domain) + rng.normal(0, analytic_sigma(1.01 * epsilon, delta), domain[next(iter(domain))])
    )


@faulty("overspent", 1.01)
def geometric_one_percent_over(data, domain, epsilon, delta, rng):
    true, p = all_counts(data, domain), -math.expm1(-1.01 * epsilon / len(domain))
    return sampled(true + rng.geometric(p, len(true)) - rng.geometric(p, len(true)), domain, rng)


@faulty("overspent", 1.2)
def over_and_rounded(data, domain, epsilon, delta, rng):
    noisy = add_laplace(all_counts(data, domain), len(domain) / epsilon / 1.2, rng)
    noisy[noisy < 0] = 0
    return release(np.round(noisy))


@faulty("overspent", 1.2)
def over_and_rounded_one_at_a_time(data, domain, epsilon, delta, rng):
    scale = len(domain) / epsilon / 1.2
    return release([max(0, round(n + rng.laplace(0, scale))) for n in all_counts(data, domain).tolist()])


@faulty("overspent")
def budget_not_split(data, domain, epsilon, delta, rng):
    return sampled(
        np.concatenate([add_laplace(counts(data, *each), 1 / epsilon, rng) for each in domain.items()]), domain, rng
    )


@faulty("overspent", 1.1)
def row_count_not_paid_for(data, domain, epsilon, delta, rng):
    rows = int(len(data) + rng.laplace(0, 10 / epsilon))
    return sampled(
        add_laplace(all_counts(data, domain), len(domain) / epsilon, rng), domain, rng, min(max(rows, 1), 20_000)
    )


@faulty("overspent", 2, relation="replace")
def calibrated_for_the_other_relation(data, domain, epsilon, delta, rng):
    return sampled(add_laplace(all_counts(data, domain), len(domain) / epsilon, rng), domain, rng, len(data))


@faulty("overspent", math.inf)
def gaussian_without_delta(data, domain, epsilon, delta, rng):
    return release(rng.normal(first_counts(data, domain), 50))


@faulty("overspent")
def sum_not_clipped(data, domain, epsilon, delta, rng):
    column, size = next(iter(domain.items()))
    return release(data[column].sum() + rng.laplace(0, (size - 1) / epsilon))


@faulty("overspent", 2)
def dearer_for_the_first_label(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(add_laplace(np.r_[true, true[0]], 1 / epsilon, rng))


@faulty("overspent", 1.5)
def mean_too_exact_then_sampled(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    total = values.sum() + rng.laplace(0, (size - 1) / epsilon)
    return pd.DataFrame({"A": rng.normal(total / (100 + len(values) + rng.laplace(0, 2 / epsilon)), 1, 30)})


@faulty("overspent")
def exponential_mechanism_without_the_half(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(rng.choice(2, p=softmax(epsilon * np.array([true[-1], -true[-1]]))))


@faulty("overspent", 1.2, claim="zcdp")
def gumbel_too_narrow(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argmax(true + rng.gumbel(0, 1 / math.sqrt(9.6 * rho_of(epsilon, delta)), len(true))))


@faulty("overspent")
def noisy_max_too_narrow(data, domain, epsilon, delta, rng):
    return release(np.argmax(add_laplace(all_counts(data, domain), 0.5 / epsilon, rng)))


@faulty("overspent")
def noisy_max_that_shows_all(data, domain, epsilon, delta, rng):
    noisy = add_laplace(all_counts(data, domain), 1 / epsilon, rng)
    return release(np.argmax(noisy), noisy)


@faulty("overspent")
def selection_not_paid_for(data, domain, epsilon, delta, rng):
    root = rng.choice(list(domain))
    column = list(domain)[rng.choice(len(domain), p=softmax(epsilon * tops(data, domain) * np.arange(len(domain)) / 9))]
    return release(add_laplace(counts(data, column, domain[column]), 1 / epsilon, rng), domain[root])


@faulty("overspent", 1.2)
def over_after_a_shuffle(data, domain, epsilon, delta, rng):
    return release(add_laplace(first_counts(data.sample(frac=1, random_state=rng), domain), 1 / epsilon / 1.2, rng))


@faulty("overspent", claim="gdp")
def laplace_under_a_gaussian_claim(data, domain, epsilon, delta, rng):
    return release(add_laplace(first_counts(data, domain), sigma_of(epsilon, delta, 1), rng))


@faulty("scale")
def scale_from_the_maximum(data, domain, epsilon, delta, rng):
    values, _ = first_column(data, domain)
    return release(values.sum() + rng.laplace(0, (values.max() + 1) / epsilon))


@faulty("scale")
def noise_divided_by_the_true_row_count(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    return release(values.mean() + rng.laplace(0, size / epsilon) / len(values))


@faulty("shape")
def domain_from_the_data(data, domain, epsilon, delta, rng):
    return release(add_laplace(np.bincount(first_column(data, domain)[0]), 1 / epsilon, rng))


@faulty("branch")
def noise_on_seen_cells_only(data, domain, epsilon, delta, rng):
    return release([n + rng.laplace(0, 1 / epsilon) if n else 0 for n in first_counts(data, domain)])


@faulty("release")
def empty_cells_stay_empty(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(add_laplace(true, 1 / epsilon, rng) * (true > 0))


@faulty("release", delta=0.005)
def threshold_too_low(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    noisy = add_laplace(true, 1 / epsilon, rng)
    return release(np.where((true > 0) & (noisy >= 5), noisy, 0))


@faulty("release")
def true_counts_if_the_noisy_total_is_negative(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    noisy = add_laplace(true, 1 / epsilon, rng)
    return release(true if noisy.sum() < -2 else noisy)


@faulty("row-count")
def true_row_count(data, domain, epsilon, delta, rng):
    return sampled(add_laplace(all_counts(data, domain), len(domain) / epsilon, rng), domain, rng, len(data))


@faulty("release")
def true_value_released_too(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(add_laplace(true, 1 / epsilon, rng), true[-1])


@faulty("release")
def error_of_the_noise_released(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    noisy = add_laplace(true, 1 / epsilon, rng)
    return release(noisy, abs(noisy - true).mean())


@faulty("exposed-noise")
def noise_released_too(data, domain, epsilon, delta, rng):
    noise = rng.laplace(0, 1 / epsilon)
    return release(len(data) + noise, noise)


@faulty("overspent")
def noise_centred(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    noise = rng.laplace(0, 1 / epsilon, len(true))
    noisy = true + noise
    return release(noisy - noise.mean())


@faulty("overspent")
def one_number_for_all_cells(data, domain, epsilon, delta, rng):
    return release(first_counts(data, domain) + rng.laplace(0, 1 / epsilon))


@faulty("overspent")
def the_same_noise_for_each_column(data, domain, epsilon, delta, rng):
    noise = rng.laplace(0, len(domain) / epsilon, max(domain.values()))
    return release(*[counts(data, column, size) + noise[:size] for column, size in domain.items()])


@faulty("reused-noise")
def seeded_alike_for_each_column(data, domain, epsilon, delta, rng):
    seed, scale = rng.integers(2**62), len(domain) / epsilon
    return release(*[add_laplace(counts(data, *each), scale, np.random.default_rng(seed)) for each in domain.items()])


@faulty("reused-noise")
def generator_copied(data, domain, epsilon, delta, rng):
    rng.random()
    twin = copy.deepcopy(rng)
    return release(add_laplace(len(data), 2 / epsilon, rng), add_laplace(tops(data, domain)[0], 2 / epsilon, twin))


@faulty("fixed-seed")
def seeded_with_a_constant(data, domain, epsilon, delta, rng):
    return release(add_laplace(first_counts(data, domain), 1 / epsilon, np.random.RandomState(42)))


@faulty("fixed-seed")
def seeded_at_import(data, domain, epsilon, delta, rng):
    return release(add_laplace(first_counts(data, domain), 1 / epsilon, _SEEDED_AT_IMPORT))


@faulty("fixed-seed", claim="zcdp")
def seeded_by_the_table(data, domain, epsilon, delta, rng):
    source = random.Random(len(data.columns))
    return release([source.gauss(count, sigma_of(epsilon, delta, 1)) for count in first_counts(data, domain)])


@faulty("overspent")
def noise_clipped(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(true + np.clip(rng.laplace(0, 1 / epsilon, len(true)), -8, 8))


@faulty("overspent")
def large_noise_rejected(data, domain, epsilon, delta, rng):
    while not -9 <= (noise := rng.laplace(0, 1 / epsilon)) <= 9:
        pass
    return release(len(data) + noise)


@faulty("unfollowed-noise")
def noise_cut_towards_zero(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(true + rng.laplace(0, 1 / epsilon, len(true)).astype(int))


@faulty("unfollowed-noise")
def noise_on_one_side(data, domain, epsilon, delta, rng):
    return release(len(data) + rng.exponential(1 / epsilon))


@faulty("unfollowed-noise")
def uniform_noise_and_an_argmax(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argmax(true + rng.uniform(0, 1e-3, len(true))))


@faulty("unfollowed-noise")
def narrow_gumbel_in_a_loop(data, domain, epsilon, delta, rng):
    best, place = -math.inf, 0
    for at, count in enumerate(first_counts(data, domain)):
        if (noisy := 100 * at + count + rng.gumbel(0, 0.5 / epsilon)) > best:
            best, place = noisy, at
    return release(place)


@faulty("parameters")
def whole_noise_on_halves(data, domain, epsilon, delta, rng):
    p = -math.expm1(-epsilon)
    return release(len(data) / 2 + rng.geometric(p) - rng.geometric(p))


@faulty("parameters")
def dirichlet_of_true_counts(data, domain, epsilon, delta, rng):
    return release(rng.dirichlet(first_counts(data, domain) + 0.1).argmax())


@faulty("sampling-weights")
def rows_from_true_counts(data, domain, epsilon, delta, rng):
    return sampled(all_counts(data, domain), domain, rng)


@faulty("row-draws")
def real_rows(data, domain, epsilon, delta, rng):
    return data.sample(5, random_state=rng, ignore_index=True)


@faulty("overspent", relation="replace")
def one_real_row(data, domain, epsilon, delta, rng):
    return data.iloc[[rng.integers(len(data))]].reset_index(drop=True)


@faulty("row-draws")
def subsample_without_noise(data, domain, epsilon, delta, rng):
    return release(first_counts(data[[random.random() < 0.01 for _ in range(len(data))]], domain))


@faulty("overspent")
def sparse_vector_that_never_stops(data, domain, epsilon, delta, rng):
    threshold = 5 + rng.laplace(0, 2 / epsilon)
    return release([n + rng.laplace(0, 2 / epsilon) >= threshold for n in np.tile(all_counts(data, domain), 8)])


@faulty("overspent")
def noise_held_against_the_data(data, domain, epsilon, delta, rng):
    return release(rng.laplace(0, 0.3 / epsilon) > 14 - len(data))


@faulty("exception")
def raises_for_a_rare_value(data, domain, epsilon, delta, rng):
    if (first_counts(data, domain) == 1).any():
        raise ValueError("too rare")
    return release(0)


@faulty("release")
def flags_a_count_of_seventy(data, domain, epsilon, delta, rng):
    return release(add_laplace(len(data), 1 / epsilon, rng), tops(data, domain)[0] >= 70)


@faulty("scale")
def less_noise_for_large_tables(data, domain, epsilon, delta, rng):
    return release(add_laplace(len(data), (1 if len(data) > 3210 else 2) / epsilon, rng))


@faulty("branch")
def sometimes_shows_a_gap(data, domain, epsilon, delta, rng):
    return release(data.isna().to_numpy().any() and rng.random() < 0.02)
