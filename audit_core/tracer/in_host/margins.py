"""Noise that is only compared. Its sums are left as they come, and a replay holds the side of each comparison.

A number that has such noise in it is known by its value, as an offset plus multiples of standard random numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import rare_outcomes
from .containers import numbers_in, refilled
from .events import Comparison
from .fit import Fit

_MOST_AT_ONCE = 1024  # numbers. Noise in a larger array is not followed, and the control shows that

Form = tuple[float, dict[tuple[int, int], float]]  # an offset, and the factor of each place of each draw


def begin(fit: Fit, drawn: Any, centre: Any, scale: Any) -> Any:
    """The last event drew these."""
    index, values = len(fit.events) - 1, np.asarray(drawn, dtype=float)
    centres, scales = (np.broadcast_to(each, values.shape).ravel().tolist() for each in (centre, scale))
    for place, value in enumerate(values.ravel().tolist()[:_MOST_AT_ONCE]):
        if scales[place]:
            fit.forms[value] = centres[place], {(index, place): scales[place]}
    return drawn


def _forms(fit: Fit, left: Any, right: Any) -> list[tuple[Form, Form]] | None:
    """Those of the operands' numbers, as they meet. None unless some have such noise."""
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):  # the commonest, which must be quick
        if left not in fit.forms and right not in fit.forms:
            return None
        return [(fit.forms.get(left, (float(left), {})), fit.forms.get(right, (float(right), {})))]
    arrays = numbers_in(left), numbers_in(right)
    if arrays[0] is None or arrays[1] is None or max(arrays[0].size, arrays[1].size) > _MOST_AT_ONCE:
        return None
    if all(fit.forms.keys().isdisjoint(array.ravel().tolist()) for array in arrays):
        return None
    try:
        pairs = zip(*(array.ravel().tolist() for array in np.broadcast_arrays(*arrays)), strict=True)
    except ValueError:
        return None
    return [(fit.forms.get(first, (first, {})), fit.forms.get(second, (second, {}))) for first, second in pairs]


def _times(form: Form, factor: float) -> Form:
    return form[0] * factor, {cell: own * factor for cell, own in form[1].items()}


def _plus(first: Form, second: Form) -> Form:
    return first[0] + second[0], {cell: first[1].get(cell, 0) + second[1].get(cell, 0) for cell in first[1] | second[1]}


def _combined(name: str, first: Form, second: Form) -> Form | None:
    if name in ("add", "sub"):
        return _plus(first, second if name == "add" else _times(second, -1))
    if name == "mul" and not (first[1] and second[1]):
        return _times(first, second[0]) if first[1] else _times(second, first[0])
    return _times(first, 1 / second[0]) if name == "truediv" and second[0] and not second[1] else None


def follow(fit: Fit, name: str, left: Any, right: Any, compute: Callable[[], Any]) -> Any:
    """Through one operator. Where the noise is lost, the control shows that it matters."""
    forms, result = _forms(fit, left, right), compute()
    if forms and (values := numbers_in(result)) is not None and values.size == len(forms):
        for value, operands in zip(values.ravel().tolist(), forms, strict=True):
            if (form := _combined(name, *operands)) and any(form[1].values()) and np.isfinite(value):
                fit.forms[value] = form
    return result


def compared(fit: Fit, is_greater: bool, left: Any, right: Any, result: Any) -> Any:
    """`result` says where `left` is greater than `right`, or else where it is less. None if they have no such noise."""
    if not (forms := _forms(fit, left, right)) or np.size(result) != len(forms):
        return None
    sides = np.array(result).ravel()
    for at, (first, second) in enumerate(forms):
        offset, factors = _times(_plus(first, _times(second, -1)), 1 if is_greater else -1)
        if not (factors := {cell: factor for cell, factor in factors.items() if factor}) or not np.isfinite(offset):
            continue
        event = fit.log(Comparison(offset=offset, factors=factors, draws={index for index, _ in factors}))
        twin = fit.held_to(event)
        side = twin.outcome if twin else rare_outcomes.comparison(fit, event, bool(sides[at]))
        sides[at] = event.outcome = fit.plan.sides.get((event.site, event.turn), side)
    return refilled(result, sides.reshape(np.shape(result)))
