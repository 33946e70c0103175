"""DataSynthesizer, as its notebooks call it. It reads and writes files only."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from DataSynthesizer.DataDescriber import DataDescriber
from DataSynthesizer.DataGenerator import DataGenerator
from DataSynthesizer.lib import PrivBayes
from public_schema import decode, encode, plain_table


def _pool_of_this_process() -> Any:
    return nullcontext(SimpleNamespace(map=lambda function, tasks: [function(task) for task in tasks]))


# Its workers draw no random number, and a trace cannot see into other processes.
PrivBayes.Pool = _pool_of_this_process
# It writes codes as text and evaluates that again, which fails on the "np.int64(0)" that NumPy 2 prints.
np.set_printoptions(legacy="1.25")  # type: ignore[arg-type]


def _write_input(table: pd.DataFrame, schema: dict[str, Any], source: Path, *, is_public: bool) -> dict[str, Any]:
    """Write the table, and return what the describer is told about its columns."""
    if not is_public:
        plain_table(table, schema).to_csv(source, index=False)
        return {}
    codes, sizes = encode(table, schema)
    codes.to_csv(source, index=False)
    levels = source.with_name("levels.json")
    pd.Series({name: list(range(size)) for name, size in sizes.items()}).to_json(levels)
    return {
        "attribute_to_is_candidate_key": dict.fromkeys(schema, False),
        "attribute_to_is_categorical": dict.fromkeys(schema, True),
        "categorical_attribute_domain_file": levels,
    }


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    seeds = [{"seed": int(seed)} if given["fresh_seed"] else {} for seed in rng.integers(2**32, size=2)]
    describer, generator = DataDescriber(), DataGenerator()
    with TemporaryDirectory(dir=folder.parent) as private:
        source = Path(private, "table.csv")
        description = Path(folder if given["release_description"] else private, "description.json")
        settings = _write_input(table, schema, source, is_public=given["public_schema"]) | seeds[0]
        if given["algorithm"] == "independent":
            describer.describe_dataset_in_independent_attribute_mode(source, epsilon=given["epsilon"], **settings)
            generate = generator.generate_dataset_in_independent_mode
        else:
            describer.describe_dataset_in_correlated_attribute_mode(source, k=2, epsilon=given["epsilon"], **settings)
            generate = generator.generate_dataset_in_correlated_attribute_mode
        describer.save_dataset_description_to_file(description)
        generate(given["rows"], description, **seeds[1])
    rows = generator.synthetic_dataset
    return describer, decode(rows, schema) if given["public_schema"] else rows


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
