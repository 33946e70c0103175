"""smartnoise-synth, as its documentation calls it. Numbers get public bounds, as it advises."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from public_schema import decode, encode, plain_table, span
from snsynth import Synthesizer
from snsynth.transform import BinTransformer, LabelTransformer, TableTransformer


@cache
def _shorten() -> None:
    from types import SimpleNamespace

    from shortcuts import estimate
    from snsynth.aim import aim
    from snsynth.mst import mst

    for module in (mst, aim):
        module.estimation, module.cdp_rho = SimpleNamespace(mirror_descent=estimate), cache(module.cdp_rho)


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """Fit once and sample. `given` has the budget, the algorithm, the number of rows and the library's options."""
    if not given["stock"]:
        _shorten()
    delta = {"delta": given["delta"]} if given["delta"] else {}
    model = Synthesizer.create(given["algorithm"], epsilon=given["epsilon"], **delta)
    if given["public_schema"]:
        codes, sizes = encode(table, schema)
        # PAC-Synth leaves cells empty, which only a nullable transformer takes.
        labels = TableTransformer([LabelTransformer(nullable=given["algorithm"] == "pacsynth") for _ in sizes])
        labels.fit(pd.DataFrame({name: np.arange(max(sizes.values())) % size for name, size in sizes.items()}))
        model.fit(codes, transformer=labels)
        return decode(model.sample(given["rows"]), schema)
    columns = [
        LabelTransformer(nullable=column["missing"])
        if column["type"] == "category"
        else BinTransformer(lower=span(column)[0], upper=span(column)[1], nullable=column["missing"])
        for column in schema.values()
    ]
    model.fit(plain_table(table, schema), transformer=TableTransformer(columns))
    return model.sample(given["rows"])
