"""Returned columns, read as the Schema's numbers whatever their names, labels, letter case or types."""

import datetime
import math
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats
from audit_core.game.observe import text
from audit_core.subjects.releases import Release
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, DATE, Column, seconds_of

UNDECLARED = -1.0  # a label that the Schema does not have
_MOST_UNKNOWN_LABELS = 50
_MOST_EXTRA_COLUMNS = 200
_MISSING_WORDS = ("", "nan", "none", "na", "n/a", "<na>", "nat", "null")


def _folded(label: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).removesuffix(".0")


def _number_in(value: Any) -> float:
    if isinstance(value, datetime.date):
        return float(seconds_of([value])[0])
    if isinstance(value, int | float) and abs(value) < 1e300:
        return float(value)
    found = text.NUMBER.search(
        str(value).replace(",", "") if str(value).count(",") == 1 and " " not in str(value) else str(value)
    )
    return float(found[0]) if found else math.nan


def _plain_numbers(values: Array) -> Floats:
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    return seconds_of(values) if values.dtype.kind == "M" else values.astype(float)


@dataclass
class Reading:
    """One release's rows, as far as they could be read."""

    values: Floats  # column × row, for the Schema's columns
    features: list[tuple[str, float]] = field(default_factory=list)  # of all that those values leave out
    unread: str = ""
    has_values: bool = False


