"""A correct mechanism on integer codes to start from: Gaussian noise on each column's counts.

After the README's install it needs nothing more:

tight-audit hunt --mechanism examples/noisy_counts.py:synthesize --claim gdp
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

ROWS = 50
GRID = 2.0**-20


@cache
def _rho(epsilon: float, delta: float) -> float:
    """The largest zCDP budget that gives (ε, δ) at one of these Rényi orders (Canonne, Kamath and Steinke)."""
    orders = 1 + np.geomspace(0.01, 1e5, 5000)
    slack = (np.log(delta) + np.log(orders - 1) - orders * np.log1p(-1 / orders)) / (orders - 1)
    return float(np.max((epsilon + slack) / orders))


def synthesize(
    data: pd.DataFrame, domain: dict[str, int], epsilon: float, delta: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, Any]:
    """ROWS synthetic rows, and the noisy counts that they were drawn from, for a white-box attacker to see.

    `data` holds integer codes, and `domain` gives each column's public number of values.
    """
    # A value outside the domain is counted nowhere, so it can change nothing.
    counts = [(data[column].to_numpy() == value).sum() for column, size in domain.items() for value in range(size)]
    sigma = np.sqrt(len(domain) / (2 * _rho(epsilon, delta)))  # one record moves one count in each column
    # On a grid the sum is exact, or its last bits would tell whether a count was zero. For a real release, take the
    # noise from a library that is hardened against this, such as OpenDP.
    noisy = counts + np.round(rng.normal(0, sigma, len(counts)) / GRID) * GRID
    weights = np.split(np.maximum(noisy, 1e-9), np.cumsum(list(domain.values()))[:-1])
    rows = {column: rng.choice(len(w), ROWS, p=w / w.sum()) for column, w in zip(domain, weights, strict=True)}
    return pd.DataFrame(rows), noisy
