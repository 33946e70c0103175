"""A Schema: the public description of a table. Each column's labels or range, and whether it may be missing."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats

CATEGORY, NUMBER, DATE = "category", "number", "date"
YEARS = range(1679, 2262)  # with a year to spare for a rounded bound, those that every pandas can hold
LARGEST_NUMBER = 1e300  # made-up rows lie far beyond a bound, and must still be finite
_LATEST_SECONDS = 9.22e9  # from 1970 to the spring of 2262, or back to the autumn of 1677


def seconds_of(dates: Any) -> Floats:
    """Seconds since 1970, with NaN for whatever is no date. A date without a zone counts as UTC."""
    stamps = pd.DatetimeIndex(pd.to_datetime(dates, errors="coerce", utc=True)).tz_localize(None)
    return (stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def date_of(seconds: float) -> pd.Timestamp:
    """The reverse of `seconds_of`. A date that pandas cannot hold becomes the nearest that it can, as in a table."""
    return pd.Timestamp(round(np.clip(seconds, -_LATEST_SECONDS, _LATEST_SECONDS)), unit="s")


def _held_by(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The least and the greatest float that a type of numbers can hold."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    return least, greatest if float(greatest) == greatest else math.nextafter(greatest, 0)


@dataclass(frozen=True, kw_only=True)
class Column:
    """Inside the auditor every value is a float: a label's position, a number, or a date's seconds."""

    name: str
    kind: str
    labels: tuple[Any, ...] = ()
    low: float = 0.0
    high: float = 0.0
    whole: bool = False
    missing: bool = False
    dtype: Any = None  # as the user's table holds it, so that tables made from the schema hold it alike
    rare: frozenset[Any] = field(default=frozenset(), repr=False)  # labels that few real rows hold; never shown
    # These stay out of the repr, which seeds the runs of every Pair.
    edges: tuple[float, ...] = field(default=(), repr=False)  # of declared bins, from `low` to `high`
    markers: tuple[Any, ...] = field(default=(), repr=False)  # what its file has for a missing value

    @classmethod
    def of_codes(cls, name: str, size: int) -> Self:
        """A column whose labels are the whole numbers below `size`."""
        return cls(name=name, kind=CATEGORY, labels=tuple(range(size)), dtype=np.dtype(np.int64))

    @cached_property
    def is_coded(self) -> bool:
        """Each label is its own position, so a number beyond the labels is a value too."""
        return self.kind == CATEGORY and all(type(label) is int and label == at for at, label in enumerate(self.labels))

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest declared value."""
        return (0.0, len(self.labels) - 1.0) if self.kind == CATEGORY else (self.low, self.high)

    def numbers(self, values: pd.Series) -> Floats:
        """NaN where a value is missing, and −1 for an undeclared label."""
        if self.kind == DATE:
            return seconds_of(values)
        if self.kind == NUMBER or self.is_coded:
            return values.to_numpy(dtype=float, na_value=np.nan)
        positions = pd.Index(self.labels, dtype=object).get_indexer(values.astype(object))
        return np.where(values.isna(), np.nan, positions)

    def series(self, numbers: Floats) -> pd.Series:
        """The reverse of `numbers`, in the column's own type wherever that can hold the values."""
        if self.kind == DATE:
            return self._dates(numbers)
        if self.kind == CATEGORY and not self.is_coded:
            labels = pd.Series([*self.labels, math.nan], dtype=object).to_numpy()
            values = pd.Series(labels[np.nan_to_num(numbers, nan=-1).astype(int)], dtype=object)
        else:
            values = pd.Series(numbers, dtype=float)
        plain = self.dtype if isinstance(self.dtype, np.dtype) else getattr(self.dtype, "numpy_dtype", None)
        holds_no_gap = isinstance(self.dtype, np.dtype) and self.dtype.kind in "iub"
        if holds_no_gap and self.missing:
            return values
        # Before any gap is looked for, or one row's gap would change the others, and a Pair would differ in many.
        if plain is not None and plain.kind in "iuf" and self.kind == NUMBER:
            values = (values if plain.kind == "f" else self._whole(values)).clip(*_held_by(plain))
        if holds_no_gap and values.isna().any():
            return values
        return values.infer_objects() if self.dtype is None else values.astype(self.dtype)

    def _whole(self, values: pd.Series) -> pd.Series:
        """Without their fractions. Those within the declared range stay within it."""
        whole = np.trunc(values)
        return whole.mask(values.between(*self.span), whole.clip(math.ceil(self.low), math.floor(self.high)))

    def _dates(self, seconds: Floats) -> pd.Series:
        dates = pd.Series(pd.to_datetime(np.clip(seconds, -_LATEST_SECONDS, _LATEST_SECONDS).round(), unit="s"))
        if zone := getattr(self.dtype, "tz", None):
            return dates.dt.tz_localize("UTC").dt.tz_convert(zone).astype(self.dtype)
        if pd.api.types.is_object_dtype(self.dtype):
            return dates.dt.date
        return dates.astype(self.dtype or dates.dtype)

    def described(self) -> dict[str, Any]:
        """As a schema file has it, and as a synthesizer is given it."""
        if self.kind == CATEGORY:
            extent: dict[str, Any] = {"labels": list(self.labels)}
        elif self.kind == DATE:
            extent = {"min": date_of(self.low).isoformat(), "max": date_of(self.high).isoformat()}
        else:
            kind = int if self.whole else float
            extent = {"min": kind(self.low), "max": kind(self.high), "whole": self.whole}
        if self.edges:
            extent["edges"] = list(self.edges)
        return {"type": self.kind, **extent, "missing": list(self.markers) or self.missing}


