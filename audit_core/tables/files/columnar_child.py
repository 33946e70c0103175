"""The process that expands Parquet and Arrow files for `columnar.py`. It runs as a script, and needs only pyarrow.

It first sends its process id. Then it answers each pickled request on standard input with one on standard output.
"""

import os
import pickle
import sys
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

_VALUE_BYTES = 16  # what a value counts for, besides its text


def _table(content: bytes) -> pa.Table:
    if content.startswith(b"PAR1"):
        # In nanoseconds, Spark's 9999-12-31 would silently become another date.
        return pq.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us").read(use_threads=False)
    table = pa.ipc.open_file(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    table.validate(full=True)
    return table


def _expanded_size(values: pa.Array) -> int:
    """With each shared text counted as often as it is used, and the name of a record's field in every row."""
    if isinstance(values.type, pa.BaseExtensionType):
        return _expanded_size(values.storage)
    if pa.types.is_dictionary(values.type):
        return _expanded_size(values.dictionary_decode())
    own = _VALUE_BYTES * len(values)
    if pa.types.is_struct(values.type):
        fields = enumerate(values.type)
        return own + sum(_expanded_size(values.field(at)) + len(field.name) * len(values) for at, field in fields)
    if pa.types.is_list_view(values.type) or pa.types.is_large_list_view(values.type):
        return own + _expanded_size(values.flatten())
    if hasattr(values, "values"):  # of its lists or maps
        return own + _expanded_size(values.values)
    return int(max(own, values.nbytes))


def _within(table: pa.Table, most_bytes: int) -> pa.Table:
    if sum(_expanded_size(chunk) for column in table.columns for chunk in column.chunks) > most_bytes:
        raise MemoryError
    return table


def _answer(content: bytes, most_bytes: int, as_text: bool) -> pa.Table | list[bytes] | type[Exception]:
    """A failure is sent as a bare class, because Arrow's messages may quote a value."""
    try:
        table = _within(_table(content), most_bytes)
        return [repr(table.to_pydict()).encode(), *(table.schema.metadata or {}).values()] if as_text else table
    except (MemoryError, pa.ArrowCapacityError):
        return MemoryError
    except Exception:
        return ValueError


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _send(os.getpid())
    with suppress(EOFError):
        while True:
            _send(_answer(*pickle.load(sys.stdin.buffer)))
