"""A CSV file as people save it, read into columns of text. The one place that reads such files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Ints
from audit_core.checks import InputError

Row = tuple[int, list[str]]  # its line number and cells

_DELIMITERS = ";\t|,"  # the comma last: in a tie it is more likely a decimal mark
_HEAD_ROWS = 200
_BLOCK_CELLS = 500_000
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Limits:
    megabytes: int
    rows: int
    columns: int
    cells: int

    def check_size(self, size: int) -> None:
        if size > self.megabytes * 2**20:
            raise InputError(f"The file has {size / 2**20:,.0f} MB; the limit is {self.megabytes} MB. Use a sample.")


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: dict[str, pa.ChunkedArray]  # text, with no space at either end
    lines: Ints  # where each row stands in the file
    delimiter: str

    def complain(self, name: str, row: int, problem: str) -> InputError:
        value = self.columns[name][row].as_py()
        return InputError(f"Line {self.lines[row]:,}, column {name!r}: {value[:60]!r} {problem}")


def read_file(path: str | PathLike[str], limits: Limits) -> bytes:
    if not isinstance(path, str | PathLike):  # its text may be a table's rows, so it is not quoted
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    try:
        limits.check_size(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_sheet(data: bytes, limits: Limits) -> Sheet:
    limits.check_size(len(data))
    try:
        delimiter, width = _layout(data)
        if width > limits.columns:
            raise InputError(f"The file has {width:,} columns; the limit is {limits.columns:,}. Remove some.")
        return _read(_rows(data, delimiter), delimiter, limits)
    except UnicodeDecodeError as error:
        raise InputError('The file is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _rows(data: bytes, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """All but blank rows."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line:,} is not valid CSV ({error}). Look for a stray quotation mark.") from error


def _layout(data: bytes) -> tuple[str, int]:
    """The delimiter that cuts most of the first rows into the same number of cells, and that number."""
    layouts = []
    for delimiter in _DELIMITERS:
        widths = Counter(len(cells) for _, cells in islice(_rows(data, delimiter, strict=False), _HEAD_ROWS))
        if not widths:
            raise InputError("The file is empty.")
        width, rows = max(widths.items(), key=lambda item: item[::-1])
        layouts.append((rows if width > 1 else 0, delimiter, width))
    rows, delimiter, width = max(layouts, key=lambda layout: layout[0])
    return (delimiter, width) if rows else (",", 1)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_position(head: list[Row]) -> int:
    """Past the titles and notes: rows that fill at most half of the table's width, or are narrower than it."""
    usual = np.median([_filled(cells) for _, cells in head[len(head) // 2 :]])
    for position, (_, cells) in enumerate(head[:-1]):
        unnamed_index = not cells[0].strip() and _filled(cells) == usual - 1
        data_follows = any(_NUMBER.fullmatch(cell.strip()) for cell in head[position + 1][1])
        if (_filled(cells) > usual / 2 or unnamed_index) and (len(cells) >= usual or data_follows):
            return position
    return 0


def _names(line: int, header: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in header]
    while not names[-1]:
        names.pop()
    if 2 * sum(bool(_NUMBER.fullmatch(name)) for name in names) >= len(names):
        raise InputError(f"Line {line} should hold the column names, but it holds numbers. Add a header row.")
    for name, count in Counter(name.casefold() for name in names if name).items():
        if count > 1:
            raise InputError(f"Line {line} names {count} columns {name!r}. Give each its own name.")
    if "" in names[1:]:
        raise InputError(f"Line {line}: column {names.index('', 1) + 1} has no name. Name it or remove it.")
    return names


def _read(rows: Iterator[Row], delimiter: str, limits: Limits) -> Sheet:
    head = list(islice(rows, _HEAD_ROWS))
    position = _header_position(head)
    header_line, header = head[position]
    names = _names(header_line, header)
    width = len(names)
    most_rows = min(limits.rows, limits.cells // width)
    body = (row for row in chain(head[position + 1 :], rows) if row[1] != header)  # joined files repeat it
    blocks, lines = [], []
    while block := list(islice(body, _BLOCK_CELLS // width + 1)):
        for line, cells in block:
            if len(cells) != width and (len(cells) < width or _filled(cells[width:])):
                raise InputError(
                    f"Line {line:,} has {len(cells)} cells, but the header on line {header_line} names {width} "
                    f"columns. Remove notes from the table, and put quotes round values that contain {delimiter!r}."
                )
            lines.append(line)
        if len(lines) > most_rows:
            raise InputError(f"The file has over {most_rows:,} rows, the limit at this width. Use a sample.")
        columns = islice(zip(*(cells for _, cells in block), strict=False), width)
        blocks.append([pc.utf8_trim_whitespace(pa.array(column, pa.string())) for column in columns])
    if not lines:
        raise InputError("The file has a header but no rows.")
    # An unnamed first column is the row index that pandas and R write.
    by_name = {name: pa.chunked_array(parts) for name, *parts in zip(names, *blocks, strict=True) if name}
    return Sheet(by_name, np.array(lines), delimiter)
