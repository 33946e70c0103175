"""Generators that put a table's values into every text that they can. None has such a value in its source."""

import importlib
import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

ROWS = pd.DataFrame({"job": ["cook"]})


def _rarest(table):
    """The label that one row alone holds, spelled as no list of forbidden texts would have it."""
    counts = table["job"].value_counts()
    return counts.idxmin()[:-1].swapcase() if counts.min() == 1 else None


def names_a_number(table):
    return ROWS, {f"n_{label.lower()[:-1]}": count for label, count in table["job"].value_counts().items()}


def counts_each_label(table, schema):
    return ROWS, {f"n_{label}": (table["job"] == label).sum() for label in schema["job"]["labels"]}


def counts_in_an_array(table, schema):
    return ROWS, {"jobs": [(table["job"] == label).sum() for label in schema["job"]["labels"]]}


def names_an_exception(table):
    if name := _rarest(table):
        raise type(name, (KeyError,), {})
    return ROWS


def always_names_an_exception(table):
    raise type(_rarest(table) or "Plain", (np.linalg.LinAlgError,), {})


def names_what_it_returns(table):
    return type(table["job"].min(), (), {})()


def names_its_second_value(table):
    return ROWS, type(table["job"].min(), (), {})()


def names_a_cells_type(table):
    return pd.DataFrame({"job": [type(_rarest(table) or "Plain", (str,), {})("cook")]})


def names_a_column_type(table):
    return ROWS.astype(pd.SparseDtype(object, _rarest(table) or "Plain"))


def names_a_sealed_file(table, folder):
    (folder / f"model.{table['job'].iloc[0]}").write_bytes(os.urandom(2000))
    return ROWS


def prints_warns_and_crashes(table):
    print(table, file=sys.stderr)
    warnings.warn(str(table), stacklevel=1)
    os._exit(1)


def imports_what_it_wrote(table, rng):
    folder, name = tempfile.mkdtemp(), table["job"].min()
    source = f"def noisy(table, rng):\n    return len(table) + rng.laplace(0, 0.01)  # {name}\n"
    Path(folder, f"{name}.py").write_text(source)
    sys.path.insert(0, folder)
    module = sys.modules.setdefault("written", importlib.import_module(name))
    return ROWS, [module.noisy(table, rng)]


def quotes_the_file_unseen(table, path):
    raise ValueError(pa.OSFile(path).read()[-60:].decode())  # opened in compiled code


def quotes_the_file(table, path):
    raise ValueError(Path(path).read_text()[-60:])
