"""What the tracer knows of a number that holds noise."""

from __future__ import annotations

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
