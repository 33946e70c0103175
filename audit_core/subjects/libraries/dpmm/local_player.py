"""dpmm's fits in this process, and roughly how long each takes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from audit_core.subjects.base import Player
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.marginals.sampler import seconds_to_synthesise
from audit_core.subjects.releases import Batch, Release
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY

if TYPE_CHECKING:
    from audit_core.subjects.libraries.dpmm.fixed_graph import FixedGraph
    from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

_SECONDS_PER_NOISY_CELL = 4e-4
_SECONDS_PER_STOCK_FIT = 30.0
_SECONDS_PER_ADAPTIVE_COLUMN = {"mst": 0.008, "aim": 0.014, "privbayes": 0.008}


class LocalPlayer(Player):
    """It imports dpmm only when the first run is asked for."""

    def __init__(self, subject: DpmmSettings, pair: Pair) -> None:
        self._subject, self._pair = subject, pair
        graph = subject.known_graph(pair)
        self.batched = bool(graph) and not subject.stock
        if subject.stock:
            self.seconds_per_run = _SECONDS_PER_STOCK_FIT
        elif graph:
            noise = _SECONDS_PER_NOISY_CELL * graph.measured_cells
            self.seconds_per_run = noise + seconds_to_synthesise(graph, subject.synthetic_rows)
        else:
            self.seconds_per_run = _adaptive_seconds(subject, pair)

    @cached_property
    def _fits(self) -> "FixedGraph | WholeFit":
        from audit_core.subjects.libraries.dpmm.fixed_graph import FixedGraph
        from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

        return (FixedGraph if self.batched else WholeFit)(self._subject, self._pair)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        return self._fits.release(member, count, rng)


def _adaptive_seconds(subject: DpmmSettings, pair: Pair) -> float:
    bins = max(5, math.cbrt(len(pair.values)))
    sizes = [len(column.labels) if column.kind == CATEGORY else bins for column in pair.schema]
    columns, per_column = len(sizes), _SECONDS_PER_ADAPTIVE_COLUMN[subject.generator]
    if subject.is_pipeline:  # it bins too, and adds a column of flags for each one with gaps
        columns += int(np.isnan(pair.values).any(axis=0).sum())
        per_column *= 2
    steps = per_column * columns * (1 + columns / 12)
    return steps + _SECONDS_PER_NOISY_CELL / 2 * float(np.sum(np.square(sizes)))
