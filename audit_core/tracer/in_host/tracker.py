"""Knowing which numbers are noise, without changing their types.

An object is known by its identity, and a view by its place in memory. A number with a full mantissa is also known by
its value, so it is recognised after any journey through lists, dicts, slices and pandas.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from . import switches
from .containers import SCALARS, Whole, is_pandas, numbers_in
from .terms import HELD, OPAQUE, SYMMETRIC

# Each tracked number is SHIFT + SCALE × a standard random number, which CELL names. A GRID above 0 says that the
# random part is rounded to its multiples. They lie along the last axis of `parts`.
CELL, SCALE, SHIFT, GRID = range(4)
NO_NOISE = (-1.0, 0.0, 0.0, 0.0)
CELLS_OF_AN_EVENT = 2**28  # a cell's name is its event's index times this, plus its position
_MOST_BY_VALUE = 50_000  # of a larger array, only copies of the whole are known by value
_NEVER_NOISE = frozenset({int, bool, str, type(None), dict, set, slice, range, type})  # a drawn int is a Whole
_PATIENCE = 50  # operations between two looks at whether any noise is still about


@dataclass(eq=False)
class Tracked:
    family: str
    parts: Any
    values: Any

    @property
    def events(self) -> set[int]:
        """Those that made its cells."""
        cells = self.parts[..., CELL]
        if cells.size <= 1:
            return {int(cell // CELLS_OF_AN_EVENT) for cell in cells.flat} - {-1}
        first, last = int(cells.min() // CELLS_OF_AN_EVENT), int(cells.max() // CELLS_OF_AN_EVENT)
        found = {first} if first == last else set(np.unique(cells // CELLS_OF_AN_EVENT).astype(int).tolist())
        return found - {-1}


def new_parts(event: int, shape: tuple[int, ...], scale: Any = 1.0, shift: Any = 0.0, grid: Any = 0.0) -> Any:
    """For the numbers that an event has made."""
    if not shape:
        return np.array([event * CELLS_OF_AN_EVENT, scale, shift, grid], dtype=float)
    parts = np.empty((*shape, 4))
    parts[..., CELL] = event * CELLS_OF_AN_EVENT + np.arange(parts.size // 4).reshape(shape)
    parts[..., SCALE], parts[..., SHIFT], parts[..., GRID] = scale, shift, grid
    return parts


def _is_distinctive(value: float) -> bool:
    return math.isfinite(value) and round(value, 6 if abs(value) < 1e6 else 0) != value


class Tracker:
    def __init__(self) -> None:
        self.by_identity: dict[int, tuple[Any, Tracked]] = {}
        self._by_value: dict[float, tuple[Tracked, int]] = {}
        self.unspent: dict[int, int] = {}  # how many cells of each draw of noise have yet to be added to something
        self.patience = 0
        self._is_awake = False

    def track(self, carrier: Any, family: str, parts: Any) -> Any:
        """Remember what the carrier holds. Use the carrier that is returned."""
        if type(carrier) is float and parts.ndim == 1:  # one at a time is common, and must be quick
            tracked = Tracked(family, parts, np.array(carrier))
            self.by_identity[id(carrier)] = carrier, tracked
            if not parts[GRID] and _is_distinctive(carrier):
                self._by_value[tracked.values.item()] = tracked, 0  # a copy, or `sweep` would think it in use
            self._wake()
            return carrier
        if type(carrier) is int:
            carrier = Whole(carrier)
        values = numbers_in(carrier)
        if values is None or isinstance(carrier, (bool, np.bool_)) or not values.size:
            return carrier
        if parts.shape[:-1] != values.shape:
            parts = np.broadcast_to(parts, (*values.shape, 4))
        tracked = Tracked(family, parts, values.copy())
        self.by_identity[id(carrier)] = carrier, tracked
        if values.dtype.kind == "f":
            self._index(tracked)
        self._wake()
        return carrier

    def _wake(self) -> None:
        if not self._is_awake:
            self._is_awake, self.patience = True, _PATIENCE
            switches.turn(awake=True)

    def _index(self, tracked: Tracked) -> None:
        first = tracked.parts[(0,) * tracked.values.ndim]
        if first[GRID] > 1e-6 * abs(first[SCALE]):  # coarsely rounded values recur by chance
            return
        flat = tracked.values.ravel()
        if flat.size == 1 or flat.size > _MOST_BY_VALUE:
            if _is_distinctive(value := float(flat[0])):
                self._by_value[value] = tracked, 0
            return
        with np.errstate(all="ignore"):
            places = np.flatnonzero(
                np.isfinite(flat) & (np.where(abs(flat) < 1e6, flat.round(6), flat.round()) != flat)
            )
        self._by_value.update(zip(flat[places].tolist(), zip(repeat(tracked), places.tolist()), strict=True))

    def find(self, carrier: Any, *, held: bool = False) -> Tracked | None:
        """What it holds, if that is noise. With `held`, the outcomes of noisy steps are found too."""
        if type(carrier) in _NEVER_NOISE:
            return None
        if known := self.by_identity.get(id(carrier)):
            return None if known[1].family == HELD and not held else self._unchanged(carrier, known[1])
        if isinstance(carrier, (float, np.floating)):
            if (entry := self._by_value.get(float(carrier))) and (held or entry[0].family != HELD):
                return Tracked(entry[0].family, self._row(entry), np.asarray(carrier))
            return None
        if isinstance(carrier, (list, tuple)):
            return self._in_sequence(carrier, held)
        if isinstance(carrier, np.ndarray):
            return self._in_array(carrier, held)
        if is_pandas(carrier) and (values := numbers_in(carrier)) is not None:
            return self._in_array(values, held)
        return None

    def _unchanged(self, carrier: Any, tracked: Tracked) -> Tracked | None:
        """Numbers that were overwritten in place are noise no longer."""
        if isinstance(carrier, SCALARS) or tracked.family == OPAQUE:
            return tracked
        values = numbers_in(carrier)
        if values is None or values.shape != tracked.values.shape:
            return None
        same = (values == tracked.values) | (values != values)
        if same.all():
            return tracked
        moved = self._by_values(values, tracked.family == HELD) if values.dtype.kind == "f" else None
        if moved or not same.any():
            return moved
        return Tracked(tracked.family, np.where(same[..., np.newaxis], tracked.parts, NO_NOISE), values)

    @staticmethod
    def _row(entry: tuple[Tracked, int]) -> Any:
        parts = entry[0].parts
        if parts.ndim <= 2:
            return parts[entry[1]] if parts.ndim == 2 else parts
        return parts[np.unravel_index(entry[1], parts.shape[:-1])]

    def _in_sequence(self, items: Any, held: bool) -> Tracked | None:
        if not items or not isinstance(items[0], (*SCALARS, np.ndarray)):
            return None
        first = self.find(items[0], held=held) or self.find(items[-1], held=held)
        if not first or (values := numbers_in(items)) is None:
            return None
        parts = np.empty((*values.shape, 4))
        for at, item in enumerate(items):
            found = self.find(item, held=held)
            parts[at] = found.parts if found and found.family == first.family else NO_NOISE
        return Tracked(first.family, parts, values)

    def _in_array(self, array: Any, held: bool) -> Tracked | None:
        if not array.size:
            return None
        if (known := self.by_identity.get(id(array)) or self.by_identity.get(id(array.base))) and (
            view := self._in_view(array, *known, held)
        ):
            return view
        return self._by_values(array, held) if array.dtype.kind == "f" else None

    @staticmethod
    def _in_view(view: Any, owner: Any, tracked: Tracked, held: bool) -> Tracked | None:
        is_plain = isinstance(owner, np.ndarray) and owner.flags.c_contiguous and owner.dtype == view.dtype
        if not is_plain or (tracked.family == HELD and not held):
            return None
        offsets = view.ctypes.data - owner.ctypes.data
        for along, stride in zip(np.indices(view.shape, sparse=True), view.strides, strict=True):
            offsets = offsets + along * stride
        places = np.unravel_index(offsets // view.itemsize, owner.shape)
        if not np.array_equal(tracked.values[places], view):
            return None
        return Tracked(tracked.family, tracked.parts[places], view)

    def _by_values(self, array: Any, held: bool) -> Tracked | None:
        known = self._by_value.get
        entry = known(array.item(0)) or known(array.item(-1)) or known(array.item(array.size // 2))
        if not entry or (entry[0].family == HELD and not held):
            return None
        source, shape = entry[0], (*array.shape, 4)
        if source.values.size == array.size and np.array_equal(source.values.ravel(), array.ravel()):
            return Tracked(source.family, source.parts.reshape(shape), array)
        entries = map(self._by_value.get, array.ravel().tolist())
        rows = [self._row(each) if each and each[0].family == source.family else NO_NOISE for each in entries]
        return Tracked(source.family, np.array(rows).reshape(shape), array)

    def spend(self, tracked: Tracked) -> None:
        """Its cells have been used."""
        for event in tracked.events & self.unspent.keys():
            self.unspent[event] -= int(np.count_nonzero(tracked.parts[..., CELL] // CELLS_OF_AN_EVENT == event))
            if self.unspent[event] <= 0:
                del self.unspent[event]
        self.patience = max(self.patience, _PATIENCE)

    def sweep(self) -> None:
        """Let go of what the audited code has dropped, and rest if no noise is left.

        If spent noise comes back after all, the control shows that.
        """
        # The latest first, since a view keeps its array alive. The entry and the argument are two references.
        for key in reversed(list(self.by_identity)):
            if sys.getrefcount(self.by_identity[key][0]) <= 2:
                del self.by_identity[key]
        self.patience = _PATIENCE + len(self.by_identity)
        if not self.unspent and all(tracked.family == HELD for _, tracked in self.by_identity.values()):
            self._is_awake = False
            switches.turn(awake=False)
        if len(self._by_value) > 20 * _MOST_BY_VALUE:
            self._by_value = {value: each for value, each in self._by_value.items() if each[0].family in SYMMETRIC}

    def stop(self) -> None:
        """Forget everything."""
        self.by_identity, self._by_value, self._is_awake = {}, {}, False
        switches.turn(awake=False)
