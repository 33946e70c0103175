"""dpart's engines, as its README calls them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dpart.engines import Independent, PrivBayes
from public_schema import decode, encode, plain_table

ENGINES = {"independent": Independent, "privbayes": PrivBayes}


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    engine = ENGINES[given["algorithm"]]
    if not given["public_schema"]:
        model = engine(epsilon=given["epsilon"])
        model.fit(plain_table(table, schema))
        return model, model.sample(given["rows"])
    codes, sizes = encode(table, schema)
    bounds = {name: {"categories": list(map(str, range(size)))} for name, size in sizes.items()}
    model = engine(epsilon=given["epsilon"], bounds=bounds)
    model.fit(codes.astype(str))
    return model, decode(model.sample(given["rows"]), schema)


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