class CellReader:
    """Reads releases against one Pair's Schema."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._exact = [{label: at for at, label in enumerate(column.labels)} for column in pair.schema]
        self._folded = [{_folded(label): at for label, at in labels.items()} for labels in self._exact]
        self._target_words = text.target_words(pair)

    def read(self, release: Release) -> Reading:
        """The declared columns as numbers, and features of whatever else came with them."""
        pair, names = self._pair, [name for name, _ in release.rows]
        reading = Reading(np.full((len(pair.schema), len(release.rows[0][1]) if names else 0), np.nan))
        places = self._places(names)
        reading.features.append(("layout", text.fingerprint(repr((names, release.remarks)), pair)))
        reading.features += [(f"remarks_{k}", n) for k, n in text.buckets(text.words_in(release.remarks), pair)]
        for at, (column, place) in enumerate(zip(pair.schema, places, strict=True)):
            if place is None:
                reading.features.append((f"absent_{column.name}", 1))
            else:
                reading.values[at] = self._column(at, column, release.rows[place][1], reading)
                reading.features.append((f"type_of_{column.name} is {release.types[place]}", 1))
        extra = [place for place in range(len(names)) if place not in places]
        for number, place in enumerate(extra[:_MOST_EXTRA_COLUMNS], start=1):
            is_nameable = disclosure.may_quote(pair) and names.count(names[place]) == 1
            name = names[place] if is_nameable else f"extra column {number}"
            reading.features += [(f"{key}_{name}", value) for key, value in self._foreign(release.rows[place][1])]
        if len(extra) > _MOST_EXTRA_COLUMNS:
            reading.unread = f"over {_MOST_EXTRA_COLUMNS} columns that the table does not have"
        for level, values in enumerate(release.index[:4], start=1):
            reading.features += [
                (f"index_{key.removesuffix('_in').removesuffix('_of')} {level}", value)
                for key, value in self._foreign(values)
            ]
            if values.dtype.kind in "iuf":
                reading.features.append(
                    (f"index_count of the target's position {level}", np.sum(values == pair.position))
                )
        reading.has_values = not np.isnan(reading.values).all() or any(not pd.isna(v).all() for _, v in release.rows)
        return reading

    def _places(self, names: list[str]) -> list[int | None]:
        """Where each declared column is: by name, by a looser name or, if all the rest were renamed, in turn."""
        own = self._pair.schema.names
        if tuple(names) == own:
            return list(range(len(own)))
        places: list[int | None] = [names.index(name) if name in names else None for name in own]
        for at, name in enumerate(own):
            loose = (
                place for place, each in enumerate(names) if place not in places and _folded(each) == _folded(name)
            )
            places[at] = next(loose, None) if places[at] is None else places[at]
        rest = [place for place in range(len(names)) if place not in places]
        if len(rest) != places.count(None):
            return places
        return [rest.pop(0) if place is None else place for place in places]

    def _column(self, at: int, column: Column, values: Array, reading: Reading) -> Floats:
        if values.dtype.kind != "O" and (column.kind != CATEGORY or column.is_coded):
            return _plain_numbers(values)
        codes, levels = pd.factorize(values)
        counts = np.bincount(codes[codes >= 0], minlength=len(levels))
        numbers = np.array([self._level(at, column, level) for level in levels.tolist()] + [np.nan])
        if column.kind == DATE and values.dtype.kind == "O":
            with warnings.catch_warnings(action="ignore"):  # it warns when it must guess a format
                numbers[:-1] = np.nan_to_num(seconds_of(levels), nan=UNDECLARED)
        # A spelling can tell as much as a value, and a word that is no label is known by its spelling alone.
        odd = {
            str(level): count
            for level, count in zip(levels.tolist(), counts, strict=True)
            if level not in self._exact[at] and isinstance(level, str)
        }
        if odd:
            few = len(odd) <= _MOST_UNKNOWN_LABELS
            spellings = text.buckets(odd, self._pair) if few else ()
            reading.features += [(f"spelling_{column.name} {key}", count) for key, count in spellings]
            reading.features += [(f"{key}_{column.name} as written", n) for key, n in self._of_words(odd)]
            if not few and 2 * counts[numbers[:-1] == UNDECLARED].sum() > len(values):
                reading.unread = f"values in {column.name} that are neither its labels nor numbers"
        if values.dtype.kind != "O":
            reading.features += [(f"{key}_{column.name} as written", n) for key, n in self._foreign(values)]
        return numbers[codes]

    def _level(self, at: int, column: Column, level: Any) -> float:
        if column.kind == CATEGORY:
            known = self._exact[at].get(level, self._folded[at].get(_folded(level)))
            if known is not None:
                return known
        if _folded(level) in _MISSING_WORDS:
            return math.nan
        if column.kind == DATE or math.isnan(number := _number_in(level)):
            return self._label_within(at, level)
        if column.kind != CATEGORY or column.is_coded:
            return number
        # A number for a category is a label with jitter, or else a position among the labels.
        nearby = self._exact[at].get(round(number)) if abs(number) < 1e15 else None
        if nearby is None and not isinstance(level, str) and 0 <= number < len(column.labels) - 0.5:
            nearby = round(number)
        return self._label_within(at, level) if nearby is None else nearby

    def _label_within(self, at: int, level: Any) -> float:
        """As in "job: Sales" or ['Sales']."""
        found = {self._folded[at][word] for word in text.words_in(str(level)) if word in self._folded[at]}
        return found.pop() if len(found) == 1 else UNDECLARED

    def _of_words(self, counts: dict[str, int]) -> Iterator[tuple[str, float]]:
        yield "distinct_in", len(counts)
        yield "rarest_in", min(counts.values())
        yield "target_quoted_in", max(len(self._target_words & text.words_in(each).keys()) for each in counts)

    def _foreign(self, values: Array) -> Iterator[tuple[str, float]]:
        """A column that the Schema says nothing about."""
        if values.dtype.kind == "O":
            counts = Counter(map(str, values[~pd.isna(values)]))
            if counts:
                yield from self._of_words(counts)
                words = counts if len(counts) <= _MOST_UNKNOWN_LABELS else {}
                yield from ((f"spelling_{key}", count) for key, count in text.buckets(words, self._pair))
            numbers = np.repeat([_number_in(each) for each in counts], list(counts.values()))
        else:
            numbers = _plain_numbers(values)
            yield "distinct_in", len(np.unique(numbers))
            yield "target_quoted_in", np.isin(self._pair.target, numbers).sum()
        yield "missing_in", pd.isna(values).sum()
        if (finite := numbers[np.isfinite(numbers)]).size:
            yield from (("sum_of", finite.sum()), ("largest_in", finite.max()), ("smallest_in", finite.min()))
            yield "spread_of", finite.std()
