"""Synthesizers for the tests of a whole trace. Options name files through which a test watches them."""

import pickle
import random
import time
from pathlib import Path

import numpy as np
import pandas as pd


def _release(*numbers):
    return pd.DataFrame({"A": [0]}), np.hstack(numbers)


def slow(table, epsilon, rng, seconds, over=1.0):
    time.sleep(seconds)
    return _release(len(table) + rng.laplace(0, 1 / epsilon / over))


def saves(table, epsilon, rng, folder, leaks):
    noisy = len(table) + rng.laplace(0, 1 / epsilon)
    np.savez(folder / "model.npz", noisy=noisy)
    (folder / "state.pickle").write_bytes(pickle.dumps([np.random.RandomState(), len(table) if leaks else 0]))
    return _release(noisy)


def saves_its_seed(table, epsilon, rng, folder):
    seed = int(rng.integers(2**32))
    (folder / "seed.txt").write_text(str(seed))
    return _release(len(table) + np.random.default_rng(seed).laplace(0, 2 / epsilon))


def many_values(table, epsilon, rng, values):
    counts = np.zeros(values)
    counts[0] = len(table)
    return _release((counts + rng.laplace(0, 1 / epsilon, values))[0])


def quotes_a_value(table):
    if len(table) % 2:
        raise KeyError(table["job"].iloc[-1])
    return _release(0)


def always_quotes_a_value(table):
    raise KeyError(table["job"].iloc[0])


def sums_in_row_order(table, epsilon, rng):
    """The same total on both tables, but for its last bits."""
    return _release(sum([0.1] * len(table)) / len(table))


def draws_in_every_way(table, log):
    """From constant seeds, so that what it gets can be compared with an untraced call."""
    drawn, things = [], np.arange(12.0).reshape(4, 3)
    for rng in (np.random.default_rng(1), np.random.RandomState(2)):
        rng.shuffle(items := list("abcde"))
        rng.shuffle(rows := things.copy())
        drawn += [items, rows, rng.permutation(things), rng.permutation(5), rng.choice(["x", "y"]), rng.choice(9, 3)]
        drawn += [rng.choice([3, -1, 4], (2, 2), p=[0.2, 0.3, 0.5]), rng.choice(7, 3, replace=False), rng.choice(4)]
        drawn += [rng.multinomial(9, [0.5, 0.5]), rng.normal(), 3 - rng.laplace(1, 2, 3) / 2, rng.uniform(2, 5, 2)]
        drawn += [rng.geometric(0.3, 2) + np.arange(2), rng.beta(1, 2), rng.bytes(3), np.argmax(rng.gumbel(size=4))]
    rng = np.random.default_rng(3)
    drawn += [rng.permuted(things, axis=1), rng.choice(things, 2, axis=1), rng.integers(1, 9, 3, endpoint=True)]
    source = random.Random(4)
    source.shuffle(items)
    drawn += [items, source.choice("abc"), source.choices("abc", [1, 2, 3], k=4), source.sample(range(9), 3)]
    drawn += [source.randint(-3, 3), source.gauss(0, 1) + source.gauss(2, 1), max(source.random(), 0.5)]
    with Path(log).open("a") as file:
        print(repr(drawn).replace("\n", ""), file=file)
    return _release(0)


def through_diffprivlib(table, epsilon, mechanism, over=1.0):
    from diffprivlib import mechanisms

    budget = {"epsilon": epsilon * over, "sensitivity": 1}
    if mechanism in ("Exponential", "PermuteAndFlip"):
        chooser = getattr(mechanisms, mechanism)(**budget, utility=[float(len(table)), 40.0 - len(table)])
        return _release(chooser.randomise())
    more = {"delta": 1e-5} if "Gaussian" in mechanism else {}
    more |= {"lower": 0, "upper": 10**6} if "Truncated" in mechanism else {}
    return _release(getattr(mechanisms, mechanism)(**budget, **more).randomise(len(table)))


_KEPT = {}


def keeps_its_first_count(table, epsilon, rng):
    return _release(_KEPT.setdefault("rows", len(table)) + rng.laplace(0, 0.1 / epsilon))


def counts_each_year(table, epsilon, rng):
    noisy = [(table["age"] == age).sum() + rng.laplace(0, 1 / epsilon) for age in range(int(table["age"].max()))]
    return _release(sum(noisy))
