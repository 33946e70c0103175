"""OpenDP's contingency tables, as its user guide calls them, with public keys for every column."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import opendp.prelude as dp
import pandas as pd
import polars as pl
from public_schema import decode, encode

dp.enable_features("contrib")


@cache
def _shorten() -> Any:
    """OpenDP searches anew for each noise scale. One found before is taken if OpenDP finds it enough, and only just."""
    from opendp.extras.mbi import _aim, _mst
    from shortcuts import estimate

    scales: dict[object, float] = {}

    def remembered(make: Any, d_in: Any, d_out: float, **settings: Any) -> Any:
        key = (make.__code__, repr(d_in), f"{d_out:.9g}")
        if key in scales and (chain := make(scales[key])).check(d_in, d_out) and chain.map(d_in) > d_out * (1 - 1e-9):
            return chain
        scales[key] = dp.binary_search_param(make, d_in, d_out, **settings) * (1 + 1e-12)
        return make(scales[key])

    _aim.binary_search_chain = _mst.binary_search_chain = remembered
    return estimate


@cache
def _measurement(sizes: tuple[tuple[str, int], ...], rho: float, algorithm: str, stock: bool) -> Any:
    """It depends on no row, so it is built once."""
    domain = dp.lazyframe_domain([dp.series_domain(name, dp.atom_domain(T="i64")) for name, _ in sizes])
    chosen = {"mst": dp.mbi.MST, "aim": dp.mbi.AIM}[algorithm](**({} if stock else {"estimator": _shorten()}))
    return dp.mbi.make_contingency_table(
        domain,
        dp.frame_distance(dp.symmetric_distance()),
        dp.zero_concentrated_divergence(),
        d_in=[dp.polars.Bound(per_group=1)],
        d_out=rho,
        keys={name: list(range(size)) for name, size in sizes},
        algorithm=chosen,
    )[0]


def synthesize(
    table: pd.DataFrame, schema: dict[str, Any], folder: Path, rng: np.random.Generator, **given: Any
) -> Any:
    codes, sizes = encode(table, schema)
    measure = _measurement(tuple(sizes.items()), given["rho"], given["algorithm"], given["stock"])
    released = measure(pl.LazyFrame(codes.to_dict("list")))
    rows = pd.DataFrame(released.synthesize(rows=given["rows"]).to_dict(as_series=False))
    # The fitted model is released with the table. Its one-way counts sum up all the measurements.
    return decode(rows, schema), np.concatenate([np.ravel(released.project(name)) for name in sizes]).round(3)
