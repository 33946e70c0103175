"""The bytes inside saved files. Nothing is unpickled: a pickle is only read as a list of instructions."""

import base64
import io
import lzma
import pickletools
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from audit_core.arrays import Floats
from audit_core.observe.text import NUMBER
from audit_core.subjects.saving import MOST_BYTES

_DEEPEST = 6
_SCANNED_BYTES = 2**18  # for numbers; the target's own values are sought everywhere
_LEAST_SEALED_BYTES = 200
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{40,}={0,2}")


def _stream(codec: str, blob: bytes) -> list[bytes]:
    return [pa.CompressedInputStream(pa.BufferReader(blob), codec).read(MOST_BYTES + 1)]


def _zip(blob: bytes) -> list[bytes]:
    archive = zipfile.ZipFile(io.BytesIO(blob))
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise ValueError
    return [" ".join(archive.namelist()).encode(), *map(archive.read, archive.infolist())]


def _table(read: Callable[[pa.BufferReader], pa.Table], blob: bytes) -> list[bytes]:
    table = read(pa.BufferReader(blob))
    return [repr(table.to_pydict()).encode(), *(table.schema.metadata or {}).values()]


def _xz(blob: bytes) -> list[bytes]:
    return [lzma.LZMADecompressor().decompress(blob, MOST_BYTES + 1)]


_OPENERS: dict[bytes, Callable[[bytes], list[bytes]]] = {
    b"\x1f\x8b": partial(_stream, "gzip"),
    b"BZh": partial(_stream, "bz2"),
    b"\x28\xb5\x2f\xfd": partial(_stream, "zstd"),
    b"\x04\x22\x4d\x18": partial(_stream, "lz4"),
    b"\xfd7zXZ": _xz,
    b"\x5d\x00\x00": _xz,
    b"PK\x03\x04": _zip,
    b"PAR1": partial(_table, pyarrow.parquet.read_table),
    b"ARROW1": partial(_table, pyarrow.feather.read_table),
    **dict.fromkeys(
        (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"),
        lambda blob: [zlib.decompressobj().decompress(blob, MOST_BYTES + 1)],
    ),
}


def _plausible_numbers(blob: bytes) -> Floats:
    """Arrays that stand aligned in any binary file."""
    aligned = blob[: min(len(blob), _SCANNED_BYTES) // 8 * 8]
    floats, wholes = np.frombuffer(aligned, "<f8"), np.frombuffer(aligned, "<i8").astype(float)
    values = np.where(np.abs(wholes) < 1e7, wholes, floats)
    return values[(values == 0) | ((np.abs(values) > 1e-9) & (np.abs(values) < 1e12))]


@dataclass
class Contents:
    blobs: list[bytes] = field(default_factory=list)
    numbers: list[Floats] = field(default_factory=list)
    sealed: bool = False  # some of it is encrypted, too large, or packed in a way that is not known here

    def add(self, blob: bytes, depth: int = 0, *, guessed: bool = False) -> None:
        """`guessed` bytes may be no content at all, as when a long word is taken for base64."""
        if depth > _DEEPEST or len(blob) + sum(map(len, self.blobs)) > MOST_BYTES:
            self.sealed = True
            return
        for start, open_it in _OPENERS.items():
            # Each library raises errors of its own, and all mean that the first bytes matched by chance.
            with suppress(Exception):
                if blob.startswith(start):
                    for inner in open_it(blob):
                        self.add(inner, depth + 1)
                    return
        self.blobs.append(blob)
        with np.errstate(invalid="ignore"):
            inner_blobs = list(self._scan(blob, guessed))
        for inner, is_guess in inner_blobs:
            self.add(inner, depth + 1, guessed=is_guess)

    def _scan(self, blob: bytes, guessed: bool) -> Iterator[tuple[bytes, bool]]:
        head = blob[:_SCANNED_BYTES]
        if head.startswith(b"\x93NUMPY"):
            with suppress(ValueError, TypeError, EOFError):
                self.numbers.append(np.load(io.BytesIO(blob), allow_pickle=False).astype(float).ravel())
                return
        if b"\0" not in head and (text := head.decode(errors="replace")).count("\ufffd") < 4:
            self.numbers.append(np.array(NUMBER.findall(text), dtype=float))
            for word in _BASE64.findall(blob)[:100]:
                yield base64.urlsafe_b64decode(word.rstrip(b"=")[: len(word.rstrip(b"=")) // 4 * 4]), True
            return
        if head[0] == 0x80:
            yield from ((inner, False) for inner in self._pickled(blob))
        self.numbers.append(_plausible_numbers(blob))
        least = _LEAST_SEALED_BYTES * (2 if guessed else 1)
        self.sealed |= (
            len(head) >= least
            and len(zlib.compress(head, 1)) >= len(head)
            and 2 * len(self.numbers[-1]) < len(head) // 8
        )

    def _pickled(self, blob: bytes) -> Iterator[bytes]:
        numbers = []
        with suppress(ValueError, IndexError):  # joblib writes arrays between the instructions
            for instruction, argument, _ in pickletools.genops(blob):
                if isinstance(argument, bytes | bytearray) and len(argument) >= 8:
                    yield bytes(argument)
                elif instruction.name.startswith(("BINFLOAT", "BININT")):
                    numbers.append(argument)
        self.numbers.append(np.array(numbers, dtype=float))
