"""The neighbouring tables that a hunt plays."""

import math
from collections.abc import Callable

import numpy as np

from audit_core.arrays import Ints
from audit_core.tables import Neighbours, worst_case

_SCALE = 8  # the size of C, the one numeric column
_SMALL = 24
LARGE = 10_000


def _varied(rows: int) -> Ints:
    """No column is constant, and every level of each occurs within the first few rows."""
    index = np.arange(rows)
    return np.column_stack([index % 2, index // 2 % 2, index * 3 % _SCALE]).astype(np.int8)


def _pair(rows: Ints, target: tuple[float, ...], description: str, levels_of_a: int = 2) -> Neighbours:
    return Neighbours(
        columns=("A", "B", "C"),
        sizes=(levels_of_a, 2, _SCALE),
        rows=rows,
        target=target,
        numeric=("C",),
        description=description,
    )


def _missing() -> Neighbours:
    return _pair(_varied(_SMALL), (math.nan, 1, 3), "the target has the only missing value in A")


def _constant() -> Neighbours:
    rows = _varied(_SMALL)
    rows[:, 0] = 0
    return _pair(rows, (1, 1, 3), "A is constant without the target")


def _unseen() -> Neighbours:
    return _pair(_varied(_SMALL), (2, 1, 3), "the target has a category of A that no other row has", 3)


def _outlier() -> Neighbours:
    return _pair(_varied(_SMALL), (1, 1, 3 * _SCALE), "the target's C is three times the declared maximum")


def boundary(rows: int = LARGE) -> Neighbours:
    return _pair(_varied(rows), tuple(_varied(rows + 1)[-1].tolist()), f"{rows:,} rows against {rows + 1:,}")


def _correlated() -> Neighbours:
    zeros = worst_case(out_size=LARGE, columns=8)
    return Neighbours(
        columns=zeros.columns,
        sizes=zeros.sizes,
        rows=zeros.rows,
        target=(1, 1, 0, 0, 0, 0, 0, 0),
        description=f"{LARGE:,} rows of zeros in 8 columns; only the target ties A to B",
    )


PAIRS: dict[str, Callable[[], Neighbours]] = {
    "paper": worst_case,
    "constant": _constant,
    "unseen": _unseen,
    "missing": _missing,
    "outlier": _outlier,
    "boundary": boundary,
    "correlated": _correlated,
}
