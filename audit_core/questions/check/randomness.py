"""Whether the holdout can have been split off at random. The synthetic table plays no part in this.

Groups and couples of rows are formed from the values alone. After a random split, the number of members in a group,
and the number of couples that the split parts, have known distributions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import gammaln, logsumexp, rel_entr

from audit_core.arrays import Array, Bools, Floats, Ints
from audit_core.game.bounds.one_run import Sizes, ways_to_hit
from audit_core.questions.check import neighbours
from audit_core.questions.check.pool import Coded, Pool

LEVEL = 0.001  # the chance that a random split is doubted
_SMALLEST_GROUP = 12
_TREES = 3
_MOST_DECIMALS = 6


class Sign(StrEnum):
    """How a split shows that it was not random."""

    RANGE = "range"  # a column's low or high values are on one side
    VALUE = "value"  # one value of a column is
    MISSING = "missing"  # its gaps are
    DIGITS = "digits"  # it is written more finely on one side
    SHARED = "shared"  # rows that share a value of it stay together, or are parted
    REGION = "region"  # a cluster of rows is on one side
    NEIGHBOURS = "neighbours"  # rows that are alike stay together, or are parted
    DUPLICATES = "duplicates"  # equal rows do
    PARTED_PERSON = "parted-person"  # somebody has rows on both sides


@dataclass(frozen=True)
class Imbalance:
    """One sign, with the chance that a random split shows one as strong anywhere."""

    sign: Sign
    column: str | None
    chance: float


def _two_sided(log_weights: Floats, at: int) -> float:
    smaller_tail = min(logsumexp(log_weights[: at + 1]), logsumexp(log_weights[at:]))
    return min(1.0, 2 * math.exp(smaller_tail - logsumexp(log_weights)))


def _chance_of_groups(rows: Ints, members: Array, sizes: Sizes) -> float:
    """Fisher's exact test of the most lopsided group, times the number of groups."""
    total = sizes.members + sizes.others
    tried = (rows >= _SMALLEST_GROUP) & (rows < total)
    if not tried.any():
        return 1.0
    rows, members, share = rows[tried], members[tried], sizes.members / total
    inside = rel_entr(members, rows * share) + rel_entr(rows - members, rows * (1 - share))
    rest, rest_members = total - rows, sizes.members - members
    outside = rel_entr(rest_members, rest * share) + rel_entr(rest - rest_members, rest * (1 - share))
    worst = np.argmax(inside + outside)
    possible, log_ways = ways_to_hit(sizes, int(rows[worst]))
    return len(rows) * _two_sided(log_ways, int(members[worst] - possible[0]))


def _chance_of_couples(first: Bools, second: Bools) -> float:
    """The exact test of how many couples are parted, given the members among them. No row is in two couples."""
    couples, members = len(first), int(first.sum() + second.sum())
    parted = np.arange(members % 2, min(members, 2 * couples - members) + 1, 2)
    both = (members - parted) // 2
    log_ways = parted * math.log(2) - gammaln(parted + 1) - gammaln(both + 1) - gammaln(couples - parted - both + 1)
    return _two_sided(log_ways, int(np.sum(first != second)) // 2)


def _chance_of_equals(codes: Ints, is_member: Bools) -> float:
    """Rows with equal codes are coupled in their order, which is random."""
    order = np.argsort(codes, kind="stable")
    ordered = codes[order]
    place_in_group = np.arange(len(codes)) - np.searchsorted(ordered, ordered)
    seconds = np.flatnonzero(place_in_group % 2 == 1)
    return _chance_of_couples(is_member[order[seconds - 1]], is_member[order[seconds]])


def _ends(rows: Ints, members: Array) -> tuple[Ints, Array]:
    """Given the counts for each value in rising order: groups of the lowest values and of the highest, of all sizes."""
    groups = []
    for direction in (1, -1):
        rows_so_far, members_so_far = np.cumsum(rows[::direction]), np.cumsum(members[::direction])
        wanted = rows.sum() / np.sqrt(2) ** np.arange(2, 40)
        cuts = np.unique(np.searchsorted(rows_so_far, wanted))
        groups.append((rows_so_far[cuts], members_so_far[cuts]))
    return np.concatenate([group[0] for group in groups]), np.concatenate([group[1] for group in groups])


def _decimals(numbers: Floats) -> Ints:
    """How many decimals each number needs. Zeros before the point count as negative ones."""
    needed = np.full(len(numbers), _MOST_DECIMALS + 1)
    for decimals in range(_MOST_DECIMALS, -_MOST_DECIMALS - 1, -1):
        needed[np.abs(numbers.round(decimals) - numbers) <= 1e-12 * np.abs(numbers)] = decimals
    return needed


def _column_signs(column: Coded, is_member: Bools, sizes: Sizes) -> Iterator[tuple[Sign, float]]:
    rows, members = column.counts(), np.bincount(column.real, is_member, column.size)
    yield Sign.MISSING, _chance_of_groups(rows[-1:], members[-1:], sizes)
    yield Sign.VALUE, _chance_of_groups(rows[:-1], members[:-1], sizes)
    yield Sign.SHARED, _chance_of_equals(column.real, is_member)
    if numbers := len(column.numbers):
        yield Sign.RANGE, _chance_of_groups(*_ends(rows[:numbers], members[:numbers]), sizes)
        digits = _decimals(column.numbers) + _MOST_DECIMALS
        by_digits = np.bincount(digits, rows[:numbers]).astype(int), np.bincount(digits, members[:numbers])
        yield Sign.DIGITS, _chance_of_groups(*by_digits, sizes)


def _row_signs(pool: Pool, is_member: Bools, sizes: Sizes, rng: np.random.Generator) -> Iterator[tuple[Sign, float]]:
    yield Sign.DUPLICATES, _chance_of_equals(pool.identities[0], is_member)

    points, rows = neighbours.points_of(pool, rng), np.arange(pool.real_rows)
    cells = (cell for _ in range(_TREES) for cell in neighbours.cells_of(points, rows, 4 * _SMALLEST_GROUP, rng))
    counts = np.array([(len(cell), is_member[cell].sum()) for cell in cells])
    yield Sign.REGION, _chance_of_groups(counts[:, 0], counts[:, 1], sizes)

    found = neighbours.candidates(points, rows, rows, rng, trees=2, each=1)
    nearest = found[rows, neighbours.distances_to(points, rows, found).argmin(axis=1)]
    mutual = (nearest > rows) & (nearest[nearest] == rows)
    yield Sign.NEIGHBOURS, _chance_of_couples(is_member[mutual], is_member[nearest[mutual]])


def imbalances(pool: Pool, is_member: Bools, rng: np.random.Generator) -> list[Imbalance]:
    """The signs that a pool of real rows alone was not split at random: one a column at most, the strongest first.

    A random split shows any with chance at most `LEVEL`. Half of that goes to the columns, and half to whole rows.
    """
    assert not pool.synthetic_rows
    sizes = Sizes(int(is_member.sum()), int((~is_member).sum()))
    of_columns = [(column.name, *each) for column in pool.columns for each in _column_signs(column, is_member, sizes)]
    of_rows = list(_row_signs(pool, is_member, sizes, rng))
    found = [Imbalance(sign, name, 2 * len(of_columns) * chance) for name, sign, chance in of_columns]
    found += [Imbalance(sign, None, 2 * len(of_rows) * chance) for sign, chance in of_rows]

    strongest: dict[str | None, Imbalance] = {}
    for each in sorted(found, key=lambda each: each.chance):
        if each.chance <= LEVEL:
            strongest.setdefault(each.column, each)
    return list(strongest.values())
