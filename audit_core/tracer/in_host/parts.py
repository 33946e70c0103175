"""What the tracer knows of a number that holds noise."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

# Each tracked number is SHIFT + SCALE × a standard random number, which CELL names. A GRID above 0 says that the
# random part is rounded to its multiples. They lie along the last axis of `parts`.
CELL, SCALE, SHIFT, GRID = range(4)
NO_NOISE = (-1.0, 0.0, 0.0, 0.0)
CELLS_OF_AN_EVENT = 2**28  # a cell's name is its event's index times this, plus its position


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


class PackedParts:
    """The parts of many numbers in far less memory. Their cells mostly count up, and they share a scale and a grid."""

    def __init__(self, parts: Any) -> None:
        self._shape = parts.shape
        columns = [parts[..., CELL] - self._places(), *(parts[..., at] for at in (SCALE, SHIFT, GRID))]
        self._columns = [each.flat[0] if (each == each.flat[0]).all() else each.copy() for each in columns]

    def _places(self) -> Any:
        return np.arange(math.prod(self._shape[:-1])).reshape(self._shape[:-1])

    def unpacked(self) -> Any:
        """A new array."""
        parts = np.empty(self._shape)
        for at, column in enumerate(self._columns):
            parts[..., at] = column
        parts[..., CELL] += self._places()
        return parts
