"""OpenDP's MST. Its environment needs opendp[mbi] and pandas.

tight-audit run --mechanism examples/opendp_mst.py:synthesize --python OPENDP_ENV/bin/python --runs 120
"""

import numpy as np
import opendp.prelude as dp
import pandas as pd
import polars as pl

dp.enable_features("contrib")


def synthesize(
    data: pd.DataFrame, domain: dict[str, int], epsilon: float, delta: float, rng: np.random.Generator
) -> pd.DataFrame:
    context = dp.Context.compositor(
        data=pl.LazyFrame(data.to_dict("list")),
        privacy_unit=dp.unit_of(contributions=1),
        privacy_loss=dp.loss_of(rho=(rho := _rho(epsilon, delta))),
    )
    keys = {column: list(range(size)) for column, size in domain.items()}
    table = context.query(rho=rho).select(*domain).contingency_table(keys=keys, algorithm=dp.mbi.MST()).release()
    return pd.DataFrame(table.synthesize(rows=50).to_dict(as_series=False))


def _rho(epsilon: float, delta: float) -> float:
    """The ρ of the Gaussian that OpenDP finds to be (ε, δ)-DP."""
    space = dp.atom_domain(T=float, nan=False), dp.absolute_distance(T=float)

    def meets_budget(scale: float) -> bool:
        return bool(dp.c.make_zCDP_to_approxDP(dp.m.make_gaussian(*space, scale)).map(1.0).epsilon(delta) <= epsilon)

    return 0.5 / dp.binary_search(meets_budget, bounds=(0.01, 1e6)) ** 2
