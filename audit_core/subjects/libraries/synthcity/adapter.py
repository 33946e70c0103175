"""synthcity's privacy plugins, as its README calls them."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from public_schema import plain_table

FEW_ITERATIONS = 1
SMALL_GAN = {
    "n_iter": 1,
    "encoder_max_clusters": 2,
    "generator_n_layers_hidden": 1,
    "generator_n_units_hidden": 16,
    "discriminator_n_layers_hidden": 1,
    "discriminator_n_units_hidden": 16,
}


@cache
def _cut_inference_short() -> None:
    """Its AIM has no setting for this. Each of some fifty rounds would take a thousand steps."""
    engine = import_module("synthcity.plugins.core.models.aim").FactoredInference
    estimate = engine.estimate

    def briefly(self: Any, *arguments: Any, **settings: Any) -> Any:
        self.iters = FEW_ITERATIONS
        return estimate(self, *arguments, **settings)

    engine.estimate = briefly


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    settings: dict[str, Any] = {"epsilon": given["epsilon"]}
    if given["delta"]:
        settings["delta"] = given["delta"]
    if given["algorithm"] in ("dpgan", "pategan"):
        settings |= SMALL_GAN
    if given["algorithm"] == "pategan":
        settings |= {"n_teachers": 2, "generator_n_iter": 2, "teacher_template": "linear"}
    if given["algorithm"] == "aim":
        _cut_inference_short()
    if given["fresh_seed"]:
        settings["random_state"] = int(rng.integers(2**31))
    # Plugins().get() gives this class too, after importing every other plugin.
    plugin = import_module(f"synthcity.plugins.privacy.plugin_{given['algorithm']}").plugin
    with TemporaryDirectory(dir=folder.parent) as workspace:
        model = plugin(workspace=Path(workspace), **settings)
        model.fit(plain_table(table, schema))
        return model, model.generate(count=given["rows"]).dataframe()


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
