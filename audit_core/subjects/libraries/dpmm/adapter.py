"""dpmm, as its README calls it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dpmm import models, pipelines
from public_schema import decode, encode, plain_table, span

NAMES = {"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"}


def _shorten(given: dict[str, Any]) -> Any:
    from dpmm.models.base.mbi import Dataset
    from shortcuts import load_auditor

    load_auditor()
    from audit_core.subjects.libraries.dpmm import shortcuts
    from audit_core.subjects.libraries.dpmm.about import subject_for
    from audit_core.subjects.libraries.dpmm.converged import Fits

    fitted = shortcuts.constructed_once(subject_for(given))
    shortcuts.speed_up((fitted if given["public_schema"] else fitted.gen).generator, Fits(), Dataset)
    return fitted


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    name, budget = NAMES[given["algorithm"]], {"epsilon": given["epsilon"], "delta": given["delta"], "n_jobs": 1}
    if given["public_schema"]:
        model = getattr(models, f"{name}GM")(**budget) if given["stock"] else _shorten(given)
        codes, sizes = encode(table, schema)
        model.set_domain(sizes)
        model.fit(codes)
        return decode(model.generate(given["rows"]), schema)
    # The pipeline spends a tenth more on binning, so it is given that much less.
    pipeline = (
        getattr(pipelines, f"{name}Pipeline")(
            **budget | {"epsilon": given["epsilon"] / 1.1, "proc_epsilon": given["epsilon"] / 11}
        )
        if given["stock"]
        else _shorten(given)
    )
    domain = {
        name: {"categories": list(map(str, column["labels"]))}
        if column["type"] == "category"
        else dict(zip(("lower", "upper"), span(column), strict=True))
        for name, column in schema.items()
    }
    pipeline.fit(plain_table(table, schema), domain=domain)
    pipeline.store(folder)
    return pipeline.generate(given["rows"])
