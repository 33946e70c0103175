"""What a hunt does so that a wide table, or one far value in it, hides no leak."""

import numpy as np
import pandas as pd

from audit_core import hunt
from audit_core.api.requests import Request, hunt_for
from audit_core.api.tables import TableRequest
from audit_core.game.workers import Workers
from audit_core.subjects.registry import SubjectRequest
from tests.helpers import synthesizer

WIDE = pd.DataFrame(np.random.default_rng(0).integers(20, 90, (200, 8)), columns=[*"abcdefg", "pay"])


def test_a_far_value_is_tried_as_the_target_and_its_number_is_named():
    table = WIDE.assign(pay=np.where(WIDE.index == 117, 500_000, WIDE["pay"]))
    (finding,) = hunt(synthesizer=synthesizer("releases_the_largest"), data=table, pair="exposed", jobs=1).findings
    assert finding["tables"].startswith("row 118 ") and finding["event"].startswith("the released number [largest pay]")


def test_the_strongest_pair_goes_first_and_gets_half_of_the_early_runs():
    search = hunt_for(Request(SubjectRequest(engine="simulated"), TableRequest(data=WIDE)))
    steps = search.steps(Workers(1))
    while not next(steps).runs:
        pass
    (paper,) = [trial for trial in search.trials if trial.pair_kind == "paper"]
    assert paper.play.done == search.runs
    while next(steps).runs < 1000:
        pass
    assert paper.play.done > 0.4 * search.runs


def test_a_pair_that_is_slow_to_decide_starves_no_other_kind():
    subject = SubjectRequest(engine="simulated", options={"fault": "true-row-count"}, epsilon=4, delta=1e-6)
    search = hunt_for(Request(subject), claim="approx")
    steps = search.steps(Workers(1))
    while max((trial.duels for trial in next(steps).trials), default=0) < 60:
        pass
    assert not search.findings and all(trial.duels for trial in search.trials if trial.first_of_kind)


def test_only_a_library_is_given_fewer_columns():
    for subject, widths in (({"interface": "pipeline"}, {3, 8}), ({"synthesizer": synthesizer("blind")}, {8})):
        plan = hunt_for(Request(SubjectRequest(**subject), TableRequest(data=WIDE))).plan
        for kind in ("ordinary", "missing", "constant"):
            assert [len(plan.pairs[kind][0].schema), len(plan.pairs[kind][-1].schema)] == [min(widths), 8]
