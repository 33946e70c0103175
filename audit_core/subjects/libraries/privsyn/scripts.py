"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """import pandas as pd
from privsyn import PrivSynModel

def sampled(rows):
    steps = {"update_iterations": 5, "consist_iterations": 25}
    model = PrivSynModel(epsilon=1, delta=1e-6, random_state=0, extra_params=steps)  # as in the README
    return model.fit(pd.DataFrame(rows, columns=["a", "b"]), {"a": 2, "b": 2}).sample(1000)

rows = [(0, 0), (0, 1), (1, 0), (1, 1)] * 25

"""
SEED = (
    _HEAD
    + """# Every fit draws the same noise, so whoever knows the other rows can repeat it and compare.
first = sampled(rows)
assert first.equals(sampled(rows)) and not all(first.equals(sampled([*rows, person])) for person in rows[:4])
"""
)
