"""What one fit let out, and whether another let out the same. None of it leaves this process."""

from __future__ import annotations

import base64
import gzip
import hashlib
import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import terms


@dataclass
class TracedRelease:
    content: dict[str, Any] = field(default_factory=dict)  # nested lists, dicts, arrays and plain values
    files: dict[str, bytes] = field(default_factory=dict)  # the digest of each
    error: tuple[str, str] | None = None  # an exception's type and text
    where: list[str] = field(default_factory=list)  # of the return or the exception


def digest(content: bytes) -> bytes:
    """Of a file. An archive holds the time at which it was made, so what it contains is taken instead."""
    with suppress(Exception):  # whatever is wrong with it, it is then taken as it is
        if content.startswith(b"\x1f\x8b"):
            return digest(gzip.decompress(content))
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = b"".join(name.encode() + digest(archive.read(name)) for name in archive.namelist())
    return hashlib.sha256(content).digest()


def decoded(encoded: Any) -> Any:
    """A release as the host encodes it, with arrays in place of their text."""
    if isinstance(encoded, dict):
        if "numpy" in encoded:
            return {**encoded, "data": np.frombuffer(base64.b64decode(encoded["data"]), dtype=encoded["numpy"])}
        return {name: decoded(part) for name, part in encoded.items()}
    return [decoded(part) for part in encoded] if isinstance(encoded, (list, tuple)) else encoded


def _alike_floats(first: Any, second: Any) -> bool:
    """The same sum in another order differs in its last bits."""
    tolerance = 1e-5 if first.dtype.itemsize < 8 else 1e-10
    largest = np.abs(first[np.isfinite(first)]).max(initial=0)
    return bool(np.allclose(first, second, rtol=tolerance, atol=tolerance * 1e-3 * largest, equal_nan=True))


def alike(first: Any, second: Any) -> bool:
    """Whether two parts of releases are the same, but for the last bits of floats."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        if (first.shape, first.dtype) != (second.shape, second.dtype):
            return False
        if first.dtype.kind == "O":
            return alike(first.tolist(), second.tolist())
        return first.tobytes() == second.tobytes() or (first.dtype.kind == "f" and _alike_floats(first, second))
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return list(first) == list(second) and all(alike(first[name], second[name]) for name in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(alike, first, second))
    if isinstance(first, float):
        return first == second or _alike_floats(np.array([first]), np.array([second]))
    return repr(first) == repr(second)


def is_readable(part: Any) -> bool:
    """Whether every value in it has a text. Objects that have none would all look alike."""
    if isinstance(part, dict):
        return "opaque" not in part and all(map(is_readable, part.values()))
    return all(map(is_readable, part)) if isinstance(part, list) else True


def differences(recorded: TracedRelease, replayed: TracedRelease) -> list[tuple[str, str]]:
    """Each way in which they differ, with the file's name if it is one."""
    found = [(terms.FILE, name) for name in {**recorded.files, **replayed.files}]
    found = [(part, name) for part, name in found if recorded.files.get(name) != replayed.files.get(name)]
    if recorded.error != replayed.error:
        return [(terms.EXCEPTION, "")]
    if not alike(recorded.content, replayed.content):
        is_same_count = recorded.content.get("row_count") == replayed.content.get("row_count")
        found.insert(0, (terms.RELEASE if is_same_count else terms.ROW_COUNT, ""))
    return found
