"""What the generators of the corpus share. That they import it also tests code in several files."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Truth:
    is_correct: bool
    spent: float | None  # on its worst pair, where that is known
    symptom: str  # what a trace should report, if anything
    claim: str
    delta: float
    relation: str


def _marking(is_correct, spent, symptom, claim="approx", delta=0.0, relation="add-remove"):
    def mark(generator):
        generator.truth = Truth(is_correct, spent, symptom, claim, delta or (claim != "approx") * 1e-6, relation)
        return generator

    return mark


def correct(spent=None, doubt="", **claim):
    """A trace should pass it or, if `doubt` is given, say that it cannot tell and why."""
    return _marking(True, spent, doubt, **claim)


def faulty(symptom, spent=None, **claim):
    return _marking(False, spent, symptom, **claim)


def counts(data, column, size):
    """A value outside the domain is counted nowhere."""
    return (data[column].to_numpy()[:, None] == np.arange(size)).sum(axis=0)


def all_counts(data, domain):
    return np.concatenate([counts(data, column, size) for column, size in domain.items()])


def first_counts(data, domain):
    return counts(data, *next(iter(domain.items())))


def first_column(data, domain):
    """Within its domain."""
    column, size = next(iter(domain.items()))
    return data[column].fillna(0).clip(0, size - 1).to_numpy(dtype=int), size


def tops(data, domain):
    """One count for each column. One record can move them all."""
    return np.array([(data[column] == size - 1).sum() for column, size in domain.items()], dtype=float)


def release(*numbers):
    return pd.DataFrame({"A": [0]}), np.concatenate([np.ravel(np.asarray(each, dtype=float)) for each in numbers])


def sampled(noisy, domain, rng, rows=20):
    """Rows, and nothing else, from the noisy counts of all columns."""
    parts = np.split(np.maximum(np.asarray(noisy, dtype=float), 0) + 1e-6, np.cumsum(list(domain.values()))[:-1])
    return pd.DataFrame({name: rng.choice(len(w), rows, p=w / w.sum()) for name, w in zip(domain, parts, strict=True)})


def add_laplace(values, scale, rng):
    return values + rng.laplace(0, scale, np.shape(values))


def softmax(scores):
    weights = np.exp(scores - np.max(scores))
    return weights / weights.sum()


def rho_of(epsilon, delta):
    """Canonne, Kamath and Steinke's conversion."""
    orders = 1 + np.geomspace(0.01, 1e5, 5000)
    slack = (np.log(delta) + np.log(orders - 1) - orders * np.log1p(-1 / orders)) / (orders - 1)
    return float(np.max((epsilon + slack) / orders))


def sigma_of(epsilon, delta, marginals):
    return math.sqrt(marginals / (2 * rho_of(epsilon, delta)))


def analytic_sigma(epsilon, delta):
    """For a sensitivity of 1 (Balle and Wang)."""

    def phi(x):
        return math.erfc(-x / math.sqrt(2)) / 2

    low, high = 1e-3, 1e4
    for _ in range(60):
        sigma = math.sqrt(low * high)
        kept = phi(0.5 / sigma - epsilon * sigma) - math.exp(epsilon) * phi(-0.5 / sigma - epsilon * sigma) <= delta
        low, high = (low, sigma) if kept else (sigma, high)
    return high
