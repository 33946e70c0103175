"""The attacks that look at a few columns at a time: by rare values and combinations, and by density."""

import math
from itertools import combinations

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.questions.check.pool import Coded, Pool, joint_codes

_MOST_COMBINATIONS = 80  # of each width
_RARE_UP_TO = 5  # real rows
_WORD_WEIGHT = 4  # a generator may hit on a number by chance, but hardly on a word
_BINS = 16


def _combinations(columns: int, width: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """All ways to choose `width` columns or, if there are too many, some at random."""
    if math.comb(columns, width) <= _MOST_COMBINATIONS:
        return list(combinations(range(columns), width))
    drawn = (sorted(rng.choice(columns, width, replace=False).tolist()) for _ in range(_MOST_COMBINATIONS))
    return sorted(set(map(tuple, drawn)))


def _counts(real: Ints, synthetic: Ints) -> tuple[Ints, Ints]:
    """For each real row, how many real rows and how many synthetic ones have its code."""
    among_real = np.bincount(real)
    return among_real[real], np.bincount(synthetic, minlength=len(among_real))[real]


def _rare_and_shown(real: Ints, synthetic: Ints) -> Floats:
    holders, shown = _counts(real, synthetic)
    return np.where((shown > 0) & (holders <= _RARE_UP_TO), 1 / holders**2, 0)


def rare_scores(pool: Pool, rng: np.random.Generator) -> Floats:
    """How many of a row's rare values, and rare combinations of two or three, the synthetic table has too."""
    scores = np.zeros(pool.real_rows)
    for column in pool.columns:
        weights = np.where(column.real < len(column.numbers), 1, _WORD_WEIGHT)
        scores += weights * _rare_and_shown(column.real, column.synthetic)
    for width in (2, 3):
        chosen = _combinations(len(pool.columns), width, rng)
        for places in chosen:
            codes = joint_codes([(pool.columns[at].real, pool.columns[at].synthetic) for at in places])
            scores += _rare_and_shown(*codes) * len(pool.columns) / len(chosen)
    return scores


def _binned(column: Coded) -> tuple[Ints, Ints]:
    bins = np.arange(column.size, dtype=np.int32)
    if np.count_nonzero(column.counts()[: len(column.numbers)]) > 1:
        bins[: len(column.numbers)] = np.unique((column.places() * _BINS).astype(int), return_inverse=True)[1]
    return bins[column.real], bins[column.synthetic]


def density_scores(pool: Pool, rng: np.random.Generator) -> Floats:
    """How much denser the synthetic table is round a row than the real rows are, over one, two and three columns."""
    binned = [_binned(column) for column in pool.columns]
    chosen = [places for width in (1, 2, 3) for places in _combinations(len(binned), width, rng)]
    scores = np.zeros(pool.real_rows)
    for places in chosen:
        holders, shown = _counts(*joint_codes([binned[at] for at in places]))
        expected = holders * pool.synthetic_rows / pool.real_rows
        scores += np.log((shown + 0.5) / (expected + 0.5))
    return scores / len(chosen)
