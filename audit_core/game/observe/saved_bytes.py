"""The bytes inside saved files. Nothing is unpickled: a pickle is only read as a list of instructions."""

import base64
import copy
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

from audit_core.arrays import Floats
from audit_core.game.observe.text import NUMBER
from audit_core.subjects.saved_files import MOST_BYTES
from audit_core.tables.files.columnar import TooLarge, read_as_text

_DEEPEST = 6
_SCANNED_BYTES = 2**18  # for numbers; the target's own values are sought everywhere
_LEAST_SEALED_BYTES = 200
_MOST_NUMBERS = MOST_BYTES // 4  # in one array
_TWISTER, _TWISTER_BYTES = b"MT19937", 624 * 4
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{40,}={0,2}")


class _Unreadable(Exception):
    """The bytes are surely of a known format, and still cannot be opened."""


# Each opener takes the bytes, and the room that is left for what is inside. It never expands much more than that.
def _stream(codec: str, blob: bytes, room: int) -> list[bytes]:
    return [pa.CompressedInputStream(pa.BufferReader(blob), codec).read(room + 1)]


def _xz(blob: bytes, room: int) -> list[bytes]:
    return [lzma.LZMADecompressor().decompress(blob, room + 1)]


def _zlib(blob: bytes, room: int) -> list[bytes]:
    return [zlib.decompressobj().decompress(blob, room + 1)]


def _zip(blob: bytes, room: int) -> list[bytes]:
    archive = zipfile.ZipFile(io.BytesIO(blob))
    if sum(member.file_size for member in archive.infolist()) > room:
        raise TooLarge
    inside = [" ".join(archive.namelist()).encode()]
    for member in archive.infolist():
        inside.append(_zipped(archive, member, room))
        room -= len(inside[-1])
        if room < 0:
            raise TooLarge
    return inside


def _zipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, room: int) -> bytes:
    """zipfile expands a member in full before it compares the stated size, so it is asked for the packed bytes."""
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC  # which is that of the expanded bytes
    packed = archive.read(stored)
    if member.compress_type == zipfile.ZIP_DEFLATED:
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, room + 1)
    if member.compress_type == zipfile.ZIP_BZIP2:
        return _stream("bz2", packed, room)[0]
    if member.compress_type == zipfile.ZIP_LZMA:  # as an .lzma file: its properties, an unknown size, its data
        return _xz(packed[4:9] + b"\xff" * 8 + packed[9:], room)[0]
    if member.compress_type != zipfile.ZIP_STORED:
        raise _Unreadable
    return packed


