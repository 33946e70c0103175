"""The one error for bad input, and the checks that raise it."""

import math
import os
import sys
from collections.abc import Collection
from numbers import Integral, Rational, Real
from typing import Any


class InputError(ValueError):
    """A setting, file or mechanism that cannot be used. The message says what to change."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among the `choices`. Here and below, `name` is what the message calls it."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {_shown(value)}.")


def check_count(name: str, value: object, low: int, high: int) -> None:
    """Refuse all but a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {_shown(value)}.")


def check_flag(name: str, value: object) -> None:
    """Refuse all but True and False."""
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false; got {_shown(value)}.")


def check_between(name: str, value: object, low: float, high: float) -> None:
    """Refuse all but a number from `low` to `high`."""
    if not low <= _as_float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}; got {_shown(value)}.")


def check_probability(name: str, value: object, *, or_zero: bool = False) -> None:
    """Refuse all but a number strictly between 0 and 1, or 0 itself if `or_zero`."""
    if not (0 < _as_float(value) < 1 or (or_zero and _as_float(value) == 0)):
        allowed = "0 or a number" if or_zero else "a number"
        raise InputError(f"{name} must be {allowed} strictly between 0 and 1; got {_shown(value)}.")


def refuse(reason: str, **settings: object) -> None:
    """A setting that would have no effect is an error, or the result would not be about what was asked."""
    if names := [name.replace("_", "-") for name in given(**settings)]:
        raise InputError(f"{', '.join(names)} cannot be used {reason}.")


def given(**settings: Any) -> dict[str, Any]:
    """Those of the settings that are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def _is_huge(value: object) -> bool:
    """Python's integers and fractions have no limit, and beyond that of floats they cannot be converted."""
    return isinstance(value, Rational) and abs(int(value.numerator) // int(value.denominator)) > sys.float_info.max


def _as_float(value: object) -> float:
    """NaN, which fails every comparison, for anything that is no number, or none that a float can hold."""
    if isinstance(value, bool) or not isinstance(value, Real) or _is_huge(value):
        return math.nan
    return float(value)


def _shown(value: object) -> str:
    return "a number of over 300 digits" if _is_huge(value) else repr(value)


def count_from_environment(name: str, default: int, *, low: int = 1) -> int:
    """The whole number in the environment variable `name`, or `default` if it is not set."""
    text = os.environ.get(name, "").strip() or str(default)
    check_count(name, int(text) if text.isdecimal() and len(text) < 20 else text[:40], low, 10**9)
    return int(text)
