"""dpmm's models, pipelines and domains, built as its own users build them."""

from typing import Any

import pandas as pd
from dpmm import models, pipelines

from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.marginals.graphs import fixed_graph
from audit_core.tables.schema import CATEGORY, DATE, Schema, date_of


def construct(subject: DpmmSettings) -> Any:
    """An unfitted model or pipeline. Each serves one fit, because a second would spend more budget."""
    name, arguments = subject.constructor()
    return getattr(pipelines if subject.is_pipeline else models, name)(**arguments)


def prepare(model: Any, subject: DpmmSettings, schema: Schema) -> None:
    """Give a model its domain and, for a fixed graph, its cliques: it then spends all of ρ on those."""
    if subject.domain == "given":
        model.set_domain(dict(zip(schema.names, schema.sizes, strict=True)))
    if subject.graph == "fixed":
        graph = fixed_graph(schema, subject.generator, subject.order)
        model.generator.cliques = [graph.names(clique) for clique in graph.cliques]
        model.generator.fit_state = "pretrained"


def pipeline_table(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A copy. Pipelines know NumPy's types only, and crash on categories that are held as numbers."""
    table = table.copy()
    for column in schema:
        values = table[column.name]
        if column.kind == CATEGORY:
            table[column.name] = values.astype(object).where(values.notna())
        elif column.kind == DATE:
            table[column.name] = pd.to_datetime(values, utc=True).dt.tz_localize(None).astype("datetime64[ns]")
        elif pd.api.types.is_extension_array_dtype(values) or pd.api.types.is_object_dtype(values):
            table[column.name] = column.numbers(values)
    return table


def pipeline_domain(schema: Schema) -> dict[str, dict[str, Any]]:
    """Each column's categories or bounds, as a pipeline's `fit` takes them."""
    domain: dict[str, dict[str, Any]] = {}
    for column in schema:
        low, high = map(date_of, column.span) if column.kind == DATE else column.span
        domain[column.name] = (
            {"categories": list(column.labels)} if column.kind == CATEGORY else {"lower": low, "upper": high}
        )
    return domain
