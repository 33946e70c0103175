"""The events worth betting on. Each says that one feature lies in an interval; a missing one never does."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np

from audit_core.arrays import Bools, Floats, Ints


class Interval(IntEnum):
    """The kind of an event. The values stand in arrays."""

    ABOVE = 0
    BELOW = 1
    BETWEEN = 2
    EQUAL = 3
    EXISTS = 4


_WEIGHTS = np.array([1, 1, 2, 1, 2])  # by Interval


@dataclass(frozen=True)
class Events:
    """Events as parallel arrays. Each says that the feature in `column` lies from `low` to `high`, both included."""

    column: Ints
    kind: Ints  # an Interval
    low: Floats
    high: Floats
    outs: Ints  # how often each happened
    ins: Ints
    log_prior: Floats

    def take(self, chosen: Ints | Bools) -> "Events":
        """The events that these positions, or this mask, pick."""
        return Events(*(values[chosen] for values in vars(self).values()))

    def happen(self, values: Floats) -> Bools:
        """Whether each event happens in each run: an array by run and event, from `values` by run and feature."""
        picked = values[:, self.column]
        return (picked >= self.low) & (picked <= self.high)


@lru_cache(maxsize=256)
def _ranks(runs: int) -> Ints:
    """The places at which sorted values are cut: evenly spread in the middle, and doubling from each end."""
    doubling = 2 ** np.arange(max(1, (runs // 12).bit_length()))
    even = np.linspace(0, runs / 2, 7)[1:]
    lower_half = np.unique(np.clip(np.append(doubling, even).astype(int) - 1, 0, None))
    return np.concatenate([lower_half, runs - 2 - lower_half[::-1]])


def events_in(outs: Floats, ins: Floats) -> Events:
    """The events that these runs suggest, with how often each happened on each side.

    `outs` and `ins` are arrays by run and feature, with as many runs on each side. Thresholds lie halfway between
    neighbouring values. Every feature that varies has the same prior weight, which its events share.
    """
    pooled = np.ascontiguousarray(np.vstack([outs, ins]).T)  # by feature and run
    runs = pooled.shape[1]
    constant = (pooled == pooled[:, :1]).all(axis=1) | np.isnan(pooled).all(axis=1)
    varied = np.flatnonzero(~constant)
    order = np.argsort(pooled[varied], axis=1)  # NaN last
    ordered = np.take_along_axis(pooled[varied], order, axis=1)
    present = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    row, kind, first, last = _intervals(ordered, present)

    lowest, highest = first == 0, last == present[row, 0]
    kind = np.select([lowest & highest, highest, lowest], [Interval.EXISTS, Interval.ABOVE, Interval.BELOW], kind)
    low = np.where(lowest, -np.inf, _halfway(ordered[row, first], ordered[row, first - 1]))
    high = np.where(highest, np.inf, _halfway(ordered[row, last - 1], ordered[row, np.minimum(last, runs - 1)]))
    low, high = (np.where(kind == Interval.EQUAL, ordered[row, first], end) for end in (low, high))

    members_before = np.pad((order >= len(outs)).cumsum(axis=1), ((0, 0), (1, 0)))
    within = members_before[row, last] - members_before[row, first]
    share = (last - first) / runs
    prior = _WEIGHTS[kind] * np.sqrt(share * (1 - share))
    prior /= np.bincount(row, prior)[row] * len(varied)
    return Events(varied[row], kind, low, high, last - first - within, within, np.log(prior))


def _intervals(ordered: Floats, present: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The distinct ranges of places to try in each row of `ordered`. None of them parts equal values.

    A row holds one feature's sorted values, of which the first `present` are not NaN. Each range comes back as its
    row, its kind of event, its first place and the place after its last.
    """
    features, runs = ordered.shape
    # For each place, where the stretch of equal values around it starts and stops.
    places = np.arange(runs + 1)
    changes = np.pad(ordered[:, 1:] != ordered[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    starts = np.maximum.accumulate(np.where(changes, places, 0), axis=1)
    stops = np.minimum.accumulate(np.where(changes, places, runs)[:, ::-1], axis=1)[:, ::-1]

    ranks = _ranks(runs)
    start, stop = np.minimum(starts[:, ranks], present), np.minimum(stops[:, ranks + 1], present)
    half, nothing = len(ranks) // 2, np.zeros_like(present)
    tied, gaps = stop - start > 1, present < runs
    spans = {
        Interval.ABOVE: (np.hstack([stop, np.where(tied, start, 0)]), present),
        Interval.BELOW: (nothing, np.where(gaps, stop, 0)),
        Interval.BETWEEN: (stop[:, : half - 1], stop[:, :half:-1]),
        Interval.EQUAL: (start, np.where(tied, stop, 0)),
        Interval.EXISTS: (nothing, np.where(gaps, present, 0)),
    }
    both = [np.broadcast_arrays(*span) for span in spans.values()]
    first, last = (np.hstack(ends) for ends in zip(*both, strict=True))
    row = np.broadcast_to(np.arange(features)[:, np.newaxis], first.shape)
    kind = np.broadcast_to(np.repeat(list(spans), [each[0].shape[1] for each in both]), first.shape)

    # Without gaps, the lowest values are only the complement of the rest.
    useful = (last > first) & ((first > 0) | gaps)
    row, kind, first, last = (each[useful] for each in (row, kind, first, last))
    identity = (row.astype(np.int64) * (runs + 1) + first) * (runs + 1) + last
    _, unique = np.unique(identity, return_index=True)
    return row[unique], kind[unique], first[unique], last[unique]


def _halfway(inside: Floats, outside: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        middle = inside / 2 + outside / 2
    return np.where(np.isfinite(middle) & (middle != outside), middle, inside)
