"""Correct generators that add noise, each in another way."""

import math
import os
import random
import secrets

import numpy as np
import pandas as pd
from generators_shared import (
    add_laplace,
    all_counts,
    analytic_sigma,
    correct,
    counts,
    first_column,
    first_counts,
    release,
    rho_of,
    sampled,
    sigma_of,
    tops,
)


@correct(1)
def laplace_added(data, domain, epsilon, delta, rng):
    return sampled(add_laplace(all_counts(data, domain), len(domain) / epsilon, rng), domain, rng)


@correct(1)
def laplace_as_the_mean(data, domain, epsilon, delta, rng):
    return release(rng.laplace(all_counts(data, domain), len(domain) / epsilon))


@correct(1)
def laplace_as_the_mean_one_at_a_time(data, domain, epsilon, delta, rng):
    noisy = [max(0, rng.laplace(count, len(domain) / epsilon)) for count in all_counts(data, domain)]
    return sampled(noisy, domain, rng)


@correct(1)
def laplace_subtracted(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(true - np.random.laplace(size=len(true)) * len(domain) / epsilon)


@correct(1)
def laplace_in_place(data, domain, epsilon, delta, rng):
    noisy = all_counts(data, domain).astype(float)
    noisy += np.random.RandomState().laplace(scale=len(domain) / epsilon, size=noisy.shape)
    noisy[noisy < 0] = 0
    return release(np.round(noisy))


@correct(1)
def laplace_into_a_dict(data, domain, epsilon, delta, rng):
    cells = dict(enumerate(all_counts(data, domain).tolist()))
    for cell in cells:
        cells[cell] += rng.laplace(0, len(domain) / epsilon)
    return release(list(cells.values()))


@correct(1)
def laplace_by_numpy_add(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.add(true, np.multiply(rng.laplace(size=true.shape), len(domain) / epsilon)))


@correct(1)
def laplace_on_scaled_counts(data, domain, epsilon, delta, rng):
    true, scale = all_counts(data, domain), len(domain) / epsilon
    return release((true / scale + rng.laplace(size=true.shape)) * scale)


@correct(1)
def laplace_rounded_first(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(true + np.rint(rng.laplace(0, len(domain) / epsilon, true.shape)).astype(int))


@correct(1)
def laplace_rounded_one_at_a_time(data, domain, epsilon, delta, rng):
    return release([int(count) + round(rng.laplace(0, len(domain) / epsilon)) for count in all_counts(data, domain)])


@correct(1)
def laplace_drawn_in_advance(data, domain, epsilon, delta, rng):
    noise, noisy = list(rng.laplace(0, len(domain) / epsilon, 100)), []
    for column, size in domain.items():
        noisy += [count + noise.pop() for count in counts(data, column, size)]
    return release(noisy)


@correct(1)
def laplace_in_slices(data, domain, epsilon, delta, rng):
    noise = rng.laplace(0, len(domain) / epsilon, (len(domain), max(domain.values())))
    return release(*[counts(data, name, size) + noise[at, :size] for at, (name, size) in enumerate(domain.items())])


@correct(1)
def laplace_through_pandas(data, domain, epsilon, delta, rng):
    frame = pd.DataFrame({"true": all_counts(data, domain)})
    frame["noise"] = rng.laplace(0, len(domain) / epsilon, len(frame))
    frame["noisy"] = frame["true"] + frame["noise"]
    return release(frame["noisy"].clip(lower=0))


@correct(1)
def laplace_by_series_add(data, domain, epsilon, delta, rng):
    column, size = next(iter(domain.items()))
    true = data[column].value_counts().reindex(range(size), fill_value=0)
    return release(true.add(pd.Series(rng.laplace(0, 1 / epsilon, size))[::-1]))


@correct(1)
def laplace_by_series_apply(data, domain, epsilon, delta, rng):
    true = pd.Series(all_counts(data, domain))
    return release(true.apply(lambda count: count + rng.laplace(0, len(domain) / epsilon)))


@correct(1)
def laplace_on_counts_sorted_by_size(data, domain, epsilon, delta, rng):
    true = pd.Series(first_counts(data, domain)).sort_values()
    weights = (true + rng.laplace(0, 1 / epsilon, len(true))).clip(lower=0.01)
    return release(rng.choice(weights.index, 20, p=weights / weights.sum()))


@correct(1)
def laplace_on_a_crosstab(data, domain, epsilon, delta, rng):
    (first, rows), (second, columns) = list(domain.items())[:2]
    table = pd.crosstab(data[first], data[second]).reindex(index=range(rows), columns=range(columns), fill_value=0)
    return release(table + rng.laplace(0, 1 / epsilon, table.shape))


@correct(1)
def laplace_from_two_exponentials(data, domain, epsilon, delta, rng):
    rate = epsilon / len(domain)
    return release([n + random.expovariate(rate) - random.expovariate(rate) for n in all_counts(data, domain).tolist()])


@correct(1)
def laplace_from_two_logarithms(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    noise = np.log(rng.random(len(true))) - np.log(1 - rng.random(len(true)))
    return release(true + noise * len(domain) / epsilon)


@correct(1)
def laplace_with_a_scale_for_each_cell(data, domain, epsilon, delta, rng):
    shares = np.arange(1, len(domain) + 1) / sum(range(len(domain) + 1))
    return release(tops(data, domain) + rng.laplace(0, 1 / (epsilon * shares)))


@correct(1)
def laplace_from_spawned_generators(data, domain, epsilon, delta, rng):
    children = [np.random.Generator(np.random.Philox(seed)) for seed in np.random.SeedSequence().spawn(len(domain))]
    return release(
        [top + child.laplace(0, len(domain) / epsilon) for top, child in zip(tops(data, domain), children, strict=True)]
    )


@correct(1)
def laplace_from_a_secret_seed(data, domain, epsilon, delta, rng):
    own = np.random.default_rng([secrets.randbits(128), int.from_bytes(os.urandom(8), "big")])
    return release(add_laplace(first_counts(data, domain), 1 / epsilon, own))


@correct(1)
def laplace_after_a_shuffle(data, domain, epsilon, delta, rng):
    return release(add_laplace(first_counts(data.sample(frac=1, random_state=rng), domain), 1 / epsilon, rng))


@correct(1)
def laplace_on_a_clipped_sum(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    total = values.sum() + rng.laplace(0, 2 * (size - 1) / epsilon)
    rows = len(values) + rng.laplace(0, 2 / epsilon)
    return release(rng.normal(total / max(rows, 1), 1, 30))


@correct(1, relation="replace")
def laplace_on_a_mean(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    return release(values.mean() + rng.laplace(0, (size - 1) / epsilon) / len(values))


@correct(1, relation="replace")
def laplace_with_a_public_row_count(data, domain, epsilon, delta, rng):
    noisy = add_laplace(all_counts(data, domain), 2 * len(domain) / epsilon, rng)
    return sampled(noisy, domain, rng, len(data)).sample(frac=1, random_state=rng, ignore_index=True)


@correct(1, relation="replace")
def laplace_on_each_row(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    return pd.DataFrame({"A": values + rng.laplace(0, (size - 1) / epsilon, len(values))})


@correct(1)
def laplace_but_refuses_outside_the_domain(data, domain, epsilon, delta, rng):
    if not all(data[column].isin(range(size)).all() for column, size in domain.items()):
        raise ValueError("outside the domain")
    return release(add_laplace(first_counts(data, domain), 1 / epsilon, rng))


@correct(delta=1e-6)
def laplace_by_advanced_composition(data, domain, epsilon, delta, rng):
    times = 200
    each = epsilon / (math.sqrt(2 * times * math.log(1 / delta)) * 1.04)
    return release(add_laplace(np.full(times, len(data)), 1 / each, rng))


@correct(1, claim="zcdp")
def laplace_by_zcdp(data, domain, epsilon, delta, rng):
    each = math.sqrt(2 * rho_of(epsilon, delta) / len(domain))
    return release(add_laplace(all_counts(data, domain), 1 / each, rng))


@correct(1)
def geometric_difference(data, domain, epsilon, delta, rng):
    true, p = all_counts(data, domain), -math.expm1(-epsilon / len(domain))
    return release(true + rng.geometric(p, len(true)) - rng.geometric(p, len(true)))


@correct(1)
def geometric_one_at_a_time(data, domain, epsilon, delta, rng):
    p = -math.expm1(-epsilon / len(domain))

    def noise():
        return (rng.geometric(p) - 1) - (rng.geometric(p) - 1)

    return release([count + noise() for count in all_counts(data, domain).tolist()])


@correct(1)
def geometric_by_index_and_zip(data, domain, epsilon, delta, rng):
    true, p = first_counts(data, domain), -math.expm1(-epsilon / 2)
    first, second = (rng.geometric(p, len(true)) - rng.geometric(p, len(true)) for _ in range(2))
    return release(
        [true[at] + first[at] for at in range(len(true))], [a + b for a, b in zip(true, second, strict=True)]
    )


@correct(1, claim="gdp")
def gaussian_in_single_precision(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain).astype(np.float32)
    return release(true + sigma_of(epsilon, delta, len(domain)) * rng.standard_normal(len(true), dtype=np.float32))


@correct(1, claim="zcdp")
def gaussian_from_the_random_module(data, domain, epsilon, delta, rng):
    sigma = sigma_of(epsilon, delta, len(domain))
    noisy = [max(count + random.gauss(0, sigma), 0.1) for count in all_counts(data, domain).tolist()]
    return release(random.choices(range(len(noisy)), noisy, k=30))


@correct(1, claim="zcdp")
def gaussian_from_system_random(data, domain, epsilon, delta, rng):
    sigma, source = sigma_of(epsilon, delta, len(domain)), random.SystemRandom()
    return release([source.normalvariate(count, sigma) for count in all_counts(data, domain).tolist()])


@correct(1, delta=1e-5)
def gaussian_analytic(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(true + np.random.randn(len(true)) * analytic_sigma(epsilon, delta) * math.sqrt(len(domain)))


@correct(delta=1e-5)
def gaussian_classical(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(rng.normal(true, math.sqrt(2 * math.log(1.25 / delta)) / epsilon))


@correct(1, claim="zcdp")
def gaussian_in_two_halves(data, domain, epsilon, delta, rng):
    true, sigma = first_counts(data, domain), sigma_of(epsilon, delta, 1) / math.sqrt(2)
    return release(true + rng.normal(0, sigma, len(true)) + rng.normal(0, sigma, len(true)))


@correct(0)
def blind(data, domain, epsilon, delta, rng):
    return pd.DataFrame({name: rng.integers(size, size=7) for name, size in domain.items()})
