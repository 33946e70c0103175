"""What a hunt does so that a wide table, or one far value in it, hides no leak."""

import numpy as np
import pandas as pd

from audit_core import hunt
from audit_core.game.play.workers import Workers
from audit_core.limits import MAX_OWN_COLUMNS
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from audit_core.tables.battery import Battery, pairs_by_kind
from audit_core.tables.schema_source import read_schema
from tests.helpers import synthesizer

WIDE = pd.DataFrame(np.random.default_rng(0).integers(20, 90, (200, 8)), columns=[*"abcdefg", "pay"])


def test_a_far_value_is_tried_as_the_target_and_its_number_is_named():
    table = WIDE.assign(pay=np.where(WIDE.index == 117, 500_000, WIDE["pay"]))
    (finding,) = hunt(synthesizer=synthesizer("releases_the_largest"), data=table, pair="exposed", jobs=1).findings
    assert finding["tables"].startswith("row 118 ") and finding["event"].startswith("a released number [largest pay]")


def test_the_strongest_pair_goes_first_and_gets_half_of_the_early_runs():
    search = hunt_for(HuntRequest(engine="simulated", data=WIDE))
    steps = search.steps(Workers(1))
    while not next(steps).runs:
        pass
    (paper,) = [trial for trial in search.trials if trial.pair_kind == "paper"]
    assert paper.play.done == search.runs
    while next(steps).runs < 1000:
        pass
    assert paper.play.done > 0.4 * search.runs


def test_a_pair_that_is_slow_to_decide_starves_no_other_kind():
    request = HuntRequest(
        engine="simulated", options={"fault": "true-row-count"}, epsilon=4, delta=1e-6, claim="approx"
    )
    search = hunt_for(request)
    steps = search.steps(Workers(1))
    while max((trial.duels for trial in next(steps).trials), default=0) < 60:
        pass
    assert not search.findings and all(trial.duels for trial in search.trials if trial.first_of_kind)


def test_only_a_library_is_given_fewer_columns():
    for subject, widths in (({"interface": "pipeline"}, {3, 8}), ({"synthesizer": synthesizer("blind")}, {8})):
        plan = hunt_for(HuntRequest(**subject, data=WIDE)).plan
        for kind in ("ordinary", "missing", "constant"):
            assert [len(plan.pairs[kind][0].schema), len(plan.pairs[kind][-1].schema)] == [min(widths), 8]


def test_every_kind_of_pair_is_made_at_the_most_columns_and_no_two_columns_move_together():
    schema = read_schema({f"c{at}": {"min": 0, "max": 1} for at in range(MAX_OWN_COLUMNS)})
    battery = Battery(schema, "add-remove")
    assert all(len(pair.schema) == MAX_OWN_COLUMNS for pairs in pairs_by_kind(battery).values() for pair in pairs)
    rows = battery.of_size(10_000).rows
    assert np.abs(np.corrcoef(rows.T) - np.eye(MAX_OWN_COLUMNS)).max() < 0.3
