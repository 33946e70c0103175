"""Lines of a file as a user names them: 42,45-47."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypeAlias

from audit_core.errors import InputError, check_count

Lines: TypeAlias = str | Sequence[int]
_RANGE = re.compile(r"\s*([0-9]{1,12})\s*(?:[-–]\s*([0-9]{1,12})\s*)?")


def read_lines(option: str, lines: Lines | None, last: int) -> set[int]:
    """The lines that `option` names, in a file that ends with line `last`."""
    if lines is None:
        return set()
    advice = f"{option} must be line numbers, or rising ranges of them, such as 42,45-47."
    if isinstance(lines, bytes) or not isinstance(lines, Iterable):
        raise InputError(advice)
    if not isinstance(lines, str):
        for line in lines:
            check_count(f"Each of {option}", line, 1, last)
        return set(map(int, lines))
    named: set[int] = set()
    for part in lines.split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise InputError(advice)
        start, end = int(match[1]), int(match[2] or match[1])
        if start > end:
            raise InputError(advice)
        for line in (start, end):
            check_count(f"Each of {option}", line, 1, last)
        named.update(range(start, end + 1))
    return named


def write_lines(lines: Iterable[int]) -> str:
    """The reverse of `read_lines`, with neighbours joined into ranges."""
    parts = []
    for _, neighbours in groupby(enumerate(sorted(lines)), lambda each: each[1] - each[0]):
        run = [line for _, line in neighbours]
        parts.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    return ",".join(parts)
