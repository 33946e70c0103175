"""The `dpmm` engine on a fixed graph: dpmm calibrates, counts and adds the noise; the rest is batched."""

import numpy as np
from dpmm.models.base.mbi import Domain

from audit_core.generators.dpmm_adapter.construct import coded_table, prepare
from audit_core.generators.dpmm_adapter.shortcuts import CountedOnce, constructed_once
from audit_core.generators.graphs import fixed_graph
from audit_core.generators.releases import Batch
from audit_core.generators.sampling import synthesise
from audit_core.scenario import Scenario


class FixedGraph:
    def __init__(self, scenario: Scenario) -> None:
        tables = scenario.tables
        model = constructed_once(scenario)
        prepare(model, scenario)
        # This fit is where dpmm sets σ. Its measurements are thrown away.
        model.fit(coded_table(tables, 0), marginals_only=True)
        self._mechanism = model.generator
        domain = Domain(list(tables.columns), np.array(tables.sizes))
        self._tables = [CountedOnce(coded_table(tables, member), domain) for member in (0, 1)]
        self._graph = fixed_graph(scenario)
        self._rows = scenario.synthetic_rows

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        runs = [self._mechanism.measure(self._tables[member], flatten=True) for _ in range(count)]
        measured = [np.array([noisy for _, noisy, _, _ in clique]) for clique in zip(*runs, strict=True)]
        return synthesise(self._graph, measured, self._rows, rng)
