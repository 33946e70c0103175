"""privsyn-core, as its README calls it. It takes integer codes only."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from privsyn import PrivSynModel, config
from public_schema import decode, encode


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    # It would write this file into the system's temporary folder. Here it is read, and then removed.
    config.DEPENDENCY_PATH = str(folder)
    steps = {"update_iterations": 5, "consist_iterations": 25}
    model = PrivSynModel(
        epsilon=given["epsilon"],
        delta=given["delta"],
        artifact_root=str(folder / "artifacts"),
        extra_params=steps,
        random_state=None if given["fresh_seed"] else 0,
    )
    return model, decode(model.fit(*encode(table, schema)).sample(given["rows"]), schema)


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
