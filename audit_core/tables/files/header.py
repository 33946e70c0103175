"""Which line of a file holds the column names, and whether the file has such a line at all."""

import re
from collections.abc import Collection
from string import ascii_letters

import numpy as np

from audit_core.errors import InputError

Row = tuple[int, list[str]]  # its line number and cells
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "–", "—", ".")

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_AMOUNT = re.compile(r"[^\w\[]{0,3}\d[\d.,'’\s]*([eE][-+]?\d+)?\D{0,6}")
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_DATE = re.compile(r".*\b(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d{4}-\d\d|[^\W\d]{2,10}\.? (\d\d?,? )?(19|20)\d\d)(\b|T).*")
_PRICE = re.compile(rf"(?:[^\W\d]{{1,3}}\.?\s|[A-Z]{{1,3}}(?=\$))?{_AMOUNT.pattern}")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # also within jobTitle or job_title
_NO_ANSWER = (*MISSING, "unknown", "none", "missing", "refused", "declined", "withheld", "not known", "n.a.", "tbd")
# These only spare a question. A header in other words, or in another language, is asked about.
_WORDS_OF_NAMES = (
    "address age answer category city class code colour color column comment condition country county date department "
    "dept description diagnosis district education email employer ethnicity gender grade group id industry job kind "
    "label language level location marital name nationality note occupation outcome plan product race reason region "
    "relationship religion result role sector segment sex source state status surname team title town treatment type "
    "value ward workclass zip"
)


class UnclearHeader(InputError):
    """The first `line` of a table may be a record. The message holds nothing of it."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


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


def _is_like(cell: str, column: list[str]) -> bool:
    """Whether the cell could be one more value of the column beneath it."""
    if cell.casefold() in map(str.casefold, column):
        return True
    if _mostly(_DATE, column):
        return bool(_DATE.fullmatch(cell))
    if _mostly(_PRICE, column):
        return bool(_PRICE.fullmatch(cell)) and not _DATE.fullmatch(cell)
    is_identifier = "9" in _form(cell) or "@" in cell
    return is_identifier and _has_usual_form(cell, column)


def _is_usual_name(cell: str, column: list[str]) -> bool:
    words = {word.lower() for word in _WORD.findall(cell)}.intersection(_WORDS_OF_NAMES.split())
    return bool(words - {word.lower() for other in column for word in _WORD.findall(other)})


def _is_numbered(name: str, names: list[str], column: list[str]) -> bool:
    """Whether the name is one of a series such as Q1, Q2 or A, B, C, to which no value beneath it belongs."""
    if match := re.fullmatch(r"([^\W\d]\D*)(\d{1,4})", name):
        stem, number = match[1], int(match[2])
        neighbours = {f"{stem}{other:0{width}}" for other in (number - 1, number + 1) for width in (1, len(match[2]))}
        return not neighbours.isdisjoint(names) and not any(re.match(rf"{re.escape(stem)}\d", cell) for cell in column)
    are_letters = len(names) > 1 and "".join(names) in ascii_letters and all(len(each) == 1 for each in names)
    return are_letters and name not in column


def _is_surely_header(names: list[str], below: list[Row]) -> bool:
    """A line must show that it holds names, since names are printed and a person's values must not be.

    Words above numbers or dates show it, unless as many cells are like their columns. A table of text alone has no
    such sign. There, no cell may be like its column, and half must be usual names of columns, or numbered.
    """
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    is_series = bool(numbers) and _count_up(numbers, names, below)
    above_measures = usual = alike = 0
    for place, name in enumerate(names):
        column = [cell for cell in _beneath(below, place) if cell.lower() not in MISSING]
        if name.lower() in _NO_ANSWER:
            continue
        if is_series and name in numbers:
            above_measures += len(numbers) > 1
        elif _is_numbered(name, names, column):
            above_measures += _mostly(_PRICE, column)
            usual += 1
        elif _is_like(name, column) or (name in numbers and not _YEAR.fullmatch(name)):
            alike += 1
        else:
            above_measures += _mostly(_PRICE, column) or _mostly(_DATE, column)
            usual += _is_usual_name(name, column)
    if above_measures:
        return above_measures + usual > alike
    return not alike and 2 * usual >= filled(names)


def spelled_plainly(name: str) -> str:
    """Equal for names that differ only in letter case and spacing."""
    return " ".join(name.split()).casefold()


def column_names(header: Row, below: list[Row], *, is_confirmed: bool, expected: Collection[str]) -> list[str]:
    """The names on the header line. No error holds anything of that line, which may be a record.

    It is taken on trust if the user has confirmed it, or if it has all the names that are `expected`.
    """
    line, names = header[0], [" ".join(cell.split()) for cell in header[1]]
    while not names[-1]:
        names.pop()
    plain = list(map(spelled_plainly, names))
    is_expected = bool(expected) and all(spelled_plainly(str(name)) in plain for name in expected)
    others = [row for row in below if row[1] != header[1]]  # joined files repeat their header
    if not (is_confirmed or is_expected or not others or _is_surely_header(names, others)):
        raise UnclearHeader(
            f"Line {line} should hold the column names, but it may be a record like those below it. Add a header row "
            "only if that line is a record.",
            line,
        )
    for place, name in enumerate(plain):
        if name and (first := plain.index(name)) < place:
            raise InputError(f"Line {line}: columns {first + 1} and {place + 1} have one name. Give each its own name.")
    if "" in names[1:]:
        raise InputError(f"Line {line}: column {names.index('', 1) + 1} has no name. Name it or remove it.")
    return names
