"""The Gaussian mechanism on a fixed graph, in NumPy, with faults that can be planted for teaching."""

import math
from dataclasses import replace

import numpy as np

from audit_core.arrays import Floats
from audit_core.checks import InputError, check_choice
from audit_core.generators.graphs import Graph, fixed_graph
from audit_core.generators.releases import Batch
from audit_core.generators.sampling import seconds_to_synthesise, synthesise
from audit_core.scenario import Scenario

FAULTS = {
    "none": "No fault",
    "little-noise": "Too little noise",
    "unsplit-budget": "Budget not split",
    "fixed-seed": "Fixed seed",
    "true-row-count": "True row count",
    "domain-from-data": "Domain read from the data",
    "float-addition": "Unrounded float addition",
}
_GRID = 2.0**-30


def due_sigma(scenario: Scenario, graph: Graph) -> float:
    """The noise on each count when ρ is split equally among the marginals."""
    return math.sqrt(len(graph.cliques) / (2 * scenario.claim().rho))


class SimulatedGenerator:
    batched = True

    def __init__(self, scenario: Scenario) -> None:
        options = dict(scenario.options)
        self._fault = options.pop("fault", "none")
        if options:
            raise InputError(f"The simulated engine's only option is fault; got {', '.join(options)}.")
        check_choice("fault", self._fault, FAULTS)
        self._scenario = scenario
        self._graph = fixed_graph(scenario)
        rows = len(scenario.tables.rows) if self._fault == "true-row-count" else scenario.synthetic_rows
        self.seconds_per_run = seconds_to_synthesise(self._graph, rows)
        shortfalls = {"little-noise": 2 / 3, "unsplit-budget": len(self._graph.cliques) ** -0.5}
        self._sigma = due_sigma(scenario, self._graph) * shortfalls.get(str(self._fault), 1)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        if self._fault != "fixed-seed":
            return self._release(member, count, rng)
        return self._release(member, 1, np.random.default_rng(0)).take(np.zeros(count, dtype=int))

    def _release(self, member: int, count: int, rng: np.random.Generator) -> Batch:
        graph = self._graph
        table = np.nan_to_num(self._scenario.tables.table(member)).astype(np.int64)
        if self._fault == "domain-from-data":
            graph = replace(graph, sizes=tuple(int(top) + 1 for top in table.max(axis=0)))
        table = np.minimum(table, np.array(graph.sizes) - 1)
        measured = [graph.count(table, c) + self._noise((count, graph.cells(c)), rng) for c in graph.cliques]
        rows = len(table) if self._fault == "true-row-count" else self._scenario.synthetic_rows
        return synthesise(graph, measured, rows, rng)

    def _noise(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        noise = rng.normal(0, self._sigma, shape)
        # On a grid the sum with a count is exact. Otherwise its last bits tell whether the count was zero.
        return noise if self._fault == "float-addition" else np.round(noise / _GRID) * _GRID
