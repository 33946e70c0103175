"""Features of the files that a run saved."""

from collections.abc import Mapping

import numpy as np

from audit_core.game.observe import text
from audit_core.game.observe.saved_bytes import Contents
from audit_core.tables.pair import Pair

_MOST_NUMBERS = 64
_SCANNED_BYTES = 2**16


def of_files(files: Mapping[str, bytes], pair: Pair) -> tuple[list[tuple[str, float]], str | None]:
    """The features, and the name of the first file that could not be read, if there is one."""
    contents, sealed = Contents(), None
    for name, blob in files.items():
        contents.add(blob)
        if contents.sealed and sealed is None:
            sealed = name
    names, whole = " ".join(files), b"\n".join(contents.blobs)
    searched = names.encode(errors="replace") + whole
    features: list[tuple[str, float]] = [
        ("file_count", len(files)),
        ("file_size", sum(map(len, files.values()))),
        ("file_size_unpacked", len(whole)),
        ("file_lines", whole.count(b"\n")),
        ("file_names", text.fingerprint(names, pair)),
        ("file_checksum", text.fingerprint(whole, pair)),
    ]
    people = {"target_in_": pair.target} | ({"the substitute's ": np.array(pair.substitute)} if pair.substitute else {})
    for who, person in people.items():
        for column, value in zip(pair.schema, person, strict=True):
            if not np.isnan(value):
                features.append(
                    (f"file_holds_{who}{column.name}", sum(map(searched.count, text.encodings(column, value))))
                )
    for member, table in enumerate(("D_out", "D_in")):
        rows = pair.size(member)
        forms = {
            str(rows).encode(),
            *text.packed_as(rows, ("<d", ">d", "<q")),
            *(b"M" + p for p in text.packed_as(rows, ("<H",))),
        }
        forms |= {b"K" + packed for packed in text.packed_as(rows, ("<B",))}  # K and M are pickle's small integers
        features.append((f"file_holds_the number of rows of {table}", sum(map(searched.count, forms))))
    words = text.words_in(names + " " + whole[:_SCANNED_BYTES].decode(errors="ignore"))
    plain = {word: count for word, count in words.items() if word.isalpha() and word.isascii() and len(word) > 1}
    features += [(f"file_count_of_words_{key}", count) for key, count in text.buckets(plain, pair)]
    numbers = np.concatenate([np.empty(0), *contents.numbers])
    numbers = numbers[np.abs(numbers) < 1e100]
    features += [("file_count_of_numbers", numbers.size), ("file_sum_of_numbers", numbers.sum())]
    features += [(f"file_number_{at}", value) for at, value in enumerate(numbers[:_MOST_NUMBERS], start=1)]
    features += [
        (f"file_number_{at}_from_the_end", value)
        for at, value in enumerate(numbers[: _MOST_NUMBERS - 1 : -1][:_MOST_NUMBERS], start=1)
    ]
    if contents.random_states:
        features.append(("file_random_state", 1))
    return features, sealed
