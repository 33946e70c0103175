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
from public_schema import BINS, decode, encode, numbers_of, plain_table, span

dp.enable_features("contrib")
MOST_CELLS = 200
DELTA_OF_KEYS = 1e-7  # as in its examples


@cache
def _shorten() -> Any:
    """OpenDP searches anew for each noise scale. One found before is taken if OpenDP finds it enough, and only just."""
    from mbi import junction_tree
    from opendp.extras.mbi import _aim, _mst, _utilities
    from shortcuts import estimate, once

    # Both are asked the same in every round, and neither sees a row.
    junction_tree.hypothetical_model_size = once(junction_tree.hypothetical_model_size)
    _utilities._get_bound = once(_utilities._get_bound)
    scales: dict[object, float] = {}

    def remembered(make: Any, d_in: Any, d_out: float, **settings: Any) -> Any:
        key = (make.__code__, repr(d_in), f"{d_out:.9g}")
        if key in scales and d_out * (1 - 1e-9) < (chain := make(scales[key])).map(d_in) <= d_out:
            return chain
        scales[key] = dp.binary_search_param(make, d_in, d_out, **settings) * (1 + 1e-12)
        return make(scales[key])

    _aim.binary_search_chain = _mst.binary_search_chain = remembered
    return estimate


def _algorithm(name: str, stock: bool) -> Any:
    return {"mst": dp.mbi.MST, "aim": dp.mbi.AIM}[name](**({} if stock else {"estimator": _shorten()}))


@cache
def _with_public_keys(sizes: tuple[tuple[str, int], ...], rho: float, algorithm: str, stock: bool) -> Any:
    """The measurement. It depends on no row, so it is built once."""
    return dp.mbi.make_contingency_table(
        dp.lazyframe_domain([dp.series_domain(name, dp.atom_domain(T="i64")) for name, _ in sizes]),
        dp.frame_distance(dp.symmetric_distance()),
        dp.zero_concentrated_divergence(),
        d_in=[dp.polars.Bound(per_group=1)],
        d_out=rho,
        keys={name: list(range(size)) for name, size in sizes},
        algorithm=_algorithm(algorithm, stock),
    )[0]


def _with_its_own_keys(table: pd.DataFrame, schema: dict[str, Any], given: dict[str, Any]) -> Any:
    """The released table. OpenDP finds the labels itself, privately."""
    plain, numbers = plain_table(table, schema), numbers_of(schema)
    frame = pl.LazyFrame(
        {name: [None if pd.isna(value) else value for value in plain[name].tolist()] for name in schema},
        schema={name: pl.Float64 if name in numbers else pl.String for name in schema},
    )
    spans = {name: span(schema[name]) for name in numbers}
    cuts = {name: np.linspace(low, high, BINS + 1)[1:-1].tolist() for name, (low, high) in spans.items()}
    budget = {"rho": given["rho"]}
    if len(numbers) < len(schema):  # it refuses a δ that it has no use for
        budget["delta"] = DELTA_OF_KEYS
    context = dp.Context.compositor(
        data=frame, privacy_unit=dp.unit_of(contributions=1), privacy_loss=dp.loss_of(**budget)
    )
    algorithm = _algorithm(given["algorithm"], given["stock"])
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
    if not given["public_schema"]:
        released = _with_its_own_keys(table, schema, given)
        return released, pd.DataFrame(released.synthesize(rows=given["rows"]).to_dict(as_series=False))
    codes, sizes = encode(table, schema)
    measure = _with_public_keys(tuple(sizes.items()), given["rho"], given["algorithm"], given["stock"])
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
