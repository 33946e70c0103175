"""Altering the outcomes of one site's noisy steps, to learn what the rest of the fit makes of them."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from . import terms
from .events import Addition
from .fit import Fit
from .parts import SCALE

# In units of the noise's scale.
_SIZES = {
    terms.TINY: 1e-4,
    terms.TINY_COMMON: 1e-4,
    terms.LARGE: 6,
    terms.COMMON: 6,
    terms.VEILED: 20,
    terms.SCATTERED: 1,
    terms.HIGH: 20,
    terms.LOW: -20,
    terms.ALL_HIGH: 50,
}


def offsets(record: Fit, shifts: dict[int, Any], sites: list[int], how: str) -> dict[int, Any]:
    """What to add to each outcome. `shifts` says where the other table moved the inputs."""
    events = [event for event in record.events if isinstance(event, Addition) and event.site in sites]
    if how in (terms.HIGH, terms.LOW):
        events = [event for event in events if event.index in shifts]
    alike: dict[tuple[int, ...], list[Addition]] = defaultdict(list)
    for event in events:
        alike[event.outcome.shape].append(event)
    # One size for all, or sums and differences across the steps would change.
    size = _SIZES[how] * max(float(abs(event.parts[..., SCALE]).max()) for event in events)
    found = {}
    for shape, group in alike.items():
        pattern: Any = np.ones((len(group), *shape))
        if how in (terms.TINY, terms.LARGE):
            pattern = _summing_to_zero(np.array([shifts.get(event.index, np.zeros(shape)) != 0 for event in group]) * 1)
        elif how == terms.SCATTERED:
            pattern = record.rng.integers(1, 30, pattern.shape)
        elif how == terms.VEILED:
            pattern = record.rng.integers(-3, 4, pattern.shape) * 2 + 1
        for event, own in zip(group, pattern, strict=True):
            is_whole = event.outcome.dtype.kind != "f"
            found[event.index] = own * (round(size) if is_whole else size)
    return found


def offset_of_one(record: Fit, index: int, place: int, size: float) -> dict[int, Any]:
    """What to add to one value of one outcome, in units of its noise.

    Nothing if this record's path lacks that value.
    """
    event = record.events[index] if index < len(record.events) else None
    if not isinstance(event, Addition) or place >= event.outcome.size:
        return {}
    amount = size * abs(event.parts.reshape(-1, 4)[place, SCALE])
    offset = np.zeros(event.outcome.shape, dtype=float if event.outcome.dtype.kind == "f" else int)
    offset.flat[place] = amount if event.outcome.dtype.kind == "f" else round(amount)
    return {index: offset}


def _summing_to_zero(pattern: Any) -> Any:
    """Along every axis where that leaves something. Code that uses only sums of the noisy values will not notice."""
    for axis in range(pattern.ndim):
        if (differences := pattern - np.roll(pattern, 1, axis)).any():
            pattern = differences
    return pattern
