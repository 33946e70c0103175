"""Numbers as people write them. Where two readings differ and the file does not settle it, nothing is guessed."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Bools, Floats
from audit_core.errors import check_choice
from audit_core.tables.files.currencies import split_currency, without_currency
from audit_core.tables.files.header import MISSING
from audit_core.tables.files.sheet import Sheet

DECIMAL_MARKS = {"point": (".", ","), "comma": (",", ".")}  # and the thousands mark that goes with each
PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SAMPLE = 2000
_BEFORE_UNIT = r"^([-+−]?[\d.,\s]*\d)[\s\x{a0}]*([\pL°][\pL/²³.]*)$"


def is_missing(text: pa.ChunkedArray) -> Bools:
    """Which cells are empty, or hold a usual mark for a missing value."""
    return pc.is_in(pc.utf8_lower(text), pa.array(MISSING)).to_numpy()


def are_plain(text: pa.ChunkedArray) -> bool:
    """Whether there are numbers as a program writes them, and nothing else but empty cells. Most columns are so."""
    is_number = pc.match_substring_regex(text, PLAIN_NUMBER)
    return bool(pc.any(is_number).as_py() and pc.all(pc.or_(is_number, pc.equal(text, ""))).as_py())


def _read_as(text: pa.ChunkedArray, mark: str) -> Floats:
    """NaN where a value is no number with this decimal mark."""
    decimal, thousands = DECIMAL_MARKS[mark]
    percent = pc.ends_with(text, "%").to_numpy()
    for pattern, replacement in (
        (r"[\s\x{a0}\x{202f}]*%[\s\x{a0}]*|^'", ""),
        (r"(\d)[.,][-–—]+$", r"\1"),  # 120.– is a price without cents
        (r"[\s\x{a0}\x{202f}'’](\d{3})", rf"{thousands}\1"),
        (r"^−|^–", "-"),
        (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
        (r"(?i)^([-+]?)inf(inity)?$", r"\11e999"),  # group 1, then a number too large to be finite
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    whole = rf"\d+|[1-9]\d{{0,2}}(\{thousands}\d{{3}})+"
    if mark == "point":
        whole += r"|[1-9]\d?(,\d\d)+,\d{3}"  # 12,34,567, as in India
    valid = pc.match_substring_regex(text, rf"^[-+]?(({whole})(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$")
    plain = pc.replace_substring(pc.replace_substring(text, thousands, ""), decimal, ".")
    values = pc.cast(pc.if_else(valid, plain, "nan"), pa.float64()).to_numpy()
    return np.where(percent, values / 100, values)


def _may_be_thousands(text: pa.ChunkedArray) -> bool:
    """As 1.300 may be beside 950 or 2.500. A program that writes three decimals does so always, and varies them."""
    dotted = text.filter(pc.match_substring(text, "."))
    if not (len(dotted) and pc.all(pc.match_substring_regex(dotted, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")).as_py()):
        return False
    return bool(len(dotted) < np.sum(~is_missing(text)) or pc.all(pc.ends_with(dotted, "0")).as_py())


def rough_numbers(text: pa.ChunkedArray, delimiter: str) -> Floats:
    """The likelier reading of a column, whatever its units, with NaN for all but finite numbers.

    It serves to tell what kind of line a cell stands on. The values that are audited come from `NumberReader`.
    """
    is_plain = pc.match_substring_regex(text, r"^-?\d+(\.\d+)?$")
    if (is_plain.to_numpy() | is_missing(text)).all() and not _may_be_thousands(text):
        values = pc.cast(pc.if_else(is_plain, text, "nan"), pa.float64()).to_numpy()
    else:
        bare = pc.replace_substring_regex(split_currency(text)[0], _BEFORE_UNIT, r"\1")
        marks = ("point", "comma") if delimiter == "," and not _may_be_thousands(bare) else ("comma", "point")
        values = min((_read_as(bare, mark) for mark in marks), key=lambda reading: np.isnan(reading).sum())
    return np.where(np.isfinite(values), values, np.nan)


def without_unit(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop a column's currency, or a unit that follows every number, as in "4.2 cm". Mixed ones stay as they are."""
    if not pc.any(pc.match_substring_regex(text, r"[\d\p{Sc}]")).as_py():
        return text
    text = without_currency(text)
    units = pc.replace_substring_regex(text.filter(~is_missing(text)), _BEFORE_UNIT, r"\2").unique()
    stripped = pc.replace_substring_regex(text, _BEFORE_UNIT, r"\1")
    return stripped if len(units) == 1 else text


class NumberReader:
    """Reads a sheet's columns with one decimal mark: `decimal`, or else the one that the file shows."""

    def __init__(self, sheet: Sheet, decimal: str = "") -> None:
        if decimal:
            check_choice("decimal", decimal, DECIMAL_MARKS)
        self._sheet, self._decimal = sheet, decimal

    @cached_property
    def mark(self) -> str:
        """The decimal mark that was given, or that the file's unambiguous numbers agree on; else empty."""
        if self._decimal:
            return self._decimal
        seen = set()
        for text in self._sheet.columns.values():
            readable = {mark: ~np.isnan(_read_as(text[:_SAMPLE], mark)) for mark in DECIMAL_MARKS}
            either = readable["point"] | readable["comma"]
            if (either | is_missing(text[:_SAMPLE])).all():
                seen |= {mark for mark, fits in readable.items() if (either & ~fits).any()}
        marks = set(DECIMAL_MARKS) - seen
        return marks.pop() if len(marks) == 1 else ""

    def share_of_numbers(self, name: str) -> float:
        """How many of a column's values, as a share of those that are not missing, could be numbers."""
        counted = pc.value_counts(self._sheet.columns[name])
        text, counts = pa.chunked_array([counted.field("values")]), counted.field("counts").to_numpy()
        readable = ~np.isnan(_read_as(text, "point")) | ~np.isnan(_read_as(text, "comma"))
        return float(counts[readable].sum() / max(1, counts[~is_missing(text)].sum()))

    def read(self, name: str) -> Floats:
        """Exact to the last bit, with NaN for missing values."""
        sheet, text = self._sheet, self._sheet.columns[name]
        if self.mark == "point" or (not self.mark and sheet.delimiter == "," and not _may_be_thousands(text)):
            with suppress(pa.ArrowInvalid):
                return pc.cast(pc.if_else(pc.equal(text, ""), "nan", text), pa.float64()).to_numpy()
        present = ~is_missing(text)
        readings = {mark: _read_as(text, mark) for mark in ([self._decimal] if self._decimal else DECIMAL_MARKS)}
        unread = {mark: np.flatnonzero(present & np.isnan(values)) for mark, values in readings.items()}
        whole = [mark for mark in readings if not unread[mark].size]
        if not whole:
            mark = min(unread, key=lambda mark: unread[mark].size)
            raise sheet.complain(name, unread[mark][0], f"is not a number with a decimal {mark}. Correct or clear it.")
        if self.mark in whole:
            return readings[self.mark]
        differing = np.flatnonzero(present & (readings[whole[0]] != readings[whole[-1]]))
        if differing.size:
            problem = "may have a decimal mark or a thousands mark. Say which is the decimal one: point or comma"
            raise sheet.complain(name, differing[0], f"{problem} (--decimal).")
        return readings[whole[0]]
