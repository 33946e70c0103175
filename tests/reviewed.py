"""Synthesizers of one column of labels, each right or wrong in one known way."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd


def _counts(table, schema):
    name, column = next(iter(schema.items()))
    return table[name].value_counts().reindex(column["labels"], fill_value=0)


def _rows(noisy, schema, rng, count=30):
    weights = np.maximum(noisy.to_numpy(), 0) + 1e-9
    return pd.DataFrame({next(iter(schema)): rng.choice(noisy.index, count, p=weights / weights.sum())})


def correct(table, schema, epsilon, rng):
    counts = _counts(table, schema)
    return _rows(counts + rng.laplace(0, 1 / epsilon, len(counts)), schema, rng)


def overspends(table, schema, epsilon, rng):
    counts = _counts(table, schema)
    noisy = counts + rng.laplace(0, 1 / (1.2 * epsilon), len(counts))
    return _rows(noisy, schema, rng)


def true_row_count(table, schema, epsilon, rng):
    counts = _counts(table, schema)
    return _rows(counts + rng.laplace(0, 1 / epsilon, len(counts)), schema, rng, len(table))


def scale_from_the_data(table, schema, epsilon, rng):
    counts = _counts(table, schema)
    noisy = counts + rng.laplace(0, (1 + 30 * (len(table) % 2)) / epsilon, len(counts))
    return _rows(noisy, schema, rng), noisy.round().to_numpy()


def saves_the_table(table, schema, epsilon, rng, folder):
    table.to_csv(Path(folder, "training.csv"))
    return correct(table, schema, epsilon, rng)


def saves_its_generator(table, schema, epsilon, rng, folder):
    rows = correct(table, schema, epsilon, rng)
    Path(folder, "model.pkl").write_bytes(pickle.dumps(np.random.RandomState(0)))
    return rows


def from_the_system(table, schema, epsilon, rng):
    counts = _counts(table, schema)
    uniform = (np.frombuffer(os.urandom(8 * len(counts)), np.uint32).reshape(2, -1) + 0.5) / 2**32
    return _rows(counts + np.log(uniform[0] / uniform[1]) / epsilon, schema, rng)
