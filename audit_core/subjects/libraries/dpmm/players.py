"""Where dpmm's fits run: in this process if dpmm is installed here, or else in an environment that has it."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from audit_core.checks import InputError
from audit_core.subjects.base import Player
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm, why_absent
from audit_core.subjects.libraries.hosting import HostedOnFirstUse, hosted_adapter
from audit_core.subjects.marginals.sampling import seconds_to_synthesise
from audit_core.subjects.releases import Batch, Release
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY

if TYPE_CHECKING:
    from audit_core.subjects.libraries.dpmm.fixed import FixedGraph
    from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

_SECONDS_PER_NOISY_CELL = 4e-4
_SECONDS_PER_STOCK_FIT = 30.0
_SECONDS_PER_ADAPTIVE_COLUMN = {"mst": 0.008, "aim": 0.014, "privbayes": 0.008}


def player_for(subject: Dpmm, pair: Pair) -> Player:
    """Raises InputError if dpmm cannot be had, or cannot take these tables."""
    if subject.generator == "aim" and subject.graph == "adaptive" and len(pair.schema) < 2:
        raise InputError("dpmm's AIM needs at least 2 columns.")
    if subject.is_elsewhere:
        return HostedOnFirstUse(partial(hosted, subject), pair)
    if reason := why_absent():
        raise InputError(reason)
    return _PlayerHere(subject, pair)


def hosted(subject: Dpmm) -> Hosted:
    """Its adapter, which makes the same Subject anew in the other environment and fits that."""
    assert subject.as_library
    arguments = {
        "epsilon": subject.epsilon,
        "delta": subject.delta,
        "rows": subject.synthetic_rows,
        "algorithm": subject.generator,
        "interface": subject.interface,
        "stock": subject.stock,
        **dict(subject.options),
    }
    where = subject.as_library
    return hosted_adapter(subject.library, arguments, python=where.python, timeout=where.timeout, load_id=where.load_id)


class _PlayerHere(Player):
    def __init__(self, subject: Dpmm, pair: Pair) -> None:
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
        from audit_core.subjects.libraries.dpmm.fixed import FixedGraph
        from audit_core.subjects.libraries.dpmm.whole_fit import WholeFit

        return (FixedGraph if self.batched else WholeFit)(self._subject, self._pair)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        return self._fits.release(member, count, rng)


def _adaptive_seconds(subject: Dpmm, pair: Pair) -> float:
    bins = max(5, math.cbrt(len(pair.values)))
    sizes = [len(column.labels) if column.kind == CATEGORY else bins for column in pair.schema]
    columns, per_column = len(sizes), _SECONDS_PER_ADAPTIVE_COLUMN[subject.generator]
    if subject.is_pipeline:  # it bins too, and adds a column of flags for each one with gaps
        columns += int(np.isnan(pair.values).any(axis=0).sum())
        per_column *= 2
    steps = per_column * columns * (1 + columns / 12)
    return steps + _SECONDS_PER_NOISY_CELL / 2 * float(np.sum(np.square(sizes)))
