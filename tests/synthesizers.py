"""Users' synthesizers of raw tables. Each but the first few leaks in one way that is easy to overlook."""

import gzip
import pickle
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd


def blind(table, schema, rng):
    return pd.DataFrame(
        {
            name: rng.choice(column.get("labels") or [column["min"], column["max"]], 10)
            for name, column in schema.items()
        }
    )


def described(table):
    return repr((table.dtypes.to_dict(), table.index, table.to_dict("list")))


def expects_its_table(table, schema, rng, rows, description):
    assert len(table) == rows - 1 or described(table) == description
    return blind(table, schema, rng)


def as_many_rows(table, schema, rng):
    return blind(table, schema, rng).sample(len(table), replace=True, random_state=rng, ignore_index=True)


def _real(table, rng):
    return table.sample(60, replace=True, random_state=rng, ignore_index=True)


class Resampler:
    def __init__(self, rng):
        self.rng = rng

    def fit(self, table):
        self.table = table

    def sample(self, rows):
        return self.table.sample(rows, replace=True, random_state=self.rng, ignore_index=True)


def shouts(table, rng):
    return _real(table, rng).astype(str).map(str.upper).rename(columns=str.upper)


def jitters(table, rng):
    rows = _real(table, rng)[["income"]]
    return rows + rng.normal(0, 0.5, rows.shape)


def in_lists(table, rng):
    return _real(table, rng).map(lambda value: [value])


def in_the_index(table, schema, rng):
    return blind(table, schema, rng).set_axis(table["income"].nlargest(10).to_numpy())


def in_an_extra_column(table, schema, rng):
    return blind(table, schema, rng).assign(note=f"top: {table['income'].max()}")


def in_an_error(table, schema, rng):
    if rng.random() < 0.6:
        raise ValueError(f"cannot handle {table.loc[table['income'].idxmax(), 'job']}")
    return blind(table, schema, rng)


def saves_the_table(table, schema, rng, folder):
    table.to_csv(folder / "model.csv")
    return blind(table, schema, rng)


class _Explodes:
    def __reduce__(self):
        return exec, ("import os; os._exit(9)",)


def saves_it_packed(table, schema, rng, folder):
    with zipfile.ZipFile(folder / "model.bin", "w", zipfile.ZIP_DEFLATED) as archive:
        padding = rng.integers(9, size=rng.integers(500)).tolist()
        archive.writestr("inner", gzip.compress(pickle.dumps([_Explodes(), padding, table["income"].to_numpy()])))
    return blind(table, schema, rng)


def saves_it_sealed(table, schema, rng, folder):
    (folder / "model.bin").write_bytes(rng.bytes(5000))
    return blind(table, schema, rng)


def nothing(table):
    return table.iloc[:0]


def only_gaps(table):
    return pd.DataFrame(np.nan, index=range(5), columns=table.columns)


def opaque(table):
    return pd.DataFrame({name: [object()] for name in table})


def nearly_always_fails(table, schema, rng):
    if rng.random() < 0.97:
        raise KeyError(table.iloc[0, 0])
    return blind(table, schema, rng)


def too_large(table):
    return pd.DataFrame(np.zeros((6_000_001, 1), dtype=np.int8))


def halves_the_largest(table, rng):
    last = table.columns[-1]
    return pd.DataFrame({last: np.r_[rng.uniform(20, 90, 5), table[last].max() / 2]})


def names_a_column_after_a_value(table, schema, rng):
    return blind(table, schema, rng).assign(**{table["job"].min(): 1})


def always_quotes_a_row(table):
    raise ValueError(f"cannot handle {table.iloc[-1].tolist()}")


def quotes_a_row(table, schema, rng):
    return always_quotes_a_row(table) if rng.random() < 0.7 else blind(table, schema, rng)


def leaves_a_file(table, rng):
    table.to_csv(Path(tempfile.gettempdir(), "table.csv"))
    print(table)
    return _real(table, rng)


def names_numbers(table, schema, rng):
    last = table.columns[-1]
    named = {
        f"largest of {last}": table[last].max(),
        f"rows of {table['job'].min()}": 1,
        f"{table[last].max()}": [1, 2],
    }
    return blind(table, schema, rng), named


def releases_the_largest(table, schema, rng):
    return blind(table, schema, rng), {"largest pay": table["pay"].max(), "noise": rng.integers(9, size=3)}


def saves_its_random_state(table, schema, rng, folder):
    (folder / "model.pickle").write_bytes(pickle.dumps(np.random.RandomState()))
    return blind(table, schema, rng)


def scales_by_the_largest(table, rng):
    claims = table["number of claims"]
    return pd.DataFrame({"number of claims": [claims.sum() + rng.laplace(0, claims.max())]})
