"""The only place that imports dpmm, and it waits until a run is played."""

import sys
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from audit_core.checks import InputError
from audit_core.generators.dpmm_adapter.options import check_options
from audit_core.generators.graphs import fixed_graph
from audit_core.generators.releases import Batch, Release
from audit_core.generators.sampling import seconds_to_synthesise
from audit_core.scenario import Scenario

if TYPE_CHECKING:
    from audit_core.generators.dpmm_adapter.fixed import FixedGraph
    from audit_core.generators.dpmm_adapter.whole_fit import WholeFit

_SECONDS_PER_NOISY_CELL = 4e-4
_SECONDS_PER_STOCK_FIT = 30.0
_SECONDS_PER_ADAPTIVE_COLUMN = {"mst": 0.03, "aim": 0.045, "privbayes": 0.02}


def why_absent() -> str:
    """Empty where the dpmm engines can run."""
    if find_spec("dpmm"):
        return ""
    return (
        "The dpmm engines need dpmm 0.1.9, which installs on Python 3.11 only, and it is not installed in this "
        f"Python {sys.version_info.major}.{sys.version_info.minor}. Use Python 3.11, or the simulated engine."
    )


class DpmmGenerator:
    def __init__(self, scenario: Scenario) -> None:
        if reason := why_absent():
            raise InputError(reason)
        check_options(scenario)
        self._scenario = scenario
        self.batched = scenario.engine == "dpmm" and scenario.graph == "fixed"
        graph = fixed_graph(scenario) if scenario.graph == "fixed" else None
        if scenario.engine == "dpmm-stock":
            self.seconds_per_run = _SECONDS_PER_STOCK_FIT
        elif graph:
            noise = _SECONDS_PER_NOISY_CELL * graph.measured_cells
            self.seconds_per_run = noise + seconds_to_synthesise(graph, scenario.synthetic_rows)
        else:
            self.seconds_per_run = _SECONDS_PER_ADAPTIVE_COLUMN[scenario.generator] * len(scenario.tables.columns)

    @cached_property
    def _player(self) -> "FixedGraph | WholeFit":
        from audit_core.generators.dpmm_adapter.fixed import FixedGraph
        from audit_core.generators.dpmm_adapter.whole_fit import WholeFit

        return FixedGraph(self._scenario) if self.batched else WholeFit(self._scenario)

    def release(self, member: int, count: int, rng: np.random.Generator) -> Batch | Sequence[Release]:
        return self._player.release(member, count, rng)
