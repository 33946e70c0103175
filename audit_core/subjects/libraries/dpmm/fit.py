"""One whole fit of a model or a pipeline, called as dpmm's own users call it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.subjects.libraries.dpmm import constructors, savings
from audit_core.subjects.libraries.dpmm.inference import Fits, in_order
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings
from audit_core.subjects.libraries.in_host import public_schema
from audit_core.subjects.releases import clique_label
from audit_core.tables.schema import Schema

_MOST_CELLS = 300  # of a run's measurements; past that, only the first marginals are kept


@dataclass(frozen=True)
class DpmmFit:
    """dpmm's objects after one fit, and the rows that they gave."""

    fitted: Any  # the model or the pipeline
    mechanism: Any  # the algorithm inside it
    fits: Fits  # of our inference; empty on the untouched library
    rows: pd.DataFrame

    def measured(self) -> dict[str, Floats]:
        """The noisy counts, by marginal. One that was measured again is numbered."""
        domain, measures = self.mechanism.model.domain, self.mechanism.measures
        if np.sum(np.square(domain.shape)) > _MOST_CELLS and len(domain.attrs) > 3:
            measures = measures[: len(domain.attrs)]
        measured, times = {}, Counter[str]()
        for _, noisy, sigma, clique in measures:
            columns, values, _ = in_order((None, noisy, sigma, clique), domain)
            label = clique_label(columns)
            times[label] += 1
            measured[label if times[label] == 1 else f"{label}#{times[label]}:"] = values
        return measured


def fit_once(
    subject: DpmmSettings,
    schema: Schema,
    table: pd.DataFrame,
    rng: np.random.Generator,
    dataset: Callable[[pd.DataFrame, Any], Any] = savings.CountedOnce,
) -> DpmmFit:
    """Raises whatever dpmm raises. With the shortcut, `dataset` stands in for dpmm's class of that name."""
    state, fits = np.random.RandomState(rng.integers(2**32, size=4)), Fits()
    fitted = constructors.construct(subject) if subject.stock else savings.constructed_once(subject)
    mechanism = (fitted.gen if subject.is_pipeline else fitted).generator
    if not subject.stock:
        savings.speed_up(mechanism, fits, dataset)
    if subject.is_pipeline:
        domain = constructors.pipeline_domain(schema) if subject.domain == "given" else None
        fitted.fit(constructors.pipeline_table(table, schema), domain=domain, random_state=state)
        return DpmmFit(fitted, mechanism, fits, fitted.generate(subject.synthetic_rows, random_state=state))

    fitted.set_random_state(state)
    codes, coded_schema, described = table.copy(), schema, public_schema.with_fine_edges(schema.described())
    if subject.encodes:
        codes, sizes = public_schema.encode(table, described)
        coded_schema = Schema.of_codes(sizes)
    constructors.prepare(fitted, subject, coded_schema)
    fitted.fit(codes)
    rows = fitted.generate(subject.synthetic_rows)
    return DpmmFit(fitted, mechanism, fits, public_schema.decode(rows, described) if subject.encodes else rows)
