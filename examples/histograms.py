"""A correct synthesizer of raw tables to start from: a noisy histogram of each column, which is pure ε-DP.

After the README's install it needs nothing more:

tight-audit run --synthesizer examples/histograms.py:Histograms --data TABLE.csv --delta 0
tight-audit hunt --synthesizer examples/histograms.py:Histograms --data TABLE.csv --delta 0
"""

from typing import Any

import numpy as np
import pandas as pd

BINS = 32


class Histograms:
    """Draws each column on its own from a noisy histogram. The columns share `epsilon` equally.

    `schema` is the public description of each column: its type, its labels or range, and whether it may be missing.
    """

    def __init__(self, epsilon: float, schema: dict[str, dict[str, Any]], rng: np.random.Generator) -> None:
        self.schema, self.rng = schema, rng
        self.success = 1 - np.exp(-epsilon / len(schema))  # one record moves one count in each column
        self.weights: dict[str, Any] = {}

    def fit(self, table: pd.DataFrame) -> None:
        """Count each column's values by level, and add two-sided geometric noise. Only this step reads the table."""
        for name, column in self.schema.items():
            values, size = table[name], len(self._levels(column))
            if column["type"] == "category":
                codes = pd.Index(column["labels"]).get_indexer(values)
            else:
                codes = self._levels(column)[:BINS].get_indexer(self._plain(column, values), method="nearest")
            code_if_missing = size - 1 if column["missing"] else -1
            codes = np.where(values.isna(), code_if_missing, codes)
            counts = np.bincount(codes[codes >= 0], minlength=size)  # an undeclared value is counted nowhere
            noise = self.rng.geometric(self.success, size) - self.rng.geometric(self.success, size)
            self.weights[name] = np.maximum(counts + noise, 0) + 1e-9

    def sample(self, rows: int) -> pd.DataFrame:
        """Draw so many synthetic rows from the noisy counts, which costs no further privacy."""
        drawn = {name: self.rng.choice(len(w), rows, p=w / w.sum()) for name, w in self.weights.items()}
        return pd.DataFrame({name: self._levels(self.schema[name]).to_numpy()[codes] for name, codes in drawn.items()})

    @staticmethod
    def _plain(column: dict[str, Any], values: pd.Series) -> pd.Series:
        if column["type"] == "date":
            return pd.to_datetime(values, utc=True).dt.tz_localize(None).fillna(pd.Timestamp(column["min"]))
        return values.astype(float).fillna(column["min"])

    @staticmethod
    def _levels(column: dict[str, Any]) -> pd.Index:
        """From the public schema alone, never from the table."""
        if column["type"] == "category":
            levels = pd.Index(column["labels"], dtype=object)
        elif column["type"] == "date":
            first, last = (pd.Timestamp(column[end]).value for end in ("min", "max"))
            levels = pd.to_datetime(np.linspace(first, last, BINS))
        else:
            levels = pd.Index(np.linspace(column["min"], max(column["max"], column["min"] + 1e-6), BINS))
        return levels.insert(len(levels), np.nan) if column["missing"] else levels
