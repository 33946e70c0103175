"""Pairs as a property-based tester makes them: from the code's own constants, with ties, duplicates and gaps."""

import ast
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import REPLACE
from audit_core.tables.battery import Battery
from audit_core.tables.pair import Pair
from audit_core.tables.schema import NUMBER, Column
from audit_core.tracer.screening import searched_words

TARGETS = 5  # for each table
_SIZES = (0, 1, 2, 3, 4, 6, 10, 11, 16, 20, 30, 31, 40, 64, 100, 200)
_MOST_ROWS = 5000
_ROWS_EACH = (1, 2, 3, 10)  # of the other people


def constants_in(sources: Iterable[str]) -> list[float]:
    """The numbers that are written in the code."""
    found = set()
    for source in sources:
        with suppress(SyntaxError, ValueError):
            nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
            numbers = (node.value for node in nodes if isinstance(node.value, int | float))
            found |= {float(number) for number in numbers if abs(number) < 1e15}
    return sorted(found)


def _telling_values(column: Column, constants: Sequence[float]) -> Floats:
    """Those at which code is likeliest to act otherwise: its constants, their neighbours, and the edges of bins."""
    low, high = column.span
    is_whole = column.kind != NUMBER or column.whole
    near = np.add.outer(constants, np.array([-1, 0, 1]) * (1 if is_whole else 1e-6 * (high - low))).ravel()
    values = np.r_[near, -near, np.linspace(low, high, 9), np.linspace(low, high, 11)]
    values = values.round() if is_whole else values
    return np.unique(values[(low <= values) & (values <= high)])


class RandomPairs:
    """All within the Schema. They hold no real row."""

    def __init__(self, battery: Battery, constants: Sequence[float], rng: np.random.Generator) -> None:
        self._battery, self._rng = battery, rng
        self._values = [_telling_values(column, constants) for column in battery.schema]
        self._counts = [int(each) for each in constants if each.is_integer() and 2 <= each <= _MOST_ROWS] or [10]

    def _records(self, count: int) -> Floats:
        rng, columns = self._rng, []
        for column, telling in zip(self._battery.schema, self._values, strict=True):
            anywhere = rng.uniform(*column.span, count)
            anywhere = anywhere if column.kind == NUMBER and not column.whole else anywhere.round()
            ways = [rng.choice(column.span, count), rng.choice(telling, count), anywhere]
            ways += [np.full(count, np.nan)] * column.missing
            columns.append(np.choose(rng.choice(len(ways), count, p=rng.dirichlet(np.ones(len(ways)))), ways))
        return np.column_stack(columns)

    def _count(self) -> int:
        rng = self._rng
        return int(rng.choice(self._counts) + rng.integers(-1, 2) if rng.random() < 0.3 else rng.choice(_SIZES))

    def _rows(self) -> Floats:
        rng, way, count = self._rng, self._rng.integers(4), self._count()
        if way == 0:
            rows = self._records(count)
        else:  # a few kinds of row: equally many of each, in which case one more breaks a tie, or not
            kinds = self._records(int(rng.integers(1, 5)))
            rows = np.repeat(kinds, [count if way == 1 else self._count() for _ in kinds], axis=0)[:_MOST_ROWS]
            rows = rng.permutation(rows) if rng.random() < 0.5 else rows
        return np.vstack([rows, self._records(max(self._battery.least_rows - len(rows), 0))])

    def group(self) -> list[Pair]:
        """Pairs that share their table without the target."""
        rng, rows, is_replaced = self._rng, self._rows(), self._battery.relation == REPLACE
        records = np.vstack([self._records(TARGETS), rng.permutation(rows)[: TARGETS - 2]])
        substitute, places = rng.choice(records) if is_replaced else None, [0, len(rows), rng.integers(len(rows) + 1)]
        positions = np.resize(rng.choice(places, 1 if is_replaced else TARGETS), TARGETS).tolist()
        schema, words, pairs = self._battery.schema, searched_words(len(rows)), []
        more, rows_each = (max(self._count() - 1, 0), int(rng.choice(_ROWS_EACH))) if schema.person else (0, 1)
        for target, position in zip(rng.permutation(records), positions, strict=False):
            further = self._records(more) if more and rng.random() < 0.5 else np.tile(target, (more, 1))
            own: dict[str, Any] = {"position": position, "further": further, "rows_each": rows_each}
            pairs.append(Pair.around(schema, rows, target, words, substitute=substitute, **own))
        return pairs
