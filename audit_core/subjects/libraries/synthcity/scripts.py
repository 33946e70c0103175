"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """from importlib import import_module
import pandas as pd

def fitted(name, labels, **settings):
    plugin = import_module(f"synthcity.plugins.privacy.plugin_{name}").plugin(epsilon=1, **settings)
    return plugin.fit(pd.DataFrame({"a": labels, "b": labels}))

def sampled(*arguments, **settings):
    return fitted(*arguments, **settings).generate(count=100).dataframe()

def releases_z(name, **settings):
    return any("z" in set(sampled(name, [*usual, "z"], random_state=seed, **settings)["a"]) for seed in range(1, 13))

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
    + """# "z" cannot be released unless that one person has it, so δ = 1e-6 allows it in one fit of a million.
assert releases_z("privbayes")
"""
)
DOMAIN = (
    _HEAD
    + """# "z" cannot be released unless that one person has it, so δ = 1e-6 allows it in one fit of a million.
assert releases_z("aim", delta=1e-6)
"""
)
LABELS = (
    _HEAD
    + """# "z" cannot be released unless that one person has it, so δ = 1e-6 allows it in one fit of a million.
assert releases_z("dpgan", delta=1e-6, n_iter=1, generator_n_units_hidden=16, discriminator_n_units_hidden=16)
"""
)
