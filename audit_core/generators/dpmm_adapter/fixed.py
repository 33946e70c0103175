"""The `dpmm` engine on a fixed graph: dpmm calibrates, counts and adds the noise; the rest is batched."""

from typing import Any

import numpy as np
from dpmm.models.base.mbi import Domain

from audit_core.generators.dpmm_adapter.construct import coded_table, prepare
from audit_core.generators.dpmm_adapter.shortcuts import CountedOnce, constructed_once
from audit_core.generators.graphs import fixed_graph
from audit_core.generators.releases import Batch
from audit_core.generators.sampling import synthesise
from audit_core.scenario import Scenario


def _calibrated(scenario: Scenario, member: int) -> Any:
    """Each side has a fit of its own, so that a σ which depended on the data would show."""
    model = constructed_once(scenario)
    prepare(model, scenario)
    model.fit(coded_table(scenario.tables, member), marginals_only=True)  # sets σ; its measurements are thrown away
    return model.generator


class FixedGraph:
    def __init__(self, scenario: Scenario) -> None:
        tables = scenario.tables
        self._mechanisms = [_calibrated(scenario, member) for member in (0, 1)]
        domain = Domain(list(tables.columns), np.array(tables.sizes))
        self._tables = [CountedOnce(coded_table(tables, member), domain) for member in (0, 1)]
        self._graph = fixed_graph(scenario)
        self._rows = scenario.synthetic_rows

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        runs = [self._mechanisms[member].measure(self._tables[member], flatten=True) for _ in range(count)]
        measured = [np.array([noisy for _, noisy, _, _ in clique]) for clique in zip(*runs, strict=True)]
        return synthesise(self._graph, measured, self._rows, rng)
