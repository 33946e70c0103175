"""Where in the audited code something happens. A site is a whole stack of calls, and has a number."""

from __future__ import annotations

import sys
from types import FrameType

audited_files: set[str] = set()
stacks: list[list[str]] = []  # by site: FILE:LINE, innermost first
_numbers: dict[tuple[object, ...], int] = {}


def here() -> int:
    """The site of the running code. Two calls on one line are two sites."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_filename in audited_files:
            frames.append(frame)
        frame = frame.f_back
    key = tuple([(each.f_code.co_filename, each.f_code.co_firstlineno, each.f_lasti) for each in frames])
    if key not in _numbers:
        _numbers[key] = len(stacks)
        stacks.append([f"{each.f_code.co_filename}:{each.f_lineno}" for each in frames])
    return _numbers[key]


def raised_at(error: BaseException) -> list[str]:
    """The audited lines that an exception passed through, innermost first."""
    lines, step = [], error.__traceback__
    while step:
        if (file := step.tb_frame.f_code.co_filename) in audited_files:
            lines.append(f"{file}:{step.tb_lineno}")
        step = step.tb_next
    return lines[::-1]
