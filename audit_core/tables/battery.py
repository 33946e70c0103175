"""The pairs worth trying, made from a Schema alone. They hold no real row."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from string import ascii_uppercase

import numpy as np

from audit_core.arrays import Floats
from audit_core.errors import InputError, check_choice
from audit_core.privacy.claims import ADD_REMOVE, REPLACE
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, NUMBER, Column, Schema

SMALL, LARGE = 24, 10_000
_MOST_FOR_TOTALS = {ADD_REMOVE: 70_000, REPLACE: 4000}  # rows. A count in two bytes wraps before the first
_MOST_CELLS_FOR_TOTALS = 1_000_000
_PAPER_ROWS = 10
_OUTLIER_SPANS = 10
_MOST_SINGLES_FIRST = 4
MOST_LEVELS = 8
# The target's number of rows, whether they are alike, the place of its first, and how many rows others have.
_PEOPLE = ((40, True, None, 1), (1000, False, None, 3), (1000, True, 0, 3), (2, True, None, 3), (40, False, 0, 1))

# What is special about each kind of pair. A leak on one kind accounts for those on kinds with the same traits and more.
TRAITS = {
    "ordinary": set(),
    "person": {"unseen", "constant", "every column", "position", "many rows"},
    "unseen": {"unseen"},
    "constant": {"unseen", "constant"},
    "missing": {"unseen", "missing"},
    "paper": {"unseen", "constant", "every column"},
    "outlier": {"unseen", "outlier"},
    "position": {"position"},
    "threshold": {"threshold"},
    "boundary": {"size"},
    "correlated": {"unseen", "constant", "every column", "large"},
    "exposed": {"unseen", "constant", "missing", "position", "large"},
}
PAIR_KINDS = tuple(TRAITS)
TRAITS["climbed"] = TRAITS["untouched"] = set().union(
    *TRAITS.values()
)  # a trace finds such pairs, which may be special in any way
STEPPED_KINDS = ("threshold", "boundary")  # their pairs are sought in Families


@dataclass(frozen=True)
class Family:
    """Tables that grow in one respect. The pair at a point has a table at that point, and one at the next."""

    pair_at: Callable[[int], Pair]
    least: int
    most: int
    usual: int | None  # the point to play if no step is found


@cache
def step_of(column: int) -> float:
    """Multiples of an irrational step fill a range evenly, and different steps do so independently.

    Each column takes the root of a prime of its own, since those have no rational relation to one another.
    """
    primes = (n for n in itertools.count(2) if all(n % d for d in range(2, math.isqrt(n) + 1)))
    return 0.3 + 0.4 * (math.sqrt(next(itertools.islice(primes, column, None))) % 1)


def _within(column: Column, shares: Floats) -> Floats:
    low, high = column.span
    if column.kind == CATEGORY:
        return np.floor(shares * min(high + 1, MOST_LEVELS))
    digits = 4 - int(np.floor(np.log10(high - low or 1))) if column.kind == NUMBER and not column.whole else 0
    return np.clip((low + shares * (high - low)).round(digits), low, high)


def varied(schema: Schema, rows: int) -> Floats:
    """No column is constant, and a shorter table is the start of a longer one."""
    return np.column_stack(
        [_within(column, np.arange(rows, dtype=float) * step_of(at) % 1) for at, column in enumerate(schema)]
    )


def part_of(pair: Pair, rows: int, columns: list[int], description: str) -> Pair:
    """A made-up Pair's first shared `rows` and these columns, with the target in a like place."""
    return Pair.around(
        replace(pair.schema, columns=tuple(pair.schema.columns[at] for at in columns)),
        pair.rows[:rows, columns],
        pair.target[columns],
        description,
        position=math.ceil(pair.position * rows / len(pair.rows)),
        further=pair.values[list(pair.further)][:, columns],
        rows_each=pair.rows_each,
        substitute=None if pair.substitute is None else np.array(pair.substitute)[columns],
    )


def usual_schema(*, coded: bool) -> Schema:
    """For a hunt that is given no table and no schema."""
    if coded:
        return Schema.of_codes({"A": 3, "B": 2, "C": 8})
    letters = (
        Column(name=name, kind=CATEGORY, labels=tuple(labels), missing=True)
        for name, labels in (("A", "abc"), ("B", "ab"))
    )
    return Schema((*letters, Column(name="C", kind=NUMBER, low=0, high=8, missing=True)))


