"""A line keeps its site once Python has specialised its code."""

import numpy as np
import pandas as pd
import pytest

from audit_core import trace
from audit_core.tracer.in_host import sites

SOURCE = """
class Indexed:
    def __getitem__(self, key):
        return key()

def site(indexed):
    return {}
"""


@pytest.mark.parametrize(
    "expression", ["indexed[here]", "sorted([0], key=lambda _: found.append(here())) and found[-1]"]
)
def test_a_site_stays_the_same_in_every_call(expression, monkeypatch):
    monkeypatch.setattr(sites, "audited_files", {"warm.py"})
    monkeypatch.setattr(sites, "_numbers", {})
    names = {"here": sites.here, "found": []}
    exec(compile(SOURCE.format(expression), "warm.py", "exec"), names)
    assert len({names["site"](names["Indexed"]()) for _ in range(200)}) == 1


def test_rows_that_are_sampled_within_a_subscript_get_their_credit():
    def fit(table, rng):
        kept = table.loc[lambda rows: rng.random(len(rows)) < 0.4]
        counts = kept["job"].value_counts().reindex(["a", "b"], fill_value=0).to_numpy()
        return pd.DataFrame({"count": counts + rng.laplace(0, 1 / np.log1p(np.expm1(1) / 0.4), 2)})

    result = trace(synthesizer=fit, schema={"job": {"labels": ["a", "b"]}}, pair="paper", delta=0, runs=0, jobs=1)
    assert result.verdict == "none-found" and result.spent == pytest.approx(1)
