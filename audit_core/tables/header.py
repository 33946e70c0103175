"""Which line of a file holds the column names, and whether what follows it is a record."""

import re
from collections import Counter

import numpy as np

from audit_core.checks import InputError

Row = tuple[int, list[str]]  # its line number and cells

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_AMOUNT = re.compile(r"[^\w\[]{0,3}\d[\d.,'’\s]*([eE][-+]?\d+)?\D{0,6}")
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_DATE = re.compile(r".*\b(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d{4}-\d\d|[^\W\d]{2,10}\.? (\d\d?,? )?(19|20)\d\d)(\b|T).*")
_NO_UNIT = re.compile(r"[-–—=_\s]*|[\[(].*[\])]")


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _beneath(rows: list[Row], place: int) -> list[str]:
    return [cells[place].strip() for _, cells in rows if place < len(cells) and cells[place].strip()]


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)


def _stands_out(cells: list[str], below: list[Row]) -> bool | None:
    """Whether a row is unlike those below it, as a header is; None if the columns cannot tell."""
    signs = []
    for place, cell in enumerate(map(str.strip, cells)):
        column = _beneath(below, place)
        is_year = _YEAR.fullmatch(cell) and not _mostly(_YEAR, column)
        if cell and (cell in column or (_AMOUNT.fullmatch(cell) and not is_year) or _DATE.fullmatch(cell)):
            return False
        if cell:
            repeats = len(set(column)) <= len(column) / 2
            signs.append(bool(column) and (repeats or _mostly(_AMOUNT, column) or _mostly(_DATE, column)))
    return any(signs) or None


def header_position(head: list[Row]) -> int:
    """Past the titles and notes: rows that are narrower than the table, or that hold a date above the real header."""
    usual = float(np.median([filled(cells) for _, cells in head[len(head) // 2 :]]))
    for position, (line, cells) in enumerate(head[:-1]):
        following = head[position + 1][1]
        unnamed_index = not cells[0].strip() and filled(cells) == usual - 1
        data_follows = any(_NUMBER.fullmatch(cell.strip()) for cell in following)
        if not ((filled(cells) > usual / 2 or unnamed_index) and (len(cells) >= usual or data_follows)):
            continue
        dated = any(_DATE.fullmatch(cell.strip()) or _YEAR.fullmatch(cell.strip()) for cell in cells)
        narrower = filled(cells) < filled(following) and not unnamed_index
        if not (dated or narrower) or filled(following) < max(usual, filled(cells)):
            return position
        is_title = _stands_out(following, head[position + 2 :])
        if is_title is None and dated:
            raise InputError(
                f"Line {line} may be a title with a date, or the header. Remove the title, or rename that column."
            )
        if not is_title:
            return position
    return 0


def _count_up(numbers: list[str], names: list[str], below: list[Row]) -> bool:
    """Whether these numbers are names: years, or an even series, above columns that hold something else."""
    if not all(map(str.isdecimal, numbers)):
        return False
    places = [names.index(number) for number in numbers]
    if all(map(_YEAR.fullmatch, numbers)):
        return not any(_mostly(_YEAR, _beneath(below, place)) for place in places)
    steps = set(np.diff(list(map(float, numbers))))
    return (
        len(numbers) > 3
        and len(steps) == 1
        and steps.pop() > 0
        and not any(_mostly(re.compile(re.escape(names[p])), _beneath(below, p)) for p in places)
    )


def column_names(header: Row, below: list[Row]) -> list[str]:
    line, names = header[0], [" ".join(cell.split()) for cell in header[1]]
    while not names[-1]:
        names.pop()
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if 2 * len(numbers) >= len(names) and not _count_up(numbers, names, below):
        raise InputError(
            f"Line {line} should hold the column names, but it holds numbers. If they are names, put a letter before "
            "each. Add a header row only if that line is a record."
        )
    for name, count in Counter(name.casefold() for name in names if name).items():
        if count > 1:
            raise InputError(f"Line {line} names {count} columns {name!r}. Give each its own name.")
    if "" in names[1:]:
        raise InputError(f"Line {line}: column {names.index('', 1) + 1} has no name. Name it or remove it.")
    return names


def refuse_units(row: Row, below: list[Row], missing: tuple[str, ...]) -> None:
    """A row of units has no number where the others have one, and no label where they have one."""
    (line, cells), units = row, 0
    for place, cell in enumerate(map(str.strip, cells)):
        column = _beneath(below, place)
        is_amount = bool(column) and _mostly(_AMOUNT, column)
        is_unit = not _AMOUNT.fullmatch(cell) and cell.lower() not in missing and cell not in column
        if not (_NO_UNIT.fullmatch(cell) or (is_amount and is_unit)) or (is_amount and _AMOUNT.fullmatch(cell)):
            return
        units += is_unit
    if units:
        raise InputError(f"Line {line} looks like a row of units, not a record. Remove that line.")
