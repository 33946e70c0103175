"""Rows that are alike, found without comparing every row with every other.

Each row becomes a point. The points are halved again and again along random directions, and only those that end in
the same cell are compared. Several such trees make up for the neighbours that one of them parts.
"""

from collections.abc import Iterator

import numpy as np

from audit_core.arrays import Array, Ints
from audit_core.questions.check.pool import Pool

_DIMENSIONS = 64
_CELL_ROWS = 1500
_MOST_DIRECTIONS = 1024  # words beyond this many share theirs
_CACHED_ROWS = 1024  # their points fit into the processor's cache
_WORD_LENGTH = 0.35  # two different words are then as far apart as numbers that have half of the rows between them


def points_of(pool: Pool, rng: np.random.Generator) -> Array:
    """One point for each real row, and then for each synthetic one. Numbers count by their rank."""
    points = np.zeros((pool.real_rows + pool.synthetic_rows, _DIMENSIONS), dtype=np.float32)
    for column in pool.columns:
        words = column.size - len(column.numbers)
        directions = rng.standard_normal((1 + min(words, _MOST_DIRECTIONS), _DIMENSIONS), dtype=np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        direction_of = np.append(np.zeros(len(column.numbers), int), 1 + np.arange(words) % _MOST_DIRECTIONS)
        length_of = np.append(column.places() - 0.5, np.full(words, _WORD_LENGTH)).astype(np.float32)
        codes = np.concatenate([column.real, column.synthetic])
        for start in range(0, len(codes), _CACHED_ROWS):
            block = codes[start : start + _CACHED_ROWS]
            points[start : start + _CACHED_ROWS] += directions[direction_of[block]] * length_of[block, np.newaxis]
    return points


def _halves(points: Array, rows: Ints, direction: Array) -> tuple[Ints, Ints]:
    """In linear time. Both keep the order of the rows, so that memory is read from front to back."""
    blocks = (rows[start : start + _CACHED_ROWS] for start in range(0, len(rows), _CACHED_ROWS))
    heights, half = np.concatenate([points.take(block, axis=0) @ direction for block in blocks]), len(rows) // 2
    middle = np.partition(heights, half)[half]
    is_low = heights < middle
    is_low[np.flatnonzero(heights == middle)[: half - np.count_nonzero(is_low)]] = True
    return rows[is_low], rows[~is_low]


def cells_of(points: Array, rows: Ints, most_rows: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Every cell of one tree over these `rows`, from the whole down to those of at most `most_rows`."""
    yield rows
    if len(rows) > most_rows:
        one, other = points[rng.choice(rows, 2, replace=False)]
        # A little noise gives a direction even if the two points are equal.
        direction = one - other + 1e-3 * rng.standard_normal(points.shape[1], dtype=np.float32)
        for half in _halves(points, rows, direction):
            yield from cells_of(points, half, most_rows, rng)


def candidates(points: Array, asking: Ints, among: Ints, rng: np.random.Generator, *, trees: int, each: int) -> Ints:
    """For each row that is `asking`, the nearest few of those `among`, `each` from every tree. −1 fills the gaps.

    A row is never its own neighbour.
    """
    rows = np.union1d(asking, among)
    trees = trees if len(rows) > _CELL_ROWS else 1
    found = np.full((len(points), trees * each), -1, dtype=np.int32)
    asks, answers = np.zeros((2, len(points)), dtype=bool)
    asks[asking], answers[among] = True, True
    for tree in range(trees):
        for cell in cells_of(points, rows, _CELL_ROWS, rng):
            if len(cell) > _CELL_ROWS:
                continue
            first, second = cell[asks[cell]], cell[answers[cell]]
            # The squared distances, less a term that is the same along each row.
            distances = np.square(points[second]).sum(axis=1) - 2 * points[first] @ points[second].T
            distances[answers[first], np.flatnonzero(asks[second])] = np.inf
            for place in range(min(each, len(second))):
                nearest = np.arange(len(first)), distances.argmin(axis=1)
                found[first, tree * each + place] = np.where(np.isfinite(distances[nearest]), second[nearest[1]], -1)
                distances[nearest] = np.inf
    return _without_repeats(found[asking])


def _without_repeats(found: Ints) -> Ints:
    found = np.sort(found, axis=1)
    found[:, 1:][found[:, 1:] == found[:, :-1]] = -1
    return found


def distances_to(points: Array, asking: Ints, found: Ints) -> Array:
    """From each row that is `asking` to each of its `found` candidates; infinite in the gaps."""
    own = points[asking]
    distances = np.column_stack([np.linalg.norm(own - points[others], axis=1) for others in found.T])
    return np.where(found >= 0, distances, np.inf)
