"""Noise whose density falls with its length, as exp(-‖z‖ / b): the K-norm mechanism of Hardt and Talwar (2010).

In d dimensions its length is Gamma(d, b), and its direction is independent of that and lies evenly on the unit ball's
surface. By the triangle inequality a move Δ costs ‖Δ‖ / b. The round ball and the cube are tried.
"""

import math

import numpy as np
from scipy.special import chdtri, digamma, gammainc, ndtr, polygamma

from audit_core.arrays import Floats
from audit_core.threads import loaded
from audit_core.tracer.in_host import terms
from audit_core.tracer.rules.noise_law import NoiseLaw, are_alike, are_independent

_MOST_VALUES = 4  # with more, the samples could not tell a length of Gamma(d - 1), which has no bound
_FIT_LEVEL = 1e-4
_DEVIATIONS = 4.25  # so each end of the interval of scales misses once in 90,000 times
_UNBOUNDED_FROM = 35  # scales


def _as_uniform(samples: Floats, norm: float, scale: float) -> Floats:
    """By sample: its length, and its direction with a new length. All are independent and uniform under that law."""
    count, size = samples.shape
    lengths, chances = np.linalg.norm(samples, norm, axis=1, keepdims=True), np.random.default_rng(0).random((count, 1))
    if norm == 2:
        places = ndtr(samples / lengths * np.sqrt(chdtri(size, chances)))
    else:
        places = (1 + samples / lengths * chances ** (1 / size)) / 2
    return np.hstack([gammainc(size, lengths / scale), places])


def _misfit_of_lengths(samples: Floats, norm: float) -> float:
    """In standard errors: of the Gamma law's shape, or of a tie between the length and how near an axis it points.

    The usual faults show in these long before they show in the distribution function.
    """
    count, size = samples.shape
    lengths = np.linalg.norm(samples, norm, axis=1)
    spread = np.log(lengths / lengths.mean()).mean() - digamma(size) + math.log(size)
    tie = np.corrcoef(np.log(lengths), abs(samples).max(axis=1) / np.linalg.norm(samples, axis=1))[0, 1]
    return float(max(abs(spread) / math.sqrt(polygamma(1, size) - 1 / size), abs(tie)) * math.sqrt(count))


def _law(samples: Floats, tilted: Floats, norm: float) -> NoiseLaw | None:
    scale = float(np.linalg.norm(samples, norm, axis=1).mean() / samples.shape[1])
    uniform = _as_uniform(samples, norm, scale)
    level = min(loaded("scipy.stats").kstest(each.ravel(), "uniform").pvalue for each in np.split(uniform, [1], axis=1))
    is_cut_off = np.linalg.norm(tilted, norm, axis=1).max() < _UNBOUNDED_FROM * scale
    is_fit = level > _FIT_LEVEL and _misfit_of_lengths(samples, norm) < _DEVIATIONS
    if is_cut_off or not (is_fit and are_independent(uniform - 0.5) and are_alike(uniform - 0.5)):
        return None
    margin = math.exp(_DEVIATIONS / math.sqrt(samples.size))
    return NoiseLaw(
        family=terms.LAPLACE, scales=(scale / margin, scale * margin), is_whole=False, reach=None, norm=norm
    )


def fitted_law(samples: Floats, tilted: Floats) -> NoiseLaw | None:
    """Both are by fit and place. `tilted` are those for which every draw lay far out."""
    tilted = tilted[np.isfinite(tilted).all(axis=1)]
    if not (1 < samples.shape[1] <= _MOST_VALUES and len(tilted) and np.isfinite(samples).all() and samples.all()):
        return None
    return _law(samples, tilted, 2) or _law(samples, tilted, math.inf)
