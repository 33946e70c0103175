"""privsyn-core, as its README calls it, but without that example's fixed seed. It takes integer codes only."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from privsyn import PrivSynModel
from public_schema import decode, encode


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """Fit once and sample. `given` has the budget, the algorithm, the number of rows and the library's options."""
    steps = {"update_iterations": 5, "consist_iterations": 25}
    model = PrivSynModel(epsilon=given["epsilon"], delta=given["delta"], artifact_root=str(folder), extra_params=steps)
    return decode(model.fit(*encode(table, schema)).sample(given["rows"]), schema)
