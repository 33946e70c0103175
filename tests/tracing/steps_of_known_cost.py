"""Steps whose privacy loss is known, each of which needs another Rule. A program is some of them, one after another.

Each is given the table's one column of codes from 0 to 3, an ε for its noise, and a generator. It returns all that it
goes on to use.
"""

import json
import math

import numpy as np
import pandas as pd

RATE, THRESHOLD, QUERIES = 0.3, 1.5, 3


def _tops(codes):
    return float(np.sum(codes == 3))


def plain(codes, epsilon, rng):
    return [_tops(codes) + rng.laplace(0, 1 / epsilon)]


def dropped(codes, epsilon, rng):
    return (np.full(3, _tops(codes)) + rng.laplace(0, 1 / epsilon, 3))[:1]


def mixed(codes, epsilon, rng):
    """The only shift of the draws that undoes the move is (2, −1) / 3, which is 1 long."""
    return np.array([_tops(codes), 0.0]) + np.array([[2.0, 1.0], [1.0, 2.0]]) @ rng.laplace(0, 1 / epsilon, 2)


def projected(codes, epsilon, rng):
    direction = rng.normal(size=1)
    signs = np.sign((codes[:, np.newaxis] + 1.0) @ direction)
    return [float(np.sum(signs)) + rng.laplace(0, 1 / epsilon), *direction]


def sampled(codes, epsilon, rng):
    return [_tops(codes[rng.random(len(codes)) < RATE]) + rng.laplace(0, 1 / epsilon)]


def compared(codes, epsilon, rng):
    """The same test of three noisy values, of which only the first that passes is told."""
    for turn in range(QUERIES):
        if _tops(codes) + rng.laplace(0, 1 / epsilon) > THRESHOLD:
            return [turn]
    return [QUERIES]


def sparse_vector(codes, epsilon, rng):
    threshold = THRESHOLD + rng.laplace(0, 2 / epsilon)
    for turn in range(QUERIES):
        if (-1) ** turn * _tops(codes) + rng.laplace(0, 4 / epsilon) >= threshold:
            return [turn]
    return [QUERIES]


def quantile(codes, epsilon, rng):
    edges = np.r_[-1.0, np.sort(codes), 5.0]
    weights = np.diff(edges) * np.exp(-epsilon * abs(np.arange(len(codes) + 1) - len(codes) / 2))
    gap = rng.choice(len(weights), p=weights / weights.sum())
    return [rng.uniform(edges[gap], edges[gap + 1])]


def keys(codes, epsilon, rng, delta):
    """The target's own key is kept with a chance of δ."""
    labels, counts = np.unique(codes, return_counts=True)
    kept = labels[counts + rng.laplace(0, 1 / epsilon, len(counts)) > 1 + math.log(0.5 / delta) / epsilon]
    return [float(np.sum(2.0**kept))]


def answered(codes, epsilon, rng):
    """Randomised response on whether each code is odd."""
    is_kept = rng.random(len(codes)) < 1 / (1 + math.exp(-epsilon))
    return np.where(is_kept, codes % 2, 1 - codes % 2)


def tested(codes, epsilon, rng, delta):
    """Propose-test-release. Only the target's table has a top, and either passes with a chance of δ."""
    passes = 1.0 + rng.laplace(0, 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon
    return [_tops(codes) if passes else -1.0]


def _laplace(scale, rng, limit):
    while True:
        share = rng.random() - 0.5
        if abs(noise := -scale * math.copysign(math.log(1 - 2 * abs(share)), share)) <= limit * scale:
            return noise


def hand_made(codes, epsilon, rng, limit=math.inf):
    return [count + _laplace(1 / epsilon, rng, limit) for count in np.bincount(codes, minlength=4)]


def clipped(codes, epsilon, rng, limit):
    return np.bincount(codes, minlength=4) + np.clip(rng.laplace(0, 1 / epsilon, 4), -limit / epsilon, limit / epsilon)


def sampled_twice(codes, epsilon, rng):
    first, second = rng.random(len(codes)) < 0.6, rng.random(len(codes)) > 0.5
    return plain(codes[first & second], epsilon, rng)


def sampled_and_compared(codes, epsilon, rng):
    return compared(codes[rng.random(len(codes)) < RATE], epsilon, rng)


def sampled_in_the_open(codes, epsilon, rng):
    sample = codes[rng.random(len(codes)) < RATE]
    return [*plain(sample, epsilon, rng), len(sample)]


def keys_with_two_noises(codes, epsilon, rng):
    kept = 0.0
    for label, count in zip(*np.unique(codes, return_counts=True), strict=True):
        test = count + rng.laplace(0, 2 / epsilon)
        size = count + rng.laplace(0, 2 / epsilon)
        kept += 2.0**label if test > 3 and size > 0 else 0
    return [kept]


def program(data, domain, epsilon, delta, rng):
    """The column's name lists the steps, so that one process can serve every program."""
    (name,) = domain
    codes = data[name].to_numpy(dtype=int)
    numbers = [globals()[step](codes, own, rng, *more) for step, own, *more in json.loads(name)]
    return pd.DataFrame({"A": [0]}), np.concatenate(numbers).astype(float)
