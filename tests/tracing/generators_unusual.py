"""Correct generators in less usual styles. Many cost less than the sum of their noisy values."""

import math
import pickle

import numpy as np
import pandas as pd
from generators_shared import all_counts, analytic_sigma, correct, counts, first_counts, release, rho_of, tops

_KEPT = np.random.default_rng()


def queries(data, domain):
    return np.tile(tops(data, domain), 4)


@correct()
def svt_by_margin(data, domain, epsilon, delta, rng):
    # AboveThreshold, Dwork and Roth algorithm 1
    threshold = 40 + rng.laplace(0, 2 / epsilon)
    for i, q in enumerate(queries(data, domain)):
        noisy = q + rng.laplace(0, 4 / epsilon)
        margin = noisy - threshold
        if margin >= 0:
            return release(i)
    return release(-1)


@correct(relation="replace")
def svt_on_shares(data, domain, epsilon, delta, rng):
    n = len(data)
    threshold = (0.9 * n + rng.laplace(0, 2 / epsilon)) / n
    for i, q in enumerate(queries(data, domain)):
        if (q + rng.laplace(0, 4 / epsilon)) / n >= threshold:
            return release(i)
    return release(-1)


@correct(doubt="doubtful-step")
def noisy_max_with_a_bonus(data, domain, epsilon, delta, rng):
    # report noisy max, with a public bonus added on the next line
    s = queries(data, domain)
    noisy = s + rng.laplace(0, 2 / epsilon, len(s))
    return release(np.argmax(noisy - 0.1 * np.arange(len(s))))


@correct(doubt="doubtful-step")
def noisy_max_clipped_at_zero(data, domain, epsilon, delta, rng):
    # report noisy max with a fixed candidate 'none' at 0
    s = queries(data, domain)
    noisy = s + rng.laplace(0, 2 / epsilon, len(s))
    return release(np.argmax(np.maximum(noisy - 3, 0)))


@correct(claim="zcdp")
def two_sites_each_add_half(data, domain, epsilon, delta, rng):
    # secure aggregation: only the sum is released, with the full variance
    s = math.sqrt(1 / (2 * rho_of(epsilon, delta)) / 2)
    mask = data.iloc[:, 1] == 0
    a, b = first_counts(data[mask], domain), first_counts(data[~mask], domain)
    north = a + rng.normal(0, s, len(a))
    south = b + rng.normal(0, s, len(b))
    return release(north + south)


@correct(claim="gdp")
def fine_cells_merged_in_pairs(data, domain, epsilon, delta, rng):
    c = list(domain)[-1]
    fine = counts(data, c, 8) + rng.normal(0, math.sqrt(1 / (2 * rho_of(epsilon, delta)) / 2), 8)
    return release(fine.reshape(4, 2).sum(axis=1))


