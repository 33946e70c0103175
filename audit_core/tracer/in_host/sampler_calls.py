"""Calling a sampler of the code's own by itself, which gives its noise far sooner than whole fits do."""

from __future__ import annotations

import inspect
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

from . import sites
from .containers import numbers_in
from .fit import Fit, tracing

_NOT_PLAIN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


@dataclass
class _Call:
    again: Callable[[], Any]
    steps: int  # of own noise that it made. Until it returns, how many had been made before it
    returned: Any = None


Calls = dict[CodeType, list[_Call]]  # in the order in which each function first returned, so the inner ones first


def _again(frame: FrameType) -> Callable[[], Any]:
    code, names = frame.f_code, frame.f_locals
    closure = tuple(CellType(names.get(name)) for name in code.co_freevars)
    given = {name: names[name] for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
    positional = [given.pop(name) for name in code.co_varnames[: code.co_argcount]]
    return partial(FunctionType(code, frame.f_globals, closure=closure), *positional, **given)


@contextmanager
def noted(fit: Fit) -> Iterator[Calls]:
    """The calls of audited functions within, each with a way to make it again."""
    calls: Calls = defaultdict(list)
    running: dict[CodeType, tuple[FrameType, _Call]] = {}

    def note(frame: FrameType, event: str, returned: Any) -> None:
        code = frame.f_code
        if code.co_filename not in sites.audited_files or code.co_flags & _NOT_PLAIN or ".0" in code.co_varnames:
            return
        if event == "call" and code not in running:
            running[code] = frame, _Call(_again(frame), len(fit.own_noise))
        elif event == "return" and code in running and running[code][0] is frame:
            call, numbers = running.pop(code)[1], numbers_in(returned)
            call.steps, call.returned = len(fit.own_noise) - call.steps, None if numbers is None else numbers.flatten()
            calls[code].append(call)

    sys.setprofile(note)
    try:
        yield calls
    finally:
        sys.setprofile(None)


def _source(fit: Fit, calls: Calls) -> Callable[[], Any] | None:
    """A way to make all of the fit's own noise anew: by the function that returns it, or the one that adds it."""
    noise = np.concatenate([step["values"] for step in fit.own_noise])

    def returned(own: list[_Call]) -> Any:
        return np.concatenate([np.ravel(call.again()) for call in own])

    def added(own: list[_Call]) -> Any:
        fit.own_noise, fit.sum_calls, fit.plan.measures, fit.is_called_again = [], {}, -1, True
        with tracing(fit):
            for call in own:
                call.again()
        return np.concatenate([step["values"] for step in fit.own_noise])

    for own in reversed(calls.values()):
        if all(call.returned is not None for call in own) and noise.any():
            values = np.concatenate([call.returned for call in own])
            if np.array_equal(values, noise) or np.array_equal(-values, noise):
                return partial(returned, own)
    adders = [own for own in calls.values() if sum(call.steps for call in own) == len(fit.own_noise)]
    return partial(added, adders[0]) if adders else None


def noise_anew(fit: Fit, calls: Calls, times: int, end: float) -> list[list[dict[str, Any]]]:
    """As so many fits would give it, or as many as there is time for. Empty if no function makes it."""
    steps = list(fit.own_noise)
    source, ends = steps and _source(fit, calls), np.cumsum([len(step["values"]) for step in steps])
    found: list[list[dict[str, Any]]] = []
    while source and len(found) < times and (not found or time.monotonic() < end):
        try:
            values = source().astype(float)
        except Exception:  # the function cannot do without the rest of its fit
            return []
        if len(values) != ends[-1]:
            return []
        parts = np.split(values, ends[:-1])
        found.append([step | {"values": own.tolist()} for step, own in zip(steps, parts, strict=True)])
    return found
