"""dpmm's models, pipelines and input tables, built as its own users build them."""

from typing import Any

import numpy as np
import pandas as pd
from dpmm.models import AIMGM, MSTGM, PrivBayesGM
from dpmm.pipelines import AIMPipeline, MSTPipeline, PrivBayesPipeline

from audit_core.generators.dpmm_adapter.options import PIPELINE_OPTIONS
from audit_core.generators.graphs import fixed_graph
from audit_core.scenario import Scenario
from audit_core.tables import Neighbours

_MODELS = {"mst": MSTGM, "aim": AIMGM, "privbayes": PrivBayesGM}
_PIPELINES = {"mst": MSTPipeline, "aim": AIMPipeline, "privbayes": PrivBayesPipeline}
_SHARED = ("compress", "n_jobs", "max_model_size")  # a pipeline takes these itself, for its model


def construct(scenario: Scenario) -> Any:
    """An unfitted model or pipeline. Each serves one fit, because a second would spend more budget."""
    # The default n_jobs forks a pool for every call.
    settings: dict[str, Any] = {"compress": False, "n_jobs": 1, **dict(scenario.options)}
    budget = {"epsilon": scenario.epsilon, "delta": scenario.delta}
    if scenario.interface == "pipeline":
        own = {name: settings.pop(name) for name in (*PIPELINE_OPTIONS, *_SHARED) if name in settings}
        return _PIPELINES[scenario.generator](**budget, **own, gen_kwargs=settings)
    return _MODELS[scenario.generator](**budget, **settings)


def prepare(model: Any, scenario: Scenario) -> None:
    """Give a model its domain and, for a fixed graph, its cliques: it then spends all of ρ on those."""
    if scenario.domain == "given":
        model.set_domain(scenario.tables.domain)
    if scenario.graph == "fixed":
        graph = fixed_graph(scenario)
        model.generator.cliques = [graph.names(clique) for clique in graph.cliques]
        model.generator.fit_state = "pretrained"


def coded_table(tables: Neighbours, member: int) -> pd.DataFrame:
    return pd.DataFrame(tables.by_column(member))


def raw_table(tables: Neighbours, member: int) -> pd.DataFrame:
    """For pipelines, which crash on numbers that are declared categorical: categories become text."""
    table = coded_table(tables, member).astype(float)
    for column in set(tables.columns) - set(tables.numeric):
        table[column] = table[column].map({code: str(code) for code in range(int(table[column].max()) + 1)})
    return table


def raw_domain(tables: Neighbours) -> dict[str, dict[str, Any]]:
    """Every category, missing among them, and the bounds of every number."""
    return {
        column: {"lower": 0.0, "upper": float(size)}
        if column in tables.numeric
        else {"categories": [*map(str, range(size)), np.nan]}
        for column, size in tables.domain.items()
    }
