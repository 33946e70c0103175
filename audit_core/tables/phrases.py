"""Finding known phrases in a text, whatever their letter case and whatever joins their words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

# A run of letters, a run of digits, or a sign that is not one of the usual ones between words.
_WORD = re.compile(r"[^\W\d_]+|\d+|[^\w .,:/=()\[\]'-]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word starts and ends. `noSuchRow`, `no_such_row` and `No such row` have the same words."""
    spans = []
    for found in _WORD.finditer(text):
        start = found.start()
        for part in _HUMP.split(found[0]):
            spans.append((start, start + len(part)))
            start += len(part)
    return spans


def words_of(text: str) -> tuple[str, ...]:
    """In lower case, one for each of `word_spans`."""
    return tuple(unicodedata.normalize("NFKC", text[start:end]).casefold() for start, end in word_spans(text))


class Phrases:
    """Some texts, each of which counts only as a whole."""

    def __init__(self, texts: Iterable[object]) -> None:
        self._phrases = {words_of(str(text)) for text in texts} - {()}
        self._lengths = {len(phrase) for phrase in self._phrases}

    def places_in(self, words: Sequence[str]) -> Iterator[range]:
        """The positions of the words of each occurrence."""
        for start in range(len(words)):
            for length in self._lengths:
                if start + length <= len(words) and tuple(words[start : start + length]) in self._phrases:
                    yield range(start, start + length)

    def cover(self, words: Sequence[str]) -> set[int]:
        """The positions of the words that are part of some occurrence."""
        return {at for place in self.places_in(words) for at in place}
