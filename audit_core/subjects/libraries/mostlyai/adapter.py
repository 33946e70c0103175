"""mostlyai-engine's TabularARGN, as its README calls it, with differential privacy turned on."""

from __future__ import annotations

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mostlyai.engine import TabularARGN
from mostlyai.engine.domain import DifferentialPrivacyConfig
from public_schema import plain_table


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    # By default a tenth of the budget goes on finding the columns' ranges.
    privacy = DifferentialPrivacyConfig(
        max_epsilon=given["epsilon"], delta=given["delta"], value_protection_epsilon=given["epsilon"] / 10
    )
    model = TabularARGN(model="MOSTLY_AI/Small", max_epochs=1, differential_privacy=privacy, workspace_dir=folder)
    model.fit(plain_table(table, schema))
    rows = model.sample(n_samples=given["rows"])
    shutil.rmtree(folder / "OriginalData")  # its working copy of the input, which is no part of the model
    return model, rows


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases. The workspace is temporary, as it is by default."""
    with TemporaryDirectory(dir=folder.parent) as workspace:
        return fit_and_sample(table, schema, Path(workspace), rng, **given)[1]
