"""diffprivlib's mechanisms. The truncated and folded ones call these, and the others draw through `random` or NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from .. import draws, steps, terms
from .. import fit as fits
from ..fit import Fit
from ..tracking import new_parts
from . import numpy

Real = Callable[[Any], Any]


def _noise(family: str, scale_of: Callable[[Any], float], grid: float = 0.0) -> Callable[..., Any]:
    def rule(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
        with fit:
            drawn = real(value)  # first, because it checks the value
        scale = scale_of(mechanism)
        return draws.noise(fit, family, lambda: drawn, value, scale, grid=grid, stream=stream, is_hardened=True)

    return rule


def _position(mechanism: Any, real: Real, value: Any) -> Any:
    """Of the candidate that it picks."""
    candidates, mechanism.candidates = mechanism.candidates, None
    try:
        return real(value)
    finally:
        mechanism.candidates = candidates


def _exponential(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    if not mechanism.sensitivity:
        return real(value)
    # It keeps running sums only, in which a small weight is lost.
    scores = np.array(mechanism.utility) * mechanism.epsilon / mechanism.sensitivity / (2 - mechanism.monotonic)
    weights = np.exp(scores - scores.max()) * (np.array(mechanism.measure) if mechanism.measure else 1)
    sample = partial(_position, mechanism, real, value)
    at = draws.choice(fit, sample, weights, labels=mechanism.candidates or None, stream=stream)
    return mechanism.candidates[at] if mechanism.candidates else at


def _permute_and_flip(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    """It is the greatest of the scores with exponential noise."""
    scores = np.array(mechanism._probabilities, dtype=float)
    at = draws.other(fit, "permute-and-flip", partial(_position, mechanism, real, value), is_pick=True, stream=stream)
    parts = new_parts(len(fit.events) - 1, (1, len(scores)), shift=scores)
    at = int(steps.maximum(fit, terms.EXPONENTIAL, parts, np.array([at]))[0])
    return mechanism.candidates[at] if mechanism.candidates else at


def _binary(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    labels, odds = [mechanism.value0, mechanism.value1], math.exp(mechanism.epsilon)
    weights = [odds if label == value else 1.0 for label in labels]
    return labels[draws.choice(fit, lambda: labels.index(real(value)), weights, labels=labels, stream=stream)]


_RULES: dict[str, Callable[..., Any]] = {
    "Laplace": _noise(terms.LAPLACE, lambda made: made.sensitivity / (made.epsilon - math.log(1 - made.delta))),
    "Geometric": _noise(terms.LAPLACE, lambda made: -1 / made._scale, grid=1.0),
    "Gaussian": _noise(terms.GAUSSIAN, lambda made: made._scale),
    "GaussianDiscrete": _noise(terms.GAUSSIAN, lambda made: made._scale, grid=1.0),
    "Exponential": _exponential,
    "PermuteAndFlip": _permute_and_flip,
    "Binary": _binary,
}


def _randomise(own: Callable[..., Any], rule: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(own)
    def randomise(self: Any, value: Any = None) -> Any:
        if not (fit := fits.drawing()):
            return own(self, value)
        if isinstance(self._rng, np.random.RandomState):
            return numpy.drawn_from(self._rng, fit, lambda stream: rule(fit, stream, self, partial(own, self), value))
        return rule(fit, None, self, partial(own, self), value)

    return randomise


def prepare(module: Any) -> None:
    """Wrap the method that every mechanism has."""
    for name, rule in _RULES.items():
        if kind := getattr(module, name, None):
            kind.randomise = _randomise(kind.randomise, rule)
