"""A row of totals is no record. It is known by its sums, in any language."""

from collections.abc import Sequence

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.checks import InputError

LAST_ROWS = 3  # a total may be followed by a mean and a count
_LEAST_ADDENDS = 3


def _rounding(value: float) -> float:
    """Half of its last written decimal."""
    return 0.5 * 10.0 ** -next((places for places in range(12) if round(value, places) == value), 12)


def _adds_up(total: float, parts: Floats) -> bool:
    parts = parts[np.isfinite(parts) & (parts != 0)]
    # Where signs differ, or one part is nearly all, a record can equal the sum by chance.
    stands_out = len(parts) >= _LEAST_ADDENDS and abs(total) > 1.5 * np.abs(parts).max()
    slack = 0 if not (parts % 1).any() else _rounding(total) + max(map(_rounding, parts[:50])) * len(parts) ** 0.5
    exact = (
        len(parts) > 2 * _LEAST_ADDENDS
        and abs(total) > 1
        and bool((parts < 0).any())
        and abs(total - parts.sum()) < 1e-9
        and total % 1 != 0
    )
    return bool(exact or (stands_out and abs(total - parts.sum()) <= min(slack, 0.01 * abs(total)) + 1e-9 * abs(total)))


def refuse_totals(columns: Sequence[Floats], lines: Ints, unit: str = "Line") -> None:
    """`columns` have NaN where a cell is no number."""
    count = len(lines)
    candidates = {row: slice(row) for row in range(max(1, count - LAST_ROWS), count)} | {0: slice(1, None)}
    for row, others in candidates.items():
        if any(np.isfinite(column[row]) and _adds_up(float(column[row]), column[others]) for column in columns):
            raise InputError(
                f"{unit} {lines[row]:,} is the total of the other rows: a summary row, not a record. Remove it or, "
                "if it is a record after all, move it to the middle."
            )
