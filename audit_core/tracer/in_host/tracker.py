"""Knowing which numbers are noise, without changing their types.

An object is known by its identity, and a view by its place in memory. A number with a full mantissa is also known by
its value, so it is recognised after any journey through lists, dicts, slices and pandas.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from . import switches
from .containers import SCALARS, Whole, is_pandas, numbers_in
from .parts import CELL, CELLS_OF_AN_EVENT, NO_NOISE, Tracked
from .terms import HELD, OPAQUE
from .values import Values

_NEVER_NOISE = frozenset({int, bool, str, type(None), dict, set, slice, range, type})  # a drawn int is a Whole
_PATIENCE = 50  # operations between two looks at whether any noise is still about


class Tracker:
    def __init__(self) -> None:
        self.by_identity: dict[int, tuple[Any, Tracked]] = {}
        self._values = Values()
        self.unspent: dict[int, int] = {}  # how many cells of each draw of noise have yet to be added to something
        self.patience = 0
        self._is_awake, self._may_rest = False, True

    def track(self, carrier: Any, family: str, parts: Any) -> Any:
        """Remember what the carrier holds. Use the carrier that is returned."""
        if type(carrier) is float and parts.ndim == 1:  # one at a time is common, and must be quick
            tracked = Tracked(family, parts, np.array(carrier))
            self.by_identity[id(carrier)] = carrier, tracked
            self._values.add_one(tracked)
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
            self._values.add(tracked)
        self._wake()
        return carrier

    def stay_awake(self) -> None:
        """Have every operation of this fit go through the hooks."""
        self._may_rest = False
        self._wake()

    def _wake(self) -> None:
        if not self._is_awake:
            self._is_awake, self.patience = True, _PATIENCE
            switches.turn(awake=True)

    def find(self, carrier: Any, *, held: bool = False) -> Tracked | None:
        """What it holds, if that is noise. With `held`, the outcomes of noisy steps are found too."""
        if type(carrier) in _NEVER_NOISE:
            return None
        if known := self.by_identity.get(id(carrier)):
            return None if known[1].family == HELD and not held else self._unchanged(carrier, known[1])
        if isinstance(carrier, (float, np.floating)):
            return self._values.find_one(carrier, held)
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
        moved = self._values.find(values, tracked.family == HELD) if values.dtype.kind == "f" else None
        if moved or not same.any():
            return moved
        return Tracked(tracked.family, np.where(same[..., np.newaxis], tracked.parts, NO_NOISE), values)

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
        return self._values.find(array, held) if array.dtype.kind == "f" else None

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
        is_idle = not self.unspent and all(tracked.family == HELD for _, tracked in self.by_identity.values())
        if is_idle and self._may_rest:
            self._is_awake = False
            switches.turn(awake=False)

    def stop(self) -> None:
        """Forget everything."""
        self.by_identity, self._values, self._is_awake = {}, Values(), False
        switches.turn(awake=False)
