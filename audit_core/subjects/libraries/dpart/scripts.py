"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """import pandas as pd
from dpart.engines import Independent, PrivBayes

def sampled(model, values):
    model.fit(pd.DataFrame({"a": values, "b": values}))
    return set(model.sample(5000)["a"])

usual, other = ["x", "y"] * 10, ["x", "y"] * 9 + ["x", "z"]  # one row is replaced
bounds = dict.fromkeys("ab", {"categories": ["x", "y", "z"]})

"""
CATEGORIES = (
    _HEAD
    + """# "z" is released only if that one person has it.
seen = [sum("z" in sampled(Independent(epsilon=1), values) for _ in range(40)) for values in (usual, other)]
assert seen[0] == 0 and seen[1] > 10
"""
)
REFUSAL = (
    _HEAD
    + """# The fit fails unless one person has another value.
sampled(Independent(epsilon=1), [0.5] * 19 + [1.5])
try:
    sampled(Independent(epsilon=1), [0.5] * 20)
    has_failed = False
except ValueError:
    has_failed = True
assert has_failed
"""
)
BOUNDS_DROPPED = (
    _HEAD
    + """# "z" is declared, but is released only if that one person has it.
seen = [sum("z" in sampled(PrivBayes(epsilon=1, bounds=bounds), each) for _ in range(40)) for each in (usual, other)]
assert seen[0] == 0 and seen[1] > 10
"""
)
ENCODER = (
    _HEAD
    + """# "z" is declared, but is released only if that one person has it.
seen = [sum("z" in sampled(Independent(epsilon=1, bounds=bounds), each) for _ in range(40)) for each in (usual, other)]
assert seen[0] == 0 and seen[1] > 10
"""
)
