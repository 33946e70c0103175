"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """from importlib import import_module
import pandas as pd

def fitted(name, labels, **settings):
    plugin = import_module(f"synthcity.plugins.privacy.plugin_{name}").plugin(epsilon=1, **settings)
    return plugin.fit(pd.DataFrame({"a": labels, "b": labels}))

def sampled(*arguments, **settings):
    return fitted(*arguments, **settings).generate(count=500).dataframe()

def times_z(name, labels, **settings):
    return sum("z" in set(sampled(name, labels, random_state=seed, **settings)["a"]) for seed in range(1, 13))

usual = ["x", "y"] * 10

"""
SEED = (
    _HEAD
    + """# Every fit draws the same noise, so whoever knows the other rows can repeat it and compare.
first, again, other = (sampled("privbayes", labels) for labels in (usual, usual, [*usual, "x"]))
assert first.equals(again) and not first.equals(other)
"""
)
VALUES = (
    _HEAD
    + """# "z" is released only if that one person has it.
assert times_z("privbayes", usual) == 0 and times_z("privbayes", [*usual, "z"]) > 3
"""
)
DOMAIN = (
    _HEAD
    + """# "z" is released only if that one person has it.
assert times_z("aim", usual) == 0 and times_z("aim", [*usual, "z"]) > 3
"""
)
LABELS = (
    _HEAD
    + """# "z" is released only if that one person has it.
assert times_z("dpgan", usual, n_iter=1) == 0 and times_z("dpgan", [*usual, "z"], n_iter=1) > 3
"""
)
