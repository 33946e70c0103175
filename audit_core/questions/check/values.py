"""One table, read so that equal values are equal whatever the file's format, types and letter case.

Each cell is a number, a word or missing. Dates and truth values count as numbers. No message quotes a cell.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Floats, Ints
from audit_core.errors import InputError, check_choice
from audit_core.tables.files.dates import FarDate, UnclearDates, read_dates
from audit_core.tables.files.header import UnclearHeader
from audit_core.tables.files.line_choice import DoubtfulLines
from audit_core.tables.files.numbers import (
    DECIMAL_MARKS,
    PLAIN_NUMBER,
    NumberReader,
    are_plain,
    is_missing,
    rough_numbers,
    without_unit,
)
from audit_core.tables.files.sheet import Sheet
from audit_core.tables.own_table import Source
from audit_core.tables.schema import LARGEST_NUMBER, seconds_of

_TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell that is neither a number nor a word is missing."""

    numbers: Floats = field(repr=False)  # NaN for all but numbers
    words: pd.Categorical | None = field(default=None, repr=False)  # in lower case, with single spaces
    is_single_precision: bool = False
    holds_dates: bool = False


Table = dict[str, Cells]


@contextmanager
def about(which: str, *, option_prefix: str = "") -> Iterator[None]:
    """Say in an InputError from the block `which` of the tables it is about, and name that table's own options."""
    try:
        yield
    except DoubtfulLines as doubt:
        question = str(doubt).replace("(--", f"(--{option_prefix}")
        raise DoubtfulLines(f"In the {which}: {question}", doubt.lines) from None
    except UnclearHeader as doubt:
        question = str(doubt).replace("(--", f"(--{option_prefix}")
        raise UnclearHeader(f"In the {which}: {question}", doubt.line) from None
    except InputError as error:
        raise InputError(f"In the {which}: {error}") from None


def read_cells(source: Source, decimal: str = "") -> Table:
    """Every column of an opened table. `decimal` is the decimal mark, where a file leaves it open."""
    if decimal:
        check_choice("decimal", decimal, DECIMAL_MARKS)
    if isinstance(source, Sheet):
        return _of_sheet(source, decimal)
    typed = {name: _of_typed(values) for name, values in source.items()}
    texts = {name: _as_text(source[name]) for name, cells in typed.items() if cells is None}
    rows = np.arange(1, len(source) + 1)
    read = _of_sheet(Sheet(texts, rows, ",", 0, len(texts), {}), decimal)
    return {name: cells or read[name] for name, cells in typed.items()}


def _finite(numbers: Floats) -> Floats:
    return np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER)


def _of_typed(values: pd.Series) -> Cells | None:
    """None for a column that has to be read as text."""
    if pd.api.types.is_datetime64_any_dtype(values):
        return Cells(seconds_of(values), holds_dates=True)
    is_numeric = pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float", "decimal")
    if not is_numeric:
        return None
    try:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
    except (OverflowError, TypeError, ValueError):
        return None
    return Cells(_finite(numbers), is_single_precision=str(values.dtype).lower().startswith("float32"))


def _as_text(values: pd.Series) -> pa.ChunkedArray:
    texts = [str(value).strip().encode(errors="replace") for value in values]
    return pa.chunked_array([pa.array(texts, pa.string(), mask=values.isna().to_numpy()).fill_null("")])


def _of_sheet(sheet: Sheet, decimal: str) -> Table:
    # Most columns are plain numbers, or have no digit at all. They are spared the slow search for units and marks.
    plain = {name for name, text in sheet.columns.items() if are_plain(text)}
    with_digits = {
        name: text if name in plain else without_unit(text)
        for name, text in sheet.columns.items()
        if name in plain or pc.any(pc.match_substring_regex(text, r"\d")).as_py()
    }
    reader = NumberReader(replace(sheet, columns=with_digits), decimal)
    table = {}
    for name, text in sheet.columns.items():
        share = 0.0
        if name in with_digits:
            share = 1.0 if name in plain else reader.share_of_numbers(name)
        if share == 1:
            table[name] = Cells(_finite(reader.read(name)))
        else:
            table[name] = _of_text(text, sheet.delimiter, mostly_numbers=share > 0.5)
    return table


def _seconds(distinct: pd.Series) -> Floats:
    """NaN for all, unless they are dates. One that stands for "never", such as 9999-12-31, is NaN and stays a word."""
    while True:
        try:
            dates = read_dates(distinct)
        except FarDate as far:
            distinct = distinct.mask(distinct.index == far.row)
            continue
        except UnclearDates:
            dates = None
        return np.full(len(distinct), np.nan) if dates is None else seconds_of(dates)


def _of_text(text: pa.ChunkedArray, delimiter: str, *, mostly_numbers: bool) -> Cells:
    encoded = text.combine_chunks().dictionary_encode()
    distinct, places = pa.chunked_array([encoded.dictionary]), encoded.indices.to_numpy()
    spelled = pd.Series(distinct.to_numpy(), dtype=object).mask(is_missing(distinct))
    words = spelled.map(lambda word: " ".join(word.split()).casefold(), na_action="ignore")

    numbers = _seconds(spelled)
    holds_dates = not np.isnan(numbers).all()
    if mostly_numbers and not holds_dates:
        numbers = rough_numbers(distinct, delimiter)
    elif not holds_dates:
        is_number = pc.match_substring_regex(distinct, PLAIN_NUMBER)
        numbers = pc.cast(pc.if_else(is_number, distinct, "nan"), pa.float64()).to_numpy()
    numbers = np.where(np.isnan(numbers), words.map(_TRUTH_VALUES).to_numpy(dtype=float), numbers)
    labels = pd.Categorical(words.where(np.isnan(numbers)).astype(object))
    return Cells(_finite(numbers[places]), labels[places], holds_dates=holds_dates)


def rows_of(source: Source, rows: Ints) -> pd.DataFrame:
    """These rows, counted from 0, as their file has them."""
    if isinstance(source, Sheet):
        return pd.DataFrame({name: text.take(rows).to_numpy() for name, text in source.columns.items()})
    return source.iloc[rows].reset_index(drop=True)
