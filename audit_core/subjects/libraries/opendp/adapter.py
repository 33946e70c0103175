"""OpenDP's contingency tables, as its reference calls them: with public cuts, and keys of its own choosing."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import opendp.prelude as dp
import pandas as pd
import polars as pl
import shortcut
from public_schema import decode, edges_of, encode, numbers_of, plain_table

dp.enable_features("contrib")
MOST_CELLS = 200


def _algorithm(name: str) -> Any:
    return {"mst": dp.mbi.MST, "aim": dp.mbi.AIM}[name]()


@cache
def _with_public_keys(sizes: tuple[tuple[str, int], ...], rho: float, algorithm: str) -> Any:
    """The measurement. It depends on no row, so it is built once."""
    return dp.mbi.make_contingency_table(
        dp.lazyframe_domain([dp.series_domain(name, dp.atom_domain(T="i64")) for name, _ in sizes]),
        dp.frame_distance(dp.symmetric_distance()),
        dp.zero_concentrated_divergence(),
        d_in=[dp.polars.Bound(per_group=1)],
        d_out=rho,
        keys={name: list(range(size)) for name, size in sizes},
        algorithm=_algorithm(algorithm),
    )[0]


def _with_its_own_keys(table: pd.DataFrame, schema: dict[str, Any], given: dict[str, Any]) -> Any:
    """The released table. OpenDP finds the labels itself, privately."""
    plain, numbers = plain_table(table, schema), numbers_of(schema)
    frame = pl.LazyFrame(
        {name: [None if pd.isna(value) else value for value in plain[name].tolist()] for name in schema},
        schema={name: pl.Float64 if name in numbers else pl.String for name in schema},
    )
    cuts = {name: edges_of(schema[name])[1:-1].tolist() for name in numbers}
    budget = {"rho": given["rho"]}
    if len(numbers) < len(schema):  # it refuses a δ that it has no use for
        budget = {"rho": given["rho_beside_keys"], "delta": given["delta_of_keys"]}
    context = dp.Context.compositor(
        data=frame, privacy_unit=dp.unit_of(contributions=1), privacy_loss=dp.loss_of(**budget)
    )
    algorithm = _algorithm(given["algorithm"])
    return context.query(**budget).select(*schema).contingency_table(cuts=cuts, algorithm=algorithm).release()


def _weighed(released: Any, sizes: dict[str, int]) -> Any:
    """For each possible record, the noisy counts that it would be in, each over its variance: all that they tell."""
    names = list(sizes)
    cells = np.indices(list(sizes.values())).reshape(len(names), -1)
    total = np.zeros(cells.shape[1])
    for each in released.marginals.flatten():
        counts = np.reshape(each.noisy_measurement, [len(released.keys[name]) for name in each.clique])
        total += counts[tuple(cells[names.index(name)] for name in each.clique)] / each.stddev**2
    return total


def fit_and_sample(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> tuple[Any, Any]:
    """The fitted object, and what is released. `given` has the budget, the algorithm, the rows and the options."""
    if not given["stock"] or given.get("few_iterations"):
        shortcut.apply(only_few_iterations=given["stock"])
    if not given["public_schema"]:
        released = _with_its_own_keys(table, schema, given)
        return released, pd.DataFrame(released.synthesize(rows=given["rows"]).to_dict(as_series=False))
    codes, sizes = encode(table, schema)
    measure = _with_public_keys(tuple(sizes.items()), given["rho"], given["algorithm"])
    released = measure(pl.LazyFrame(codes.to_dict("list")))
    rows = pd.DataFrame(released.synthesize(rows=given["rows"]).to_dict(as_series=False))
    # The noisy counts and the fitted model are released with the table.
    is_small = math.prod(sizes.values()) <= MOST_CELLS
    numbers = [_weighed(released, sizes)] if is_small else [np.ravel(released.project(name)) for name in sizes]
    return released, (decode(rows, schema), np.concatenate(numbers).round(4))


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    """What one fit releases."""
    return fit_and_sample(table, schema, folder, rng, **given)[1]
