"""The attack by copies: which real row each synthetic row was made from, if any.

Matches are first weighed by how rare their agreement is. The surest then show how much each column was blurred, by
jitter or by rounding, and all are weighed again with that in mind. Neither step knows who is a member.
"""

from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Bools, Floats, Ints
from audit_core.questions.check import neighbours
from audit_core.questions.check.pool import Coded, Pool

_TREES = 6
_CANDIDATES = 3  # from each tree
_NEAR = 1 / 3  # a near copy is at most this far from its row, as a share of its distance from any other
_SUREST = 64  # matches, from which the blur of each column is read
_USUAL_BLUR = 0.8  # the quantile of their differences that counts as one unit
_FINEST_BLUR = 1e-3  # of the range that holds most of a column
_MOST_COST = 6.0  # of one column, so that a copy with a changed value is still found
_LEAD_WEIGHT, _LEAD_OFFSET = 2, 10  # a match scores no more than its lead over the next best allows


@dataclass(frozen=True, eq=False)
class Copies:
    """Each array has one entry for each real row."""

    scores: Floats
    source_of: Ints  # the synthetic row that is most surely its copy, or −1 if none resembles it more than others
    is_exact: Bools
    is_near: Bools  # but not exact


def _surprise(column: Coded, real: Ints, synthetic: Ints) -> Floats:
    """For couples of codes: −log of the share of real rows that are at least as close to the synthetic value.

    So agreement counts for more on a rare value, and jitter or rounding costs only as much as it blurs.
    """
    counts, rows, numbers = column.counts(), len(column.real), len(column.numbers)
    as_close = np.where(real == synthetic, counts[real], rows)
    differing = (real != synthetic) & (real < numbers) & (synthetic < numbers)
    own, centre = real[differing], column.numbers[synthetic[differing]]
    mirrored = np.searchsorted(column.numbers, centre + (centre - column.numbers[own]))
    below = np.append(0, np.cumsum(counts[:numbers]))
    as_close[differing] = below[np.maximum(own + 1, mirrored)] - below[np.minimum(own, mirrored)]
    return np.log(rows / as_close)


def _cost(column: Coded, real: Ints, synthetic: Ints, surest: tuple[Ints, Ints]) -> Floats:
    """For couples of codes: how unlikely their difference is, if copies are blurred as the `surest` couples are."""
    cost = np.where(real == synthetic, 0, _MOST_COST)
    numbers = np.append(column.numbers, np.full(column.size - len(column.numbers), np.nan))
    sizes, gaps = np.abs(numbers[real]), np.abs(numbers[real] - numbers[synthetic])
    seen = ~np.isnan(gaps[surest])
    if not seen.any():
        return cost
    seen_sizes, seen_gaps = sizes[surest][seen], gaps[surest][seen]
    low, high = np.nanquantile(numbers[column.real], [0.05, 0.95])
    finest = max(_FINEST_BLUR * (high - low), 1e-12)
    blur = np.maximum(np.quantile(seen_gaps, _USUAL_BLUR), finest)
    # Noise may grow with the number. That reading is taken if it explains the same differences with less blur.
    if seen_sizes.any() and (seen_gaps[seen_sizes == 0] <= finest).all():
        share = np.quantile(seen_gaps[seen_sizes > 0] / seen_sizes[seen_sizes > 0], _USUAL_BLUR)
        if np.log(np.maximum(share * seen_sizes, finest)).mean() < np.log(blur):
            blur = np.maximum(share * sizes, finest)
    student = 4 * np.log1p((gaps / blur) ** 2 / 5)  # heavy tails, since the kind of noise is not known
    return np.where(np.isnan(gaps), cost, np.minimum(student, _MOST_COST))


def _lead(merits: Floats) -> tuple[tuple[Ints, Ints], Floats]:
    """Where each row has its greatest entry, and by how much that exceeds the next."""
    ordered = np.sort(merits, axis=1)
    return (np.arange(len(merits)), merits.argmax(axis=1)), ordered[:, -1] - ordered[:, -2]


def _candidates(pool: Pool, asking: Ints, distinct: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """For these synthetic rows, the nearest few of the `distinct` real ones and their distances. An equal one leads."""
    points = neighbours.points_of(pool, rng)
    found = neighbours.candidates(points, pool.real_rows + asking, distinct, rng, trees=_TREES, each=_CANDIDATES)
    # The trees may miss a neighbour, but an exact copy must never be missed. Real rows have the first identities.
    identities = pool.identities[1][asking]
    equal = np.where(identities < len(distinct), distinct[np.minimum(identities, len(distinct) - 1)], -1)
    found = np.column_stack([equal, np.where(found == equal[:, np.newaxis], -1, found)])
    distances = neighbours.distances_to(points, pool.real_rows + asking, found)
    order = np.argsort(distances, axis=1, kind="stable")[:, : 2 * _CANDIDATES]
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(distances, order, axis=1)


def _best_matches(pool: Pool, asking: Ints, found: Ints, is_exact: Bools) -> tuple[tuple[Ints, Ints], Floats]:
    """Which of those `found` each synthetic row matches best, and how strongly."""

    def couples(column: Coded) -> tuple[Ints, Ints]:
        return column.real[found], np.broadcast_to(column.synthetic[asking, np.newaxis], found.shape)

    agreement, cost = np.zeros((2, *found.shape))
    for column in pool.columns:
        agreement += _surprise(column, *couples(column))
    agreement[found < 0] = 0
    best, lead = _lead(agreement)
    surest = np.argsort(-(agreement[best] + lead), kind="stable")[:_SUREST]

    with np.errstate(over="ignore", invalid="ignore"):  # a huge difference costs the most, as an infinite one does
        for column in pool.columns:
            cost += _cost(column, *couples(column), (surest, best[1][surest]))
    cost[found < 0] = _MOST_COST * (len(pool.columns) + 1)
    best, lead = _lead(-cost)
    most = np.where(is_exact, np.inf, _LEAD_WEIGHT * lead + _LEAD_OFFSET)
    return best, np.clip(agreement[best] - cost[best], 0, most)


def find_copies(pool: Pool, rng: np.random.Generator) -> Copies:
    """Score each real row by how much better some synthetic row agrees with it than with any other real row."""
    real_ids, synthetic_ids = pool.identities
    _, distinct, repeats = np.unique(real_ids, return_index=True, return_counts=True)
    _, asking = np.unique(synthetic_ids, return_index=True)
    is_exact = synthetic_ids[asking] < len(distinct)
    found, distances = _candidates(pool, asking, distinct, rng)
    best, strength = _best_matches(pool, asking, found, is_exact)

    source, distance = found[best], distances[best]
    distances[best] = np.inf
    rival = distances.min(axis=1)
    is_near = (distance < _NEAR * rival) & np.isfinite(rival) & ~is_exact

    # Each distinct real row keeps one match: an exact copy if it has one, and else the strongest.
    order = np.lexsort((-strength, ~is_exact))
    order = order[source[order] >= 0]
    matched, first = np.unique(real_ids[source[order]], return_index=True)
    match_of = np.full(len(distinct), -1)
    match_of[matched] = order[first]
    match, has_match = match_of[real_ids], match_of[real_ids] >= 0
    return Copies(
        scores=np.where(has_match, strength[match] / repeats[real_ids], 0),  # only one of equal rows need be a member
        source_of=np.where(has_match, asking[match], -1),
        is_exact=has_match & is_exact[match],
        is_near=has_match & is_near[match],
    )
