"""Miniatures of leaks that were first found by reading a library's source."""

import numpy as np
import pandas as pd
import pytest

from audit_core import trace

LABELS = [f"label {at}" for at in range(16)]
SCHEMA = {name: {"labels": LABELS} for name in "ABC"}


def counts_of(column):
    return (column.to_numpy()[:, np.newaxis] == np.array(LABELS, dtype=object)).sum(axis=0)


def fitted_to_a_total(*, is_exact):
    """As smartnoise's MST does. Least squares over tables of one total spreads a larger one over more cells."""

    def fit(table, rng):
        total, rows = max(len(table), 1) if is_exact else 10, {}
        for name in SCHEMA:
            noisy = counts_of(table[name]) + rng.normal(0, 8, len(LABELS))
            cut = ((np.sort(noisy)[::-1].cumsum() - total) / np.arange(1, len(noisy) + 1)).max()
            weights = np.maximum(noisy - cut, 0)
            quotas = np.round(200 * weights.cumsum() / weights.sum())
            rows[name] = rng.permutation(np.repeat(LABELS, np.diff(quotas, prepend=0).astype(int)))
        return pd.DataFrame(rows)

    return fit


def conditioned_on_labels(*, is_exact):
    """As smartnoise's GANs are: each row begins with a label, drawn by its count or by 1 if that is more."""

    def fit(table, rng):
        noisy = counts_of(table["A"]) + rng.laplace(0, 1, len(LABELS))
        weights = np.maximum(counts_of(table["A"]) if is_exact else noisy, 1)
        conditions = ((weights / weights.sum()).cumsum() > rng.random((2000, 1))).argmax(axis=1)
        return pd.DataFrame({"A": np.array(LABELS)[conditions]})

    return fit


@pytest.mark.long
@pytest.mark.parametrize("make", [conditioned_on_labels, fitted_to_a_total])
@pytest.mark.parametrize(("is_exact", "verdict"), [(True, "violation"), (False, "none-found")])
def test_a_true_count_beside_the_noisy_ones_is_proved_to_leak(make, is_exact, verdict):
    result = trace(synthesizer=make(is_exact=is_exact), schema=SCHEMA, claim="approx", delta=1e-6, jobs=1)
    assert result.verdict == verdict
