"""The real rows, shuffled so that nothing tells which were trained on, and the synthetic rows in the same codes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats, Ints
from audit_core.errors import InputError
from audit_core.questions.check.values import Cells, Table
from audit_core.tables.files.header import spelled_plainly

TRAINING, HOLDOUT, SYNTHETIC = "training table", "holdout", "synthetic table"
_ADVICE = "Add it, or name the columns to check (--columns)."
_BITS = 44  # of a number that count. The last few change when a program writes a file and another reads it
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Coded:
    """One column. Its first codes stand for the `numbers` in rising order, then come the words, and last missing."""

    name: str
    real: Ints = field(repr=False)
    synthetic: Ints = field(repr=False)
    numbers: Floats = field(repr=False)
    size: int  # the number of codes

    @property
    def missing(self) -> int:
        """The code of a missing value."""
        return self.size - 1

    def counts(self) -> Ints:
        """How many real rows hold each code."""
        return np.bincount(self.real, minlength=self.size)

    def places(self) -> Floats:
        """Where each of the `numbers` stands among the real ones, from 0 to 1. A synthetic one stands in between."""
        counts = self.counts()[: len(self.numbers)]
        held = counts > 0
        if not held.any():
            return np.zeros(len(self.numbers))
        middles = (np.cumsum(counts) - counts / 2) / counts.sum()
        return np.interp(self.numbers, self.numbers[held], middles[held])


@dataclass(frozen=True, eq=False)
class Pool:
    """All that an attack may see. It does not hold who is a member."""

    columns: Sequence[Coded]

    @property
    def real_rows(self) -> int:
        """Members and non-members together."""
        return len(self.columns[0].real)

    @property
    def synthetic_rows(self) -> int:
        """It is 0 in a pool of real rows alone."""
        return len(self.columns[0].synthetic)

    @cached_property
    def identities(self) -> tuple[Ints, Ints]:
        """A number for each real row and each synthetic one, equal for rows that are equal in every column."""
        return joint_codes([(column.real, column.synthetic) for column in self.columns])


def joint_codes(columns: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """One code for each combination of the codes in these columns, for their real and their synthetic rows."""
    real_rows = len(columns[0][0])
    hashes = np.zeros(real_rows + len(columns[0][1]), dtype=np.uint64)
    for codes in columns:
        hashes = (hashes + np.concatenate(codes).astype(np.uint64)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    joint = pd.factorize(hashes)[0]
    return joint[:real_rows], joint[real_rows:]


def spelling(name: str, table: Collection[str]) -> str | None:
    """The one among a table's column names that is `name`, but for letter case and spaces."""
    if name in table:
        return name
    return next((own for own in table if spelled_plainly(own) == spelled_plainly(str(name))), None)


def matched(tables: Mapping[str, Table], wanted: Sequence[str], advice: str = _ADVICE) -> dict[str, Table]:
    """The `wanted` columns of each table, or else all real ones, under the names that the training table gives them."""
    real_names = [name for which, table in tables.items() if which != SYNTHETIC for name in table]
    training = tables[TRAINING]
    names = list(dict.fromkeys(spelling(name, training) or name for name in wanted or real_names))
    chosen = {}
    for which, table in tables.items():
        spellings = {name: spelling(name, table) for name in names}
        if lacking := [repr(name) for name, own in spellings.items() if own is None]:
            raise InputError(f"The {which} has no column {', '.join(lacking)}. {advice}".strip())
        chosen[which] = {name: table[own] for name, own in spellings.items() if own is not None}
    return chosen


def rows_in(table: Table) -> int:
    """The number of its rows."""
    return len(next(iter(table.values())).numbers)


def _comparable(parts: Sequence[Cells]) -> Floats:
    """The numbers of all parts, at the precision of the coarsest: else a value would tell which file it came from."""
    numbers = np.concatenate([part.numbers for part in parts])
    if any(part.is_single_precision for part in parts):
        largest = np.finfo(np.float32).max
        return np.clip(numbers, -largest, largest).astype(np.float32).astype(float)
    fractions, exponents = np.frexp(numbers)
    return np.where(numbers % 1 == 0, numbers, np.ldexp(np.round(fractions * 2.0**_BITS), exponents - _BITS))


def _coded(name: str, parts: Sequence[Cells], order: Ints, real_rows: int) -> Coded:
    """Codes follow the sorted values, so they do not depend on the file in which a value first occurs."""
    numbers = _comparable(parts)
    is_number = ~np.isnan(numbers)
    distinct, places = np.unique(numbers[is_number], return_inverse=True)
    words = pd.Index(sorted({word for part in parts if part.words is not None for word in part.words.categories}))
    size = len(distinct) + len(words) + 1

    pieces: list[Array] = []
    for part in parts:
        if part.words is None:
            pieces.append(np.full(len(part.numbers), size - 1))
        else:  # pandas codes "no word" as −1, which picks the last entry
            pieces.append(
                np.append(len(distinct) + words.get_indexer(part.words.categories), size - 1)[part.words.codes]
            )
    codes = np.concatenate(pieces).astype(np.int32)
    codes[is_number] = places
    return Coded(name, codes[order], codes[real_rows:].copy(), distinct, size)


def owners_of(people: Sequence[Cells]) -> Ints:
    """For the rows of the real tables one after another: a number that only those of the same person have."""
    rows = sum(len(part.numbers) for part in people)
    coded = _coded("", people, np.arange(rows), rows)
    if (coded.real == coded.missing).any():
        raise InputError("Some rows do not say whose they are. Fill in the person's column.")
    return coded.real


def pooled(real: Sequence[Table], synthetic: Table | None, order: Ints) -> Pool:
    """These rows of the `real` tables, which are counted on from one to the next, beside any synthetic ones."""
    tables = [*real, synthetic] if synthetic else real
    return Pool([_coded(name, [table[name] for table in tables], order, sum(map(rows_in, real))) for name in real[0]])
