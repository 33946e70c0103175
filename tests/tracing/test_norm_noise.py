"""Noise with a length and a direction, and its usual faults."""

import math

import numpy as np
import pandas as pd
import pytest

from audit_core import trace
from audit_core.tracer.rules.norm_noise import fitted_law
from tests.helpers import long_case

COUNT = 16_000


def by_rejection(rng, norm, size):
    """From its density alone. Laplace noise of scale `size` lies above it everywhere, since ‖z‖₁ ≤ size ‖z‖."""
    tries = rng.laplace(0, size, (1_500_000, size))
    is_kept = np.log(rng.random(len(tries))) < abs(tries).sum(axis=1) / size - np.linalg.norm(tries, norm, axis=1)
    return tries[is_kept][: COUNT // size]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("norm", [2, math.inf])
@pytest.mark.parametrize("size", [2, long_case(3)])
def test_the_fitted_norm_and_scale_are_those_of_the_density(norm, size):
    samples = 7 * by_rejection(np.random.default_rng(size), norm, size)
    law = fitted_law(samples, 100 * samples)
    assert law.norm == norm and 6.5 < law.scales[0] < 7 < law.scales[1] < 7.5
    assert fitted_law(samples, samples) is None  # it might be cut off


@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("fault", ["one less", "cube's directions", "cube with one less", "own lengths", "no signs"])
def test_no_usual_fault_fits(fault, size):
    rng, shape = np.random.default_rng(size), (COUNT // size, size)
    directions, lengths = unit(rng.normal(size=shape)), rng.gamma(size, 1, (shape[0], 1))
    samples = {
        "one less": directions * rng.gamma(size - 1, 1, lengths.shape),
        "cube's directions": unit(rng.uniform(-1, 1, shape)) * lengths,
        "cube with one less": rng.uniform(-1, 1, shape) * lengths,
        "own lengths": directions * rng.gamma(size, 1, shape),
        "no signs": abs(directions) * lengths,
    }[fault]
    assert fitted_law(samples, 100 * samples) is None


@pytest.mark.parametrize(
    ("scale", "longest", "verdict"),
    [long_case(1, math.inf, "none-found"), long_case(0.85, math.inf, "inconclusive"), long_case(1, 25, "inconclusive")],
)
def test_a_move_costs_its_length(scale, longest, verdict):
    def fit(table, rng):
        direction = rng.normal(size=3)
        noise = min(rng.gamma(3, scale), longest) * direction / np.linalg.norm(direction)
        return pd.DataFrame({"total": len(table) * np.array([0.6, 0.8, 0]) + noise})

    result = trace(synthesizer=fit, schema={"job": {"labels": ["a", "b"]}}, delta=0, pair="ordinary", runs=0, jobs=1)
    assert result.verdict == verdict
    assert verdict != "none-found" or result.spent == pytest.approx(1 / scale, rel=0.06)
