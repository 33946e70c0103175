"""Staircase noise, and a fault that shows most between tiny tables."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

from audit_core import trace
from audit_core.tracer.rules import staircase
from audit_core.tracer.rules.noise_law import fitted_law
from tests.helpers import long_case

SETTINGS = {"schema": {"job": {"labels": ["a", "b"]}}, "delta": 0, "jobs": 1}


def stairs(rng, size, *, epsilon=1.0, width=1.0, first=0.38):
    fall = math.exp(-epsilon)
    is_inner = rng.random(size) < first / (first + (1 - first) * fall)
    within = np.where(is_inner, first * rng.random(size), first + (1 - first) * rng.random(size))
    return rng.choice([-1, 1], size) * width * (np.floor(rng.exponential(1 / epsilon, size)) + within)


def test_its_distribution_is_the_integral_of_its_density():
    def density(x):
        return math.exp(-0.7 * math.floor(x / 2 + 1 - 0.3))

    def mass(end):
        return quad(density, 0, end, points=[each for each in np.arange(0.6, 120, 2) if each < end], limit=200)[0]

    edges = np.array([0.1, 0.6, 1.7, 2.6, 9.0])
    found = staircase.below(edges, np.array([2 / 0.7]), width=2, first=0.3)[0]
    assert found == pytest.approx([(1 + mass(each) / mass(120)) / 2 for each in edges])


@pytest.mark.parametrize("seed", range(3))
def test_the_fitted_scales_hold_the_true_one_and_other_widths_do_not_fit(seed):
    rng, far = np.random.default_rng(seed), np.array([60.0])
    law = fitted_law(stairs(rng, 40_000, epsilon=1.5, width=2), far, widths=[1, 2])
    assert law.width == 2 and law.scales[0] < 2 / 1.5 < law.scales[1]
    assert fitted_law(stairs(rng, 40_000, width=0.95), far, widths=[1]) is None


@pytest.mark.parametrize(
    ("epsilon", "width", "verdict", "spent"),
    [(1, 1, "none-found", 1), long_case(1.5, 1, "overspent", 1.5), long_case(1, 0.5, "overspent", 2)],
)
def test_a_move_costs_epsilon_for_each_width(epsilon, width, verdict, spent):
    def fit(table, rng):
        counts = table["job"].value_counts().reindex(["a", "b"], fill_value=0).to_numpy()
        return pd.DataFrame({"count": counts + stairs(rng, 2, epsilon=epsilon, width=width)})

    result = trace(synthesizer=fit, **SETTINGS, pair="ordinary", runs=0)
    assert result.verdict == verdict and result.spent == pytest.approx(spent, rel=0.06)


def test_a_divisor_that_follows_the_rows_is_convicted_on_tiny_tables():
    def fit(table, rng):
        noisy = (table["job"] == "a").sum() + rng.laplace(0, 12, 6)
        return pd.DataFrame({"job": ["a"]}), noisy / max(len(table) // 2, 1)

    result = trace(synthesizer=fit, **SETTINGS, runs=1200, epsilon=0.5)
    assert result.verdict == "violation"
    assert any(finding.tables.startswith("3 rows") for finding in result.hunt.findings)
