"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """from pathlib import Path
import numpy as np
import pandas as pd
from dpmm.pipelines import MSTPipeline

def fitted(jobs, ages):
    pipeline = MSTPipeline(epsilon=0.9, delta=1e-6, proc_epsilon=0.1, n_jobs=1, gen_kwargs={"n_iters": 30})
    domain = {"job": {"categories": ["a", "b"]}, "age": {"lower": 0, "upper": 100}}
    pipeline.fit(pd.DataFrame({"job": jobs, "age": ages}), domain)
    return pipeline

jobs, ages = ["a", "b"] * 10, list(np.linspace(20, 60, 20))

"""
SAVED_VALUES = (
    _HEAD
    + """# One person's exact value stands in the saved files.
Path("stored").mkdir()
fitted([*jobs, "a"], [*ages, 47.123456]).store(Path("stored"))
assert any(np.float64(47.123456).tobytes() in file.read_bytes() for file in Path("stored").rglob("*.joblib"))
"""
)
GAPS = (
    _HEAD
    + """def lacks_one(jobs, ages):
    return fitted(jobs, ages).generate(1000)["age"].isna().any()

# A missing value is released only if that one person has one.
assert not lacks_one(jobs, ages) and any(lacks_one([*jobs, "a"], [*ages, np.nan]) for _ in range(20))
"""
)
CONSTANT = (
    _HEAD
    + """def releases_b(jobs):
    return "b" in set(fitted(jobs, ages[: len(jobs)]).generate(1000)["job"])

# "b" is declared, but is released only if that one person has it.
assert not releases_b(["a"] * 19) and any(releases_b(["a"] * 19 + ["b"]) for _ in range(20))
"""
)
BINS = """import pandas as pd
from dpmm.processing.utils import optimal_n_bins

# The number of bins, which the release shows, is a step function of the exact number of rows.
bins = [optimal_n_bins(pd.Series(range(rows)), epsilon=0.1) for rows in range(1000, 2000)]
assert len(set(bins)) > 1
"""
SENSITIVITY = """import numpy as np
import pandas as pd
from dpmm.models.base.mbi import Dataset, Domain
from dpmm.models.priv_bayes import MI, ExponentialMechanism

def chances(rows):
    data = Dataset(pd.DataFrame(rows, columns=list("abc")), Domain(list("abc"), [2, 2, 2]))
    return ExponentialMechanism(data, epsilon=0.5)([MI(data)(("a",), child) for child in "bc"])  # as at ε = 1

# One person changes the odds of the selected edge by far more than e^ε.
rows = [(0, 0, 0)] * 5000
assert np.abs(np.log(chances([*rows, (1, 1, 0)]) / chances(rows))).max() > 10
"""
