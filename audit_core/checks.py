"""The one error for bad input, and the checks that raise it."""

import math
import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A setting, file or mechanism that cannot be used. The message says what to change."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def check_count(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false; got {value!r}.")


def check_between(name: str, value: object, low: float, high: float) -> None:
    if not low <= _as_float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}.")


def check_probability(name: str, value: object, *, or_zero: bool = False) -> None:
    if not (0 < _as_float(value) < 1 or (or_zero and _as_float(value) == 0)):
        allowed = "0 or a number" if or_zero else "a number"
        raise InputError(f"{name} must be {allowed} strictly between 0 and 1; got {value!r}.")


def refuse(reason: str, **settings: object) -> None:
    """A setting that would have no effect is an error, or the result would not be about what was asked."""
    if names := [name.replace("_", "-") for name in given(**settings)]:
        raise InputError(f"{', '.join(names)} cannot be used {reason}.")


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _as_float(value: object) -> float:
    """NaN, which fails every comparison, for anything that is no number."""
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan


def count_from_environment(name: str, default: int, *, low: int = 1) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    check_count(name, int(text) if text.isdecimal() else text, low, 10**9)
    return int(text)
