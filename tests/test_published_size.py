"""A leak that shows only in a release as large as the table."""

import pandas as pd
import pytest

from audit_core import InputError, audit, hunt, trace
from audit_core.game.observe.doubts import TooFewRuns
from audit_core.game.play.workers import Workers
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from tests import large_releases

ROWS = 1300
TABLE = pd.DataFrame({"amount": [(row + 600) % ROWS * 7 for row in range(ROWS)]})  # its extremes lie in the middle


def settings(name, **more):
    code = f"{large_releases.__file__}:{name}"
    return {"synthesizer": code, "data": TABLE, "schema": {"amount": {"min": 0, "max": 10_000}}, **more}


@pytest.mark.parametrize(("name", "relation"), [("PadsFromTheEnd", "add-remove"), ("PadsFromTheStart", "replace")])
def test_a_trace_sees_real_rows_beyond_the_thousandth(name, relation):
    asked = settings(name, relation=relation, pair="exposed", runs=0, jobs=1)
    assert trace(**asked, synthetic_rows=1000).verdict == "none-found"
    result = trace(**asked)
    assert result.verdict == "inconclusive" and result.findings[0]["standing"] == "lead"


def test_correct_code_passes_and_its_command_tests_the_same_sizes():
    record = trace(**settings("Correct", pair="exposed", jobs=1)).to_dict()
    assert record["verdict"] == "none-found" and "--synthetic-rows" not in record["command"]
    assert any("releases of 1,300 rows" in note for note in record["notes"])


def test_a_hunt_proves_it():
    result = hunt(**settings("PadsFromTheEnd", pair="exposed", jobs=1))
    assert result.verdict == "violation" and "1,300 rows in each release" in result.findings[0]["tables"]


def test_a_hunt_is_no_pass_until_the_published_size_was_played():
    search = hunt_for(HuntRequest(**settings("Correct"), pair="exposed", runs=100))
    for _ in search.steps(Workers(1)):
        is_short = any(trial.pair.synthetic_rows and trial.duels < 10 for trial in search.trials)
        assert not is_short or isinstance(search.doubt, TooFewRuns)
    assert search.verdict == "none-found"


def test_a_game_moves_to_the_published_size_unless_a_few_fits_there_are_clean():
    game = {"runs": 100, "jobs": 1}
    leaky = audit(**settings("PadsFromTheEnd", **game)).to_dict()
    assert leaky["verdict"] == "violation"
    assert (leaky["settings"]["synthetic_rows"], leaky["settings"]["target_row"]) == (ROWS, ROWS)
    assert audit(**leaky["settings"] | settings("PadsFromTheEnd", **game)).mu_emp == leaky["mu_emp"]
    correct = audit(**settings("Correct", target_row=5, **game)).to_dict()
    assert correct["verdict"] == "none-found" and "1,300 rows" in " ".join([correct["tables"], *correct["notes"]])
    with pytest.raises(InputError, match="failed on every run"):
        audit(**settings("FailsWhenLarge", **game))
