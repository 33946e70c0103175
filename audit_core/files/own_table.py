"""A user's table: binned into codes, with a chosen row as the target."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.checks import InputError, check_count
from audit_core.files.numbers import NumberReader, is_missing, without_unit
from audit_core.files.sheet import Limits, Sheet, read_sheet
from audit_core.tables import MAX_COLUMNS, MAX_ROWS, Neighbours

LIMITS = Limits(megabytes=50, rows=MAX_ROWS, columns=500, cells=10_000_000)
BINS_RANGE = (2, 20)
MISSING_LEVEL = "missing"
_OTHERS = " others"
_SUMMARY_ROWS = ("total", "totals", "grand total", "sum")
_MOST_SYNTHETIC_ROWS = 1000


@dataclass(frozen=True)
class Suggestion:
    row: int  # counted from 1, below the header
    reason: str


@dataclass(frozen=True, eq=False)
class BinnedTable:
    codes: Ints  # row × column
    levels: dict[str, list[str]]  # these quote the data, so they stay out of reports
    lumped: tuple[str, ...] = ()

    def describe(self, row: int) -> dict[str, str]:
        return {
            name: levels[code] for (name, levels), code in zip(self.levels.items(), self.codes[row - 1], strict=True)
        }

    @property
    def synthetic_rows(self) -> int:
        """A release about as large as the table: a small one would hide the target in rounding."""
        return min(len(self.codes), _MOST_SYNTHETIC_ROWS)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Dates, identifiers and numbers in mixed units all end up as text with too many values to bin well."""
        return tuple(
            f"{name} was read as text, and most of its rows share one bin of rare values. If it holds dates or "
            "amounts, write them as plain numbers."
            for name in self.lumped
        )

    def neighbours(self, target_row: int) -> Neighbours:
        check_count("target row", target_row, 1, len(self.codes))
        return Neighbours(
            columns=tuple(self.levels),
            sizes=tuple(map(len, self.levels.values())),
            rows=np.delete(self.codes, target_row - 1, axis=0),
            target=tuple(self.codes[target_row - 1].tolist()),
            description=f"row {target_row} of your {len(self.codes):,} rows is the target; {len(self.levels)} columns",
            private=True,
        )

    def suggestions(self) -> list[Suggestion]:
        """Rows worth auditing, most exposed first. They come from the table alone, never from a game."""
        sharing = np.column_stack([np.bincount(column)[column] for column in self.codes.T])
        rarity = -np.log(sharing).sum(axis=1)
        _, cell, cell_sizes = np.unique(self.codes, axis=0, return_inverse=True, return_counts=True)
        twins = cell_sizes[cell.ravel()] - 1
        rarest = int(np.argmax(rarity))
        loneliest = int(np.lexsort((-rarity, sharing.min(axis=1)))[0])
        rare_column = list(self.levels)[int(np.argmin(sharing[loneliest]))]
        typical = int(np.argmin(rarity))
        reasons = {
            typical: f"the most ordinary row, for comparison; others binned the same: {twins[typical]:,}",
            loneliest: f"it has the rarest single level, in {rare_column}; rows with it: {sharing[loneliest].min():,}",
            rarest: f"its levels are the rarest overall; others binned the same: {twins[rarest]:,}",
        }
        return [Suggestion(row + 1, reasons[row]) for row in dict.fromkeys((rarest, loneliest, typical))]


def read_table(data: bytes) -> Sheet:
    sheet = read_sheet(data, LIMITS)
    name, first = next(iter(sheet.columns.items()))
    if first[-1].as_py().casefold().rstrip(":") in _SUMMARY_ROWS and first.to_pylist().count(first[-1].as_py()) == 1:
        raise sheet.complain(name, len(first) - 1, "starts a summary row, not a record. Remove that line.")
    if len(first) < 2:
        raise InputError("The table needs at least 2 rows: the target and one other.")
    return replace(sheet, columns={name: without_unit(text) for name, text in sheet.columns.items()})


