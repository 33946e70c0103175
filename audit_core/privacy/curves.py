"""Tradeoff curves: the least false-negative rate that a guarantee allows at each false-positive rate."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logit, ndtr, ndtri

from audit_core.arrays import Floats

# Any set of Rényi orders gives a valid curve; a finer one only lifts it slightly.
_ORDERS = 1 + np.r_[np.geomspace(1e-3, 0.3, 12), np.geomspace(0.35, 30, 48), np.geomspace(36, 1e6, 40)][:, np.newaxis]


def gdp_fnr(fpr: ArrayLike, *, mu: float) -> Floats:
    """The curve of μ-GDP: that of telling N(0, 1) from N(μ, 1) (Dong, Roth and Su)."""
    return ndtr(-ndtri(fpr) - mu)


def approx_fnr(fpr: ArrayLike, *, epsilon: float, delta: float) -> Floats:
    """The curve of (ε, δ)-DP: two straight lines, mirror images of each other (Kairouz, Oh and Viswanath)."""
    rates = np.asarray(fpr, dtype=float)
    steep = 1 - delta - math.exp(epsilon) * rates
    shallow = math.exp(-epsilon) * (1 - delta - rates)
    return np.maximum(0.0, np.maximum(steep, shallow))


def zcdp_fnr(fpr: ArrayLike, *, rho: float) -> Floats:
    """The curve of ρ-zCDP, which has no closed form.

    An attack's answer is a coin flip, with the FPR as its chance on one table and the TPR on the other. Bisection
    finds the highest TPR for which the two coins' Rényi divergence is at most ρα at every order α.

    riskcal has this curve too, and checks ours in the tests, but it raises for tiny ρ and
    returns FNR 1 at tiny FPR for large ρ, which would be a false alarm.
    """
    rates = np.asarray(fpr, dtype=float)
    out_logit = logit(np.clip(rates.ravel(), 1e-300, 1 - 1e-16))
    out_logs = log_expit(out_logit), log_expit(-out_logit)
    allowed, refused = out_logit, np.full_like(out_logit, 700.0)
    for _ in range(42):
        middle = (allowed + refused) / 2
        in_logs = log_expit(middle), log_expit(-middle)
        moments = np.maximum(_log_moment(in_logs, out_logs), _log_moment(out_logs, in_logs))
        fits = (moments <= rho * _ORDERS * (_ORDERS - 1)).all(axis=0)
        allowed, refused = np.where(fits, middle, allowed), np.where(fits, refused, middle)
    return expit(-refused).reshape(rates.shape)


def _log_moment(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> Floats:
    """(α − 1) times the Rényi divergence between two coins, each given by its two log-probabilities."""
    heads, tails = (q + _ORDERS * (p - q) for p, q in zip(first, second, strict=True))
    return np.logaddexp(heads, tails)


# Quadrature over FPR in (0, 1), even in probits so that it reaches far into both tails.
_PROBITS = np.linspace(-8.0, 8.0, 481)
FPR_NODES: Floats = ndtr(_PROBITS)
FPR_WEIGHTS: Floats = np.exp(-(_PROBITS**2) / 2) / np.exp(-(_PROBITS**2) / 2).sum()