def _table(blob: bytes, room: int) -> list[bytes]:
    try:
        return read_as_text(blob, room // 2)  # as Python's objects and then as text, it takes more
    except TooLarge:
        raise
    except Exception as error:
        if blob.endswith((b"PAR1", b"ARROW1")):
            raise _Unreadable from error
        raise


_OPENERS: dict[bytes, Callable[[bytes, int], list[bytes]]] = {
    b"\x1f\x8b": partial(_stream, "gzip"),
    b"BZh": partial(_stream, "bz2"),
    b"\x28\xb5\x2f\xfd": partial(_stream, "zstd"),
    b"\x04\x22\x4d\x18": partial(_stream, "lz4"),
    b"\xfd7zXZ": _xz,
    b"\x5d\x00\x00": _xz,
    b"PK\x03\x04": _zip,
    b"PAR1": _table,
    b"ARROW1": _table,
    **dict.fromkeys((b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"), _zlib),
}


def _plausible_numbers(blob: bytes) -> Floats:
    """Arrays that stand aligned in any binary file."""
    aligned = blob[: min(len(blob), _SCANNED_BYTES) // 8 * 8]
    floats, wholes = np.frombuffer(aligned, "<f8"), np.frombuffer(aligned, "<i8").astype(float)
    values = np.where(np.abs(wholes) < 1e7, wholes, floats)
    return values[(values == 0) | ((np.abs(values) > 1e-9) & (np.abs(values) < 1e12))]


@dataclass
class Contents:
    """All that could be read from a run's files: their unpacked bytes, and the numbers among those."""

    blobs: list[bytes] = field(default_factory=list)
    numbers: list[Floats] = field(default_factory=list)
    sealed: bool = False  # some of it is encrypted, too large, or packed in a way that is not known here
    # Those of the Mersenne Twister, which look as random as anything that is encrypted.
    random_states: list[bytes] = field(default_factory=list)
    _room: int = MOST_BYTES  # for all that is still to be unpacked

    def add(self, blob: bytes, depth: int = 0, *, guessed: bool = False) -> None:
        """Take in a file and all that is packed in it.

        `guessed` bytes may be no content at all, as when a long word is taken for base64.
        """
        if depth > _DEEPEST or len(blob) + sum(map(len, self.blobs)) > MOST_BYTES:
            self.sealed = True
            return
        if (inside := self._opened(blob)) is not None:
            for inner in inside:
                self.add(inner, depth + 1)
            return
        self.blobs.append(blob)
        with np.errstate(invalid="ignore"):
            inner_blobs = list(self._scan(blob, guessed))
        for inner, is_guess in inner_blobs:
            self.add(inner, depth + 1, guessed=is_guess)

    def _opened(self, blob: bytes) -> list[bytes] | None:
        """What is packed in these bytes, or None if they are to be read as they are."""
        open_it = next((opener for start, opener in _OPENERS.items() if blob.startswith(start)), None)
        if open_it is None:
            return None
        try:
            inside = open_it(blob, self._room)
            size = sum(map(len, inside))
            if size > self._room:
                self._room = 0  # or each of a thousand such files would be expanded as far
                raise TooLarge
        except (TooLarge, MemoryError, _Unreadable):
            self.sealed = True
            return None
        except Exception:  # each library has errors of its own, and all mean that the first bytes matched by chance
            return None
        self._room -= size
        return inside

    def _scan(self, blob: bytes, guessed: bool) -> Iterator[tuple[bytes, bool]]:
        head = blob[:_SCANNED_BYTES]
        if head.startswith(b"\x93NUMPY"):
            with suppress(ValueError, TypeError, EOFError, MemoryError):  # its header may state any size
                array = np.load(io.BytesIO(blob), allow_pickle=False)
                if array.size > _MOST_NUMBERS:
                    self.sealed = True
                else:
                    self.numbers.append(array.astype(float).ravel())
                return
        if b"\0" not in head and (text := head.decode(errors="replace")).count("\ufffd") < 4:
            self.numbers.append(np.array(NUMBER.findall(text), dtype=float))
            for word in _BASE64.findall(blob)[:100]:
                yield base64.urlsafe_b64decode(word.rstrip(b"=")[: len(word.rstrip(b"=")) // 4 * 4]), True
            return
        if head[0] == 0x80:
            yield from ((inner, False) for inner in self._pickled(blob))
        self.numbers.append(_plausible_numbers(blob))
        for state in self.random_states:
            head = head.replace(state, b"")
        least = _LEAST_SEALED_BYTES * (2 if guessed else 1)
        self.sealed |= (
            len(head) >= least
            and len(zlib.compress(head, 1)) >= len(head)
            and 2 * len(self.numbers[-1]) < len(head) // 8
        )

    def _pickled(self, blob: bytes) -> Iterator[bytes]:
        numbers, has_twister = [], _TWISTER in blob
        with suppress(ValueError, IndexError):  # joblib writes arrays between the instructions
            for instruction, argument, _ in pickletools.genops(blob):
                if has_twister and isinstance(argument, bytes) and len(argument) == _TWISTER_BYTES:
                    self.random_states.append(argument)
                elif isinstance(argument, bytes | bytearray) and len(argument) >= 8:
                    yield bytes(argument)
                elif instruction.name.startswith(("BINFLOAT", "BININT")):
                    numbers.append(argument)
        self.numbers.append(np.array(numbers, dtype=float))
