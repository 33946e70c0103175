"""A CSV file as people save it, read into columns of text. The one place that reads such files."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Ints
from audit_core.errors import InputError, check_count
from audit_core.tables.files.header import Row, column_names, filled, header_position

_DELIMITERS = ";\t|,"  # the comma last: in a tie it is more likely a decimal mark
_HEAD_ROWS = 200
_BLOCK_CELLS = 500_000
_TAIL_BYTES = 2**20
_RULE = " -–—=_"


@dataclass(frozen=True)
class Limits:
    """The most that one kind of file may hold."""

    megabytes: int
    rows: int
    columns: int
    cells: int
    least_rows: int = 1
    expanded_megabytes: int = 0  # of a Parquet file, once it is read

    def check_size(self, size: int) -> None:
        """Refuse a file of `size` bytes if that is too many."""
        if size > self.megabytes * 2**20:
            raise InputError(f"The file has {size / 2**20:,.0f} MB; the limit is {self.megabytes:,} MB. Use a sample.")

    def check_shape(self, rows: int, columns: int) -> None:
        """Refuse a table with too many or too few of either."""
        check_count("The table's number of columns", columns, 1, self.columns)
        check_count("The table's number of rows", rows, self.least_rows, min(self.rows, self.cells // columns))


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows of a file below its header, not yet read as numbers or dates."""

    columns: dict[str, pa.ChunkedArray]  # text, with no space at either end
    lines: Ints  # where each row stands in the file
    delimiter: str
    header_line: int
    width: int  # of the header, with an unnamed index
    ragged: dict[int, int]  # the lines of another width, with their numbers of cells. They were padded or cut
    written_names: dict[str, str] = field(default_factory=dict)  # each name with the spacing that the file gives it

    @property
    def overlong(self) -> set[int]:
        """The lines with more cells than there are columns, which cannot be read as records."""
        return {line for line, cells in self.ragged.items() if cells > self.width}

    def cells_on(self, line: int) -> list[str]:
        """The cells of the row that starts on this line of the file."""
        row = int(np.searchsorted(self.lines, line))
        return [text[row].as_py() for text in self.columns.values()]

    def without(self, lines: Collection[int]) -> "Sheet":
        """The rows that do not stand on these lines of the file."""
        kept = ~np.isin(self.lines, list(lines))
        columns = {name: text.filter(kept) for name, text in self.columns.items()}
        ragged = {line: cells for line, cells in self.ragged.items() if line not in lines}
        return replace(self, columns=columns, lines=self.lines[kept], ragged=ragged)

    def ragged_problem(self, line: int) -> str:
        """What is wrong with one of the `ragged` lines."""
        return (
            f"Line {line} has {self.ragged[line]} cells, but the header on line {self.header_line} names {self.width} "
            f"columns. A record needs a cell for each, and quotes round values that contain {self.delimiter!r}."
        )

    def complain(self, name: str, row: int, problem: str) -> InputError:
        """An error that says where a cell is, and what its `problem` is. It is not quoted: messages end up in logs."""
        return InputError(f"Line {self.lines[row]:,}, column {name!r}: the value {problem}")


