"""The staircase noise of Geng and Viswanath (2014). Its density falls by e^-ε at γ, 1 + γ and so on, in its width.

Like Laplace noise it has a scale, which is its width over ε. But a move costs ε for each width that it begins.
"""

from collections.abc import Sequence

import numpy as np

from audit_core.arrays import Floats
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges.charge import Charge

_FIRST_STEPS = np.linspace(0, 1, 1001)[1:, np.newaxis]  # γ
_EPSILONS = np.geomspace(0.05, 20, 400)


def first_step(values: Floats, width: float) -> float:
    """The γ at which the likelihood of these samples is greatest."""
    whole, parts = np.divmod(abs(values) / width, 1)
    falls = whole.sum() + len(values) - np.searchsorted(np.sort(parts), _FIRST_STEPS)
    likelihoods = -falls * _EPSILONS - len(values) * np.log(_FIRST_STEPS + 1 / np.expm1(_EPSILONS))
    return float(_FIRST_STEPS[likelihoods.max(axis=1).argmax(), 0])


def below(edges: Floats, scales: Floats, *, width: float, first: float) -> Floats:
    """Its distribution function, by scale and edge."""
    epsilons, sizes = width / scales[:, np.newaxis], abs(edges) / width
    stairs, parts = np.divmod(np.maximum(sizes - first, 0), 1)
    fall = np.exp(-epsilons)
    of_all_stairs = fall / -np.expm1(-epsilons)
    within = np.minimum(sizes, first) + of_all_stairs * (1 - fall**stairs) + fall ** (stairs + 1) * parts
    return (1 + np.sign(edges) * within / (first + of_all_stairs)) / 2


def charge(distances: Sequence[float], scales: Sequence[float], width: float) -> Charge:
    """It is exact under pure ε, and otherwise an upper end."""
    begun = np.ceil(np.array(distances) / width - 1e-9)
    return charges.pure((begun * width / np.array(scales)).tolist())
