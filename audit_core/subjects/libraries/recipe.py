"""A whole script that calls a library correctly: it encodes a table from a public schema, fits, and decodes."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from audit_core.privacy.conversions import rho_from_budget
from audit_core.subjects.libraries.in_host.public_schema import FINE_BINS, fine_edges
from audit_core.subjects.libraries.library import Library, Recipe
from audit_core.tables.schema import CATEGORY, DATE, NUMBER, Column, Schema, date_of

MOST_ROWS_EACH = 5
EXAMPLE = Schema(
    (
        Column(name="job", kind=CATEGORY, labels=("office", "sales", "other"), missing=True),
        Column(name="owns_home", kind=CATEGORY, labels=("no", "yes")),
        Column(name="age", kind=NUMBER, low=18, high=100, whole=True, edges=(18, 30, 45, 65, 100)),
    )
)
_READERS = {".parquet": "pd.read_parquet", ".xlsx": "pd.read_excel", ".dta": "pd.read_stata"}

_TEMPLATE = '''"""A synthetic table by {name}: python {file} TABLE SYNTHETIC.csv"""

import sys

import numpy as np
import pandas as pd
{imports}

EPSILON, DELTA, ROWS = {epsilon!r}, {delta!r}, {rows!r}
# From public knowledge alone, never from the table. Edges that suit a column give a more accurate result.
COLUMNS = {{
{columns}
}}


def numbers(texts, column):
    if column.get("dates"):
        return (pd.to_datetime(texts, errors="coerce", format="mixed", utc=True) - pd.Timestamp(0, tz="UTC")).dt.days
    return pd.to_numeric(texts{decimal}, errors="coerce")


def size(column):
    return len(column.get("labels") or column["edges"][1:]) + column["missing"]


def encode(texts, column):
    """Each row by itself. A value that is not declared gets the last code, which is "missing" if there is one."""
    if "labels" in column:
        is_text = isinstance(column["labels"][0], (str, bool))
        labels = pd.Index(list(map(str, column["labels"])) if is_text else column["labels"])
        codes = labels.get_indexer(texts if is_text else numbers(texts, column))
        return np.where(codes < 0, size(column) - 1, codes)
    values = numbers(texts, column).mask(numbers(texts, column).isin(column.get("markers", [])))
    return np.where(values.isna(), size(column) - 1, np.digitize(values, column["edges"][1:-1]))


def decode(codes, column, rng):
    if "labels" in column:
        return np.array([*column["labels"], None], dtype=object)[codes]
    edges = np.array([*column["edges"], np.nan])
    values = pd.Series(edges[codes] + rng.random(len(codes)) * np.diff(edges)[codes])
    if column.get("dates"):
        return pd.to_datetime(np.floor(values), unit="D")
    return np.floor(values).astype("Int64") if column.get("whole") else values


{synthesize}


table = {read}
{cap}codes = pd.DataFrame({{name: encode(table[name], column) for name, column in COLUMNS.items()}})
made, rng = synthesize(codes, {{name: size(column) for name, column in COLUMNS.items()}}), np.random.default_rng()
made = {{name: decode(made[name].to_numpy().astype(int), column, rng) for name, column in COLUMNS.items()}}
pd.DataFrame(made).to_csv(sys.argv[2], index=False, float_format="%.7g")
'''
_CAP = """# The budget above is for one row, so that {most} of them together keep to ε = {epsilon:g} and δ = {delta:g}.
table = table.groupby({person!r}).head({most})
"""


def _short(edge: float) -> float:
    rounded = float(f"{edge:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _edges(column: Column) -> list[float]:
    if column.kind == DATE:
        days = [(date_of(end) - date_of(0)).days for end in column.span]
        return [int(each) for each in np.unique(np.linspace(days[0], days[1] + 1, FINE_BINS + 1).round())]
    return list(map(_short, fine_edges(column.described())))


def _entry(column: Column) -> dict[str, Any]:
    if column.kind == CATEGORY:
        return {"labels": list(column.labels), "missing": column.missing}
    entry: dict[str, Any] = {"edges": _edges(column), "missing": column.missing}
    if markers := [each for each in column.markers if not isinstance(each, str)]:
        entry["markers"] = markers
    if column.kind == DATE:
        return entry | {"dates": True}
    return entry | {"whole": True} if column.whole else entry


def _blank(column: Column) -> dict[str, Any]:
    if column.kind == CATEGORY:
        return {"labels": [], "missing": True}
    return {"edges": [], "missing": True, **({"dates": True} if column.kind == DATE else {"whole": False})}


def recipe_script(
    library: Library,
    algorithm: str,
    schema: Schema,
    *,
    recipe: Recipe | None = None,
    file: str,
    budget: tuple[float, float],
    rows: int | None,
    table: str = "TABLE.csv",
    dialect: Mapping[str, str] | None = None,
    row_budget: tuple[float, float] | None = None,
) -> str:
    """The text of a `file`. Labels and ranges that were read from a table are left blank, since they are private.

    The `recipe` is the adjusted call unless it is given. Where the Schema has a person,
    each keeps MOST_ROWS_EACH rows, and the library is given `row_budget`.
    """
    recipe, dialect = recipe or library.algorithms[algorithm].recipe, dialect or {}
    assert recipe
    entries = {column.name: _blank(column) if schema.from_table else _entry(column) for column in schema}
    read = f"pd.read_csv(sys.argv[1], sep={dialect.get('sep', ',')!r}, dtype=str, keep_default_na=False)"
    if reader := _READERS.get(PurePath(table).suffix.lower()):
        read = f"{reader}(sys.argv[1]).astype(str)"
    epsilon, delta = row_budget or budget
    delta_of_noise = delta * (1 - recipe.share_of_delta_for_keys)
    rounded_rho = float(f"{rho_from_budget(epsilon=epsilon, delta=delta_of_noise) * (1 - 1e-5):.6g}") if delta else None
    cap = {"most": MOST_ROWS_EACH, "epsilon": budget[0], "delta": budget[1]}
    return _TEMPLATE.format(
        name=f"{library.distribution} {library.version} ({algorithm})",
        file=file,
        imports=recipe.imports,
        epsilon=epsilon,
        delta=delta,
        rows=rows,
        columns="\n".join(f"    {name!r}: {entry!r}," for name, entry in entries.items()),
        decimal='.str.replace(",", ".")' if dialect.get("decimal") == "," else "",
        synthesize=recipe.synthesize.replace("<rho>", f"{rounded_rho!r}"),
        read=read,
        cap=_CAP.format(person=schema.person.name, **cap) if schema.person else "",
    )
