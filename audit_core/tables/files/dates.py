"""Dates as people write them. Where day and month could be exchanged, nothing is guessed."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Bools
from audit_core.tables.schema import YEARS

_TIME = r"([ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?( ?(Z|[-+]\d\d:?\d\d))?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}|\d{{4}}-\d\d")
_MONTH_NAMED = re.compile(rf"(\d\d?[- ][A-Za-z]{{3,9}}[- ,]+|[A-Za-z]{{3,9}} \d\d?,? )(\d\d){{1,2}}{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d\d){{1,2}}{_TIME}")
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|[-+]\d\d:?\d\d)$")
_FULL_YEAR = re.compile(r"\d{4}")
_MOST_STAND_INS = 3


class UnclearDates(Exception):
    """The text holds dates, but does not settle which."""


class FarDate(Exception):
    """The text holds dates, and the one in this `row` lies outside the years that can be audited."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


def looks_like_date(text: pa.ChunkedArray) -> Bools:
    """Which cells are written as a date is, whether or not there is such a day."""
    year_last = _YEAR_LAST.pattern.replace(r"\2", "[-/.]")  # Arrow's patterns cannot refer back
    return pc.match_substring_regex(text, f"^({_YEAR_FIRST.pattern}|{_MONTH_NAMED.pattern}|{year_last})$").to_numpy()


def _is_far(date: str) -> bool:
    year = _FULL_YEAR.search(date.partition(":")[0])
    return year is not None and int(year[0]) not in YEARS


def read_dates(text: pd.Series) -> pd.Series | None:
    """None unless every value that is not missing is a date."""
    values = text.dropna().unique()
    if not len(values):
        return None
    day_first = False
    if all(map(_YEAR_LAST.fullmatch, values)):
        parts = [(int(match[1]), int(match[3])) for match in filter(None, map(_YEAR_LAST.fullmatch, values))]
        day_first, month_first = (any(part[place] > 12 for part in parts) for place in (0, 1))
        if day_first == month_first and any(first != second for first, second in parts):
            raise UnclearDates
    elif not all(_YEAR_FIRST.fullmatch(value) or _MONTH_NAMED.fullmatch(value) for value in values):
        return None
    if far := list(filter(_is_far, values)):
        # A few, such as 9999-12-31, stand in for "never". Many are codes that only look like dates, such as 4000-01.
        if len(far) > _MOST_STAND_INS and 2 * len(far) > len(values):
            return None
        raise FarDate(int(text.isin(far).argmax()))
    zoned = any(map(_ZONE.search, values))
    dates = pd.to_datetime(text, format="mixed", dayfirst=day_first, errors="coerce", utc=zoned)
    return dates if dates.notna().sum() == text.notna().sum() else None
