"""Runs: one row for each release, with the side it came from and the numbers that an attack may read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from audit_core.arrays import Array, Bools, Floats, Ints

BLACK_BOX, WHITE_BOX = "synthetic_", "measured_"
PREFIXES = {"black-box": (BLACK_BOX,), "white-box": (WHITE_BOX,), "hybrid": (BLACK_BOX, WHITE_BOX)}
RAISED_WORD = "raised "  # before an exception's type, so that no spreadsheet takes that for a formula
MAX_VALUES = 60_000_000  # runs times features


@dataclass(frozen=True, kw_only=True, eq=False)
class Runs:
    """The features of some runs, and the side that each came from."""

    member: Bools
    names: tuple[str, ...]
    values: Floats  # run × feature; NaN where a run has no such feature
    errors: Array  # text, empty where the run raised nothing
    score: Floats | None = None  # only recorded runs bring their own

    def __len__(self) -> int:
        return len(self.member)

    @classmethod
    def joined(cls, parts: Sequence["Runs"]) -> Self:
        """One part after another, with every feature that any of them has."""
        names = tuple(dict.fromkeys(name for part in parts for name in part.names))
        return cls(
            member=np.concatenate([part.member for part in parts]),
            names=names,
            values=np.vstack([part.columns(names) for part in parts]),
            errors=np.concatenate([part.errors for part in parts]),
        )

    @classmethod
    def alternating(cls, outs: "Runs", ins: "Runs") -> "Runs":
        """Out, in, out, in, so that every even prefix holds both sides equally."""
        pairs = np.arange(len(ins))
        return cls.joined([outs, ins]).take(np.column_stack([pairs, pairs + len(outs)]).ravel())

    def take(self, rows: slice | Ints | Bools) -> "Runs":
        """Only these runs."""
        score = None if self.score is None else self.score[rows]
        return replace(self, member=self.member[rows], values=self.values[rows], errors=self.errors[rows], score=score)

    def with_columns(self, columns: Mapping[str, Floats]) -> "Runs":
        """The same runs with more features."""
        return replace(self, names=(*self.names, *columns), values=np.column_stack([self.values, *columns.values()]))

    def columns(self, names: Sequence[str]) -> Floats:
        """The named features, by run. One that these runs lack is NaN."""
        if tuple(names) == self.names:
            return self.values
        positions = {name: position for position, name in enumerate(self.names)}
        picked = np.full((len(self), len(names)), np.nan)
        found = [slot for slot, name in enumerate(names) if name in positions]
        picked[:, found] = self.values[:, [positions[names[slot]] for slot in found]]
        return picked

    def visible_to(self, threat: str) -> tuple[str, ...]:
        """The names of the features that an attacker of this threat model sees."""
        return tuple(name for name in self.names if name.startswith(PREFIXES[threat]))

    @property
    def failed(self) -> Bools:
        """For each run, whether it raised an exception."""
        return self.errors != ""


class Features:
    """Named numbers, gathered for some runs of one side. A run that lacks one has NaN for it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._columns: dict[str, Floats] = {}

    def put(self, runs: int | slice | Ints, features: Iterable[tuple[str, ArrayLike]], prefix: str = BLACK_BOX) -> None:
        """Set these features, each named by `prefix` and its key, for the given runs."""
        for key, values in features:
            if (name := prefix + key) not in self._columns:
                self._columns[name] = np.full(self._count, np.nan)
            self._columns[name][runs] = values

    def as_runs(self, member: int, errors: Array) -> Runs:
        """All that was put, as runs of one side."""
        values = np.array(list(self._columns.values())).reshape(-1, self._count).T
        return Runs(member=np.full(self._count, bool(member)), names=tuple(self._columns), values=values, errors=errors)
