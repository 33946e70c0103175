"""δ is 0.01 by default only in the paper's game and the lessons."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from audit_core import check, plan
from audit_core.questions.audit.answer import game_for
from audit_core.questions.audit.request import AuditRequest
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.review.answer import review_for
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.trace.answer import inquiry_for
from audit_core.questions.trace.request import TraceRequest
from tests.helpers import long_case, mechanism, synthesizer
from tests.ui.test_pages import opened, settled


def table_of(rows):
    return pd.DataFrame({"job": np.resize(["a", "b", "c"], rows)})


def review_delta(settings):
    return review_for(ReviewRequest(**settings)).inquiry.trace.claim.delta


@pytest.mark.parametrize(
    ("settings", "delta"),
    [
        ({"engine": "simulated"}, 0.01),
        ({"engine": "dpmm"}, 0.01),
        ({"mechanism": mechanism("honest")}, 1e-6),
        ({"synthesizer": synthesizer("blind")}, 1e-6),
        ({"library": "smartnoise:mst"}, 1e-6),
        ({"engine": "simulated", "schema": {"job": {"labels": ["a", "b"]}}}, 1e-6),
        ({"engine": "simulated", "data": table_of(30)}, 1e-6),
        ({"synthesizer": synthesizer("blind"), "data": table_of(10_001)}, 1e-7),
    ],
)
def test_every_command_takes_the_same_default(settings, delta):
    assert game_for(AuditRequest(**settings)).game.scenario.claim().delta == delta
    assert (
        hunt_for(HuntRequest(**settings)).plan.claim.delta
        == inquiry_for(TraceRequest(**settings)).trace.claim.delta
        == delta
    )
    assert review_delta(settings) == min(delta, 1e-6)
    assert hunt_for(HuntRequest(**settings, delta=0.01)).plan.claim.delta == 0.01


def test_a_plan_and_a_check_are_never_lessons():
    assert plan().delta == plan(engine="simulated").delta == 1e-6
    large = table_of(10_001)
    assert check(table_of(9), large).to_dict()["delta"] == 1e-7


def test_the_repeat_command_states_it(here, tmp_path):
    table_of(30).to_csv(tmp_path / "table.csv", index=False)
    words = ["run", "--engine", "simulated", "--data", tmp_path / "table.csv", "--runs", 100]
    first = json.loads(here(*words, "--json")[1])
    assert first["delta"] == 1e-6 and "--delta 1e-06" in first["command"]
    assert json.loads(here(*shlex.split(first["command"])[1:], "--json")[1])["mu_emp"] == first["mu_emp"]


def shown_delta(app):
    words = shlex.split(next(code.value for code in app.code if code.value.startswith("tight-audit")))
    return float(words[words.index("--delta") + 1])


@pytest.mark.parametrize(
    ("page", "link"), [long_case("your_table", {"runs": "100"}), ("trace", {"hunt_tables": "own", "pair": "paper"})]
)
def test_a_page_on_a_table_takes_it_unless_the_address_gives_one(page, link):
    assert shown_delta(opened(page, **link)) == 1e-6
    app = opened(page, **link, delta="0.01")
    assert shown_delta(app) == shown_delta(opened(page, **app.query_params)) == 0.01
    settled(app.button_group(key="widget:delta_from").set_value("table").run())
    assert shown_delta(app) == shown_delta(opened(page, **app.query_params)) == 1e-6
