"""The functions that rewritten code calls in place of its operators.

While no noise is about, each is Python's own compiled operator, so the code runs at nearly its usual speed. A switch is
a `partial` that is changed in place, because code looks it up before it evaluates the operands, and one of those may be
the draw that wakes the tracer.
"""

from __future__ import annotations

import builtins
import operator
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any


def _call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords)


ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
# Sums that are no noisy step yet: the first of `a + b + c`, and one with a literal, which is no data.
PARTIAL, LITERAL = "partial", "literal"
ORDERINGS = ("lt", "le", "gt", "ge")
PLAIN: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in (*ARITHMETIC, *ORDERINGS, "neg", "getitem")},
    **{f"i{name}": getattr(operator, f"i{name}") for name in ARITHMETIC},
    **{f"{role}_{name}": getattr(operator, name) for role in (PARTIAL, LITERAL) for name in ("add", "sub")},
    "call": getattr(operator, "call", _call),
}
_switches = {name: partial(function) for name, function in PLAIN.items()}
hooks: dict[str, Callable[..., Any]] = {}  # what each switch calls while the tracer is awake

_awake: list[bool] = []  # empty while the tracer sleeps
arms_taken: dict[str, bool] = {}  # the FILE:LINE of each arm of a branch, in the order of its first use
last_return: deque[str] = deque(maxlen=1)


def builtin_name(switch: str) -> str:
    """The name under which rewritten code finds a switch."""
    return f"__traced_{switch}__"


def install() -> None:
    """Make the switches known to all code."""
    for name, switch in {
        **_switches,
        "arm": arms_taken.setdefault,
        "return": last_return.append,
        "awake": _awake,
        "keyed_call": hooks.get("call", _call),  # its key may draw the first noise, and it must see that
    }.items():
        setattr(builtins, builtin_name(name), switch)


def turn(*, awake: bool) -> None:
    """Send the operators through the tracer's hooks, or past them."""
    _awake[:] = [True] if awake else []
    for name, switch in _switches.items():
        switch.__setstate__(((hooks if awake else PLAIN)[name], (), {}, None))  # type: ignore[attr-defined]
