"""The two halves of DP-SGD on tensors: batches that take each row by a coin, and Gaussian noise on a sum."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import steps, terms
from .events import Addition, Draw
from .fit import Fit
from .parts import new_parts

_MARK = "_tight_audit_mark"
_RESHAPINGS = {"to", "cpu", "float", "double", "view", "view_as", "reshape", "reshape_as", "clone", "detach", "neg"}
_LAST_BELOW_ONE = 1 - 2**-24


@dataclass(eq=False, kw_only=True)
class BatchDraw(Draw):
    """A uniform number for each row. Held against a `rate`, they are Poisson sampling."""

    rate: float | None = None
    others: Any = None  # the numbers of all rows but the target


@dataclass(frozen=True)
class _Mark:
    """Says that a tensor is a draw's numbers times `scale`, for as long as nothing changes it in place."""

    fit: Fit
    draw: Draw
    scale: float
    version: int = 0


def numbers(value: Any) -> Any:
    """A tensor or a plain number, as an array."""
    if not hasattr(value, "detach"):
        return np.asarray(value)
    value = value.detach().cpu()
    return (value.float() if "bfloat" in str(value.dtype) else value).numpy()


def _marked(tensor: Any, mark: _Mark) -> Any:
    if not tensor.is_inference():  # such a tensor does not count its changes
        setattr(tensor, _MARK, replace(mark, version=tensor._version))
    return tensor


def _mark_of(fit: Fit, value: Any) -> _Mark | None:
    mark = getattr(value, _MARK, None)
    is_valid = mark and mark.fit is fit and mark.version == value._version and mark.draw.index not in fit.used_tensors
    return mark if is_valid else None


def for_each_row(fit: Fit, batch: BatchDraw, drawn: Any) -> Any:
    """Give the rows that both tables share the same numbers in every fit, and put the target into the batch.

    Only then does each step show how far the target can move it. The plan may leave the target out instead.
    """
    values = numbers(drawn)
    batch.others = values.copy() if fit.target is None else np.delete(values, fit.target)
    twin = batch.twin
    if isinstance(twin, BatchDraw) and len(twin.others) == len(batch.others):
        batch.others = twin.others
    if fit.target is None:
        values[:] = batch.others
    else:
        is_left_out = twin is not None and twin.index in fit.plan.left_out
        values[:] = np.insert(batch.others, fit.target, _LAST_BELOW_ONE if is_left_out else 0)
    fit.batch = batch.index
    return _marked(drawn, _Mark(fit, batch, 1.0))


def gaussian(fit: Fit, draw: Draw, drawn: Any, centre: Any, scale: Any) -> Any:
    """`drawn` is Gaussian around `centre`. Only noise of one scale throughout is followed."""
    scales = np.unique(numbers(scale))
    if scales.size != 1 or not scales[0] or not drawn.numel():
        return drawn
    mark = _Mark(fit, draw, float(scales[0]))
    return _step(fit, mark, numbers(centre), drawn) if numbers(centre).any() else _marked(drawn, mark)


def _step(fit: Fit, noise: _Mark, hidden: Any, result: Any) -> Any:
    """`result` is `hidden` plus the noise. In a replay it takes the recorded outcome."""
    fit.make_room(result.numel() / 4)
    parts = new_parts(noise.draw.index, tuple(result.shape), abs(noise.scale), hidden)
    used = {noise.draw.index} if fit.batch is None else {noise.draw.index, fit.batch}
    event = fit.log(Addition(family=terms.GAUSSIAN, parts=parts, draws=used, is_tensor=True))
    fit.used_tensors.add(noise.draw.index)  # a second sum with the same noise is hidden by nothing
    outcome = steps.settle(fit, event, numbers(result).copy())
    result.data.copy_(result.new_tensor(outcome))
    return result


def _compared(batch: BatchDraw, rate: float) -> None:
    batch.rate = rate if batch.rate is None else 1.0  # coins that are used twice give no cover
    if isinstance(batch.twin, BatchDraw) and batch.twin.rate not in (batch.rate, 1.0):
        batch.mismatch = terms.PARAMETERS


def operation(fit: Fit, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Any call that draws nothing. Most touch no marked tensor."""
    marks = [_mark_of(fit, each) for each in arguments[:2]]
    mark = next(filter(None, marks), None)
    if not mark or all(marks[1:] and marks) or "out" in keywords:
        return function(*arguments, **keywords)
    is_first, name = marks[0] is not None, name.strip("_")
    noise = arguments[0 if is_first else 1]
    other = arguments[1 if is_first else 0] if len(arguments) > 1 else None
    is_number = isinstance(other, (int, float)) or getattr(other, "ndim", None) == 0
    if isinstance(mark.draw, BatchDraw):
        if name in ("lt", "le", "less") and is_first and is_number:
            _compared(mark.draw, float(numbers(other)))
        return function(*arguments, **keywords)
    if name in ("add", "radd", "iadd", "sub", "isub") and other is not None:
        weight = keywords.get("alpha", 1) * (-1 if "sub" in name else 1)
        hidden = numbers(other) * (weight if is_first else 1)  # a copy, since the sum may overwrite it
        mark = mark if is_first else replace(mark, scale=mark.scale * weight)
        result = function(*arguments, **keywords)
        return _step(fit, mark, hidden, result) if result.shape == noise.shape and mark.scale else result
    result = function(*arguments, **keywords)
    if name in _RESHAPINGS and is_first and result.is_floating_point():
        return _marked(result, mark)
    if name in ("mul", "rmul", "imul") and is_number:
        return _marked(result, replace(mark, scale=mark.scale * float(numbers(other))))
    if name in ("div", "truediv", "itruediv") and is_first and is_number and not keywords and numbers(other):
        return _marked(result, replace(mark, scale=mark.scale / float(numbers(other))))
    return result
