"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """import json
import numpy as np
import pandas as pd
from DataSynthesizer.DataDescriber import DataDescriber

def described(rows, mode="independent", **settings):
    pd.DataFrame(rows, columns=["a", "b"]).to_csv("table.csv", index=False)
    describer = DataDescriber()
    getattr(describer, f"describe_dataset_in_{mode}_attribute_mode")("table.csv", epsilon=1, **settings)
    return describer.data_description

rows = [(0, 0), (0, 1), (1, 0), (1, 1)] * 25

"""
SEED = (
    _HEAD
    + """# Every fit draws the same noise, so whoever knows the other rows can repeat it and compare.
assert described(rows) == described(rows) != described([*rows, (1, 1)])
"""
)
BOUNDS = (
    _HEAD
    + """# One person's value stands in the description, from which the rows are drawn.
assert described([*rows, (4711, 0)])["attribute_description"]["a"]["max"] == 4711
"""
)
ROW_COUNT = (
    _HEAD
    + """# The exact number of rows tells whether one was removed.
assert [described(table)["meta"]["num_tuples"] for table in (rows, rows[1:])] == [100, 99]
"""
)
LARGEST_CODE = (
    _HEAD
    + """np.set_printoptions(legacy="1.25")  # under NumPy 2 the library needs this
with open("levels.json", "w") as file:
    json.dump({"a": [0, 1, 2], "b": [0, 1, 2]}, file)
public = {"k": 1, "categorical_attribute_domain_file": "levels.json"}
if __name__ == "__main__":
    # Both columns are declared with three codes, but the third can be drawn only if somebody has it.
    fits = [described(table, "correlated", **public) for table in (rows, [*rows, (2, 2)])]
    assert [len(fit["conditional_probabilities"][fit["bayesian_network"][0][1][0]]) for fit in fits] == [2, 3]
"""
)
