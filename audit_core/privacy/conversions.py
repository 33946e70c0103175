"""Conversions among (ε, δ)-DP, ρ-zCDP and μ-GDP."""

import math
from collections.abc import Callable
from functools import lru_cache

from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri

from audit_core.errors import check_between, check_probability
from audit_core.limits import EPSILON_RANGE

# dpmm searches Rényi orders from 1.01 and ρ up to ε + 1. We audit its accounting, so we do the same.
_LEAST_ORDER = 1.01


def check_budget(*, epsilon: float, delta: float) -> None:
    """Raise an InputError unless ε lies in EPSILON_RANGE and δ strictly between 0 and 1."""
    check_between("ε (epsilon)", epsilon, *EPSILON_RANGE)
    check_probability("δ (delta)", delta)


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    return float(brentq(function, low, high, xtol=1e-300, rtol=1e-14, maxiter=1000))


def _log_delta_from_rho(rho: float, epsilon: float) -> float:
    """Canonne, Kamath and Steinke: δ = min over α of exp((α−1)(αρ−ε)) (1−1/α)^α / (α−1)."""

    def slope(order: float) -> float:
        return (2 * order - 1) * rho - epsilon + math.log1p(-1 / order)

    order = _LEAST_ORDER
    if slope(order) < 0:
        order = _root(slope, order, (epsilon + 1) / (2 * rho) + 2)
    return (order - 1) * (order * rho - epsilon) + order * math.log1p(-1 / order) - math.log(order - 1)


@lru_cache(maxsize=4096)
def rho_from_budget(*, epsilon: float, delta: float) -> float:
    """The largest ρ whose zCDP guarantee implies (ε, δ)-DP, by the conversion of Canonne, Kamath and Steinke."""
    check_budget(epsilon=epsilon, delta=delta)

    def excess(rho: float) -> float:
        return _log_delta_from_rho(rho, epsilon) - math.log(delta)

    if excess(epsilon + 1) <= 0:
        return epsilon + 1.0
    return _root(excess, 1e-14, epsilon + 1)


def epsilon_from_rho(*, rho: float, delta: float) -> float:
    """The smallest ε that ρ-zCDP implies at δ, by the conversion of Canonne, Kamath and Steinke."""
    check_between("ρ (rho)", rho, 0, 1e4)
    check_probability("δ (delta)", delta)
    if rho == 0:
        return 0.0
    return _least_epsilon(lambda epsilon: _log_delta_from_rho(rho, epsilon), delta)


def mu_from_rho(rho: float) -> float:
    """The μ of Gaussian noise that spends this ρ. As a guarantee it holds only where every step is Gaussian."""
    return math.sqrt(2 * rho)


def rho_from_mu(mu: float) -> float:
    """The ρ that μ-GDP implies. Unlike the reverse conversion, it holds for any mechanism."""
    return mu**2 / 2


def _log_delta_from_mu(mu: float, epsilon: float) -> float:
    """δ = Φ(μ/2 − ε/μ) − e^ε Φ(−μ/2 − ε/μ), in logs because both terms underflow."""
    first = log_ndtr(mu / 2 - epsilon / mu)
    gap = epsilon + log_ndtr(-mu / 2 - epsilon / mu) - first
    return float(first + math.log(max(-math.expm1(min(gap, 0.0)), 1e-300)))


def delta_from_mu(*, mu: float, epsilon: float) -> float:
    """The least δ for which a μ-GDP mechanism is (ε, δ)-DP, by the formula of Dong, Roth and Su."""
    return math.exp(_log_delta_from_mu(mu, epsilon)) if mu > 0 else 0.0


def mu_from_budget(*, epsilon: float, delta: float) -> float:
    """The direct μ: that of the Gaussian mechanism which is exactly (ε, δ)-DP."""
    check_budget(epsilon=epsilon, delta=delta)
    return _root(lambda mu: _log_delta_from_mu(mu, epsilon) - math.log(delta), epsilon / 100, 100)


def epsilon_from_mu(*, mu: float, delta: float) -> float:
    """The ε of a Gaussian curve with this μ. It says nothing about a curve of another shape."""
    check_between("μ (mu)", mu, 0, 1e6)
    check_probability("δ (delta)", delta)
    if mu == 0:
        return 0.0
    return _least_epsilon(lambda epsilon: _log_delta_from_mu(mu, epsilon), delta)


def _least_epsilon(log_delta: Callable[[float], float], delta: float) -> float:
    """The least ε at which `log_delta`, a falling function of ε, has come down to log δ."""
    target = math.log(delta)
    if log_delta(0.0) <= target:
        return 0.0
    high = 1e-6
    while log_delta(high) > target:
        high *= 4
    return _root(lambda epsilon: log_delta(epsilon) - target, 0.0, high)


def accuracy_from_mu(mu: float) -> float:
    """How often the best attacker is right when in and out are equally likely.

    Between N(0, 1) and N(μ, 1) the best threshold lies halfway, so that is Φ(μ/2).
    """
    return float(ndtr(mu / 2))


def mu_from_accuracy(accuracy: float) -> float:
    """The μ at which the best attacker is right this often: the inverse of `accuracy_from_mu`."""
    return float(2 * ndtri(accuracy))
