"""The `dpmm` engine on a fixed graph: dpmm calibrates, counts and adds the noise; the rest is batched."""

from typing import Any

import numpy as np
from dpmm.models.base.mbi import Domain

from audit_core.subjects.libraries.dpmm.constructors import prepare
from audit_core.subjects.libraries.dpmm.savings import CountedOnce, constructed_once, rebind
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.marginals.graphs import fixed_graph
from audit_core.subjects.marginals.sampler import synthesise
from audit_core.subjects.releases import Batch
from audit_core.tables.pair import Pair


def _calibrated(subject: DpmmSettings, pair: Pair, member: int) -> Any:
    """Each side has a fit of its own, so that a σ which depended on the data would show."""
    model = constructed_once(subject)
    rebind(model.generator, "fit")
    prepare(model, subject, pair.schema)
    model.fit(pair.table(member), marginals_only=True)  # sets σ; its measurements are thrown away
    return model.generator


class FixedGraph:
    """dpmm's calibrated mechanism for each side, which measures anew in every run."""

    def __init__(self, subject: DpmmSettings, pair: Pair) -> None:
        self._mechanisms = [_calibrated(subject, pair, member) for member in (0, 1)]
        domain = Domain(list(pair.schema.names), np.array(pair.schema.sizes))
        self._tables = [CountedOnce(pair.table(member), domain) for member in (0, 1)]
        self._graph = fixed_graph(pair.schema, subject.generator, subject.order)
        self._rows = subject.synthetic_rows

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        """As `Player.release`."""
        runs = [self._mechanisms[member].measure(self._tables[member], flatten=True) for _ in range(count)]
        measured = [np.array([noisy for _, noisy, _, _ in clique]) for clique in zip(*runs, strict=True)]
        return synthesise(self._graph, measured, self._rows, rng)
