"""diffprivlib's mechanisms. Its code is not rewritten, so only a rule can tell what one does with its draws."""

from __future__ import annotations

import hashlib
import inspect
import math
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from .. import draws, terms
from .. import fit as fits
from ..fit import Fit
from . import numpy
from .permute_and_flip import permute_and_flip
from .versions import version_of

Real = Callable[[Any], Any]
_OLDEST, _NEWEST = (0, 5, 0), (0, 6, 6)  # the releases whose source the rules follow
_POST_PROCESSED = ("LaplaceTruncated", "LaplaceFolded", "GeometricTruncated", "GeometricFolded")


def _unknown(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    """It is free if it is given the same in both fits, and a lead if not."""
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        given = repr([value, {name: each for name, each in vars(mechanism).items() if name != "_rng"}])
    digest = np.frombuffer(hashlib.sha256(given.encode()).digest(), dtype=np.uint8).astype(float)
    return draws.other(fit, type(mechanism).__name__, partial(real, value), (digest,), least=None, stream=stream)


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
    # It keeps running sums only, in which a small weight is lost.
    with np.errstate(all="ignore"):
        scores = np.array(mechanism.utility) * mechanism.epsilon / mechanism.sensitivity / (2 - mechanism.monotonic)
        weights = np.exp(scores - scores.max()) * (np.array(mechanism.measure) if mechanism.measure else 1)
        sums = np.cumsum(weights) / weights.sum()
    # The sums date from its construction, and it draws by them whatever has been set since.
    if sums.shape != np.shape(mechanism._probabilities) or not np.allclose(sums, mechanism._probabilities, 0, 1e-9):
        return _unknown(fit, stream, mechanism, real, value)
    sample = partial(_position, mechanism, real, value)
    at = draws.choice(fit, sample, weights, labels=mechanism.candidates or None, stream=stream)
    return mechanism.candidates[at] if mechanism.candidates else at


def _permute_and_flip(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    scores = np.array(mechanism._probabilities, dtype=float)  # despite the name, they are logarithms
    at = permute_and_flip(fit, partial(_position, mechanism, real, value), scores, stream)
    return mechanism.candidates[at] if mechanism.candidates else at


def _binary(fit: Fit, stream: Any, mechanism: Any, real: Real, value: Any) -> Any:
    labels, odds = [mechanism.value0, mechanism.value1], math.exp(mechanism.epsilon)
    weights = [odds + mechanism.delta if label == value else 1 - mechanism.delta for label in labels]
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
        if isinstance(getattr(self, "_rng", None), np.random.RandomState):
            return numpy.drawn_from(self._rng, fit, lambda stream: rule(fit, stream, self, partial(own, self), value))
        return rule(fit, None, self, partial(own, self), value)

    return randomise


def prepare(module: Any) -> None:
    """Wrap the method that every mechanism has."""
    is_known = _OLDEST <= version_of(module) <= _NEWEST
    kind: Any
    for name, kind in inspect.getmembers(module, inspect.isclass):
        if "randomise" in vars(kind) and not inspect.isabstract(kind) and not (is_known and name in _POST_PROCESSED):
            kind.randomise = _randomise(kind.randomise, _RULES.get(name, _unknown) if is_known else _unknown)
