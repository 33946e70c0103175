"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """import pandas as pd
from snsynth import Synthesizer
from snsynth.transform import LabelTransformer, TableTransformer

def table(labels):
    return pd.DataFrame({"a": labels, "b": labels})

def generator():
    return Synthesizer.create("mwem", epsilon=1, iterations=2, q_count=20)

usual = ["x", "y"] * 10

"""
ROW_COUNT = (
    _HEAD
    + """# The exact number of rows tells whether one was removed. Every algorithm inherits this method.
assert [len(generator().fit_sample(table(labels))) for labels in (usual, usual[1:])] == [20, 19]
"""
)
LABELS = (
    _HEAD
    + """def releases_z(labels):
    model = generator()
    model.fit(table(labels))
    return "z" in set(model.sample(1000)["a"])

# "z" is released only if that one person has it. Every algorithm uses this transformer.
seen = [sum(releases_z(labels) for _ in range(40)) for labels in (usual, [*usual, "z"])]
assert seen[0] == 0 and seen[1] > 10
"""
)
HISTOGRAM = (
    _HEAD
    + """def releases_z(labels):
    public, model = TableTransformer([LabelTransformer(nullable=False) for _ in "ab"]), generator()
    public.fit(table(["x", "y", "z"]))
    model.fit(table(labels), transformer=public)
    return "z" in set(model.sample(1000)["a"])

# "z" is declared, but is released only if that one person has it.
seen = [sum(releases_z(labels) for _ in range(40)) for labels in (usual, [*usual, "z"])]
assert seen[0] == 0 and seen[1] > 10
"""
)
