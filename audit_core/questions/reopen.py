"""Reopening a saved result of any kind and release. A damaged one is refused here, and so nowhere later."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audit_core.errors import InputError
from audit_core.present.saved import File, Reported, Saved
from audit_core.questions import kinds
from audit_core.questions.comparison import Comparison
from audit_core.tables.files.sheet import Limits, read_file
from audit_core.version import FORMAT_VERSION

LIMITS = Limits(megabytes=20, rows=0, columns=0, cells=0)
_ADVICE = "A result is the JSON that a command prints (--json), or the app's Result (JSON) download."
_FAULTS = {  # by the type of pydantic's error
    "missing": "it lacks {place!r}",
    "ragged": "the lists in {place} are empty, or of different lengths",
    "value_error": "in {place}, {reason}",
}


def _fault(error: Exception) -> str:
    """The first thing that is wrong and its place, without the value that stands there."""
    if not isinstance(error, ValidationError):
        return f"it lacks {error}" if isinstance(error, KeyError) else "a value in it is not of the right kind"
    first = error.errors()[0]
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"]).removeprefix(".")
    words = _FAULTS.get(first["type"], "{place} is not of the right kind")
    return words.format(place=place or "the result", reason=str(first.get("ctx", {}).get("error")).rstrip("."))


def _tried_out(saved: dict[str, Any]) -> Saved:
    """Values of the right kinds may still not fit together, so this makes what a page or a report would."""
    json.dumps(saved, allow_nan=False)
    result = kinds.KINDS[saved["kind"]].model_validate(saved)
    str(result)
    if isinstance(result, Reported):
        for _, plot in result.plots().values():
            plot.spec()
    return result


def read_result(content: bytes, name: str) -> Saved:
    """The result in a file that messages call `name`."""
    LIMITS.check_size(len(content))
    try:
        saved: Any = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). {_ADVICE}") from error
    if not isinstance(saved, dict) or not isinstance(version := saved.get("format_version"), int):
        raise InputError(f"{name} is not a result of Tight Audit. {_ADVICE}")
    if version > FORMAT_VERSION:
        raise InputError(f"{name} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade it.")
    try:
        if version < FORMAT_VERSION:
            saved = kinds.migrated(saved)
        if saved["kind"] not in kinds.KINDS:
            raise ValueError("no such kind")
        return _tried_out(saved)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{name} is not a whole result: {_fault(error)}. {_ADVICE}") from None


def load_result(path: File) -> Any:
    """Reopen what `--json`, `save_json` or the app saved, in any release, as the result that it was."""
    return read_result(read_file(path, LIMITS), Path(path).name)


def compare(first: Saved | File, second: Saved | File) -> Comparison:
    """Set two results, or the files that they were saved to, side by side, and test the difference of their leaks."""
    return Comparison.of(*(each if isinstance(each, Saved) else load_result(each) for each in (first, second)))
