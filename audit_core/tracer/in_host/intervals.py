"""A choice among intervals and then a uniform point in the chosen one are a single draw of that point.

The intervals follow the data, so a replay holds the point, and finds the interval that has it on its own table.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from . import sites
from .containers import numbers_in
from .events import Point
from .fit import Fit


def _arrays(count: int) -> dict[str, Any]:
    """The running code's variables that are long enough to bound so many intervals."""
    found = {}
    for name, value in sites.variables():
        is_sized = isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0
        if is_sized and len(value) >= count and (array := numbers_in(value)) is not None:
            found[name] = array.astype(float)
    return found


def _bounds(count: int) -> dict[str, tuple[Any, Any]]:
    """Each way to read the variables as lower and upper ends, by their names. The likeliest is first."""
    arrays = _arrays(count)
    ways = {name: (array[:-1], array[1:]) for name, array in arrays.items() if array.shape == (count + 1,)}
    sorted_arrays = {name: array for name, array in arrays.items() if array.ndim == 1 and (np.diff(array) >= 0).all()}
    for name, array in sorted_arrays.items():  # of which the intervals of no width were left out
        if len(edges := np.unique(array)) == count + 1:
            ways[f"{name} without ties"] = edges[:-1], edges[1:]
    ways |= {name: tuple(array.T) for name, array in arrays.items() if array.shape == (count, 2)}
    columns = {name: array for name, array in arrays.items() if array.shape == (count,)}
    for first, lows in columns.items():
        for second, other in columns.items():
            ways |= {f"{first} to {second}": (lows, other), f"{first} plus {second}": (lows, lows + other)}
    return {
        name: (lows, highs)
        for name, (lows, highs) in ways.items()
        if (lows <= highs).all() and (lows < highs).any() and (highs[:-1] <= lows[1:] + 1e-12 * abs(lows[1:])).all()
    }


def chosen(fit: Fit, weights: Any, position: int, least: float, draws: set[int], stream: Any = None) -> int:
    """The interval that the code goes on with. `position` is the one that it drew."""
    ways, name = _bounds(len(weights)), fit.plan.bounds.get(sites.here(), "")
    event = Point(weights=weights, least=least, bounds=ways.get(name), ways=list(ways), stream=stream)
    fit.log(event)
    event.draws = {event.index, *draws}
    if event.bounds is None:
        return position
    lows, highs = event.bounds
    if (twin := fit.held_to(event)) and twin.outcome is not None:
        event.outcome = fit.plan.steered.get(twin.index, twin.outcome)
        position = min(int(np.searchsorted(highs, event.outcome, side="right")), len(highs) - 1)
    fit.interval = event, lows[position], highs[position]
    return position


def share_of_interval(fit: Fit, drawn: float) -> float:
    """Where in the chosen interval the point lies, from 0 to 1. `drawn` is where the code's own draw put it."""
    assert fit.interval
    (event, low, high), fit.interval = fit.interval, None
    if event.outcome is None:
        event.outcome = low + drawn * (high - low)
        return drawn
    return (event.outcome - low) / (high - low) if high > low else drawn


def pieces(event: Point) -> tuple[Any, Any, Any]:
    """The range cut at the ends of both tables' intervals: a point in each piece, and its weight on each table.

    An interval of no width that has a weight is a piece of its own.
    """
    both = (event.twin, event)
    ends = np.unique(np.concatenate([side for each in both for side in each.bounds]))
    middles, weights = (ends[:-1] + ends[1:]) / 2, []
    for each in both:
        lows, highs = each.bounds
        at = np.minimum(np.searchsorted(highs, ends[:-1], side="right"), len(highs) - 1)
        is_inside = (lows[at] <= ends[:-1]) & (ends[1:] <= highs[at])
        with np.errstate(all="ignore"):
            spread = np.where(is_inside, each.weights[at] * (np.diff(ends) / (highs[at] - lows[at])), 0)
        atoms = np.bincount(np.searchsorted(ends, lows), each.weights * (lows == highs), len(ends))
        weights.append(np.r_[spread, atoms])
    # An end that comes from an earlier point can differ in its last bits, which leaves a sliver on one table.
    is_sliver = np.r_[np.diff(ends) < 1e-11 * abs(ends).max(), np.zeros(len(ends), dtype=bool)]
    is_possible = weights[0] / weights[0].sum() + weights[1] / weights[1].sum() > np.where(is_sliver, 1e-6, 0)
    return np.r_[middles, ends][is_possible], weights[0][is_possible], weights[1][is_possible]
