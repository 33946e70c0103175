"""A correct mechanism to start from: OpenDP's Gaussian noise, applied to each count itself.

tight-audit hunt --mechanism examples/noisy_counts.py:synthesize --claim gdp
"""

from functools import cache
from typing import Any

import numpy as np
import opendp.prelude as dp
import pandas as pd

ROWS = 50


@cache
def _gaussian(columns: int, epsilon: float, delta: float) -> Any:
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T=float)), dp.l2_distance(T=float)

    def meets_budget(scale: float) -> bool:
        # One record moves one count in each column.
        profile = dp.c.make_zCDP_to_approxDP(dp.m.make_gaussian(*space, scale)).map(columns**0.5)
        return bool(profile.epsilon(delta) <= epsilon)

    return dp.m.make_gaussian(*space, dp.binary_search(meets_budget, bounds=(0.01, 1e6)))


def synthesize(
    data: pd.DataFrame, domain: dict[str, int], epsilon: float, delta: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, Any]:
    # A value outside the domain is counted nowhere, so it can change nothing.
    counts = [float((data[column] == value).sum()) for column, size in domain.items() for value in range(size)]
    noisy = np.array(_gaussian(len(domain), epsilon, delta)(counts))
    weights = np.split(np.maximum(noisy, 1e-9), np.cumsum(list(domain.values()))[:-1])
    rows = {column: rng.choice(len(w), ROWS, p=w / w.sum()) for column, w in zip(domain, weights, strict=True)}
    return pd.DataFrame(rows), noisy