def choose_columns(sheet: Sheet, wanted: Sequence[str]) -> list[str]:
    known = {name.casefold(): name for name in sheet.columns}
    for name in wanted:
        if " ".join(name.split()).casefold() not in known:
            raise InputError(f"The table has no column {name!r}. It has: {', '.join(sheet.columns)}.")
    chosen = list(dict.fromkeys(known[" ".join(name.split()).casefold()] for name in wanted)) or list(sheet.columns)
    if len(chosen) > MAX_COLUMNS:
        raise InputError(f"{len(chosen)} columns are too many to audit together. Choose at most {MAX_COLUMNS}.")
    return chosen


def bin_table(sheet: Sheet, columns: Sequence[str] = (), *, bins: int = 4, decimal: str = "") -> BinnedTable:
    """At most `bins` levels for each column, and one more where values are missing."""
    check_count("bins", bins, *BINS_RANGE)
    numbers = NumberReader(sheet, decimal)
    binned = {name: _bin_column(sheet, name, numbers, bins) for name in choose_columns(sheet, columns)}
    return BinnedTable(
        np.column_stack([codes for codes, _ in binned.values()]).astype(np.int8),
        {name: levels for name, (_, levels) in binned.items()},
        tuple(name for name, column in binned.items() if _is_lumped(*column)),
    )


def _is_lumped(codes: Ints, levels: list[str]) -> bool:
    counts = np.bincount(codes)[: len(levels) - (levels[-1] == MISSING_LEVEL)]
    return bool(counts.size and levels[len(counts) - 1].endswith(_OTHERS) and 2 * counts[-1] > counts.sum())


def _bin_column(sheet: Sheet, name: str, numbers: NumberReader, bins: int) -> tuple[Ints, list[str]]:
    text = sheet.columns[name]
    present = ~is_missing(text)
    codes = np.zeros(len(text), dtype=int)
    levels: list[str] = []
    share = numbers.share_of_numbers(name)
    # Among many numbers a stray word is an error. Among a few, such as 1, 2 and 3+, it is a category.
    if share == 1 or (share > 0.5 and len(text.filter(present).unique()) > bins):
        codes[present], levels = _by_quantile(numbers.read(name)[present], bins)
    elif present.any():
        codes[present], levels = _by_frequency(text.filter(present).to_pylist(), bins)
    codes[~present] = len(levels)
    return codes, levels if present.all() else [*levels, MISSING_LEVEL]


def _by_quantile(values: Floats, bins: int) -> tuple[Ints, list[str]]:
    distinct = np.unique(values)
    if len(distinct) <= bins:
        return np.searchsorted(distinct, values), [f"{value:g}" for value in distinct]
    quantiles = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    tops = np.append(np.unique(np.minimum(quantiles, distinct[-2])), distinct[-1])
    bottoms = distinct[np.append(0, np.searchsorted(distinct, tops[:-1], "right"))]
    levels = [f"{low:g}" if low == top else f"{low:g} to {top:g}" for low, top in zip(bottoms, tops, strict=True)]
    return np.searchsorted(tops, values), levels


def _by_frequency(values: list[str], bins: int) -> tuple[Ints, list[str]]:
    """The commonest categories and "other". Letter case and spacing make no new category."""
    keys = [" ".join(unicodedata.normalize("NFC", value).casefold().split()) for value in values]
    spelling = dict(zip(reversed(keys), reversed(values), strict=True))
    ranked = [key for key, _ in Counter(keys).most_common()]
    kept = ranked if len(ranked) <= bins else ranked[: bins - 1]
    positions = {key: position for position, key in enumerate(kept)}
    others = [f"{len(ranked) - len(kept):,}{_OTHERS}"] if kept != ranked else []
    return np.array([positions.get(key, len(kept)) for key in keys]), [
        *(spelling[key] for key in kept),
        *others,
    ]
