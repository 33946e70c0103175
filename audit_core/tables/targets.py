"""Choosing a row of a user's table as the target."""

import math
from dataclasses import dataclass, replace

import numpy as np

from audit_core.errors import check_choice, check_count
from audit_core.limits import MOST_RELEASED_VALUES
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS, REPLACE
from audit_core.tables.bins import BinnedTable
from audit_core.tables.own_table import OwnTable
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY

_MOST_SYNTHETIC_ROWS = 1000
_FAR_OUT = 10.0  # spreads beyond the next value; such a row is more exposed than any other


@dataclass(frozen=True)
class Suggestion:
    """A row that is worth auditing, and why. The reason quotes no value."""

    row: int  # counted from 1, below the header
    reason: str
    is_exposed: bool = True  # or else it is there for comparison


def suggestions(table: BinnedTable) -> list[Suggestion]:
    """Rows worth auditing, most exposed first. They come from the table alone, never from a game."""
    rarity, least_shared = np.zeros(len(table.codes)), np.full(len(table.codes), len(table.codes))
    counts = [np.bincount(column) for column in table.codes.T]
    for column, own in zip(table.codes.T, counts, strict=True):
        sharing = own[column]
        rarity, least_shared = rarity - np.log(sharing), np.minimum(least_shared, sharing)
    rarity = rarity.round(9)  # so that the order of the sum breaks no tie

    rarest, loneliest, typical = (
        int(np.argmax(rarity)),
        int(np.lexsort((-rarity, least_shared))[0]),
        int(np.argmin(rarity)),
    )
    rarest_level = np.argmin([own[code] for own, code in zip(counts, table.codes[loneliest], strict=True)])
    rare_column = list(table.levels)[int(rarest_level)]
    twins = {row: np.count_nonzero((table.codes == table.codes[row]).all(axis=1)) - 1 for row in (rarest, typical)}
    reasons = {
        typical: f"the most ordinary row, for comparison; others binned the same: {twins[typical]:,}",
        loneliest: f"it has the rarest single level, in {rare_column}; rows with it: {least_shared[loneliest]:,}",
        rarest: f"its levels are the rarest overall; others binned the same: {twins[rarest]:,}",
    }
    rows = dict.fromkeys((rarest, loneliest, typical))
    return [Suggestion(row + 1, reasons[row], is_exposed=row in (rarest, loneliest)) for row in rows]


def with_extremes(suggested: list[Suggestion], table: OwnTable) -> list[Suggestion]:
    """With each row that alone has a column's largest or smallest value. Bins hide those, but a raw table does not."""
    extremes = []
    for column, values in zip(table.schema, table.numbers.T, strict=True):
        present = np.sort(values[~np.isnan(values)])
        if column.kind == CATEGORY or len(present) < 2:
            continue
        spread = np.ptp(np.quantile(present, [0.1, 0.9])) or np.ptp(present) or 1.0
        for end, (own, next_to_it) in (("largest", present[:-3:-1]), ("smallest", present[:2])):
            if own != next_to_it:
                row = int(np.flatnonzero(values == own)[0]) + 1
                gap = abs(own - next_to_it) / spread
                extremes.append((gap, Suggestion(row, f"it alone has the {end} value of {column.name}")))
    extremes.sort(key=lambda each: -each[0])
    far = [suggestion for gap, suggestion in extremes if gap > _FAR_OUT]
    by_row: dict[int, Suggestion] = {}
    exposed = [suggestion for suggestion in suggested if suggestion.is_exposed]
    for suggestion in (*far, *exposed, *(suggestion for _, suggestion in extremes), *suggested):
        by_row.setdefault(suggestion.row, suggestion)
    return list(by_row.values())


def with_largest_person(suggested: list[Suggestion], table: OwnTable) -> list[Suggestion]:
    """Where people have several rows, the one with the most comes first, and nobody twice."""
    if table.people is None:
        return suggested
    row = int(np.argmax(np.bincount(table.owners)[table.owners])) + 1
    by_person: dict[int, Suggestion] = {}
    for each in (Suggestion(row, "its person has the most rows"), *suggested):
        by_person.setdefault(table.owners[each.row - 1], each)
    return list(by_person.values())


def synthetic_rows_for(table: BinnedTable) -> int:
    """For most fits. A small release would hide the target in rounding, and a large one is slow."""
    return min(len(table.codes), _MOST_SYNTHETIC_ROWS)


def largest_release(table: BinnedTable) -> int:
    """As many rows as the table has, as far as an audit can read them. Each may have its person's column too."""
    return min(len(table.codes), MOST_RELEASED_VALUES // (len(table.levels) + 1))


def at_full_size(pair: Pair, rows: int) -> Pair:
    """The same tables, each of which releases so many `rows`."""
    return replace(pair, synthetic_rows=rows, description=f"{pair.description}; {rows:,} rows in each release")


def own_pair(
    binned: BinnedTable,
    row: int,
    relation: str = ADD_REMOVE,
    *,
    table: OwnTable | None = None,
    coded: bool = True,
    most_rows: int | None = None,
) -> Pair:
    """The table against itself without the person of this `row`: as codes, or as the user holds the `table`.

    Under replace, D_out repeats the row that is least like the target in each of the target's places. With
    `most_rows`, both have only so many of the others, evenly spaced.
    """
    check_count("target row", row, 1, len(binned.codes))
    check_choice("relation", relation, RELATIONS)
    count, raw, people = len(binned.codes), None if coded else table, table.people if table else None
    owners = table.owners if table else np.arange(count)
    is_targets, taken = owners == owners[row - 1], np.arange(count)
    words = f"{'' if people is None else 'the person of '}row {row} of your {count:,} rows is the target"
    codes, values, frame = binned.codes, raw.numbers if raw else binned.codes, raw.frame if raw else None
    if most_rows and count > most_rows:
        taken = np.flatnonzero(is_targets | (taken % math.ceil(count / most_rows) == 0))
        codes, values, is_targets = codes[taken], values[taken], is_targets[taken]
        frame, people = (None if each is None else each.take(taken) for each in (frame, people))
        words += ", among a sample of the others"
    words += f"; {len(binned.levels)} columns"

    position, stand_in = int(np.searchsorted(taken, row - 1)), None
    if relation == REPLACE:
        stand_in = int(np.argmax(np.where(is_targets, -1, (codes != codes[position]).sum(axis=1))))
        words += f"; a copy of row {taken[stand_in] + 1} replaces it"
    return Pair(
        schema=raw.schema if raw else binned.schema,
        values=values.astype(float, copy=False),
        position=position,
        further=tuple(place for place in np.flatnonzero(is_targets).tolist() if place != position),
        description=words,
        substitute=None if stand_in is None else tuple(map(float, values[stand_in])),
        people=people,
        own=frame,
        stand_in=stand_in,
        real_rows=True,
    )
