"""A binned table's levels and counts as they may be shown, by the rules of `disclosure.py`."""

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.tables import disclosure
from audit_core.tables.bins import MISSING_LEVEL, BinnedTable
from audit_core.tables.schema import CATEGORY


def shown_levels(table: BinnedTable, at: int) -> list[str]:
    """The names of the levels of the column at this position.

    Bins that were read from the table have somebody's values as their edges, so they are named by their order.
    """
    column, bins = table.source.columns[at], table.bins[at]
    gap = [MISSING_LEVEL] if column.missing else []
    if not table.from_table:
        return [*bins.names, *gap]
    if column.kind != CATEGORY or bins.are_ranges:
        count = len(bins.names)
        ends = {0: " (lowest)", count - 1: " (highest)"} if count > 1 else {}
        return [*(f"bin {code + 1}{ends.get(code, '')}" for code in range(count)), *gap]
    rare, held = {str(label) for label in column.rare}, np.bincount(table.codes[:, at], minlength=len(bins.names))
    names = [
        f"label {code}" if name in rare or held[code] < disclosure.RARE_BELOW else name
        for code, name in enumerate(bins.names)
    ]
    if bins.others is not None:
        names[bins.others] = "other labels"
    return [*names, *gap]


def shown_cells(counts: Floats, most: int) -> Bools:
    """Which cells of a real marginal may be shown: at most the `most` largest, and none with too few rows.

    The total is known, so those that are left out must together have enough rows too, or else none at all.
    """
    largest_first = np.argsort(-counts, kind="stable")
    kept = min(most, np.count_nonzero(counts >= disclosure.RARE_BELOW))
    if kept and 0 < counts[largest_first[kept:]].sum() < disclosure.RARE_BELOW:
        kept -= 1
    return np.isin(np.arange(len(counts)), largest_first[:kept])
