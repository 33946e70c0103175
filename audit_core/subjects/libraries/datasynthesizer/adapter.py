"""DataSynthesizer, as its notebooks call it. It reads and writes files only."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from DataSynthesizer.DataDescriber import DataDescriber
from DataSynthesizer.DataGenerator import DataGenerator
from public_schema import decode, encode, plain_table


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """Fit once and sample. `given` has the budget, the algorithm, the number of rows and the library's options."""
    seeds = [{"seed": int(seed)} if given["fresh_seed"] else {} for seed in rng.integers(2**32, size=2)]
    mode = {"independent": "independent_attribute_mode", "privbayes": "correlated_attribute_mode"}[given["algorithm"]]
    with TemporaryDirectory(dir=folder.parent) as private:
        source, description = (
            Path(private, "table.csv"),
            Path(folder if given["release_description"] else private, "description.json"),
        )
        settings: dict[str, Any] = {"attribute_to_is_candidate_key": dict.fromkeys(schema, False)}
        settings["attribute_to_is_categorical"] = {
            name: given["public_schema"] or column["type"] == "category" for name, column in schema.items()
        }
        if given["public_schema"]:
            table, sizes = encode(table, schema)
            settings["categorical_attribute_domain_file"] = levels = Path(private, "levels.json")
            pd.Series({name: list(range(size)) for name, size in sizes.items()}).to_json(levels)
        (table if given["public_schema"] else plain_table(table, schema)).to_csv(source, index=False)
        describer, generator = DataDescriber(), DataGenerator()
        getattr(describer, f"describe_dataset_in_{mode}")(source, epsilon=given["epsilon"], **settings, **seeds[0])
        describer.save_dataset_description_to_file(description)
        getattr(generator, f"generate_dataset_in_{mode.replace('independent_attribute', 'independent')}")(
            given["rows"], description, **seeds[1]
        )
    return decode(generator.synthetic_dataset, schema) if given["public_schema"] else generator.synthetic_dataset
