"""The headers of a Parquet file's pages, read without decompressing anything.

A file's footer may understate its sizes. A page's header cannot: the reader takes as much from a page as it states.
Arrow does not show these headers, so they are read here, from Thrift's compact encoding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow.parquet as pq

_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 4, 5, 6, 8, 12
_PAGE_KIND, _SIZE, _COMPRESSED_SIZE = 1, 2, 3  # fields of PageHeader
_VALUES = 1  # a field of each header within it
_DATA, _DICTIONARY, _DATA_V2 = 0, 2, 3
_INNER_HEADER = {_DATA: 5, _DICTIONARY: 7, _DATA_V2: 8}
_ENCODING = {_DATA: 2, _DICTIONARY: 2, _DATA_V2: 4}
_PLAIN, _DELTA_LENGTH_BYTE_ARRAY, _DELTA_BYTE_ARRAY = 0, 6, 7


@dataclass(frozen=True)
class Page:
    """One page of one column."""

    size: int  # in bytes, once decompressed
    values: int  # with the missing ones, and each item of a list
    is_dictionary: bool
    shares_text: bool  # a value may repeat a dictionary's entry, or the start of the value before it
    is_delta: bool


class _Thrift:
    def __init__(self, content: bytes, at: int) -> None:
        self._content, self.at = content, at

    def _byte(self) -> int:
        if not 0 <= self.at < len(self._content):
            raise ValueError("A page lies outside the file.")
        self.at += 1
        return self._content[self.at - 1]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError("A number in a page's header has no end.")

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)

    def struct(self, depth: int = 0) -> dict[int, Any]:
        """Its 32-bit numbers and its inner structs, by field. The rest is passed over."""
        fields: dict[int, Any] = {}
        field = 0
        while byte := self._byte():
            step, kind = divmod(byte, 16)
            field = field + step if step else self._signed()
            if kind == _I32:
                fields[field] = self._signed()
            elif kind == _STRUCT and depth < 4:
                fields[field] = self.struct(depth + 1)
            elif kind in (_I16, _I64):
                self._signed()
            elif kind == _BINARY:
                length = self._unsigned()
                self.at += length
            elif kind not in (_TRUE, _FALSE):
                raise ValueError("A page's header holds a field of an unknown kind.")
        return fields


def _count(fields: Any, field: int) -> int:
    number = fields.get(field) if isinstance(fields, dict) else None
    if not isinstance(number, int) or not 0 <= number < 2**31:
        raise ValueError("A page's header lacks a size.")
    return number


def pages_of(content: bytes, chunk: pq.ColumnChunkMetaData) -> Iterator[Page]:
    """The pages that a reader would take for one column of one row group. Raises ValueError if they are damaged."""
    start = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
        start = chunk.dictionary_page_offset
    reader, seen = _Thrift(content, start), 0
    while seen < chunk.num_values:
        header = reader.struct()
        kind = _count(header, _PAGE_KIND)
        if kind not in _INNER_HEADER:
            raise ValueError("A page is of an unknown kind.")
        inner, stored = header.get(_INNER_HEADER[kind]), _count(header, _COMPRESSED_SIZE)
        values, encoding = _count(inner, _VALUES), _count(inner, _ENCODING[kind])
        reader.at += stored
        if kind != _DICTIONARY:
            seen += values
        yield Page(
            size=max(stored, _count(header, _SIZE)),
            values=values,
            is_dictionary=kind == _DICTIONARY,
            shares_text=kind != _DICTIONARY and encoding not in (_PLAIN, _DELTA_LENGTH_BYTE_ARRAY),
            is_delta=encoding in (_DELTA_LENGTH_BYTE_ARRAY, _DELTA_BYTE_ARRAY),
        )
