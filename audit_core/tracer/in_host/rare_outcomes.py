"""Sending a fit down paths that chance seldom takes.

The first event at each site lists the outcomes that are worth a try. A later fit can then force one of them on the
events at that site.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from . import sites
from .containers import refilled
from .events import Draw, Event
from .fit import Fit

_FEW_OUTCOMES = 8  # so many are all tried
_MOST_CONSTANTS = 6
_NEAR_AN_END = 1e-9


def _forced(fit: Fit, event: Event, alternatives: Callable[[], list[int]]) -> int | None:
    """The alternative that the plan forces on this event, if any. Only so many are, so that every loop ends."""
    if event.turn == 0 and not fit.record:
        event.alternatives = alternatives()
    alternative, turns = fit.plan.forced.get(event.site, (None, 0))
    return alternative if event.turn < turns else None


def comparison(fit: Fit, event: Event, result: Any, is_open: Any = True) -> Any:
    """`result` holds booleans. `is_open` says which of them could have come out the other way."""
    sides = np.asarray(result)
    wanted = _forced(fit, event, lambda: [int(sides.mean() <= 0.5)] if sides.size and np.any(is_open) else [])
    return result if wanted is None else refilled(result, np.where(is_open, bool(wanted), sides))


def uniform(fit: Fit, event: Event) -> float | None:
    """Where in its range a uniform number is forced to lie, from 0 to 1."""
    end = _forced(fit, event, lambda: [0, 1])
    return None if end is None else abs(end - _NEAR_AN_END)


def candidate(fit: Fit, event: Event, weights: Any, chosen: Any) -> int | None:
    """The position that a choice by weights is forced to give. An alternative is a rank, from the least likely."""

    def rarest_first() -> Any:
        order = np.argsort(weights, kind="stable")
        return order[weights[order] > 0]

    def alternatives() -> list[int]:
        tried = rarest_first()[: _FEW_OUTCOMES if np.size(chosen) == 1 and len(weights) <= _FEW_OUTCOMES else 1]
        return [rank for rank, position in enumerate(tried) if np.any(chosen != position)]

    rank = _forced(fit, event, alternatives)
    return int(rarest_first()[rank]) if rank is not None and rank < len(rarest_first()) else None


def _constants() -> list[int]:
    """The whole numbers that are written in the running function, against which a draw may be held."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in sites.audited_files:
        frame = frame.f_back
    return [each for each in frame.f_code.co_consts if type(each) is int] if frame else []


def whole_numbers(fit: Fit, event: Draw, drawn: Any, least: int) -> Any:
    """`drawn` are any of the event's `population` of numbers from `least` on, or counts if it has no population."""
    possible = range(least, least + (event.population or 2))

    def alternatives() -> list[int]:
        tried = [possible[0], possible[-1]]
        if np.size(drawn) == 1:
            written = [each for each in _constants() if each in possible][:_MOST_CONSTANTS]
            written += [each + 1 for each in written if each + 1 in possible]  # just inside a range
            tried += written if event.population > _FEW_OUTCOMES else possible
        return [each for each in dict.fromkeys(tried) if np.any(np.asarray(drawn) != each)]

    wanted = _forced(fit, event, alternatives)
    if wanted is None or wanted not in possible:
        return drawn
    return refilled(drawn, np.full(np.shape(drawn), wanted))
