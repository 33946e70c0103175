"""A made-up Pair as Python for a stand-alone script. Every value passes through `disclosure`."""

import math
import pprint
from collections.abc import Iterable
from itertools import groupby

import numpy as np

from audit_core.arrays import Floats
from audit_core.game.observe.expressions import literal
from audit_core.tables import disclosure
from audit_core.tables.battery import MOST_LEVELS, step_of, varied
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, DATE, Column

_MOST_LITERAL_ROWS = 30

_TEMPLATE = """schema = {schema}
columns = list(schema)
nan = float("nan")
{shared}
target = {target}
tables = {{"without": {without}, "with": shared[:{at}] + [target] + shared[{at}:]}}"""
_PEOPLE = """
columns.append({name!r})
others = [[*row, {other}] for at, row in enumerate(shared)]
targets = [[*row, {own}] for row in [target, *further]]
replaced = {replaced}
for side, own in zip(tables, (replaced, targets)):
    tables[side] = others[:{at}] + own[:1] + others[{at}:] + own[1:]"""


def tables_in_python(pair: Pair) -> str:
    """Statements that define `schema`, and `tables` with the rows of each side."""
    assert disclosure.may_show_rows(pair)
    at, without = pair.position, "shared"
    if pair.substitute is not None:
        without = f"shared[:{at}] + [{_row(pair, pair.substitute)}] + shared[{at}:]"
    tables = _TEMPLATE.format(
        schema=pprint.pformat(disclosure.shown_schema(pair.schema), width=110, sort_dicts=False, compact=True),
        shared=_shared_rows(pair),
        target=_row(pair, pair.target),
        without=without,
        at=at,
    )
    if not (person := pair.schema.person):
        return tables
    number, own = f"at // {pair.rows_each} + 1", 0 if at == 0 else len(pair.values) + 1
    other, own_name = (f'f"P{{{number}:07d}}"', f'"P{own:07d}"') if person.is_text else (number, str(own))
    replaced = "[]" if pair.substitute is None else f"[[*{_row(pair, pair.substitute)}, {own_name}]] * len(targets)"
    people = _PEOPLE.format(name=person.name, other=other, own=own_name, replaced=replaced, at=at)
    return f"{tables}\n{_listed('further', pair, pair.values[list(pair.further)])}{people}"


def _row(pair: Pair, values: Iterable[float]) -> str:
    return f"[{', '.join(map(literal, pair.schema, values))}]"


def _shared_rows(pair: Pair) -> str:
    if len(pair.rows) > _MOST_LITERAL_ROWS and np.array_equal(pair.rows, varied(pair.schema, len(pair.rows))):
        formulas = ", ".join(_formula(column, at) for at, column in enumerate(pair.schema))
        return f"shared = [[{formulas}] for i in range({len(pair.rows)})]"
    return _listed("shared", pair, pair.rows)


def _listed(name: str, pair: Pair, rows: Floats) -> str:
    lines = [f"{name} = ["]
    for row, same in groupby(_row(pair, values) for values in rows):
        count = len(list(same))
        lines.append(f"    {row}," if count == 1 else f"    *[{row}] * {count},")
    return "\n".join([*lines, "]"])


def _formula(column: Column, at: int) -> str:
    """The value of row i in a table of `varied` rows."""
    share, (low, high) = f"i * {step_of(at)!r} % 1", column.span
    if column.kind == CATEGORY:
        return f"schema[{column.name!r}]['labels'][int({share} * {min(len(column.labels), MOST_LEVELS)})]"
    value = f"{low!r} + {share} * {high - low!r}"
    if column.kind == DATE:
        return f"pd.Timestamp(round({value}), unit='s')"
    if column.whole:
        return f"round({value})"
    digits = 4 - math.floor(math.log10(high - low or 1))
    return f"np.clip(round({value}, {digits}), {low!r}, {high!r})"
