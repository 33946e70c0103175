"""A Pair: two neighbouring tables. D_in holds the target; D_out lacks it, or holds another record in its place."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from typing import Self

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats, Ints
from audit_core.errors import check_choice, check_count
from audit_core.limits import MAX_COLUMNS, MAX_ROWS
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS, REPLACE
from audit_core.tables.schema import Schema

MAX_OWN_COLUMNS = 60


@dataclass(frozen=True, kw_only=True, eq=False)
class Pair:
    """`member` is 0 for D_out and 1 for D_in wherever it appears."""

    schema: Schema
    values: Floats = field(repr=False)  # D_in by row and column, as its Schema turns it into numbers
    position: int  # of the target in D_in
    description: str  # shown in reports, so it never quotes a private row
    substitute: tuple[float, ...] | None = field(default=None, repr=False)  # stands there in D_out, under replace
    own: tuple[pd.DataFrame, pd.DataFrame] | None = field(default=None, repr=False)  # a user's tables, untouched
    real_rows: bool = False
    synthetic_rows: int | None = None  # in each release on this Pair, in place of the Subject's own number

    @classmethod
    def around(
        cls,
        schema: Schema,
        rows: Array,
        target: Array,
        description: str,
        *,
        position: int | None = None,
        substitute: Array | None = None,
    ) -> Self:
        """The shared `rows`, with the target at `position` or else after them."""
        position = len(rows) if position is None else position
        return cls(
            schema=schema,
            values=np.insert(np.asarray(rows, dtype=float), position, target, axis=0),
            position=position,
            description=description,
            substitute=None if substitute is None else tuple(map(float, substitute)),
        )

    @cached_property
    def digest(self) -> str:
        """Of all that a subject is given. It seeds the runs and keys the cache."""
        codes = self.rows.astype("<i4") if self.schema.is_coded and np.isfinite(self.rows).all() else None
        layout = repr((self.schema.names, self.schema.sizes, self.target.tolist(), ()))
        if codes is None or self.substitute is not None or self.position != len(self.rows):
            layout += repr((self.schema.columns, self.substitute, self.position))
        if self.synthetic_rows:
            layout += repr(self.synthetic_rows)
        return hashlib.sha256(
            layout.encode() + (self.rows.astype("<f8") if codes is None else codes).tobytes()
        ).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pair) and (self.digest, self.private) == (other.digest, other.private)

    @property
    def private(self) -> bool:
        """Whether it holds real rows, or was made for a real table. `disclosure.py` says what follows from that."""
        return self.real_rows or self.schema.from_table or self.schema.has_table

    @property
    def relation(self) -> str:
        """How its two tables differ."""
        return ADD_REMOVE if self.substitute is None else REPLACE

    @property
    def target(self) -> Floats:
        """The record that only D_in holds."""
        return self.values[self.position]

    @property
    def rows(self) -> Floats:
        """Those that both tables have."""
        return np.delete(self.values, self.position, axis=0)

    @cached_property
    def outside_domain(self) -> bool:
        """Whether the target has a value that the Schema rules out."""
        return not all(
            column.missing if np.isnan(value) else column.span[0] <= value <= column.span[1]
            for column, value in zip(self.schema, self.target, strict=True)
        )

    def numbers(self, member: int) -> Floats:
        """One table by row and column, as its Schema turns it into numbers."""
        if member:
            return self.values
        return self.rows if self.substitute is None else np.insert(self.rows, self.position, self.substitute, axis=0)

    def codes(self, member: int) -> Ints:
        """For a coded Schema. A missing value becomes 0."""
        return np.nan_to_num(self.numbers(member)).astype(np.int64)

    def table(self, member: int) -> pd.DataFrame:
        """A new copy, as a user would hold it."""
        return self.own[member].copy() if self.own else self.schema.table(self.numbers(member))


def worst_case(*, out_size: int = 10, columns: int = 3, relation: str = ADD_REMOVE) -> Pair:
    """The paper's pair: identical rows, and a target that differs from them in every column."""
    check_count("D_out size (out-size)", out_size, 1, MAX_ROWS)
    check_count("columns", columns, 1, MAX_COLUMNS)
    check_choice("relation", relation, RELATIONS)
    replaces = ", in place of one more such row" if relation == REPLACE else ""
    return Pair.around(
        Schema.of_codes(dict.fromkeys(ascii_uppercase[:columns], 2)),
        np.zeros((out_size, columns)),
        np.ones(columns),
        f"{out_size:,} rows of zeros in {columns} binary columns; the target is all ones{replaces}",
        substitute=np.zeros(columns) if replaces else None,
    )
