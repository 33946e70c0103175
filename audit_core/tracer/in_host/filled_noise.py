"""Arrays that begin as noise, and have the data added to them in place.

What will be added is not known at the draw. So the fit is run twice, and the first run tells it to the second.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from . import terms
from .events import Addition
from .fit import Fit
from .parts import SCALE, SHIFT


def is_filled(fit: Fit, array: Any) -> bool:
    """Whether the running line makes such an array."""
    return fit.is_at(fit.plan.filled) and isinstance(array, np.ndarray)


def announce(fit: Fit, event: Addition, site: int) -> Any:
    """Count what will be added as part of the step's input, and return it."""
    addend = fit.plan.addends.get((site, fit.calls_at(terms.ADDITION, site)))
    if addend is None or addend.shape != event.parts.shape[:-1]:
        return 0
    event.parts = np.array(event.parts)
    event.parts[..., SHIFT] += addend
    return addend


def addends(fit: Fit) -> dict[tuple[int, int], Any]:
    """Once it has ended: what was added to each such array, by site and turn."""
    return {(event.site, event.turn): array - start for event, array, start in fit.filled}


def check_outcomes(fit: Fit) -> None:
    """An array that did not end at its step's outcome was changed in some other way, and so was not held."""
    for event, array, _ in fit.filled:
        if not np.allclose(array, event.outcome, rtol=0, atol=1e-7 * abs(event.parts[..., SCALE]).max()):
            event.mismatch = event.mismatch or terms.PARAMETERS
