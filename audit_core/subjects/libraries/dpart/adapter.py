"""dpart's engines, as its README calls them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dpart.engines import Independent, PrivBayes
from public_schema import decode, encode, plain_table

ENGINES = {"independent": Independent, "privbayes": PrivBayes}


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """Fit once and sample. `given` has the budget, the algorithm, the number of rows and the library's options."""
    bounds = None
    if given["public_schema"]:
        codes, sizes = encode(table, schema)
        table, bounds = (
            codes.astype(str),
            {name: {"categories": list(map(str, range(size)))} for name, size in sizes.items()},
        )
    model = ENGINES[given["algorithm"]](epsilon=given["epsilon"], bounds=bounds)
    model.fit(table if bounds else plain_table(table, schema))
    return decode(model.sample(given["rows"]), schema) if bounds else model.sample(given["rows"])