@correct(relation="replace")
def one_secret_fold(data, domain, epsilon, delta, rng):
    # The target is in the fold with chance 1/4, so this costs log(1 + (e^e0 - 1)/4), which is epsilon.
    e0 = math.log1p(4 * math.expm1(epsilon))
    part = data.sample(frac=1, random_state=rng).iloc[: len(data) // 4]
    return release((part.iloc[:, 0] == 0).sum() + rng.laplace(0, 1 / e0))


@correct(1, delta=1e-6)
def analytic_rounded_noise(data, domain, epsilon, delta, rng):
    # whole counts + round(z) = round(counts + z): post-processing of the analytic Gaussian mechanism
    x = first_counts(data, domain)
    return release(x + np.round(rng.normal(0, analytic_sigma(epsilon, delta), len(x))))


@correct(1, claim="gdp")
def rounded_noise_under_gdp(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    return release(x + np.rint(rng.normal(0, math.sqrt(1 / (2 * rho_of(epsilon, delta))), len(x))))


@correct(claim="zcdp")
def matrix_mechanism_prefix(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    A = np.tril(np.ones((len(x), len(x))))
    s = np.linalg.norm(A, axis=0).max() / math.sqrt(2 * rho_of(epsilon, delta))
    return release(np.linalg.solve(A, A @ x + s * rng.standard_normal(len(x))))


@correct(claim="zcdp")
def correlated_noise(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    A = np.tril(np.ones((len(x), len(x))))
    return release(A @ x + A @ rng.normal(0, 1 / math.sqrt(2 * rho_of(epsilon, delta)), len(x)))


@correct(claim="gdp")
def multivariate_normal_as_mean(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    return release(rng.multivariate_normal(x, np.eye(len(x)) / (2 * rho_of(epsilon, delta))))


@correct()
def laplace_as_signed_exponential(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    return release(x + rng.choice([-1, 1], len(x)) * rng.exponential(1 / epsilon, len(x)))


@correct(1, claim="gdp", relation="replace")
def float32_in_place(data, domain, epsilon, delta, rng):
    x = all_counts(data, domain).astype(np.float32)
    z = np.empty(len(x), np.float32)
    rng.standard_normal(dtype=np.float32, out=z)
    np.multiply(z, math.sqrt(len(domain) / rho_of(epsilon, delta)), out=z)
    np.add(x, z, out=x)
    np.maximum(x, 0, out=x)
    return release(x)


@correct(1, relation="replace")
def float32_frequencies(data, domain, epsilon, delta, rng):
    f = first_counts(data, domain).astype(np.float32) / len(data)
    return release(f + rng.laplace(0, 2 / (len(data) * epsilon), len(f)).astype(np.float32))


@correct(1)
def row_apply(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    t = pd.DataFrame({"n": x, "z": rng.laplace(0, 1 / epsilon, len(x))})
    return release(t.apply(lambda r: r["n"] + r["z"], axis=1))


@correct(1)
def groupby_transform(data, domain, epsilon, delta, rng):
    t = pd.DataFrame({"col": np.repeat(list(domain), list(domain.values())), "n": all_counts(data, domain)})
    return release(t.groupby("col")["n"].transform(lambda s: s + rng.laplace(0, len(domain) / epsilon, len(s))))


@correct(1)
def frame_plus_frame(data, domain, epsilon, delta, rng):
    t = pd.DataFrame({c: counts(data, c, 4) for c in domain})
    t += pd.DataFrame(rng.laplace(0, len(domain) / epsilon, t.shape), columns=t.columns)
    return t


@correct(doubt="release")
def frame_columns_summed(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    t = pd.DataFrame({"n": x, "z": rng.laplace(0, 1 / epsilon, len(x))})
    return release(t.sum(axis=1))


@correct()
def noise_first_then_counted(data, domain, epsilon, delta, rng):
    c, k = next(iter(domain.items()))
    h = rng.laplace(0, 1 / epsilon, k)
    for v in data[c]:
        if v in range(k):
            h[int(v)] += 1
    return release(h)


@correct()
def whole_noise_in_a_column(data, domain, epsilon, delta, rng):
    t = pd.DataFrame({"n": first_counts(data, domain).astype(int)})
    p = 1 - math.exp(-epsilon)
    t["z"] = rng.geometric(p, len(t)) - rng.geometric(p, len(t))
    return release(t["n"] + t["z"])


@correct(1)
def mean_by_sum_and_count(data, domain, epsilon, delta, rng):
    c, k = list(domain.items())[-1]
    v = data[c].dropna().clip(0, k - 1) - (k - 1) / 2
    s = v.sum() + rng.laplace(0, (k - 1) / epsilon)
    n = len(v) + rng.laplace(0, 2 / epsilon)
    return release(np.clip(s / max(n, 1) + (k - 1) / 2, 0, k - 1))


@correct()
def quantile_on_a_grid(data, domain, epsilon, delta, rng):
    c, k = list(domain.items())[-1]
    v = data[c].dropna().to_numpy()
    grid = np.arange(k)
    u = -abs((v[:, None] <= grid).sum(0) - 0.25 * len(v))
    w = np.exp(epsilon * (u - u.max()) / 1.5)
    return release(rng.choice(grid, p=w / w.sum()))


@correct(claim="zcdp")
def top_k_by_peeling(data, domain, epsilon, delta, rng):
    s, picks, e = all_counts(data, domain) * 1.0, [], math.sqrt(8 * rho_of(epsilon, delta) / 3)
    for _ in range(3):
        i = int(np.argmax(s + rng.gumbel(0, 1 / e, len(s))))
        picks.append(i)
        s[i] = -np.inf
    return release(picks)


@correct(relation="replace")
def vectorised_selection(data, domain, epsilon, delta, rng):
    s = np.array([counts(data, c, 2) for c in domain]) * epsilon / (2 * len(domain))
    p = np.exp(s - s.max(1, keepdims=True))
    p /= p.sum(1, keepdims=True)
    return release((rng.random((len(p), 1)) < p.cumsum(1)).argmax(1))


@correct()
def selection_by_series_sample(data, domain, epsilon, delta, rng):
    s = pd.Series(first_counts(data, domain))
    return release(s.sample(1, weights=np.exp(epsilon * (s - s.max())), random_state=rng).index[0])


@correct()
def gumbel_in_a_dict(data, domain, epsilon, delta, rng):
    noisy = {i: n + rng.gumbel(scale=1 / epsilon) for i, n in enumerate(first_counts(data, domain))}
    return release(max(noisy, key=noisy.get))


@correct(doubt="doubtful-step")
def noisy_max_negated_argsort(data, domain, epsilon, delta, rng):
    s = queries(data, domain)
    return release(np.argsort(-(s + rng.laplace(0, 1 / epsilon, len(s))))[0])


@correct(1, relation="replace")
def unary_encoding(data, domain, epsilon, delta, rng):
    c, k = next(iter(domain.items()))
    onehot = data[c].to_numpy()[:, None] == np.arange(k)
    return release((rng.random(onehot.shape) < np.where(onehot, 0.5, 1 / (math.exp(epsilon) + 1))).sum(0))


@correct(1)
def generator_kept_across_fits(data, domain, epsilon, delta, rng):
    global _KEPT
    _KEPT = pickle.loads(pickle.dumps(_KEPT))
    x = first_counts(data, domain)
    return release(x + _KEPT.laplace(0, 1 / epsilon, len(x)))


@correct(1, relation="replace")
def one_at_a_time_with_zero_counts(data, domain, epsilon, delta, rng):
    res = [max(0, round(rng.laplace(n, 2 * len(domain) / epsilon))) for n in all_counts(data, domain)[::-1]]
    return release(res)


@correct(doubt="release")
def noise_then_offset_then_counts(data, domain, epsilon, delta, rng):
    x = first_counts(data, domain)
    prior = np.full(len(x), 0.5)
    z = prior + rng.laplace(0, 1 / epsilon, len(x))
    return release(x + z)


@correct(doubt="doubtful-step", claim="zcdp", relation="replace")
def local_noise_weighted_mean(data, domain, epsilon, delta, rng):
    # every client adds 1/n of the variance; only the mean is released
    v = (data.iloc[:, 0] == 0).to_numpy(float)
    return release(np.mean(v + rng.normal(0, math.sqrt(1 / (2 * rho_of(epsilon, delta)) / len(v)), len(v))))


@correct(1, claim="zcdp")
def symmetrised_covariance(data, domain, epsilon, delta, rng):
    X = np.column_stack([(data[c] == k - 1) for c, k in domain.items()]) / math.sqrt(len(domain))
    C = X.T @ X + rng.normal(0, 1 / math.sqrt(2 * rho_of(epsilon, delta)), (len(domain),) * 2)
    return release((C + C.T) / 2)


@correct()
def upper_triangle_only(data, domain, epsilon, delta, rng):
    # noise on the whole symmetric matrix, but only its upper triangle is kept: sensitivity d(d+1)/2
    d = len(domain)
    X = np.column_stack([(data[c] == k - 1) for c, k in domain.items()]).astype(float)
    C = X.T @ X + rng.laplace(0, d * (d + 1) / 2 / epsilon, (d, d))
    return release(np.triu(C) + np.triu(C, 1).T)


@correct()
def all_noised_one_kept(data, domain, epsilon, delta, rng):
    # a public setting picks which of the noisy histograms is used
    noisy = {c: counts(data, c, k) + rng.laplace(0, 1 / epsilon, k) for c, k in domain.items()}
    return release(noisy[next(iter(domain))])


@correct()
def both_arms_of_where(data, domain, epsilon, delta, rng):
    # np.where computes both arms, and each cell takes only one
    x = first_counts(data, domain)
    even = np.arange(len(x)) % 2 == 0
    return release(np.where(even, x + rng.laplace(0, 1 / epsilon, len(x)), x + rng.laplace(0, 2 / epsilon, len(x))))


@correct(1, relation="replace")
def unary_encoding_by_choice(data, domain, epsilon, delta, rng):
    # optimised unary encoding (Wang et al. 2017) of one user's value
    c, k = next(iter(domain.items()))
    v, q, bits = data[c].iloc[-1], 1 / (math.exp(epsilon) + 1), []
    for j in range(k):
        p = 0.5 if v == j else q
        bits.append(rng.choice(2, p=[1 - p, p]))
    return release(bits)


@correct(1, relation="replace")
def unary_encoding_all_rows(data, domain, epsilon, delta, rng):
    c, k = next(iter(domain.items()))
    q = 1 / (math.exp(epsilon) + 1)
    p = np.where(data[c].to_numpy()[:, None] == np.arange(k), 0.5, q).ravel()
    return release(rng.multinomial(1, np.column_stack([p, 1 - p]))[:, 0].reshape(-1, k).sum(0))


@correct(doubt="doubtful-step")
def svt_margin_named_threshold(data, domain, epsilon, delta, rng, cutoff=10):
    threshold = cutoff + rng.laplace(0, 2 / epsilon)
    q = queries(data, domain)
    noisy = q + rng.laplace(0, 4 / epsilon, len(q))
    hits = np.flatnonzero(noisy - threshold >= 0)
    return release(hits[0] if len(hits) else -1)


@correct()
def svt_loop_margin_named_threshold(data, domain, epsilon, delta, rng, cutoff=15):
    threshold = cutoff + rng.laplace(0, 2 / epsilon)
    for i, q in enumerate(queries(data, domain)):
        noisy = q + rng.laplace(0, 4 / epsilon)
        if noisy - threshold >= 0:
            return release(i)
    return release(-1)


@correct(doubt="doubtful-step")
def noisy_max_in_a_frame(data, domain, epsilon, delta, rng):
    t = pd.DataFrame({"n": queries(data, domain)})
    t["noisy"] = t.n + rng.laplace(0, 1 / epsilon, len(t))
    return release(t.sort_values("noisy").index[-1])


@correct(doubt="doubtful-step")
def noisy_max_then_one_hot(data, domain, epsilon, delta, rng):
    s = queries(data, domain)
    y = s + rng.laplace(0, 1 / epsilon, len(s))
    return release(y == y.max())


@correct(doubt="doubtful-step")
def unused_selection(data, domain, epsilon, delta, rng):
    # a choice is made for each column, and a public setting keeps one
    picks = []
    for c, k in domain.items():
        s = counts(data, c, k) * epsilon
        w = np.exp(s - s.max())
        picks.append(rng.choice(k, p=w / w.sum()))
    return release(picks[0])


@correct(claim="zcdp", relation="replace")
def clients_averaged_by_weight(data, domain, epsilon, delta, rng):
    w = np.array([0.6, 0.8])
    s = 1 / math.sqrt(2 * rho_of(epsilon, delta))
    v = (data.iloc[:, 0] == 0).to_numpy(float)
    parts = np.array([v[::2].sum(), v[1::2].sum()]) / w
    return release(w @ (parts + rng.normal(0, s, 2)))


@correct(claim="zcdp")
def noise_added_in_two_stages(data, domain, epsilon, delta, rng):
    s = math.sqrt(1 / (4 * rho_of(epsilon, delta)))
    x = first_counts(data, domain) * 1.0
    x += rng.normal(0, s, len(x))
    x += rng.normal(0, s, len(x))
    return release(x)


@correct(claim="zcdp")
def topped_up_after_scaling(data, domain, epsilon, delta, rng):
    # half the variance on the counts, then the other half on each of four copies that are averaged
    s = math.sqrt(1 / (4 * rho_of(epsilon, delta)))
    x = first_counts(data, domain)
    y = x + rng.normal(0, s, len(x))
    return release(np.mean([y + rng.normal(0, 2 * s, len(x)) for _ in range(4)], axis=0))


@correct(1, delta=1e-6)
def many_queries_by_optimal_composition(data, domain, epsilon, delta, rng, k=3200):
    # Kairouz, Oh and Viswanath's exact composition of k geometric counts
    from scipy.optimize import brentq
    from scipy.stats import binom

    j = np.arange(k + 1)
    e = brentq(
        lambda e: binom.pmf(j, k, 1 / (1 + math.exp(-e))) @ np.maximum(0, -np.expm1(epsilon - (2 * j - k) * e)) - delta,
        1e-4,
        0.02,
    )
    p = -math.expm1(-e)
    return release(np.resize(tops(data, domain), k) + (rng.geometric(p, k) - rng.geometric(p, k)))
