"""The command and the Python that repeat a result, from its settings."""

import csv
import io
import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from typing import Any

from audit_core.options.declaration import Declared, Request

_BARE = re.compile(r"[\w./:=+-]+")
_SAFE_IN_DOUBLE_QUOTES = re.compile(r'[^"$`\\!%]*')  # in sh, cmd and PowerShell alike


def _word(value: object) -> str:
    if isinstance(value, list):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return line.getvalue()
    return str(value)


def quoted(word: str, platform: str = os.name) -> str:
    """As one word of a command in this platform's shell."""
    if _BARE.fullmatch(word):
        return word
    if _SAFE_IN_DOUBLE_QUOTES.fullmatch(word):
        return f'"{word}"'
    # list2cmdline quotes only for a space, and cmd has other special characters.
    return '"' + subprocess.list2cmdline([f" {word}"])[2:] if platform == "nt" else shlex.quote(word)


def _words(option: Declared, value: Any) -> list[str]:
    if option.is_argument:
        return [f"./{value}" if value.startswith("-") else value]
    if option.write:
        return [word for each in option.write(value) for word in (option.spelling, each)]
    if option.kind is bool:
        return [option.spelling if value else option.opposite]
    return [option.spelling, _word(value)]


def command(request: type[Request], settings: Mapping[str, Any]) -> str:
    """The command line for these options of a Request. One at its declared default goes without saying."""
    words = ["tight-audit", request.verb]
    for name, value in settings.items():
        option = request.declared()[name]
        if option.always_said or value != option.default_beside(settings):
            words += _words(option, value)
    return " ".join(map(quoted, words))


def python(command: str, settings: Mapping[str, Any]) -> str:
    """A program that repeats a result. It gives the settings that the command does, whichever release wrote that."""
    _, verb, *words = command.split()
    flags = {word.removeprefix("--").removeprefix("no-").replace("-", "_") for word in words if word.startswith("--")}
    said = {"path", "options", *flags}
    function = "audit" if verb == "run" else verb
    arguments = "".join(f"    {name}={value!r},\n" for name, value in settings.items() if name in said)
    return f"from audit_core import {function}\n\nresult = {function}(\n{arguments})\nprint(result)\n"
