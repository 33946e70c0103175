"""A Pair: two neighbouring tables. D_in holds the target; D_out lacks it, or holds another record in its place."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Self

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats, Ints
from audit_core.errors import check_choice, check_count
from audit_core.limits import MAX_COLUMNS, MAX_ROWS
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS, REPLACE
from audit_core.tables.schema import Schema


@dataclass(frozen=True, kw_only=True, eq=False)
class Pair:
    """`member` is 0 for D_out and 1 for D_in wherever it appears."""

    schema: Schema
    values: Floats = field(repr=False)  # D_in by row and column, as its Schema turns it into numbers
    position: int  # of the target in D_in
    description: str  # shown in reports, so it never quotes a private row
    substitute: tuple[float, ...] | None = field(default=None, repr=False)  # stands there in D_out, under replace
    further: tuple[int, ...] = ()  # the places in D_in of the target's other rows, where a person has several
    rows_each: int = 1  # of the other people, if they are made up
    people: pd.Series | None = field(default=None, repr=False)  # whose each row of D_in is, if they are real
    own: pd.DataFrame | None = field(default=None, repr=False)  # D_in, as a user's table holds it
    stand_in: int | None = None  # the row of that which is the substitute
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
        further: Array | None = None,
        rows_each: int = 1,
    ) -> Self:
        """The shared `rows`, with the target at `position` or else after them. Its `further` rows come last."""
        position = len(rows) if position is None else position
        values = np.insert(np.asarray(rows, dtype=float), position, target, axis=0)
        values = values if further is None else np.vstack([values, further])
        return cls(
            schema=schema,
            values=values,
            further=tuple(range(len(rows) + 1, len(values))),
            rows_each=rows_each,
            position=position,
            description=description,
            substitute=None if substitute is None else tuple(map(float, substitute)),
        )

    def among(self, rows: Array, position: int, description: str) -> Self:
        """The same target among other shared `rows`."""
        further, substitute = (
            self.values[list(self.further)],
            None if self.substitute is None else np.array(self.substitute),
        )
        kept: dict[str, Any] = {"substitute": substitute, "further": further, "rows_each": self.rows_each}
        moved = self.around(self.schema, rows, self.target, description, position=position, **kept)
        return replace(moved, real_rows=self.real_rows, synthetic_rows=self.synthetic_rows)

    def filled_with(self, values: Floats) -> Self:
        """With made-up `values` in D_in, which has at least as many rows as before."""
        return replace(self, values=values, own=None, people=None)

    @cached_property
    def digest(self) -> str:
        """Of all that a subject is given. It seeds the runs and keys the cache."""
        rows = self.rows
        codes = rows.astype("<i4") if self.schema.is_coded and np.isfinite(rows).all() else None
        layout = repr((self.schema.names, self.schema.sizes, self.target.tolist(), ()))
        if codes is None or self.substitute is not None or self.position != len(self.rows):
            layout += repr((self.schema.columns, self.substitute, self.position))
        if self.synthetic_rows:
            layout += repr(self.synthetic_rows)
        if self.schema.person:
            layout += repr((self.schema.person, self.further, self.values[self.places].tolist(), self.rows_each))
        if extras := [(column.edges, column.markers) for column in self.schema if column.edges or column.markers]:
            layout += repr(extras)
        digest = hashlib.sha256(layout.encode())
        digest.update(np.ascontiguousarray(rows.astype("<f8", copy=False) if codes is None else codes).ravel().data)
        return digest.hexdigest()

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
        """The record that only D_in holds, or the first of them."""
        return self.values[self.position]

    @property
    def places(self) -> list[int]:
        """Of all the target's rows in D_in."""
        return [self.position, *self.further]

    @property
    def rows(self) -> Floats:
        """Those that both tables have."""
        return np.delete(self.values, self.places, axis=0)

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
        if self.substitute is None:
            return self.rows
        values = self.values.copy()
        values[self.places] = self.substitute
        return values

    def size(self, member: int) -> int:
        """How many rows one table has."""
        return len(self.values) - (0 if member or self.substitute is not None else len(self.places))

    def codes(self, member: int) -> Ints:
        """For a coded Schema. A missing value becomes 0."""
        return np.nan_to_num(self.numbers(member)).astype(np.int64)

    def table(self, member: int, *, with_person: bool = False) -> pd.DataFrame:
        """A new copy, as a user would hold it. Only a user's own code is told whose each row is."""
        kept = np.arange(len(self.values))
        if self.size(member) < len(kept):
            kept = np.delete(kept, self.places)
        if self.own is None:
            table = self.schema.table(self.numbers(member))
        else:
            is_replaced = np.isin(kept, self.places) & (not member)
            table = self.own.take(np.where(is_replaced, self.stand_in or 0, kept))
            table.index = pd.RangeIndex(len(kept))
        if with_person and (person := self.schema.person):
            people = pd.Series(person.made_up(self._owners())) if self.people is None else self.people
            table.insert(min(person.place, table.shape[1]), person.name, people.take(kept).reset_index(drop=True))
        return table

    def _owners(self) -> Ints:
        """A number for the person of each row of D_in. The others keep theirs in D_out, and sort as they stand."""
        is_shared = ~np.isin(np.arange(len(self.values)), self.places)
        others = (np.cumsum(is_shared) - 1) // self.rows_each + 1
        return np.where(is_shared, others, 0 if self.position == 0 else len(self.values) + 1)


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
