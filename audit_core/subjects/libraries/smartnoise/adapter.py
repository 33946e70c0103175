"""smartnoise-synth, as its guide calls it: `fit_sample`, with its own inference of types and bounds."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shortcut
from public_schema import decode, encode, plain_table
from snsynth import Synthesizer
from snsynth.transform import ChainTransformer, LabelTransformer, OneHotEncoder, TableTransformer

GANS = ("dpctgan", "patectgan")
SMALL_GAN = {"embedding_dim": 8, "generator_dim": (16,), "discriminator_dim": (16,), "verbose": False, "cuda": False}
BRIEF: dict[str, dict[str, float]] = {
    "dpctgan": {"epochs": 2, "batch_size": 100},
    "patectgan": {"teacher_iters": 1, "student_iters": 1, "batch_size": 50, "noise_multiplier": 0.006},
    "mwem": {"iterations": 2, "mult_weights_iterations": 2, "q_count": 20},
}


def _public_transformer(sizes: dict[str, int], algorithm: str) -> Any:
    """It is fitted to every code, and so never to the table."""
    # PAC-Synth leaves cells empty, which only a nullable transformer takes.
    columns = [LabelTransformer(nullable=algorithm == "pacsynth") for _ in sizes]
    if algorithm in GANS:
        columns = [ChainTransformer([labels, OneHotEncoder()]) for labels in columns]
    transformer = TableTransformer(columns)
    transformer.fit(pd.DataFrame({name: np.arange(max(sizes.values())) % size for name, size in sizes.items()}))
    return transformer


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    if not given["stock"] or given.get("few_iterations"):
        shortcut.apply(only_few_iterations=given["stock"])
    settings: dict[str, Any] = {"delta": given["delta"]} if given["delta"] else {}
    if given["algorithm"] in GANS:
        settings |= SMALL_GAN
    settings |= BRIEF.get(given["algorithm"], {})
    model = Synthesizer.create(given["algorithm"], epsilon=given["epsilon"], **settings)
    if given["public_schema"]:
        codes, sizes = encode(table, schema)
        model.fit(codes, transformer=_public_transformer(sizes, given["algorithm"]))
        return model, decode(model.sample(given["rows"]), schema)
    hints = {"preprocessor_eps": given["epsilon"] / 2, "nullable": any(column["missing"] for column in schema.values())}
    if given["fit_sample"]:
        return model, model.fit_sample(plain_table(table, schema), **hints)
    model.fit(plain_table(table, schema), **hints)
    return model, model.sample(given["rows"])


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