def read_file(path: str | PathLike[str], limits: Limits) -> bytes:
    """A file's bytes, if it is within the limits."""
    if not isinstance(path, str | PathLike):  # its text may be a table's rows, so it is not quoted
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    if "\n" in str(path):
        raise InputError("Give the path of a file, not its text.")
    try:
        limits.check_size(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def last_line_of(data: bytes) -> int:
    """The number of a file's last line, as a text editor counts."""
    breaks = data.count(b"\n")
    if b"\r" in data:
        breaks += data.count(b"\r") - data.count(b"\r\n")
    return breaks if data.endswith((b"\n", b"\r")) else breaks + 1


def read_sheet(data: bytes, limits: Limits, *, kept: Collection[int] = (), names: Collection[str] = ()) -> Sheet:
    """Find the delimiter and the header, and pass over titles, blank rows and repeats of the header.

    A header that may be a record raises `UnclearHeader`, unless its line is `kept` or it has all these `names`.
    """
    limits.check_size(len(data))
    try:
        delimiter, width = _layout(data)
        if width > limits.columns:
            raise InputError(f"The file has {width:,} columns; the limit is {limits.columns:,}. Remove some.")
        return _read(data, delimiter, limits, kept, names)
    except UnicodeDecodeError:
        raise InputError('The file is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _rows(data: bytes, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """All but blank rows, and rules of dashes."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip(_RULE) and cell.strip() for cell in cells):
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


def _trimmed(cells: tuple[str, ...]) -> pa.Array:
    """An accounting format with no currency writes zero as a dash, and pads it where the others have their cents."""
    text = pa.array(cells, pa.string())
    zeros = pc.equal(text, "-   ")
    if pc.any(zeros).as_py() and pc.any(pc.match_substring_regex(text, r"\d[.,]\d\d $")).as_py():
        text = pc.if_else(zeros, "0", text)
    return pc.utf8_trim_whitespace(text)


def _has_a_row_on_each_line(data: bytes, head: list[Row], delimiter: str) -> bool:
    """As far as its two ends show. Its rows can then be counted without reading them."""
    last_lines = data[-_TAIL_BYTES:].splitlines()[1:][-_HEAD_ROWS:]
    is_dense = len(head) == _HEAD_ROWS and head[-1][0] - head[_HEAD_ROWS // 2][0] < _HEAD_ROWS // 2
    return is_dense and all(line.strip(f'{delimiter} "'.encode()) for line in last_lines)


def _has_more_lines(data: bytes, header_line: int, delimiter: str, most: int) -> bool:
    """Below its header, and without those that are blank, a rule or the header again."""
    excess = last_line_of(data) - header_line - most
    if excess <= 0:
        return False
    header = data[:_TAIL_BYTES].removeprefix(codecs.BOM_UTF8).splitlines()[header_line - 1 :][:1]
    filler = b"[%s]*" % re.escape(f'{_RULE}{delimiter}"'.encode())
    skipped = re.compile(b"\n(?:%s)(?=\r?\n)" % b"|".join([filler, *map(re.escape, header)]))
    return sum(1 for _ in islice(skipped.finditer(data), excess)) < excess


def _read(data: bytes, delimiter: str, limits: Limits, kept: Collection[int], expected: Collection[str]) -> Sheet:
    rows = _rows(data, delimiter)
    head = list(islice(rows, _HEAD_ROWS))
    position = header_position(head)
    header_line, header = head[position]
    names = column_names(head[position], head[position + 1 :], is_confirmed=header_line in kept, expected=expected)
    width = len(names)
    most_rows = min(limits.rows, limits.cells // width)
    too_long = InputError(f"The file has over {most_rows:,} rows, the limit at this width. Use a sample.")
    if _has_a_row_on_each_line(data, head, delimiter) and _has_more_lines(data, header_line, delimiter, most_rows):
        raise too_long
    body = (row for row in chain(head[position + 1 :], rows) if row[1] != header)  # joined files repeat it
    blocks, lines, ragged = [], [], {}
    while block := list(islice(body, _BLOCK_CELLS // width + 1)):
        for line, cells in block:
            if len(cells) != width and (len(cells) < width or filled(cells[width:])):
                ragged[line] = len(cells)
                cells.extend([""] * (width - len(cells)))
            lines.append(line)
        if len(lines) > most_rows:
            raise too_long
        columns = islice(zip(*(cells for _, cells in block), strict=False), width)
        blocks.append(list(map(_trimmed, columns)))
    if not lines:
        raise InputError("The file has a header but no rows.")
    # An unnamed first column is the row index that pandas and R write.
    by_name = {name: pa.chunked_array(parts) for name, *parts in zip(names, *blocks, strict=True) if name}
    written = {name: cell for name, cell in zip(names, header, strict=False) if name}
    return Sheet(by_name, np.array(lines), delimiter, header_line, width, ragged, written)
