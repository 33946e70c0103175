"""Each of dpmm 0.1.9's leaks is found, and each remedy removes its finding. Its noise has no seed."""

import logging

import pandas as pd
import pytest

from audit_core import audit, hunt
from tests.helpers import long_case

PIPELINE = {"interface": "pipeline", "options": {"store": False}}


def aspects(**settings):
    return {finding["aspect"]: finding for finding in hunt(**settings, jobs=1).findings}


@pytest.mark.parametrize(
    ("settings", "pair", "expected", "remedy", "mended"),
    [
        ({"domain": "inferred"}, "unseen", {"values", "model shape"}, "--domain given", {}),
        long_case(PIPELINE, "missing", {"missing values", "model shape"}, "--interface model", {}),
        long_case(PIPELINE, "constant", {"constant column", "model shape"}, "--interface model", {}),
        long_case(
            PIPELINE,
            "boundary",
            {"model shape"},
            "n_bins=10",
            {"interface": "pipeline", "options": {"store": False, "n_bins": 10}},
        ),
        long_case({"interface": "pipeline", "runs": 100}, "ordinary", {"files"}, "store=false", PIPELINE),
        long_case({"generator": "privbayes"}, "correlated", {"graph"}, "Use MST or AIM", {}),
        (
            {"generator": "aim", "options": {"rounds": 1}, "epsilon": 4},
            "correlated",
            {"measurements", "counts"},
            "rounds",
            None,
        ),
    ],
)
def test_a_leak_is_found_and_its_remedy_removes_it(settings, pair, expected, remedy, mended):
    found = aspects(**settings, pair=pair, probe="none")
    assert any(remedy in found[aspect]["remedy"] for aspect in expected & found.keys()), found.keys()
    if mended is not None:
        assert not aspects(**mended, pair=pair, probe="none", runs=100)


def test_noise_that_is_added_in_floating_point():
    assert "No setting of dpmm" in aspects(graph="fixed", pair="paper")["float bits"]["remedy"]


def test_a_pipeline_runs_at_dpmms_defaults_and_says_what_it_is_allowed(caplog):
    table = pd.DataFrame(
        {"x": [1.5, 2.5, 9.0] * 4, "day": pd.date_range("2020-01-01", periods=12), "k": list("ab") * 6}
    )
    usual = audit(interface="pipeline", data=table, runs=20, jobs=1)
    assert (
        "allowed ε = 1.1" in str(usual) and "compression" not in str(usual) and "raised an exception" not in str(usual)
    )
    unpaid = audit(interface="pipeline", data=table, options={"proc_epsilon": None}, runs=20, jobs=1)
    assert "bin without privacy" in str(unpaid) and unpaid.to_dict()["epsilon"] == 1
    logging.getLogger("dpmm").warning("still heard")
    assert "still heard" in caplog.text
