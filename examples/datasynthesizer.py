"""DataSynthesizer's independent-attribute mode. Pass --option reseed=true to replace its default seed of 0.

tight-audit run --mechanism examples/datasynthesizer.py:synthesize --runs 1000
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from DataSynthesizer.DataDescriber import DataDescriber
from DataSynthesizer.DataGenerator import DataGenerator


def synthesize(
    data: pd.DataFrame,
    domain: dict[str, int],
    epsilon: float,
    delta: float,
    rng: np.random.Generator,
    reseed: bool = False,
) -> pd.DataFrame:
    describing_seed, generating_seed = rng.integers(2**32, size=2).tolist() if reseed else (0, 0)
    with TemporaryDirectory() as folder:  # it reads and writes files only
        table, levels, description = (Path(folder, name) for name in ("table.csv", "levels.json", "description.json"))
        data.to_csv(table, index=False)
        pd.Series({column: list(range(size)) for column, size in domain.items()}).to_json(levels)
        describer = DataDescriber()
        describer.describe_dataset_in_independent_attribute_mode(
            table,
            epsilon,
            attribute_to_is_categorical=dict.fromkeys(domain, True),
            attribute_to_is_candidate_key=dict.fromkeys(domain, False),
            categorical_attribute_domain_file=levels,
            seed=describing_seed,
        )
        describer.save_dataset_description_to_file(description)
        generator = DataGenerator()
        generator.generate_dataset_in_independent_mode(50, description, seed=generating_seed)
    return generator.synthetic_dataset
