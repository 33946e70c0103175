"""smartnoise-synth's MST, with the domain declared. Pass --option rows=50 to fix the number of rows.

tight-audit run --mechanism examples/smartnoise_mst.py:synthesize --python SMARTNOISE_ENV/bin/python --runs 200
"""

import numpy as np
import pandas as pd
from snsynth import Synthesizer
from snsynth.transform import BinTransformer, TableTransformer


def synthesize(
    data: pd.DataFrame,
    domain: dict[str, int],
    epsilon: float,
    delta: float,
    rng: np.random.Generator,
    rows: int | None = None,
) -> pd.DataFrame:
    # One bin round each code, so that nothing about the domain is read from the data.
    bins = [BinTransformer(bins=size, lower=-0.5, upper=size - 0.5) for size in domain.values()]
    model = Synthesizer.create("mst", epsilon=epsilon, delta=delta)
    model.fit(data, transformer=TableTransformer(bins))
    return model.sample(rows).round().astype(int)
