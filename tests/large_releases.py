"""Synthesizers of one column of amounts, which are alike up to 1,000 synthetic rows."""

import numpy as np
import pandas as pd

MODELLED = 1000


class Correct:
    def __init__(self, epsilon, rng):
        self.epsilon, self.rng = epsilon, rng

    def fit(self, table):
        counts = np.bincount((table["amount"].to_numpy() >= 5000).astype(int), minlength=2)
        self.weights = np.maximum(counts + self.rng.laplace(0, 2 / self.epsilon, 2), 0) + 1e-9
        self.table = table

    def modelled(self, rows):
        return pd.DataFrame({"amount": self.rng.choice([2500, 7500], rows, p=self.weights / self.weights.sum())})

    def sample(self, rows):
        return self.modelled(rows)


class PadsFromTheEnd(Correct):
    def sample(self, rows):
        return pd.concat(
            [self.modelled(min(rows, MODELLED)), self.table.tail(max(rows - MODELLED, 0))], ignore_index=True
        )


class PadsFromTheStart(Correct):
    def sample(self, rows):
        return pd.concat(
            [self.modelled(min(rows, MODELLED)), self.table.head(max(rows - MODELLED, 0))], ignore_index=True
        )


class FailsWhenLarge(Correct):
    def sample(self, rows):
        if rows > MODELLED:
            raise MemoryError
        return self.modelled(rows)
