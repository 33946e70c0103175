"""Which Pairs to trace, in what order, and how to climb from the worst so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, zip_longest

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import REPLACE
from audit_core.tables.battery import LARGE, Battery, Family, pairs_by_kind
from audit_core.tables.pair import Pair
from audit_core.tables.schema import NUMBER, Column

# The most telling first: `paper` moves every count and every sum as far as one record can.
_ORDER = (
    "person",
    "paper",
    "exposed",
    "ordinary",
    "unseen",
    "missing",
    "constant",
    "outlier",
    "correlated",
    "position",
)
CLIMBED = "climbed"
UNTOUCHED = "untouched"  # the first Pair again, with a library's own inference in place of our shortcut
_MOST_CLIMBED_CELLS = 2_000_000
_WITH_RARE_PATHS = ("person", "paper", "ordinary", "unseen", "position")


@dataclass(frozen=True)
class Planned:
    kind: str
    pair: Pair
    family: Family | None = None
    tries_rare_paths: bool = False


def plan(battery: Battery, exposed: Sequence[Pair], only_kind: str = "") -> list[Planned]:
    """The first Pair of each kind, then the second of each, and so on."""
    given, families = pairs_by_kind(battery, exposed, only_kind), battery.families()
    by_kind, extremes = [], battery.extremes()
    for kind in sorted(given, key=lambda kind: _ORDER.index(kind) if kind in _ORDER else len(_ORDER)):
        has_rare_paths = bool(only_kind) or kind in _WITH_RARE_PATHS
        fixed = [Planned(kind, pair, tries_rare_paths=has_rare_paths and not at) for at, pair in enumerate(given[kind])]
        stepped = [_stepped(battery, kind, family) for family in families.get(kind, ())]
        by_kind.append([*fixed, *stepped, *(Planned(kind, pair) for pair in extremes.get(kind, ()))])
    return [planned for turn in zip_longest(*by_kind) for planned in turn if planned]


def _stepped(battery: Battery, kind: str, family: Family) -> Planned:
    usual = family.pair_at(family.most if family.usual is None else family.usual)
    if family.pair_at == battery.of_count:
        return Planned(kind, usual, replace(family, pair_at=partial(_of_count, battery, family.most)))
    # Where a record is replaced the number of rows is public, so the code may act on it.
    return Planned(kind, usual, None if kind == "boundary" and battery.relation == REPLACE else family)


def _of_count(battery: Battery, most: int, copies: int) -> Pair:
    """As the Battery's, but with as many rows for every count, so that a step in their number is not taken for one."""
    pair = battery.of_count(copies)
    others = pair.rows[:-copies]
    filling = np.resize(others, (most - copies, others.shape[1]))
    return replace(pair, values=np.vstack([filling, pair.values]), position=pair.position + len(filling))


def neighbours(pair: Pair, rng: np.random.Generator) -> Iterator[Pair]:
    """Endless small changes to a Pair, all within its Schema. The first turns it upside down."""
    lows, highs = np.array([column.span for column in pair.schema]).T
    substitute = None if pair.substitute is None else np.array(pair.substitute)
    if not pair.real_rows:
        mirrored = None if substitute is None else lows + highs - substitute
        yield _made(pair, lows + highs - pair.rows, lows + highs - pair.target, mirrored)
    shared = pair.rows[: _MOST_CLIMBED_CELLS // len(pair.schema)]
    for turn in count():
        rows, target = shared, _changed(pair, pair.target, rng)
        if turn % 4 == 1 and 5 * len(rows) <= LARGE:  # selection leaks most where the table drowns the noise
            rows, target = np.tile(rows, (5, 1)), pair.target
        elif turn % 4 == 3:
            rows, target = np.vstack([rows, np.tile(target, (rng.integers(1, 2 + len(rows) // 2), 1))]), pair.target
        is_replaced = substitute is not None and rng.random() < 0.5
        yield _made(pair, rows, target, _changed(pair, substitute, rng) if is_replaced else substitute)  # type: ignore[arg-type]


def _changed(pair: Pair, record: Floats, rng: np.random.Generator) -> Floats:
    """With other values in one column or a few."""
    record = record.copy()
    for at in rng.choice(len(record), rng.integers(1, 2 + len(record) // 3), replace=False):
        record[at] = _another_value(pair.schema.columns[at], record[at], rng)
    return record


def _another_value(column: Column, value: float, rng: np.random.Generator) -> float:
    low, high = column.span
    inner = rng.uniform(low, high)
    values = [low, high, inner if column.kind == NUMBER and not column.whole else round(inner)]
    if column.missing:
        values.append(np.nan)
    return float(rng.choice([each for each in values if each != value] or [value]))


def _made(pair: Pair, rows: Floats, target: Floats, substitute: Floats | None) -> Pair:
    words = f"{len(rows):,} rows and a target that were found by climbing"
    further = pair.values[list(pair.further)]
    further[(further == pair.target).all(axis=1)] = target
    made = Pair.around(
        pair.schema, rows, target, words, substitute=substitute, further=further, rows_each=pair.rows_each
    )
    return replace(made, real_rows=pair.real_rows)
