"""The one door: what may be said or kept about a user's table. Nothing else decides that.

A Pair is *private* if it holds real rows, or if its Schema was read from them. A generator may leak, so whatever it
returns on such a Pair may be somebody's value. Counts of rows and runs are not, and may always be shown.
"""

import hashlib
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, DATE, Column, Schema, date_of

RARE_BELOW = 10  # a value that fewer rows hold could point to one of them


def may_cache(pair: Pair) -> bool:
    """Whether runs on this Pair may be written to disk unasked, or shown to another visitor."""
    return not pair.private


def may_quote(pair: Pair) -> bool:
    """Whether a name, a text or an amount that a generator gave on this Pair may be shown, or a threshold on one."""
    return not pair.private


def may_show_rows(pair: Pair) -> bool:
    """Whether its rows may stand in a report or a script, each value as `shown_value` gives it."""
    return not pair.real_rows


def may_save_amounts(pair: Pair) -> bool:
    """Whether a runs file may hold the amounts that were released. A generator that got only bins knows no value."""
    return pair.own is None


def may_show_measures(pair: Pair) -> bool:
    """Whether a trace may show a noise scale, or how far the target moved a sum. Either can be a real row's value."""
    return not pair.real_rows or (pair.own is None and pair.schema.is_coded)


def shown_share(share: float, pair: Pair) -> float:
    """A share of the budget. It follows from those measures, so where they are not shown it is rounded."""
    if may_show_measures(pair) or not math.isfinite(share):
        return share
    if share > 2:
        return 2.0 ** math.floor(math.log2(share))
    return max(0, math.ceil(100 * share - 0.1)) / 100  # up, unless it is over by a rounding error


def shown_calls(calls: int, pair: Pair) -> int:
    """How often a line ran. Code may loop up to the greatest value in the table, so a large number is rounded."""
    if may_show_measures(pair) or calls <= max(RARE_BELOW, len(pair.schema)):
        return calls
    return int(float(f"{calls:.1g}"))


def shown_name(name: str, pair: Pair) -> str:
    """The name that a generator gave a number or a file. One that may spell a value is replaced by a keyed hash."""
    if may_quote(pair):
        return name
    rest = name.casefold()
    for column_name in sorted(pair.schema.names, key=len, reverse=True):
        rest = re.sub(rf"(?<![^\W_]){re.escape(column_name.casefold())}(?![^\W_])", " ", rest)
    rare = (str(label).casefold() for column in pair.schema for label in column.rare)
    if not re.search(r"\d\D?\d", rest) and not any(label in rest for label in rare):
        return name
    return "#" + hashlib.blake2b(name.encode(errors="replace"), digest_size=3, key=pair.digest.encode()).hexdigest()


def as_ranks(values: Floats) -> Floats:
    """Each column's values replaced by their places in its order, which is all that a threshold can use."""
    return pd.DataFrame(values).rank(method="dense").to_numpy()


def rare_labels(counts: Mapping[Any, int]) -> frozenset[Any]:
    """Those of a column's labels that are never shown, given how many rows hold each."""
    return frozenset(label for label, count in counts.items() if count < RARE_BELOW)


def is_rare(value: float, values: Floats) -> bool:
    """Whether some of these `values` are that one, but too few to hide among each other."""
    return 0 < np.count_nonzero(values == value) < RARE_BELOW


def public_range(values: Floats) -> tuple[float, float]:
    """Round numbers on either side of a column's values. Made-up rows stand on them, so neither is a rare value.

    Zero may be: it is the bound of every column of small positive numbers, and so tells nothing.
    """
    least, greatest = float(values.min()), float(values.max())
    magnitude = max(greatest / 2 - least / 2, abs(least) / 20, abs(greatest) / 20) * 2 or 1.0
    exponent = math.floor(math.log10(min(magnitude, 1e307)))
    if (values % 1 == 0).all():
        exponent = max(exponent, 0)
    return -_round_number_above(-values, exponent) + 0.0, _round_number_above(values, exponent)


def _round_number_above(values: Floats, exponent: int) -> float:
    """The least multiple of 10^exponent that is not below any of the values, and is no rare one of them."""
    multiple = math.floor(values.max() / 10.0**exponent)
    while True:
        bound = float(f"{multiple}e{exponent}")
        if bound >= values.max() and (bound == 0 or not is_rare(bound, values)):
            return bound
        multiple += 1


def shown_value(column: Column, value: float) -> Any:
    """A made-up row's value as plain data. A label that few real rows hold is replaced by its number."""
    if math.isnan(value):
        return None
    if column.kind == DATE:
        return date_of(value).isoformat()
    if column.kind == CATEGORY and not column.is_coded:
        label = column.labels[int(value)]
        return f"label {int(value)}" if label in column.rare else label
    return int(value) if column.whole or column.is_coded else float(value)


def shown_schema(schema: Schema) -> dict[str, dict[str, Any]]:
    """As a schema file has it, with its rare labels replaced."""
    described = schema.described()
    for column in schema:
        if column.kind == CATEGORY:
            described[column.name]["labels"] = [shown_value(column, at) for at in range(len(column.labels))]
    return described
