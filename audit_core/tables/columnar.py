"""Parquet and Arrow files, read only if they stay within a limit. The one place that reads such files.

A few kilobytes can stand for gigabytes: by compression, by runs of one value, or by one long text that every row
shares. So a file is measured before it is expanded. Each value counts as 16 bytes, and its text.
"""

import math
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from audit_core.tables.arrow_sizes import VALUE_BYTES, expanded_sizes, stated_size
from audit_core.tables.parquet_pages import pages_of

_LEAST_PAGE_BYTES = 1024  # so that a flood of empty pages ends too
_BATCH_BYTES = 2**26
_ARROW_START = len(b"ARROW1\0\0")


class TooLarge(Exception):
    """The content would expand beyond the limit."""


@dataclass
class _Budget:
    left: float

    def spend(self, size: float) -> None:
        self.left -= size
        if self.left < 0:
            raise TooLarge


@dataclass
class _Text:
    """What the headers of its pages tell of a column of texts."""

    values: int = 0
    longest: int = 0  # no text is longer than the page that holds it
    is_shared: bool = False
    is_delta: bool = False
    stored: int = 0

    @property
    def most_bytes(self) -> int:
        return self.values * self.longest if self.is_shared else self.stored


def _open(content: bytes, as_dictionaries: list[int] | None = None) -> pq.ParquetFile:
    # In nanoseconds, Spark's 9999-12-31 would silently become another date.
    return pq.ParquetFile(pa.BufferReader(content), read_dictionary=as_dictionaries, coerce_int96_timestamp_unit="us")


def parquet_shape(content: bytes) -> tuple[int, int]:
    """The numbers of rows and columns that a Parquet file states."""
    metadata = _open(content).metadata
    return metadata.num_rows, metadata.num_columns


def read_parquet(content: bytes, most_bytes: int) -> pa.Table:
    """The file's table. Raises TooLarge if it exceeds `most_bytes`, and ValueError or Arrow's errors if damaged."""
    file, budget, decompressed = _open(content), _Budget(most_bytes), _Budget(most_bytes)
    rows = sum(max(0, file.metadata.row_group(at).num_rows) for at in range(file.num_row_groups))
    _Budget(most_bytes).spend(rows * VALUE_BYTES * sum(_least_values(field.type) for field in file.schema_arrow))
    texts = {}
    for at in range(file.metadata.num_columns):
        text = _measure_pages(content, file, at, budget, decompressed)
        if file.schema.column(at).physical_type == "BYTE_ARRAY":
            texts[at] = text
    if sum(text.most_bytes for text in texts.values()) > budget.left:
        for at, text in texts.items():
            budget.left += VALUE_BYTES * text.values  # they are counted again, with their text
            _measure_text(content, at, text, budget)
    return file.read(use_threads=False)


def _least_values(kind: pa.DataType) -> int:
    """A list of a fixed size takes its room even where it is missing, and no page tells of that."""
    kind = getattr(kind, "storage_type", kind)
    within = sum(_least_values(kind.field(at).type) for at in range(kind.num_fields))
    return max(1, within * getattr(kind, "list_size", 1))


def _measure_pages(content: bytes, file: pq.ParquetFile, at: int, budget: _Budget, decompressed: _Budget) -> _Text:
    column, text = file.schema.column(at), _Text()
    value_bytes = max(VALUE_BYTES, column.length or 0)
    if column.path != column.name:  # written out, a nested value repeats the names that lead to it
        value_bytes += len(column.path)
    for group in range(file.num_row_groups):
        for page in pages_of(content, file.metadata.row_group(group).column(at)):
            text.longest, text.stored = max(text.longest, page.size), text.stored + page.size
            if page.is_dictionary:
                decompressed.spend(max(page.size, _LEAST_PAGE_BYTES, page.values * 8))
                continue
            decompressed.spend(max(page.size, _LEAST_PAGE_BYTES))
            budget.spend(page.values * value_bytes)
            text.values += page.values
            text.is_shared |= page.shares_text
            text.is_delta |= page.is_delta
    return text


def _leaves(kind: pa.DataType) -> list[pa.DataType]:
    return [leaf for at in range(kind.num_fields) for leaf in _leaves(kind.field(at).type)] or [kind]


def _measure_text(content: bytes, at: int, text: _Text, budget: _Budget) -> None:
    """Read one column in a way that cannot expand much: as a dictionary, or else a few rows at a time."""
    if not text.is_shared:
        budget.spend(text.stored + VALUE_BYTES * text.values)
        return
    file = _open(content, None if text.is_delta else [at])
    leaves = [leaf for field in file.schema_arrow for leaf in _leaves(field.type)]
    if len(leaves) == file.metadata.num_columns and pa.types.is_dictionary(leaves[at]) and not text.is_delta:
        rows = max(1, text.values)
    elif file.schema.column(at).max_repetition_level == 0:
        rows = math.ceil(_BATCH_BYTES / max(1, text.longest))
    else:  # one row may hold any number of values
        budget.spend(text.most_bytes)
        return
    for group in range(file.num_row_groups):
        for batch in file.reader.iter_batches(rows, [group], column_indices=[at], use_threads=False):
            budget.spend(expanded_sizes(batch.column(0)).sum())


def read_arrow(content: bytes, most_bytes: int) -> pa.Table:
    """The table in an Arrow or Feather file, with the errors of `read_parquet`."""
    # Read as a stream, so that the messages that are expanded are those that were measured.
    stream, decompressed = pa.py_buffer(content)[_ARROW_START:], _Budget(most_bytes)
    for message in pa.ipc.MessageReader.open_stream(stream):
        decompressed.spend(stated_size(message))
    table = pa.ipc.open_stream(stream, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    table.validate(full=True)
    budget = _Budget(most_bytes)
    for column in table.columns:
        for chunk in column.chunks:
            budget.spend(expanded_sizes(chunk).sum())
    return table
