"""Noisy values for the keys that a table happens to have. They are matched by key, and not by their order."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from . import sites
from .containers import is_pandas, numbers_in, refilled
from .events import Addition
from .fit import Fit
from .parts import GRID, SCALE, SHIFT

_MOST_KEY_COLUMNS = 4


def _digest(key: Any) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def _is_key(value: Any) -> bool:
    if isinstance(value, (float, np.floating)):  # one with a full mantissa is a noisy value
        return bool(round(value, 6) == value)
    return isinstance(value, (str, int, np.generic)) or (type(value) is tuple and all(map(np.isscalar, value)))


def _first_columns(name: str, table: Any) -> dict[str, list[Any]]:
    """A grouped table whose index was reset has its keys in its first columns, and then its counts."""
    widths = range(min(table.shape[1] - 1, _MOST_KEY_COLUMNS), 0, -1)
    return {f"{name}[:{width}]": list(table.iloc[:, :width].itertuples(index=False, name=None)) for width in widths}


def _candidates(event: Addition) -> dict[str, list[Any]]:
    """Each variable of the running code that could hold the keys of these values. A Series brings its own."""
    shape = event.parts.shape[:-1]
    if not shape:
        return {name: [value] for name, value in sites.variables() if _is_key(value)}
    found = {"index": event.labels} if event.labels else {}
    for name, value in sites.variables():
        if (isinstance(value, (list, dict)) or getattr(value, "ndim", 0) > 0) and (len(value),) == shape:
            keys = value.index if is_pandas(value) else value
            found[name] = keys.tolist() if hasattr(keys, "tolist") else list(keys)
            if is_pandas(value) and value.ndim == 2:
                found |= _first_columns(name, value)
    return {name: keys for name, keys in found.items() if len(set(map(repr, keys))) == len(keys)}


def matched(fit: Fit, event: Addition, result: Any) -> tuple[Addition | None, Any, Any]:
    """The step of the keys that both tables have, if any; where those stand; and the result with the others set."""
    site, candidates = sites.here(), _candidates(event)
    fit.keys += [
        {"site": site, "name": name, "keys": [*map(_digest, keys)], "is_number": not isinstance(keys[0], (str, tuple))}
        for name, keys in candidates.items()
        if keys and fit.plan.key_names[site] in ("", name)
    ]
    if not (own := candidates.get(fit.plan.key_names[site])):
        return event, ..., result
    keys, rows = [*map(_digest, own)], event.parts.reshape(-1, 4)
    values = np.array(numbers_in(result)).ravel()
    is_shared = np.array([(site, key) not in fit.plan.lone_keys for key in keys])
    for at in np.flatnonzero(~is_shared):
        scale, grid = abs(rows[at, SCALE]), rows[at, GRID]
        noise = fit.plan.lone_keys[site, keys[at]] * scale
        values[at] = rows[at, SHIFT] + (np.floor(noise / grid) * grid if grid else noise)
        facts = {"site": site, "key": keys[at], "family": event.family, "scale": scale, "grid": grid}
        fit.lone_keys.append(facts | {"is_rounded": fit.is_rounded(event)})
    if not is_shared.all():
        result = refilled(result, values.reshape(event.parts.shape[:-1]))
    if event.parts.ndim == 1:
        return (replace(event, key=keys[0]) if is_shared.all() else None), ..., result
    shared = [key for key, is_kept in zip(keys, is_shared, strict=True) if is_kept]
    return (replace(event, parts=rows[is_shared], labels=shared) if shared else None), is_shared, result
