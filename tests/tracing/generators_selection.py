"""Correct generators that select, and ones whose proofs are cheaper than the sum of their noisy values."""

import bisect
import heapq
import itertools
import math
import multiprocessing
import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from generators_shared import (
    add_laplace,
    all_counts,
    correct,
    first_column,
    first_counts,
    release,
    rho_of,
    sampled,
    sigma_of,
    softmax,
    tops,
)


@correct()
def exponential_mechanism(data, domain, epsilon, delta, rng):
    return release(rng.choice(len(domain), p=softmax(epsilon * tops(data, domain))))


@correct()
def exponential_mechanism_with_scores_of_both_signs(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    return release(rng.choice(2, p=softmax(epsilon / 2 * np.array([true[-1], -true[-1]]))))


@correct(1, claim="zcdp")
def exponential_mechanism_by_zcdp(data, domain, epsilon, delta, rng):
    each = math.sqrt(8 * rho_of(epsilon, delta) / 3)
    return release([np.random.choice(2, p=softmax(each * first_counts(data, domain)[[0, -1]])) for _ in range(3)])


@correct()
def exponential_mechanism_on_sorted_labels(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    order = np.argsort(-true)
    return release(rng.choice(order, p=softmax(epsilon * true[order])))


@correct()
def two_picks_without_replacement(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(rng.choice(len(true), 2, replace=False, p=softmax(epsilon / 2 * true.clip(max=20))))


@correct(1, claim="zcdp")
def gumbel_argmax(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argmax(true + rng.gumbel(0, 1 / math.sqrt(8 * rho_of(epsilon, delta)), len(true))))


@correct()
def gumbel_from_uniform_numbers(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release((epsilon * true - np.log(-np.log(rng.uniform(size=len(true))))).argmax())


@correct()
def noisy_max(data, domain, epsilon, delta, rng):
    return release(np.argmax(add_laplace(all_counts(data, domain), 1 / epsilon, rng)))


@correct()
def noisy_max_in_a_dict(data, domain, epsilon, delta, rng):
    noisy = {at: count + rng.laplace(0, 1 / epsilon) for at, count in enumerate(all_counts(data, domain))}
    return release(max(noisy, key=noisy.get))


@correct()
def noisy_max_by_list_index(data, domain, epsilon, delta, rng):
    noisy = [count + rng.laplace(0, 1 / epsilon) for count in all_counts(data, domain)]
    return release(noisy.index(max(noisy)))


@correct()
def noisy_max_and_then_a_count(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    best = pd.Series(add_laplace(true, 2 / epsilon, rng)).idxmax()
    return release(best, add_laplace(true[best], 2 / epsilon, rng))


@correct()
def noisy_max_with_exponential_noise(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argmax(true + rng.exponential(1 / epsilon, len(true))))


@correct()
def selection_by_searchsorted(data, domain, epsilon, delta, rng):
    weights = softmax(epsilon * all_counts(data, domain))
    return release(np.searchsorted(np.cumsum(weights), rng.random()))


@correct()
def selection_by_bisect(data, domain, epsilon, delta, rng):
    sums = list(itertools.accumulate(softmax(epsilon * all_counts(data, domain))))
    return release(bisect.bisect(sums, random.uniform(0, sums[-1])))


@correct()
def selection_by_a_running_sum(data, domain, epsilon, delta, rng):
    point, total = random.random(), 0.0
    for at, weight in enumerate(softmax(epsilon * all_counts(data, domain))):
        total += weight
        if point < total:
            return release(at)
    return release(0)


@correct(1, relation="replace")
def randomised_response_by_choice(data, domain, epsilon, delta, rng):
    bits, keep = first_column(data, domain)[0][-30:] > 0, 1 / (1 + math.exp(-epsilon))
    return release([rng.choice([int(bit), 1 - int(bit)], p=[keep, 1 - keep]) for bit in bits])


@correct(1, relation="replace")
def randomised_response_by_thresholds(data, domain, epsilon, delta, rng):
    bits, keep = first_column(data, domain)[0] > 0, 1 / (1 + math.exp(-epsilon))
    return pd.DataFrame({"A": rng.random(len(bits)) < np.where(bits, keep, 1 - keep)})


@correct(claim="zcdp")
def select_and_measure(data, domain, epsilon, delta, rng):
    rho, true = rho_of(epsilon, delta) / 4, all_counts(data, domain)
    guess = np.zeros(len(true))
    for _ in range(4):
        worst = rng.choice(len(true), p=softmax(math.sqrt(4 * rho) / 2 * abs(true - guess)))
        guess[worst] = rng.normal(true[worst], 1 / math.sqrt(rho))
    return sampled(guess, domain, rng)


@correct(relation="replace")
def randomised_response_by_flips(data, domain, epsilon, delta, rng):
    bits = first_column(data, domain)[0] > 0
    return pd.DataFrame({"A": bits ^ (rng.random(len(bits)) < 1 / (1 + math.exp(epsilon)))})


@correct(doubt="doubtful-step")
def noisy_max_in_a_loop(data, domain, epsilon, delta, rng):
    best, place = -math.inf, 0
    for at, count in enumerate(all_counts(data, domain)):
        if (noisy := count + rng.laplace(0, 1 / epsilon)) > best:
            best, place = noisy, at
    return release(place)


@correct(doubt="doubtful-step")
def noisy_max_with_its_gap(data, domain, epsilon, delta, rng):
    noisy = add_laplace(all_counts(data, domain), 1 / epsilon, rng)
    second, first = np.argsort(noisy)[-2:]
    return release(first, noisy[first] - noisy[second])


@correct(doubt="doubtful-step")
def noisy_max_by_a_heap(data, domain, epsilon, delta, rng):
    heap = [(-add_laplace(count, 1 / epsilon, rng), at) for at, count in enumerate(all_counts(data, domain))]
    heapq.heapify(heap)
    return release(heap[0][1])


@correct(doubt="doubtful-step")
def noisy_max_of_whole_numbers(data, domain, epsilon, delta, rng):
    true, p = all_counts(data, domain), -math.expm1(-epsilon)
    return release(np.argmax(true + rng.geometric(p, len(true)) - rng.geometric(p, len(true))))


@correct(doubt="unfollowed-noise")
def gumbel_top_two(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    return release(np.argsort(true + rng.gumbel(0, 2 / epsilon, len(true)))[-2:])


@correct()
def permute_and_flip(data, domain, epsilon, delta, rng):
    true = all_counts(data, domain)
    for at in rng.permutation(len(true)):
        if rng.random() <= math.exp(epsilon / 2 * (true[at] - true.max())):
            break
    return release(at)


@correct()
def sparse_vector(data, domain, epsilon, delta, rng):
    threshold = 40 + rng.laplace(0, 2 / epsilon)
    for at, count in enumerate(np.tile(all_counts(data, domain), 8)):
        if count + rng.laplace(0, 4 / epsilon) >= threshold:
            return release(at)
    return release(-1)


@correct()
def priv_tree(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    scale, leaves, waiting = 3 / epsilon, [], [(0.0, float(size), 0)]
    while waiting:
        low, high, depth = waiting.pop()
        count = ((values >= low) & (values < high)).sum()
        biased = max(count - depth * scale * math.log(2), -scale * math.log(2))
        if biased + rng.laplace(0, scale) > 0 and depth < 9:
            waiting += [(low, (low + high) / 2, depth + 1), ((low + high) / 2, high, depth + 1)]
        else:
            leaves.append(low)
    return release(leaves)


@correct()
def poisson_subsample(data, domain, epsilon, delta, rng):
    kept = data[rng.random(len(data)) < 0.5]
    return release(add_laplace(first_counts(kept, domain), 1 / math.log1p(2 * math.expm1(epsilon)), rng))


@correct(relation="replace")
def subsample_of_half_the_rows(data, domain, epsilon, delta, rng):
    kept = data.iloc[rng.permutation(len(data))[: len(data) // 2]]
    return release(add_laplace(first_counts(kept, domain), 2 / math.log1p(2 * math.expm1(epsilon)), rng))


@correct(delta=1e-6)
def threshold_on_keys(data, domain, epsilon, delta, rng):
    seen = pd.Series(first_column(data, domain)[0]).value_counts().sort_index()
    noisy = seen + rng.laplace(0, 1 / epsilon, len(seen))
    return release(noisy[noisy > 1 + math.log(0.5 / delta) / epsilon].index, [0])


@correct(claim="zcdp")
def noise_added_twice(data, domain, epsilon, delta, rng):
    true, sigma = first_counts(data, domain), sigma_of(epsilon, delta, 1) / math.sqrt(2)
    noisy = true + rng.normal(0, sigma, len(true))
    noisy = noisy + rng.normal(0, sigma, len(true))
    return release(noisy)


@correct(claim="zcdp")
def noise_shared_among_parties(data, domain, epsilon, delta, rng):
    total, sigma = 0, sigma_of(epsilon, delta, 1) / 2
    for party in range(4):
        own = first_counts(data[data.iloc[:, 1].fillna(0) % 4 == party], domain)
        total = total + rng.normal(own, sigma)
    return release(total)


@correct()
def laplace_by_its_inverse_and_then_a_choice(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    point = rng.uniform(-0.5, 0.5, len(true))
    noisy = true - np.sign(point) * np.log(1 - 2 * np.abs(point)) / epsilon
    return release(rng.choice(len(true), p=softmax(10 * noisy)))


@correct(doubt="unfollowed-noise")
def noise_out_of_sight_and_then_a_choice(data, domain, epsilon, delta, rng):
    true = first_counts(data, domain)
    noisy = np.array(list(map(float.__add__, map(float, true), map(float, rng.laplace(0, 1 / epsilon, len(true))))))
    return release(rng.choice(len(true), p=softmax(10 * noisy)))


@correct(relation="replace")
def median_among_the_gaps(data, domain, epsilon, delta, rng):
    values, size = first_column(data, domain)
    edges = np.r_[0, np.sort(values[-40:]) + 0.5, size]
    weights = np.diff(edges) * np.exp(-epsilon / 2 * abs(np.arange(len(edges) - 1) - len(edges) / 2))
    gap = rng.choice(len(weights), p=weights / weights.sum())
    return release(rng.uniform(edges[gap], edges[gap + 1]))


@correct(doubt="system-randomness")
def noise_from_the_system(data, domain, epsilon, delta, rng):
    first, second = (np.frombuffer(os.urandom(16), np.uint64) + 1.0) / 2.0**64
    return release(len(data) + math.log(first / second) / epsilon)


@correct(doubt="thread")
def noise_in_a_thread(data, domain, epsilon, delta, rng):
    with ThreadPoolExecutor(1) as pool:
        return release(pool.submit(add_laplace, len(data), 1 / epsilon, rng).result())


@correct(1)
def counts_in_a_child_process(data, domain, epsilon, delta, rng):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return release(add_laplace(pool.apply(first_counts, (data, domain)), 1 / epsilon, rng))


@correct(doubt="child-process")
def noise_in_a_child_process(data, domain, epsilon, delta, rng):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        noisy = pool.apply(add_laplace, (first_counts(data, domain), 1 / epsilon, rng))
    return release(rng.choice(len(noisy), p=softmax(10 * noisy)))
