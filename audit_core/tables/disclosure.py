"""The one door: what may be said or kept about a user's table. Nothing else decides that.

A Pair is *private* if it holds real rows, or was made for a real table, which a generator may reach by other ways than
its argument. A generator may leak, so whatever it returns on such a Pair may be somebody's value. Counts of rows and
runs are not, and may always be shown. Text leaves only through a `Vocabulary`.
"""

import builtins
import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.tables.pair import Pair
from audit_core.tables.phrases import Phrases, word_spans, words_of
from audit_core.tables.schema import CATEGORY, DATE, Column, Schema, date_of

RARE_BELOW = 10  # a value that fewer rows hold could point to one of them

_LEFT_OUT, _HASH_BYTES, _LONGEST_TEXT = "…", 6, 500
_STANDARD_NAMES = frozenset(
    {
        *(name for name, kind in vars(builtins).items() if isinstance(kind, type)),
        *(kind.__name__ for kind in np.sctypeDict.values()),
        *(f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64)),
        *(f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in ("s", "ms", "us", "ns")),
        *("category", "string", "boolean", "date", "datetime", "Decimal", "Timestamp", "NoneType", "NAType", "NaTType"),
    }
)
_PYTHONS_PHRASES = (
    *("No module named", "cannot import name", "is not defined", "has no attribute", "name", "module", "from"),
    *("Errno 2 No such file or directory", "Errno 13 Permission denied", "division by zero"),
    *("could not convert string to float", "invalid literal for int with base 10"),
)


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
    return not pair.real_rows or (pair.own is None and pair.schema.is_coded and not pair.schema.person)


def shown_share(share: float, pair: Pair, *, is_lower_end: bool = False) -> float:
    """A share of the budget. It follows from those measures, so where they are not shown it is rounded."""
    if may_show_measures(pair) or not math.isfinite(share):
        return share
    if share > 2:
        return 2.0 ** math.floor(math.log2(share))
    if is_lower_end:
        return math.floor(100 * share) / 100
    return max(0, math.ceil(100 * share - 0.1)) / 100  # up, unless it is over by a rounding error


def shown_calls(calls: int, pair: Pair) -> int:
    """How often a line ran. Code may loop up to the greatest value in the table, so a large number is rounded."""
    if may_show_measures(pair) or calls <= max(RARE_BELOW, len(pair.schema)):
        return calls
    return int(float(f"{calls:.1g}"))


def shown_rows_of_a_person(rows: int) -> int:
    """The most rows that anybody has are one person's, so they are rounded up to 1, 2 or 5 times a power of ten."""
    return next(
        step for power in itertools.count() for step in (10**power, 2 * 10**power, 5 * 10**power) if step >= rows
    )


def may_name_cells(pair: Pair) -> bool:
    """Whether a finding may say which label, level or cell gave the target away. That one is the target's own."""
    return not pair.real_rows


def may_name_file(pair: Pair, *, is_older_than_the_audit: bool) -> bool:
    """Whether a trace may give a source file's name and lines. Code that a fit wrote can have values in both."""
    return may_quote(pair) or is_older_than_the_audit


class Vocabulary:
    """The list of what may leave, of all the text that a generator makes as it runs.

    On a private Pair a word leaves only as part of one of these, spelled in full:

    - a column's name;
    - one of the `literals`: a string or a name that stands in the generator's own source;
    - the name of a standard type or exception, or a phrase of Python's own;
    - on made-up rows, a label that may be shown, or a single digit.

    Allowed phrases can add up to a label that may not be shown, which then stays out too. On real rows that is every
    label, even a declared or common one: the label by which a finding tells the tables apart is the target's.

    Without a Pair the code is still loading. It may have read any file, so it is treated as on a private one.
    """

    def __init__(self, pair: Pair | None, literals: Iterable[str] = ()) -> None:
        self._pair, self._literals = pair, literals
        self._is_open = pair is not None and may_quote(pair)
        self._columns = pair.schema.columns if pair else ()
        self._shown: dict[str, str] = {}

    def shown_text(self, text: str) -> str:
        """With … in place of all that may not leave."""
        if self._is_open or text in _STANDARD_NAMES:
            return text
        if text not in self._shown:
            self._shown[text] = self._masked(text)
        return self._shown[text]

    def shown_name(self, name: str) -> str:
        """The same for names that must stay distinct. One that was changed gets a keyed hash: see `without_hash`."""
        if (shown := self.shown_text(name)) == name:
            return name
        assert self._pair
        data, key = name.encode(errors="backslashreplace"), self._pair.digest.encode()
        return f"{shown}#{hashlib.blake2b(data, digest_size=_HASH_BYTES, key=key).hexdigest()}"

    def shown_class(self, name: str, written_ancestor: str) -> str:
        """An exception's class, or else the nearest class above it whose name stands in its own module's source."""
        if self.shown_text(name) == name:
            return name
        is_shown = written_ancestor in _STANDARD_NAMES or not self._withheld.cover(words_of(written_ancestor))
        return written_ancestor if is_shown else Exception.__name__

    @cached_property
    def _allowed(self) -> Phrases:
        texts: list[object] = [*self._literals, *_STANDARD_NAMES, *_PYTHONS_PHRASES]
        if self._pair and may_name_cells(self._pair):
            texts += [label for column in self._columns for label in column.labels if label not in column.rare]
            texts += range(10)
        return Phrases(texts)

    @cached_property
    def _column_names(self) -> Phrases:
        return Phrases(column.name for column in self._columns)

    @cached_property
    def _withheld_labels(self) -> list[str]:
        is_made_up = self._pair and may_name_cells(self._pair)
        return [str(label) for column in self._columns for label in (column.rare if is_made_up else column.labels)]

    @cached_property
    def _withheld(self) -> Phrases:
        return Phrases(self._withheld_labels)

    @cached_property
    def _wordless_labels(self) -> list[str]:
        return [label.strip() for label in self._withheld_labels if label.strip() and not word_spans(label)]

    def _masked(self, text: str) -> str:
        if len(text) > _LONGEST_TEXT:
            return _LEFT_OUT
        for label in self._wordless_labels:
            text = text.replace(label, _LEFT_OUT)
        words = words_of(text)
        in_columns = self._column_names.cover(words)
        kept = in_columns | self._allowed.cover(words)
        for place in self._withheld.places_in(words):
            if not in_columns.issuperset(place):
                kept.difference_update(place)
        shown, end = "", 0
        for at, (start, stop) in enumerate(word_spans(text)):
            if at in kept:
                shown += text[end:stop]
            elif not at or at - 1 in kept:
                shown += text[end:start] + _LEFT_OUT
            end = stop
        return shown + text[end:]


def without_hash(words: str) -> str:
    """For a reader. A hash only keeps features apart, and one that is keyed by made-up rows could be guessed back."""
    return re.sub(rf"#[0-9a-f]{{{2 * _HASH_BYTES}}}", "", words)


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
    """A made-up row's value as plain data. A label that was read from few real rows is replaced by its number.

    A declared label is public. To hide those that few rows hold would tell which they are.
    """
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
