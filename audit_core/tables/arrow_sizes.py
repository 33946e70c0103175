"""How large Arrow data would be if it were written out in full, worked out without doing so."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit_core.arrays import Floats

VALUE_BYTES = 16  # what a value counts for, besides its text
_HEADER, _DICTIONARY_DATA = 2, 1  # fields of Message and of DictionaryBatch, in Arrow's format
_NODES, _BUFFERS, _COMPRESSION = 1, 2, 3  # fields of RecordBatch


def expanded_sizes(array: pa.Array) -> Floats:
    """The bytes of each element, with every shared entry counted as often as it is used."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return expanded_sizes(array.storage)
    if pa.types.is_dictionary(kind):
        entries = np.append(expanded_sizes(array.dictionary), VALUE_BYTES)
        return entries[array.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    if pa.types.is_run_end_encoded(kind):
        runs = np.searchsorted(array.run_ends.to_numpy(), array.offset + np.arange(len(array)), "right")
        return expanded_sizes(array.values)[runs]
    own = np.full(len(array), float(VALUE_BYTES))
    if not len(array) or pa.types.is_null(kind):
        return own
    if pa.types.is_struct(kind):
        return sum((expanded_sizes(array.field(at)) + len(field.name) for at, field in enumerate(kind)), own)
    if pa.types.is_union(kind):
        return own + max(expanded_sizes(array.field(at)).max(initial=0) for at in range(kind.num_fields))
    if kind.num_fields:
        return own + _sizes_of_lists(array)
    if kind in (pa.string_view(), pa.binary_view()):  # each view has 16 bytes, and starts with its length
        return own + np.frombuffer(array.buffers()[1], "<u4", 4 * len(array), 16 * array.offset)[::4]
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return own + pc.binary_length(array).fill_null(0).to_numpy()
    return np.maximum(own, kind.bit_width // 8)


def _sizes_of_lists(array: pa.Array) -> Floats:
    running = np.append(0, np.cumsum(expanded_sizes(array.values)))
    if pa.types.is_fixed_size_list(array.type):
        offsets = (array.offset + np.arange(len(array) + 1)) * array.type.list_size
    else:
        offsets = array.offsets.to_numpy()
    if pa.types.is_list_view(array.type) or pa.types.is_large_list_view(array.type):
        return running[offsets + array.sizes.to_numpy()] - running[offsets]
    return np.diff(running[offsets])


def _follow(flatbuffer: bytes, table: int, field: int) -> int | None:
    """Where the table or the vector stands that a field of a FlatBuffers table points to, if the field is there."""
    layout = table - struct.unpack_from("<i", flatbuffer, table)[0]
    entry = 4 + 2 * field
    if entry >= struct.unpack_from("<H", flatbuffer, layout)[0]:
        return None
    offset = struct.unpack_from("<H", flatbuffer, layout + entry)[0]
    return table + offset + struct.unpack_from("<I", flatbuffer, table + offset)[0] if offset else None


def _pairs(flatbuffer: bytes, vector: int | None) -> list[tuple[int, int]]:
    if vector is None:
        return []
    count = struct.unpack_from("<I", flatbuffer, vector)[0]
    return list(struct.iter_unpack("<QQ", flatbuffer[vector + 4 : vector + 4 + 16 * count]))


def stated_size(message: pa.ipc.Message) -> int:
    """The bytes that one message of an Arrow file takes once it is decompressed. Arrow does not show them."""
    if message.type == "schema":
        return 0
    metadata = message.metadata.to_pybytes()
    batch = _follow(metadata, struct.unpack_from("<I", metadata)[0], _HEADER)
    if batch is not None and message.type == "dictionary":
        batch = _follow(metadata, batch, _DICTIONARY_DATA)
    if batch is None:
        raise ValueError("A message holds no batch.")
    values = sum(length for length, _ in _pairs(metadata, _follow(metadata, batch, _NODES)))
    buffers = _pairs(metadata, _follow(metadata, batch, _BUFFERS))
    size = sum(length for _, length in buffers)
    if _follow(metadata, batch, _COMPRESSION) is not None:  # then each buffer starts with its full length
        size += sum(max(0, struct.unpack_from("<q", message.body, start)[0]) for start, length in buffers if length)
    return max(size, VALUE_BYTES * values)
