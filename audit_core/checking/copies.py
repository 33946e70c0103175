"""The attack by copies: which real row each synthetic row was made from, if any."""

from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Bools, Floats, Ints
from audit_core.checking import neighbours
from audit_core.checking.pool import Coded, Pool

_CANDIDATES = 3  # from each tree
_NEAR = 1 / 3  # a near copy is at most this far from its row, as a share of its distance from any other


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


def find_copies(pool: Pool, rng: np.random.Generator) -> Copies:
    """Score each real row by how much better some synthetic row agrees with it than with any other real row."""
    real_ids, synthetic_ids = pool.identities
    _, distinct, repeats = np.unique(real_ids, return_index=True, return_counts=True)
    _, asking = np.unique(synthetic_ids, return_index=True)
    points = neighbours.points_of(pool, rng)
    found = neighbours.candidates(points, pool.real_rows + asking, distinct, _CANDIDATES, rng)
    # The trees may miss a neighbour, but an exact copy must never be missed. Real rows have the first identities.
    is_exact = synthetic_ids[asking] < len(distinct)
    equal = np.full(len(asking), -1)
    equal[is_exact] = distinct[synthetic_ids[asking[is_exact]]]
    found = np.column_stack([equal, np.where(found == equal[:, np.newaxis], -1, found)])
    distances = neighbours.distances_to(points, pool.real_rows + asking, found)
    del points

    found, distances = _nearest(found, distances)
    agreement = np.zeros(found.shape)
    for column in pool.columns:
        synthetic = np.broadcast_to(column.synthetic[asking, np.newaxis], found.shape)
        agreement += _surprise(column, column.real[found], synthetic)
    agreement[found < 0] = 0

    each, best = np.arange(len(asking)), agreement.argmax(axis=1)
    source, highest, distance = found[each, best], agreement[each, best], distances[each, best]
    agreement[each, best], distances[each, best] = 0, np.inf
    strength = highest + (highest - agreement.max(axis=1))
    is_near = (distance < _NEAR * distances.min(axis=1)) & np.isfinite(distances.min(axis=1))

    # Each distinct real row keeps its best match: an exact copy if it has one, and else the strongest.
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
        is_near=has_match & is_near[match] & ~is_exact[match],
    )


def _nearest(found: Ints, distances: Floats) -> tuple[Ints, Floats]:
    """Only the nearest few are worth comparing column by column."""
    order = np.argsort(distances, axis=1, kind="stable")[:, : 2 * _CANDIDATES]
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(distances, order, axis=1)
