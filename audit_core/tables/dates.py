"""Dates as people write them. Where day and month could be exchanged, nothing is guessed."""

import re

import pandas as pd

_TIME = r"([ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?( ?(Z|[-+]\d\d:?\d\d))?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}|\d{{4}}-\d\d")
_MONTH_NAMED = re.compile(rf"(\d\d?[- ][A-Za-z]{{3,9}}[- ,]+|[A-Za-z]{{3,9}} \d\d?,? )(\d\d){{1,2}}{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d\d){{1,2}}{_TIME}")
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|[-+]\d\d:?\d\d)$")


class UnclearDates(Exception):
    """The text holds dates, but does not settle which."""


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
    zoned = any(map(_ZONE.search, values))
    dates = pd.to_datetime(text, format="mixed", dayfirst=day_first, errors="coerce", utc=zoned)
    return dates if dates.notna().sum() == text.notna().sum() else None
