"""Each of dpmm 0.1.9's leaks is found, and each remedy removes its finding. Its noise has no seed."""

import logging
import sys

import pandas as pd
import pytest

from audit_core import audit, hunt
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from audit_core.subjects.leaks import LeakKind
from tests.helpers import long_case

PIPELINE = {"interface": "pipeline", "options": {"store": False}}


def aspects(**settings):
    return {finding["aspect"]: finding for finding in hunt(**settings, confirm_minutes=0, jobs=1).findings}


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


def test_both_spellings_are_one_route():
    hunts = [
        hunt_for(HuntRequest(**spelling, pair="missing"))
        for spelling in ({"interface": "pipeline", "generator": "aim"}, {"library": "dpmm:aim"})
    ]
    first, second = (each.plan for each in hunts)
    assert first.claim == second.claim and first.claim.epsilon == 1.1
    assert (first.subject.identity, first.subject.script(None)) == (
        second.subject.identity,
        second.subject.script(None),
    )
    assert [each.confirming.stock.engine for each in hunts] == ["dpmm-stock", "dpmm:aim-stock"]


def test_a_leak_that_no_known_cause_fits_is_blamed_on_none():
    plan = hunt_for(HuntRequest(interface="pipeline")).plan
    for kind in (LeakKind.VALUES, LeakKind.ROW_ORDER, LeakKind.MODEL_SHAPE, LeakKind.TOO_LITTLE_NOISE):
        assert plan.subject.cause_of(kind, plan.pairs["ordinary"][0], "ordinary") is None
    assert "constant" in plan.subject.cause_of(LeakKind.VALUES, plan.pairs["constant"][0], "constant").source


@pytest.mark.parametrize("options", [{}, long_case({"public_schema": True})])
def test_dpmm_in_another_interpreter_makes_the_same_call(options):
    table = pd.DataFrame({"x": [1.5, 2.5, 9.0] * 4, "k": list("ab") * 6})
    settings = {"library": "dpmm:mst", "options": options, "data": table, "runs": 20, "jobs": 1}
    here, there = audit(**settings), audit(**settings, python=sys.executable)
    assert here.to_dict()["epsilon"] == there.to_dict()["epsilon"] == (1 if options else 1.1)
    for result in (here, there):
        assert result.engine == "dpmm:mst" and "raised an exception" not in str(result)
        assert any("file_holds" in name for name in result._audit.runs.names) == (not options)


@pytest.mark.long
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
