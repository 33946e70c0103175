"""The permute-and-flip mechanism, which several libraries offer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import draws, steps, terms
from ..fit import Fit
from ..parts import new_parts


def permute_and_flip(fit: Fit, sample: Callable[[], Any], scores: Any, stream: draws.DrawStream | None = None) -> int:
    """`sample` gives a position, with the odds that its score is the greatest under standard exponential noise."""
    at = draws.other(fit, "permute-and-flip", sample, is_pick=True, least=None, stream=stream)
    parts = new_parts(len(fit.events) - 1, (1, len(scores)), shift=scores)
    return int(steps.maximum(fit, terms.EXPONENTIAL, parts, np.array([at]))[0])
