"""A choice that is drawn again until it is new.

It is made at once among the rest, as the loop would end by making it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import sites, terms
from .fit import Fit

_LEAST_CHANCE = 1e-6  # a longer run of old picks is not tried
_MOST_REPEATS = 20_000


def _earlier(fit: Fit, count: int) -> list[int]:
    picks = {int(np.sum(event.outcome)) for event in fit.events_at(terms.CHOICE, sites.here())}
    return sorted(pick for pick in picks if pick < count)


def of_the_rest(fit: Fit, weights: Any) -> Any:
    """The weights without those of this line's earlier picks, unless that leaves none."""
    rest = np.array(weights, dtype=float)
    rest[_earlier(fit, len(rest))] = 0
    return rest / rest.sum() if rest.any() else weights


def old_pick(fit: Fit, weights: Any) -> int | None:
    """One to give the code first, in a replay that tests whether those have no effect. None once it has had enough."""
    if not fit.plan.repeats_picks or not (earlier := _earlier(fit, len(weights))):
        return None
    chance = float(np.sum(weights[earlier]) / np.sum(weights))
    needed = math.log(_LEAST_CHANCE) / math.log(min(max(chance, _LEAST_CHANCE), 1 - 1e-9))
    if fit.old_picks < min(max(needed, len(earlier)), _MOST_REPEATS):
        fit.old_picks += 1
        return earlier[fit.old_picks % len(earlier)]
    fit.is_loop_untested |= needed > _MOST_REPEATS
    fit.old_picks = 0
    return None
