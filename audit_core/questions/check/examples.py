"""Made-up people and two small generators, for the page to open on and for measuring the check."""

import numpy as np
import pandas as pd

_BINS = 20


def people(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A table with numbers, labels and missing values."""
    age = rng.integers(18, 90, rows)
    income = np.exp(rng.normal(10 + age / 100, 0.4)).round()
    return pd.DataFrame(
        {
            "age": age,
            "work": np.where(age > 65, "retired", rng.choice(["employed", "own business", "student"], rows)),
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "income": np.where(rng.random(rows) < 0.04, np.nan, income),
            "savings": (income * rng.lognormal(0, 1, rows)).round(),
            "rent": (income * rng.uniform(0.01, 0.04, rows)).round(),
            "commute": rng.gamma(2, 8, rows).round(1),
        }
    )


def halves(table: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A training table and a holdout, split at random."""
    shuffled = table.iloc[rng.permutation(len(table))]
    middle = len(table) // 2
    return shuffled[:middle].reset_index(drop=True), shuffled[middle:].reset_index(drop=True)


def noisy_histograms(
    training: pd.DataFrame, domain: pd.DataFrame, epsilon: float, rows: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A correct ε-DP generator under add-remove. Its bins come from `domain`, which must not depend on the split."""
    columns = {}
    for name, values in training.items():
        is_binned = pd.api.types.is_numeric_dtype(values) and domain[name].nunique() > _BINS
        if is_binned:
            edges = np.unique(domain[name].quantile(np.linspace(0, 1, _BINS + 1)))
            codes = np.where(values.isna(), len(edges) - 1, np.searchsorted(edges[1:-1], values))
            levels = np.append(edges[:-1], np.nan)
        else:
            labels = pd.Index(domain[name].dropna().unique()).sort_values()
            codes, levels = labels.get_indexer(values) % (len(labels) + 1), np.append(labels, np.nan)
        noise = rng.laplace(0, training.shape[1] / epsilon, len(levels))
        weights = np.maximum(np.bincount(codes, minlength=len(levels)) + noise, 1e-9)
        drawn = rng.choice(len(levels), rows, p=weights / weights.sum())
        columns[name] = levels[drawn]
        if is_binned:
            columns[name] += rng.random(rows) * np.append(np.diff(edges), 0)[drawn]
    return pd.DataFrame(columns)


def jittered(table: pd.DataFrame, size: float, rng: np.random.Generator) -> pd.DataFrame:
    """Each number with Gaussian noise of `size` times its column's standard deviation."""
    numbers = table.select_dtypes("number")
    return table.assign(**(numbers + rng.normal(0, size, numbers.shape) * numbers.std().to_numpy()))


def with_copies(synthetic: pd.DataFrame, copies: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The synthetic table, with as many of its rows replaced by these `copies`."""
    mixed = pd.concat([part for part in (synthetic[len(copies) :], copies) if len(part)])
    return mixed.iloc[rng.permutation(len(mixed))].reset_index(drop=True)


def example_tables(copied_share: float) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Training table, holdout and synthetic table of a generator that is correct at ε = 1 but for its copies."""
    rng = np.random.default_rng(0)
    table = people(4000, rng)
    training, holdout = halves(table, rng)
    synthetic = noisy_histograms(training, table, 1.0, len(training), rng)
    copies = jittered(training, 0.002, rng)[: round(copied_share * len(training))]
    return training, holdout, with_copies(synthetic, copies, rng).round(1)
