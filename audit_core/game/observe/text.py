"""Text and bytes as numbers, so that they can be compared without being kept."""

import hashlib
import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from audit_core.tables import disclosure
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, DATE, Column, date_of

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_WORD = re.compile(r"[^\W_]+(?:[.-]\d+)*")
_BUCKETS = 16


def fingerprint(content: str | bytes, pair: Pair) -> float:
    """Keyed by both tables, so that nobody without them can test a guess against it."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return float(int.from_bytes(hashlib.blake2b(data, digest_size=6, key=pair.digest.encode()).digest()))


def words_in(text: str) -> Counter[str]:
    """How often each word or number occurs, whatever its letter case."""
    return Counter(word.removesuffix(".0") for word in _WORD.findall(text.casefold()))


def buckets(counts: Mapping[str, int], pair: Pair) -> Iterator[tuple[str, float]]:
    """Each item is counted in two buckets of 32, so that two items rarely share both."""
    totals, key = np.zeros(2 * _BUCKETS), int(pair.digest[:8], 16)
    for item, count in counts.items():
        code = zlib.crc32(item.encode(errors="replace"), key) * 0x9E3779B1 >> 20  # the product spreads near spellings
        totals[code % _BUCKETS] += count
        totals[_BUCKETS + code // _BUCKETS % _BUCKETS] += count
    return ((f"#{at}", total) for at, total in enumerate(totals) if total)


def spelled(column: Column, value: float) -> str:
    """A value as it is commonly written."""
    if column.kind == DATE:
        return str(date_of(value).date())
    if column.kind == CATEGORY and not column.is_coded:
        return str(column.labels[int(value)])
    return repr(float(value)).removesuffix(".0")


def packed_as(value: float, formats: tuple[str, ...]) -> Iterator[bytes]:
    """Its bytes in each of these `struct` formats that can hold it."""
    for each in formats:
        with suppress(struct.error, OverflowError):
            if each[1] in "df" or value == int(value):
                yield struct.pack(each, value if each[1] in "df" else int(value))


def encodings(column: Column, value: float) -> set[bytes]:
    """The ways in which text files, pickles and arrays hold a value."""
    word = spelled(column, value)
    forms = {word.encode(errors="replace")}
    if column.kind == DATE:
        forms |= {packed for unit in (1, 10**3, 10**6, 10**9) for packed in packed_as(round(value) * unit, ("<q",))}
    elif column.kind != CATEGORY or column.is_coded:
        forms |= set(packed_as(value, ("<d", ">d", "<f", "<q", "<i")))
    else:
        forms.add(word.encode("utf-32-le", errors="replace"))
    return forms - {b""}


def target_words(pair: Pair) -> set[str]:
    """The words in the target's values."""
    values = zip(pair.schema, pair.target, strict=True)
    return set(words_in(" ".join(spelled(column, value) for column, value in values if not np.isnan(value))))


def of_exception(message: str, pair: Pair) -> Iterator[tuple[str, float]]:
    """Features of an exception's text, which itself is never kept."""
    words = words_in(message)
    yield "error_text", fingerprint(message, pair)
    yield "error_length", len(message)
    yield "error_quotes_target", len(target_words(pair) & set(words))
    yield from ((f"error_words_{name}", count) for name, count in buckets(words, pair))
    if disclosure.may_quote(pair):
        for at, number in enumerate(NUMBER.findall(message)[:4]):
            yield f"error_number_{at}", float(number)
