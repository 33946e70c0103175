"""The events worth betting on. Each says that one feature lies in an interval; a missing one never does."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from audit_core.arrays import Bools, Floats, Ints

ABOVE, BELOW, BETWEEN, EQUAL, EXISTS = range(5)
_WEIGHTS = np.array([1, 1, 2, 1, 2])


@dataclass(frozen=True)
class Events:
    column: Ints
    kind: Ints
    low: Floats
    high: Floats
    outs: Ints  # how often each happened
    ins: Ints
    log_prior: Floats

    def take(self, chosen: Ints | Bools) -> "Events":
        return Events(*(values[chosen] for values in vars(self).values()))

    def happen(self, values: Floats) -> Bools:
        """By run and event."""
        picked = values[:, self.column]
        return (picked >= self.low) & (picked <= self.high)


@lru_cache(maxsize=256)
def _ranks(runs: int) -> Ints:
    """Evenly spread in the middle, and doubling from each end."""
    tail = np.append(2 ** np.arange(max(1, (runs // 12).bit_length())), np.linspace(0, runs / 2, 7)[1:]).astype(int) - 1
    tail = np.unique(np.clip(tail, 0, None))
    return np.concatenate([tail, runs - 2 - tail[::-1]])


def events_in(outs: Floats, ins: Floats) -> Events:
    """From runs by features, as many on each side. Thresholds lie halfway between neighbouring values."""
    pooled = np.ascontiguousarray(np.vstack([outs, ins]).T)
    varied = np.flatnonzero(~((pooled == pooled[:, :1]).all(axis=1) | np.isnan(pooled).all(axis=1)))
    order = np.argsort(pooled[varied], axis=1)  # NaN last
    ordered, runs = np.take_along_axis(pooled[varied], order, axis=1), pooled.shape[1]
    members = np.pad((order >= len(outs)).cumsum(axis=1), ((0, 0), (1, 0)))
    present = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    # An interval is a range of places in that order, and never parts equal values.
    places, parts = (
        np.arange(runs + 1),
        np.pad(ordered[:, 1:] != ordered[:, :-1], ((0, 0), (1, 1)), constant_values=True),
    )
    starts = np.maximum.accumulate(np.where(parts, places, 0), axis=1)
    stops = np.minimum.accumulate(np.where(parts, places, runs)[:, ::-1], axis=1)[:, ::-1]
    ranks = _ranks(runs)
    start, stop = np.minimum(starts[:, ranks], present), np.minimum(stops[:, ranks + 1], present)
    half, nothing = len(ranks) // 2, np.zeros_like(present)
    tied, gaps = stop - start > 1, present < runs
    spans = {
        ABOVE: (np.hstack([stop, np.where(tied, start, 0)]), present),
        BELOW: (nothing, np.where(gaps, stop, 0)),
        BETWEEN: (stop[:, : half - 1], stop[:, :half:-1]),
        EQUAL: (start, np.where(tied, stop, 0)),
        EXISTS: (nothing, np.where(gaps, present, 0)),
    }
    both = [np.broadcast_arrays(*span) for span in spans.values()]
    first, last = (np.hstack(ends) for ends in zip(*both, strict=True))
    row = np.broadcast_to(np.arange(len(varied))[:, np.newaxis], first.shape)
    kind = np.broadcast_to(np.repeat(list(spans), [each[0].shape[1] for each in both]), first.shape)
    # Without gaps, the lowest values are only the complement of the rest.
    useful = (last > first) & ((first > 0) | gaps)
    row, kind, first, last = (each[useful] for each in (row, kind, first, last))
    _, unique = np.unique((row.astype(np.int64) * (runs + 1) + first) * (runs + 1) + last, return_index=True)
    row, kind, first, last = (each[unique] for each in (row, kind, first, last))
    lowest, highest = first == 0, last == present[row, 0]
    kind = np.select([lowest & highest, highest, lowest], [EXISTS, ABOVE, BELOW], kind)
    low = np.where(lowest, -np.inf, _halfway(ordered[row, first], ordered[row, first - 1]))
    high = np.where(highest, np.inf, _halfway(ordered[row, last - 1], ordered[row, np.minimum(last, runs - 1)]))
    low, high = (np.where(kind == EQUAL, ordered[row, first], end) for end in (low, high))
    within = members[row, last] - members[row, first]
    share = (last - first) / runs
    prior = _WEIGHTS[kind] * np.sqrt(share * (1 - share))
    prior /= np.bincount(row, prior)[row] * len(varied)
    return Events(varied[row], kind, low, high, last - first - within, within, np.log(prior))


def _halfway(inside: Floats, outside: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        middle = inside / 2 + outside / 2
    return np.where(np.isfinite(middle) & (middle != outside), middle, inside)
