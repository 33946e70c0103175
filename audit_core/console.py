"""Text for consoles that have no Greek letters, such as cp1252 on Windows."""

import codecs
import sys
import unicodedata

SPELLED = "tight-audit-spelled"  # the name of the error handler
_SIGNS = {"−": "-", "–": "-", "×": "x", "…": "...", "²": "^2", "≥": ">=", "≤": "<=", "√": "sqrt", "̂": "_hat"}


def _spelled(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK SMALL LETTER"):
        return name.split()[-1].lower()
    return _SIGNS.get(character, character.encode("ascii", "backslashreplace").decode())


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_spelled, error.object[error.start : error.end])), error.end


codecs.register_error(SPELLED, _spell)


def for_console(text: str) -> str:
    """`text`, with each character that standard output cannot encode spelled out: "ε" becomes "epsilon"."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, SPELLED).decode(encoding)
