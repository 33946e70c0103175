"""Choosing a row of a user's table as the target."""

from dataclasses import dataclass, replace

import numpy as np

from audit_core.errors import check_choice, check_count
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
    sharing = np.column_stack([np.bincount(column)[column] for column in table.codes.T])
    rarity = -np.log(sharing).sum(axis=1)
    _, cell, cell_sizes = np.unique(table.codes, axis=0, return_inverse=True, return_counts=True)
    twins = cell_sizes[cell.ravel()] - 1
    rarest = int(np.argmax(rarity))
    loneliest = int(np.lexsort((-rarity, sharing.min(axis=1)))[0])
    rare_column = list(table.levels)[int(np.argmin(sharing[loneliest]))]
    typical = int(np.argmin(rarity))
    reasons = {
        typical: f"the most ordinary row, for comparison; others binned the same: {twins[typical]:,}",
        loneliest: f"it has the rarest single level, in {rare_column}; rows with it: {sharing[loneliest].min():,}",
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


def synthetic_rows_for(table: BinnedTable) -> int:
    """For most fits. A small release would hide the target in rounding, and a large one is slow."""
    return min(len(table.codes), _MOST_SYNTHETIC_ROWS)


def at_full_size(pair: Pair, rows: int) -> Pair:
    """The same tables, each of which releases so many `rows`."""
    return replace(pair, synthetic_rows=rows, description=f"{pair.description}; {rows:,} rows in each release")


def own_pair(binned: BinnedTable, row: int, relation: str = ADD_REMOVE, *, raw: OwnTable | None = None) -> Pair:
    """The table against itself without `row`: as codes, or as the user holds it if `raw` is given.

    Under replace, D_out repeats the row that is least like the target in the target's place.
    """
    check_count("target row", row, 1, len(binned.codes))
    check_choice("relation", relation, RELATIONS)
    values, position = raw.numbers if raw else binned.codes.astype(float), row - 1
    words = f"row {row} of your {len(values):,} rows is the target; {len(binned.levels)} columns"
    kept, substitute = np.delete(np.arange(len(values)), position), None
    if relation == REPLACE:
        unlike = int(kept[np.argmax((binned.codes[kept] != binned.codes[position]).sum(axis=1))])
        kept, substitute = np.insert(kept, position, unlike), tuple(values[unlike].tolist())
        words += f"; a copy of row {unlike + 1} replaces it"
    return Pair(
        schema=raw.schema if raw else binned.schema,
        values=values,
        position=position,
        description=words,
        substitute=substitute,
        own=(raw.frame.iloc[kept].reset_index(drop=True), raw.frame) if raw else None,
        real_rows=True,
    )