@dataclass(frozen=True, kw_only=True)
class Person:
    """The column that says whose a row is. It is not among a Schema's columns, since nothing about it is public."""

    name: str
    place: int = 0  # among the columns of the table
    is_text: bool = False

    def made_up(self, numbers: Array) -> Array:
        """Identifiers for the people with these numbers, in the same order."""
        return np.array([f"P{number:07d}" for number in numbers], dtype=object) if self.is_text else numbers


@dataclass(frozen=True)
class Schema:
    """The columns of a table, in its order."""

    columns: tuple[Column, ...]
    from_table: bool = False  # read from private rows, and only assumed to be public
    has_table: bool = False  # declared for a real table, which a generator may read by other ways than its argument
    person: Person | None = None  # with one, neighbouring tables differ by all of one person's rows

    @classmethod
    def of_codes(cls, sizes: Mapping[str, int]) -> Self:
        """Columns of integer codes, given how many each has."""
        return cls(tuple(Column.of_codes(name, size) for name, size in sizes.items()))

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns, in order."""
        return tuple(column.name for column in self)

    @cached_property
    def is_coded(self) -> bool:
        """Whether every column holds integer codes."""
        return all(column.is_coded for column in self)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many labels each column has."""
        return tuple(len(column.labels) for column in self)

    @property
    def cells(self) -> int:
        """How many different rows its labels allow."""
        return math.prod(self.sizes)

    def numbers(self, table: pd.DataFrame) -> Floats:
        """A table as floats, by row and column. See `Column.numbers`."""
        numbers = np.empty((len(table), len(self)), order="F")  # by column, as it is filled and mostly read
        for at, column in enumerate(self):
            numbers[:, at] = column.numbers(table[column.name])
        return numbers

    def table(self, numbers: Floats) -> pd.DataFrame:
        """The reverse of `numbers`: a table as a user would hold it."""
        return pd.DataFrame(
            {column.name: column.series(values) for column, values in zip(self, numbers.T, strict=True)}
        )

    def described(self) -> dict[str, dict[str, Any]]:
        """As a schema file has it."""
        return {column.name: column.described() for column in self}
