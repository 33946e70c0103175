"""A random split for a later check, with made-up records planted in it if asked for."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Bools, Floats
from audit_core.checking.reading import Cells, read_cells, rows_of
from audit_core.checks import InputError, check_count, check_probability
from audit_core.tables import disclosure
from audit_core.tables.own_table import Source
from audit_core.tables.sheet import Sheet

MOST_PLANTED = 100_000
_FEW_VALUES = 10  # a column of numbers with no more than these holds codes, which have no extremes


@dataclass(frozen=True, eq=False)
class Part:
    """One side of a split, in random order. Its rows are as the user's table has them."""

    frame: pd.DataFrame = field(repr=False)
    is_planted: Bools = field(repr=False)


def _extreme_numbers(numbers: Floats, count: int, rng: np.random.Generator) -> Array:
    """About half lie above every real number, and the others anywhere in the range."""
    low, high = disclosure.public_range(numbers)
    drawn = low + 2 * (high - low) * rng.random(count)
    if (numbers % 1 == 0).all() and high - low < 2**52 and abs(high) < 2**52:
        return drawn.round().astype(np.int64)
    return drawn.round(5 - math.floor(math.log10(high - low or 1)))


def _planted_column(values: pd.Series, cells: Cells, count: int, rng: np.random.Generator) -> pd.Series | None:
    """None for a column in which nothing extreme can be written as the column is: codes, dates, amounts with units."""
    numbers = cells.numbers[~np.isnan(cells.numbers)]
    if cells.words is not None and cells.words.notna().sum() > len(numbers):
        return pd.Series([f"planted-{number:08x}" for number in rng.choice(2**32, count, replace=False)])
    if cells.holds_dates or len(np.unique(numbers)) <= _FEW_VALUES:
        return None
    if pd.api.types.is_numeric_dtype(values):
        return pd.Series(_extreme_numbers(numbers, count, rng))
    as_written = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
    if np.allclose(as_written, cells.numbers, equal_nan=True):
        return pd.Series(_extreme_numbers(numbers, count, rng)).map(str)
    return None


def _planted(source: Source, frame: pd.DataFrame, count: int, decimal: str, rng: np.random.Generator) -> pd.DataFrame:
    table = read_cells(source, decimal)
    columns = {name: _planted_column(frame[name], table[name], count, rng) for name in frame}
    if all(values is None for values in columns.values()):
        raise InputError("No record can be planted: the table has no column of labels or of plain amounts.")
    for name in [name for name, values in columns.items() if values is None]:
        columns[name] = frame[name].iloc[rng.integers(len(frame), size=count)].reset_index(drop=True)
    return pd.DataFrame(columns)


def split_at_random(
    source: Source, *, holdout_share: float, plant: int, decimal: str, rng: np.random.Generator
) -> tuple[Part, Part]:
    """The training table and the holdout. Records are planted first, so they are split like any other."""
    check_probability("holdout-share", holdout_share)
    check_count("plant", plant, 0, MOST_PLANTED)
    rows = len(source.lines) if isinstance(source, Sheet) else len(source)
    frame = rows_of(source, np.arange(rows))
    if plant:
        frame = pd.concat([frame, _planted(source, frame, plant, decimal, rng)], ignore_index=True)
    held = round(holdout_share * len(frame))
    if not 0 < held < len(frame):
        raise InputError(f"With {len(frame):,} rows, a share of {holdout_share:g} leaves one side of the split empty.")
    order = rng.permutation(len(frame))
    training, holdout = (
        Part(frame.iloc[places].reset_index(drop=True), places >= rows) for places in (order[held:], order[:held])
    )
    return training, holdout
