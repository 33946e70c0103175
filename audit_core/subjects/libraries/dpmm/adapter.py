"""The same fit as anywhere, for an environment that has dpmm but not this package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from public_schema import span
from shortcuts import load_auditor


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the Subject's settings, and then its options."""
    load_auditor()
    from audit_core.subjects.libraries.dpmm.fit import fit_once
    from audit_core.subjects.libraries.dpmm.subject import Dpmm
    from audit_core.tables.schema import CATEGORY, Column, Schema

    settings = {name: given.pop(name) for name in ("epsilon", "delta", "interface", "stock")}
    settings |= {"generator": given.pop("algorithm"), "synthetic_rows": given.pop("rows")}
    subject = Dpmm(**settings, graph="adaptive", options=tuple(given.items()))
    columns = []
    for name, column in schema.items():
        low, high = (0.0, 0.0) if column["type"] == CATEGORY else span(column)
        labels = tuple(column.get("labels", ()))
        rest: dict[str, Any] = {"missing": bool(column["missing"]), "edges": tuple(column.get("edges", ()))}
        rest["whole"] = column.get("whole", False)
        columns.append(Column(name=name, kind=column["type"], labels=labels, low=low, high=high, **rest))
    fit = fit_once(subject, Schema(tuple(columns)), table, rng)
    if subject.stores:
        fit.fitted.store(folder)
    if subject.encodes:
        return fit.fitted, fit.rows
    return fit.fitted, (fit.rows, np.concatenate([values.ravel() for values in fit.measured().values()]))


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
