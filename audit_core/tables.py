"""Neighbouring tables: D_out, and D_in, which is D_out and one target record."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

import numpy as np

from audit_core.arrays import Array, Ints
from audit_core.checks import check_count

MAX_ROWS = 100_000
MAX_COLUMNS = len(ascii_uppercase)


@dataclass(frozen=True, kw_only=True, eq=False)
class Neighbours:
    """Values are integer codes below their column's size. Only a hunt's target may be NaN or beyond it."""

    columns: tuple[str, ...]
    sizes: tuple[int, ...]
    rows: Ints
    target: tuple[float, ...]
    description: str  # shown in reports, so it never quotes a private row
    numeric: tuple[str, ...] = ()  # columns that a pipeline gets as numbers, not categories
    private: bool = False  # keeps runs off the disk and away from other visitors

    @cached_property
    def digest(self) -> str:
        layout = repr((self.columns, self.sizes, [float(value) for value in self.target], self.numeric))
        return hashlib.sha256(layout.encode() + self.rows.astype("<i4").tobytes()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Neighbours) and (self.digest, self.private) == (other.digest, other.private)

    @property
    def domain(self) -> dict[str, int]:
        return dict(zip(self.columns, self.sizes, strict=True))

    @property
    def cells(self) -> int:
        return math.prod(self.sizes)

    @property
    def target_codes(self) -> tuple[int, ...]:
        return tuple(int(value) for value in self.target)

    def table(self, member: int) -> Array:
        if not member:
            return self.rows.astype(np.int64)
        joined = np.vstack([self.rows, self.target])
        return joined if np.isnan(joined).any() else joined.astype(np.int64)

    def by_column(self, member: int) -> dict[str, Array]:
        """As pandas would hold it: a missing value makes floats of its own column only."""
        return {
            column: values if np.isnan(values).any() else values.astype(np.int64)
            for column, values in zip(self.columns, self.table(member).T, strict=True)
        }


def worst_case(*, out_size: int = 10, columns: int = 3) -> Neighbours:
    """The paper's pair: identical rows, and a target that differs from them in every column."""
    check_count("D_out size (out-size)", out_size, 1, MAX_ROWS)
    check_count("columns", columns, 1, MAX_COLUMNS)
    return Neighbours(
        columns=tuple(ascii_uppercase[:columns]),
        sizes=(2,) * columns,
        rows=np.zeros((out_size, columns), dtype=np.int8),
        target=(1,) * columns,
        description=f"{out_size:,} rows of zeros in {columns} binary columns; the target is all ones",
    )
