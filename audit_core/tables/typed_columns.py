"""A sheet's columns of text, as pandas would hold those of a clean file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.tables.disclosure import RARE_BELOW
from audit_core.tables.files.dates import FarDate, UnclearDates, read_dates
from audit_core.tables.files.numbers import NumberReader, are_plain, is_missing, without_unit
from audit_core.tables.files.sheet import Sheet
from audit_core.tables.schema import CATEGORY, Column
from audit_core.tables.schema_source import far_date


@dataclass
class Typed:
    """The columns, with what was learnt in reading them."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    markers: dict[str, str] = field(default_factory=dict)  # by column: a word that was taken to mean "missing"
    warnings: list[str] = field(default_factory=list)
    decimal: str = "."


def as_text(text: pa.ChunkedArray, labels: Sequence[str] = ()) -> pd.Series:
    """With NaN for the usual marks of a missing value, unless they are among the `labels`."""
    encoded = text.combine_chunks().dictionary_encode()
    distinct = pd.Series(encoded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
    distinct = distinct.mask(is_missing(pa.chunked_array([encoded.dictionary])) & ~distinct.isin(labels))
    return pd.Series(distinct.to_numpy(dtype=object)[encoded.indices.to_numpy()], dtype=object)


def _cleared(text: pa.ChunkedArray, markers: Sequence[object]) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(text, pa.array(map(str, markers), pa.string())), "", text) if markers else text


def _marker_in(text: pa.ChunkedArray, few: int) -> str | None:
    """The one word among many different numbers, if it is too common to be a slip."""
    distinct = pa.chunked_array([text.unique()])
    distinct = distinct.filter(~is_missing(distinct))
    has_digit = pc.match_substring_regex(distinct, r"\d")
    words, others = distinct.filter(pc.invert(has_digit)).to_pylist(), distinct.filter(has_digit)
    if len(words) != 1 or len(others) <= few or not are_plain(others):
        return None
    return str(words[0]) if pc.sum(pc.equal(text, words[0])).as_py() >= RARE_BELOW else None


def typed_columns(sheet: Sheet, names: Sequence[str], declared: Mapping[str, Column], decimal: str, few: int) -> Typed:
    """Numbers that are mixed with several words are an error, unless the column has only `few` different values."""
    typed, texts = Typed(), dict(sheet.columns)
    plain = {name for name in names if are_plain(texts[name])}
    for name in names:
        if name not in declared and name not in plain and (marker := _marker_in(texts[name], few)):
            typed.markers[name] = marker
            texts[name] = _cleared(texts[name], [marker])
        elif name in declared:
            texts[name] = _cleared(texts[name], declared[name].markers)
    for marker in dict.fromkeys(typed.markers.values()):
        columns = ", ".join(name for name, own in typed.markers.items() if own == marker)
        typed.warnings.append(f"{marker!r} was read as a missing value among the numbers of {columns}.")

    bare = {name: text if name in plain else without_unit(text) for name, text in texts.items()}
    numbers = NumberReader(replace(sheet, columns=bare), decimal)
    for name in names:
        try:
            typed.columns[name] = _typed(texts[name], name, numbers, declared.get(name), few, is_plain=name in plain)
        except FarDate as far:
            raise far_date(far.row, name) from None
        except UnclearDates:
            typed.columns[name] = as_text(texts[name])
            typed.warnings.append(f"{name} was read as text: its dates do not show which is the day. Write 2024-01-31.")
    typed.decimal = "," if numbers.mark == "comma" else "."
    return typed


def _typed(
    text: pa.ChunkedArray, name: str, numbers: NumberReader, declared: Column | None, few: int, *, is_plain: bool
) -> pd.Series:
    if declared and declared.kind == CATEGORY and isinstance(declared.labels[0], str):
        return as_text(text, declared.labels)
    has_leading_zero = not declared and pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py()
    if not is_plain or has_leading_zero:
        values = as_text(text)
        distinct = pd.Series(values.dropna().unique(), dtype=object)
        if len(distinct) and distinct.str.lower().isin(["true", "false"]).all():
            return values.str.lower().map({"true": True, "false": False})
        share = numbers.share_of_numbers(name)
        if share < 1 and (dates := read_dates(values)) is not None:
            return dates
        is_code = has_leading_zero and distinct.str.len().nunique() == 1
        # Among many numbers a stray word is an error. Among a few, such as 1, 2 and 3+, it is a category.
        if is_code or not (share == 1 or (share > 0.5 and len(distinct) > few)):
            return values
    read = numbers.read(name)
    is_whole = (np.abs(read) < 2**53).all() and not (read % 1).any()
    if is_whole and not pc.any(pc.match_substring_regex(text, r"[.,]0{1,2}$")).as_py():
        return pd.Series(read.astype(np.int64))
    return pd.Series(read)