@dataclass(frozen=True)
class Battery:
    """Each method is named for the kind of pair that it gives."""

    schema: Schema
    relation: str
    is_usual: bool = False  # nobody asked for this schema, so a pair may bring one that suits it better
    least_rows: int = 0
    may_narrow: bool = False  # whether a pair about one column of a wide table may leave most others out

    @property
    def _small(self) -> int:
        return max(SMALL, self.least_rows)

    def _pair(self, rows: Floats, target: Floats, words: str, position: int | None = None) -> Pair:
        substitute = rows[0] if self.relation == REPLACE else None
        if substitute is not None:
            words += "; a copy of an ordinary row replaces it"
        return Pair.around(self.schema, rows, target, words, position=position, substitute=substitute)

    @property
    def _lows(self) -> Floats:
        return np.array([column.span[0] for column in self.schema])

    @property
    def _highs(self) -> Floats:
        return np.array([column.span[1] for column in self.schema])

    @property
    def _target(self) -> Floats:
        """Ordinary in each column, unlike the first row in all it can be, and if possible a new combination."""
        rows = varied(self.schema, SMALL)
        candidates = varied(self.schema, 20 * SMALL)[SMALL:]
        seen = [
            np.isin(candidates[:, at], rows[:, at]) == (column.kind == CATEGORY)
            for at, column in enumerate(self.schema)
        ]
        inside = (candidates >= rows.min(axis=0)) & (candidates <= rows.max(axis=0))
        new = ~(candidates[:, np.newaxis] == rows).all(axis=2).any(axis=1)
        return candidates[
            np.argmax(4 * inside.sum(axis=1) + 2 * np.sum(seen, axis=0) + new + 2 * (candidates != rows[0]).sum(axis=1))
        ]

    def _touched(self, columns: Sequence[int]) -> Iterator[tuple[list[int], str]]:
        """Each column alone, and many at once. In a wide table the groups come first, to cover it soon."""
        singles = [[column] for column in columns]
        groups = [list(group) for group in (columns[0::2], columns[1::2]) if len(columns) > _MOST_SINGLES_FIRST]
        for group in [*groups, *singles]:
            names = [self.schema.names[at] for at in group]
            yield group, " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))

    def _changed(self, columns: Sequence[int], words: str, target: Floats, rows: Floats | None = None) -> list[Pair]:
        """Ordinary pairs, but for the touched columns, which come from `target` and `rows`."""
        pairs = []
        for group, names in self._touched(columns):
            own_rows, own_target = varied(self.schema, self._small), self._target
            own_target[group] = target[group]
            if rows is not None:
                own_rows[:, group] = rows[:, group]
            pair = self._pair(own_rows, own_target, words.format(names))
            pairs.append(self._narrowed(pair, group[0]) if len(group) == 1 else pair)
        return sorted(pairs, key=lambda pair: len(pair.schema))

    def _narrowed(self, pair: Pair, column: int) -> Pair:
        """With this column, and the two that have the fewest values among the others that vary."""
        if not self.may_narrow or len(self.schema) <= _MOST_SINGLES_FIRST:
            return pair
        variety = [len(np.unique(values)) for values in pair.rows.T]
        others = sorted((at for at, count in enumerate(variety) if at != column and count > 1), key=variety.__getitem__)
        kept = sorted([column, *others[:2]])
        return part_of(pair, len(pair.rows), kept, f"{pair.description} (in {len(kept)} of the columns)")

    def _columns(self, suits: Callable[[Column], bool]) -> list[int]:
        return [at for at, column in enumerate(self.schema) if suits(column)]

    def _binary(self, columns: int) -> "Battery":
        return (
            replace(self, schema=Schema.of_codes(dict.fromkeys(ascii_uppercase[:columns], 2)))
            if self.is_usual
            else self
        )

    def ordinary(self) -> list[Pair]:
        """Varied rows, and a target like them."""
        pair = self._pair(
            varied(self.schema, self._small), self._target, f"{self._small:,} varied rows, and a target like them"
        )
        amounts = self._columns(lambda column: column.kind != CATEGORY) or [0]
        widest = max(amounts, key=lambda at: np.ptp(self.schema.columns[at].span))
        return list(dict.fromkeys([self._narrowed(pair, widest), pair]))

    def paper(self) -> list[Pair]:
        """Identical rows and the opposite target, which is the worst case for noisy counts."""
        own, count = self._binary(3), max(_PAPER_ROWS, self.least_rows)
        words = f"{count:,} identical rows, and a target that differs from them in every column"
        return [own._pair(np.tile(own._lows, (count, 1)), own._highs, words)]

    def person(self) -> list[Pair]:
        """The target has many rows, which are alike or varied. Code that caps them passes, whatever its cap."""
        if not self.schema.person:
            return []
        rows, pairs = varied(self.schema, 3 * self._small), []
        for count, are_alike, position, rows_each in _PEOPLE:
            own = np.tile(self._highs, (count, 1)) if are_alike else varied(self.schema, count + 1)[1:]
            words = (
                f"the target has {count:,} {'identical' if are_alike else 'varied'} rows, and {len(rows):,} are others'"
            )
            pair = self._pair(np.tile(self._lows, (len(rows), 1)) if are_alike else rows, own[0], words, position)
            values = np.vstack([pair.values, own[1:]])
            further = tuple(range(len(pair.values), len(values)))
            pairs.append(replace(pair, values=values, further=further, rows_each=rows_each))
        return pairs

    def constant(self) -> list[Pair]:
        """Only the target keeps a column from being constant."""
        columns, rows = self._columns(lambda c: c.span[0] < c.span[1]), np.tile(self._lows, (self._small, 1))
        return self._changed(columns, "only the target keeps {} from being constant", self._highs, rows)

    def unseen(self) -> list[Pair]:
        """The last label, or the top of a range whose lower half holds all other rows."""
        narrowed = [
            replace(c, labels=c.labels[:-1]) if c.kind == CATEGORY else replace(c, high=(c.low + c.high) / 2)
            for c in self.schema
        ]
        columns = self._columns(lambda c: len(c.labels) > 2 if c.kind == CATEGORY else c.high - c.low > c.whole)
        rows = varied(Schema(tuple(narrowed)), self._small)
        return self._changed(columns, "the target has a declared value of {} that no other row has", self._highs, rows)

    def missing(self) -> list[Pair]:
        """The target has a column's only missing value."""
        columns = self._columns(lambda column: column.missing) or range(len(self.schema))
        # Amounts first: a gap among labels can pass for one more label, but among numbers it needs a way of its own.
        columns = sorted(columns, key=lambda at: self.schema.columns[at].kind == CATEGORY)
        return self._changed(columns, "the target has the only missing value in {}", np.full(len(self.schema), np.nan))

    def outlier(self) -> list[Pair]:
        """The target lies far beyond a declared range."""
        reach = _OUTLIER_SPANS * np.maximum(self._highs - self._lows, 1)
        amounts = self._columns(lambda column: column.kind != CATEGORY)
        columns = list(range(len(self.schema))) if self.schema.is_coded else amounts
        above = self._changed(columns, "the target's {} is far above the declared range", self._highs + reach)
        return above + self._changed(amounts, "the target's {} is far below the declared range", self._lows - reach)[:2]

    def position(self) -> list[Pair]:
        """The target stands first, or in the middle."""
        rows = varied(self.schema, self._small)
        places = {"first": 0, "in the middle": len(rows) // 2}
        return [self._pair(rows, self._target, f"the target stands {words}", place) for words, place in places.items()]

    def correlated(self) -> list[Pair]:
        """In a large table, only the target ties two columns together."""
        own = self._binary(8)
        if len(own.schema) < 3:
            return []
        target = np.where(np.arange(len(own.schema)) < 2, own._highs, own._lows)
        words = f"{LARGE:,} identical rows; only the target ties {own.schema.names[0]} to {own.schema.names[1]}"
        return [own._pair(np.tile(own._lows, (LARGE, 1)), target, words)]

    def extremes(self) -> dict[str, list[Pair]]:
        """By kind of pair: tables on which one record can move much more than its own cells."""
        full = [
            self._pair(np.tile(self._highs, (count, 1)), self._highs, f"the target is the {count + 1}th of its kind")
            for count in (127, 255)  # a count in one byte wraps there
        ]
        words = f"the target stands before {LARGE:,} identical rows, and may push one past a limit"
        first = [self._pair(np.tile(self._lows, (LARGE, 1)), self._highs, words, 0)]
        for end, target in (("top", self._highs), ("bottom", self._lows)):
            words = f"the target lies at the {end} of every column of 1,000 varied rows, and may push one out of a rank"
            first.append(self._pair(varied(self.schema, 1000), target, words, 0))
        rows, may_lack = np.tile(self._lows, (self._small, 1)), self._columns(lambda column: column.missing)
        rows[1:, may_lack] = np.nan
        words = "all rows but one and the target lack every value that may be missing"
        sparse = [self._pair(rows, self._highs, words)] if may_lack else []
        return {"threshold": full if self.least_rows <= 127 else [], "position": first, "missing": sparse}

    def families(self) -> dict[str, list[Family]]:
        """By kind of pair."""
        thresholds, fewest = [Family(self.of_count, 1, 200, 4)], max(10, self.least_rows)
        if any(column.kind != CATEGORY for column in self.schema):
            thresholds.append(Family(self.of_variety, 2, 120, 20))
        sizes = [Family(self.of_size, fewest, LARGE, LARGE), Family(self.of_identical_rows, fewest, LARGE, None)]
        return {"threshold": thresholds, "boundary": sizes}

    def growing_totals(self) -> list[Family]:
        """Ever more rows at the top of every column, or at the bottom. Sums grow fastest there, and wrap first."""
        most = min(_MOST_FOR_TOTALS[self.relation], _MOST_CELLS_FOR_TOTALS // len(self.schema))
        ends = ((self._highs, self._lows), (self._lows, self._highs))
        return [Family(partial(self._of_total, *each, most), self._small, most, None) for each in ends]

    def _of_total(self, record: Floats, opposite: Floats, most: int, copies: int) -> Pair:
        """Where a record is replaced the number of rows is public, so opposite rows keep it the same."""
        others = np.tile(opposite, (max(most - copies + 1, 1) if self.relation == REPLACE else 0, 1))
        words = f"{copies:,} rows are at an end of every column, and the target is one more"
        return self._pair(np.vstack([others, np.tile(record, (copies, 1))]), record, words)

    def of_identical_rows(self, rows: int) -> Pair:
        """One more of the same. Where all rows agree, scores and weights are at their most extreme."""
        target = self._highs if self.relation == REPLACE else self._lows
        words = f"{rows:,} identical rows against {rows + 1:,}"
        if self.relation == REPLACE:
            words = f"{rows:,} identical rows, and a target that differs from them"
        return self._pair(np.tile(self._lows, (rows, 1)), target, words)

    def of_size(self, rows: int) -> Pair:
        """This many varied rows, and one more."""
        words = f"{rows + 1:,} rows" if self.relation == REPLACE else f"{rows:,} rows against {rows + 1:,}"
        return self._pair(varied(self.schema, rows), self._target, words)

    def of_count(self, count: int) -> Pair:
        """The other rows lie at the bottom of every column, so a large count makes the target's values the majority."""
        lowest = Schema(
            tuple(
                replace(c, labels=c.labels[:1]) if c.kind == CATEGORY else replace(c, high=(c.low + c.high) / 2)
                for c in self.schema
            )
        )
        rows = np.vstack([varied(lowest, max(5 * SMALL, self.least_rows)), np.tile(self._highs, (count, 1))])
        return self._pair(
            rows, self._highs, f"{count:,} rows have the target's values without it, and {count + 1:,} with it"
        )

    def of_variety(self, distinct: int) -> Pair:
        """A table of this many different rows, and a target that is a new one."""
        rows = varied(self.schema, distinct + 1)
        return self._pair(
            np.resize(rows[:-1], (max(10 * SMALL, self.least_rows), len(self.schema))),
            rows[-1],
            f"{distinct:,} different rows against {distinct + 1:,}",
        )


def pairs_by_kind(battery: Battery, exposed: Sequence[Pair] = (), only_kind: str = "") -> dict[str, list[Pair]]:
    """Every kind that these columns allow, or only one. A stepped kind has no pair until one is sought.

    `exposed` are the pairs that were made of a user's own rows.
    """
    if only_kind:
        check_choice("pair", only_kind, PAIR_KINDS)
    found: dict[str, list[Pair]] = {}
    for kind in [only_kind] if only_kind else PAIR_KINDS:
        if kind in STEPPED_KINDS:
            found[kind] = []
        elif pairs := list(exposed) if kind == "exposed" else getattr(battery, kind)():
            found[kind] = pairs
    if found:
        return found
    if only_kind == "exposed":
        raise InputError("There is no exposed pair without data. Give your table.")
    if only_kind == "person":
        raise InputError("There is no person pair unless a column says whose each row is (--person).")
    raise InputError(f"There is no {only_kind} pair for these columns.")
