"""Which line of a file holds the column names, and whether the file has such a line at all."""

import re
from collections import Counter

import numpy as np

from audit_core.checks import InputError

Row = tuple[int, list[str]]  # its line number and cells
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "–", "—", ".")

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_AMOUNT = re.compile(r"[^\w\[]{0,3}\d[\d.,'’\s]*([eE][-+]?\d+)?\D{0,6}")
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_DATE = re.compile(r".*\b(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d{4}-\d\d|[^\W\d]{2,10}\.? (\d\d?,? )?(19|20)\d\d)(\b|T).*")
_PRICE = re.compile(rf"(?:[^\W\d]{{1,3}}\.?\s|[A-Z]{{1,3}}(?=\$))?{_AMOUNT.pattern}")
_LETTERS = re.compile(r"[^\W\d_]+")


def filled(cells: list[str]) -> int:
    """How many of these cells hold something."""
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
    width = np.median([len(cells) for _, cells in head[len(head) // 2 :]])
    for position, (line, cells) in enumerate(head[:-1]):
        following = head[position + 1][1]
        unnamed_index = not cells[0].strip() and filled(cells) == usual - 1
        data_follows = any(_NUMBER.fullmatch(cell.strip()) for cell in following)
        if not ((filled(cells) > usual / 2 or unnamed_index) and (len(cells) >= usual or data_follows)):
            continue
        dated = any(_DATE.fullmatch(cell.strip()) or _YEAR.fullmatch(cell.strip()) for cell in cells)
        narrower = filled(cells) < filled(following) <= width and not unnamed_index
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


def _form(cell: str) -> str:
    """Ann Lee and Bo Dahl are both "Aa Aa", and Person07 is "Aa9"."""

    def of_word(word: re.Match[str]) -> str:
        if word[0].istitle() and len(word[0]) > 1:
            return "Aa"
        return "A" if word[0].isupper() else "a"

    return "@" if "@" in cell else re.sub(r"\d+", "9", _LETTERS.sub(of_word, cell))


def _has_usual_form(cell: str, column: list[str]) -> bool:
    form = _form(cell)
    return 2 * sum(_form(other) == form for other in column) > len(column)


def _likeness(cell: str, column: list[str]) -> int:
    """Above zero if the cell is like the column beneath it, below if it is like a name for it, and else zero."""
    if cell.lower() in MISSING or not column:
        return 0
    if _mostly(_DATE, column):
        return 1 if _DATE.fullmatch(cell) else -2
    if _mostly(_PRICE, column):
        if _YEAR.fullmatch(cell) and not _mostly(_YEAR, column):
            return 0
        is_amount = _PRICE.fullmatch(cell) and not _DATE.fullmatch(cell)
        return 1 if is_amount or cell in column else -2
    if cell in column:
        return 1
    if _has_usual_form(cell, column):
        is_identifier = "9" in _form(cell) or "@" in cell
        words_below = {word for other in column for word in other.split()}
        if is_identifier or words_below.issuperset(cell.split()):
            return 1
    return -1 if 2 * len(set(column)) <= len(column) else 0


def _is_record(cells: list[str], below: list[Row]) -> bool:
    """Whether the line that should be the header is at least as like the lines below as it is unlike them."""
    others = [row for row in below if row[1] != cells]  # joined files repeat their header
    beneath = [
        (cell.strip(), [other for other in _beneath(others, place) if other.lower() not in MISSING])
        for place, cell in enumerate(cells)
    ]
    votes = [_likeness(cell, column) for cell, column in beneath]
    if max(votes) > 0 and sum(votes) >= 0:
        return True
    if min(votes) < -1:
        return False
    repeats = len(below) - len(others)
    if repeats > max(1, len(below) / 10):
        return True
    # In a table of nothing but names and addresses, only the form of the cells can tell.
    has_several_words = any(" " in cell for cell, _ in beneath)
    return min(votes) == 0 and has_several_words and all(_has_usual_form(*each) for each in beneath)


def column_names(header: Row, below: list[Row]) -> list[str]:
    """The names on the header line. If that line is a record instead, the error holds nothing of it."""
    line, names = header[0], [" ".join(cell.split()) for cell in header[1]]
    while not names[-1]:
        names.pop()
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    is_series = bool(numbers) and _count_up(numbers, names, below)
    if is_series:
        cells = [cell if cell.strip() not in numbers else "" for cell in header[1]]
        is_record = _is_record(cells, [row for row in below if row[1] != header[1]])
    else:
        is_record = 2 * len(numbers) >= len(names) or _is_record(header[1], below)
    if is_record:
        raise InputError(
            f"Line {line} should hold the column names, but it looks like the records below it. Add a header row only "
            "if that line is a record. If it does hold names, make them unlike the values: put a letter before each."
        )
    for name, count in Counter(name.casefold() for name in names if name).items():
        if count > 1:
            raise InputError(f"Line {line} names {count} columns {name!r}. Give each its own name.")
    if "" in names[1:]:
        raise InputError(f"Line {line}: column {names.index('', 1) + 1} has no name. Name it or remove it.")
    return names
