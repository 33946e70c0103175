"""Choosing a row of a user's table as the target."""

from dataclasses import dataclass

import numpy as np

from audit_core.checks import check_choice, check_count
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS, REPLACE
from audit_core.tables.binning import BinnedTable
from audit_core.tables.own_table import OwnTable
from audit_core.tables.pair import Pair

_MOST_SYNTHETIC_ROWS = 1000


@dataclass(frozen=True)
class Suggestion:
    """A row that is worth auditing, and why. The reason quotes no value."""

    row: int  # counted from 1, below the header
    reason: str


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
    return [Suggestion(row + 1, reasons[row]) for row in dict.fromkeys((rarest, loneliest, typical))]


def synthetic_rows_for(table: BinnedTable) -> int:
    """A release about as large as the table: a small one would hide the target in rounding."""
    return min(len(table.codes), _MOST_SYNTHETIC_ROWS)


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
