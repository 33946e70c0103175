"""Noise on shares, whose scale follows the number of rows."""

import numpy as np
import pandas as pd
import pytest

from audit_core import trace

SETTINGS = {"schema": {"job": {"labels": ["a", "b"]}}, "pair": "ordinary", "delta": 0, "runs": 0, "jobs": 1}


def on_shares(*, noise, keeps_the_unit):
    def fit(table, rng):
        shares = table["job"].value_counts().reindex(["a", "b"], fill_value=0).to_numpy() / len(table)
        noisy = np.maximum(shares + rng.laplace(0, noise / len(table), 2), 0)
        if keeps_the_unit:
            return pd.DataFrame({"share": noisy})
        weights = noisy / noisy.sum() if noisy.sum() else [0.5, 0.5]
        return pd.DataFrame({"job": rng.choice(["a", "b"], 30, p=weights)})

    return fit


def test_shares_that_are_only_used_as_proportions_cost_what_their_counts_would():
    result = trace(synthesizer=on_shares(noise=2, keeps_the_unit=False), **SETTINGS)
    assert result.verdict == "none-found" and result.spent == pytest.approx(0.5)


@pytest.mark.parametrize(("noise", "keeps_the_unit"), [(2, True), (0.5, False)])
def test_shares_that_are_released_or_have_too_little_noise_do_not_pass(noise, keeps_the_unit):
    assert trace(synthesizer=on_shares(noise=noise, keeps_the_unit=keeps_the_unit), **SETTINGS).verdict != "none-found"
