"""A runs file reopens with the verdict and the bounds of the audit that saved it."""

import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, analyze, audit
from audit_core.game.analysis import Analysis
from audit_core.game.observe.runs_file import read_runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, finish
from audit_core.game.play.workers import Workers
from audit_core.questions.audit.audit import audit_play
from audit_core.questions.audit.recorded_runs import judge_recorded
from tests.helpers import simulated

LEAKY = {"engine": "simulated", "options": {"fault": "unsplit-budget"}, "epsilon": 3, "runs": 2000}
RECIPES = [
    {},
    {"attack": "learned", "probe": "float"},
    {"method": "paper"},
    {"method": "paper", "attack": "random-forest", "estimator": "clopper-pearson", "threshold": "mu"},
    {"threshold": "mu"},
    {"estimator": "chi-squared"},
    {"attack": "learned", "threat": "black-box"},
    {"sequential": True},
    {"sequential": True, "probe": "float"},
    {"sequential": True, "attack": "learned", "threat": "black-box"},
]


def through_a_spreadsheet(data):
    sheet = pd.read_csv(io.BytesIO(data), float_precision="round_trip").sample(frac=1, random_state=0)
    return sheet.to_csv(sep=";", decimal=",", float_format="%.10G", index=False).encode("utf-8-sig")


def saved(first):
    first.write_runs(file := io.BytesIO())
    return file.getvalue()


def outcome(each):
    return each.verdict, each.runs_to_verdict, pytest.approx((each.mu_emp, each.epsilon_emp), abs=1e-6)


@pytest.mark.parametrize("case", range(2 * len(RECIPES)))
def test_any_analysis_survives_saving_and_a_spreadsheet(case):
    rng = np.random.default_rng(case)

    def one_of(*values):
        return values[rng.integers(len(values))]

    drawn = {
        "threat": one_of("hybrid", "white-box"),
        "confidence": one_of(0.9, 0.6, 0.99),
        "false_alarm_rate": one_of(0.001, 0.2, 1e-9),
        "must_catch": one_of(None, 1.05),
        "claim": one_of("", "approx"),
    }
    analysis = Analysis(**drawn | RECIPES[case // 2])
    fault = one_of("unsplit-budget", "float-addition") if case % 2 else "none"
    game = Game(simulated(options={"fault": fault}, epsilon=4), seed=one_of(0, 7, 2**32 - 1))
    play = finish(Play(game, 300).steps(Workers(1), cache=False))
    for runs in (300, one_of(10, 200)):  # whole, and stopped
        first = audit_play(play, analysis, runs)
        again = judge_recorded(read_runs(through_a_spreadsheet(saved(first))), {})
        assert (again.verdict, again.runs_to_verdict, (again.mu_emp, again.epsilon_emp)) == outcome(first)
        assert outcome(judge_recorded(read_runs(saved(again)), {}))[:2] == outcome(first)[:2]
        assert not [warning for warning in again.warnings if "not used" in warning]


def test_a_violation_on_real_rows_whose_amounts_are_saved_as_ranks(tmp_path):
    def releases_a_sum(table, rng):
        return table[:0].reindex([0]).fillna(0), [table["pay"].sum() + rng.normal(0, 30)]

    people = pd.DataFrame({"pay": [*range(20), 100]})
    first = audit(synthesizer=releases_a_sum, data=people, target_row=21, sequential=True, runs=400, jobs=1)
    first.save_runs(file := tmp_path / "runs.csv")
    again = analyze(file)
    assert first.verdict == again.verdict == "violation" and again.mu_emp == pytest.approx(first.mu_emp)


@pytest.mark.parametrize(("failing", "threat"), [(0.9, "hybrid"), (0.2, "white-box")])
def test_runs_that_could_be_no_pass_are_none_when_reopened(tmp_path, failing, threat):
    def fails_at_times(table, rng):
        return table[: 1 // int(rng.random() > failing)].assign(A="a", B="a", C=0)

    first = audit(synthesizer=fails_at_times, threat=threat, runs=100, jobs=1)
    first.save_runs(file := tmp_path / "runs.csv")
    assert first.verdict == analyze(file).verdict == "inconclusive"


@pytest.fixture
def violation(tmp_path):
    audit(**LEAKY, sequential=True, seed=5).save_runs(tmp_path / "runs.csv")
    return tmp_path / "runs.csv"


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ([], "violation"),
        (["--false-alarm-rate", 0.1], "violation"),
        (["--false-alarm-rate", 1e-9], "inconclusive"),
        (["--no-sequential"], "inconclusive"),
        (["--method", "paper"], "inconclusive"),
        (["--epsilon", 30], "inconclusive"),
    ],
)
def test_a_choice_replaces_the_files_and_no_stopped_game_passes(here, violation, words, verdict):
    record = json.loads(here("analyze", violation, *words, "--json")[1])
    repeated = json.loads(here(*shlex.split(record["command"])[1:], "--json")[1])
    assert record["verdict"] == repeated["verdict"] == verdict and record["mu_emp"] == repeated["mu_emp"]


@pytest.mark.parametrize("edit", [lambda runs: runs.drop([4, 5]), lambda runs: runs.assign(audit_gain=1e300)])
def test_bets_that_were_changed_are_refused(violation, edit):
    edit(pd.read_csv(violation)).to_csv(violation, index=False)
    with pytest.raises(InputError, match="changed since"):
        analyze(violation)


def test_a_users_own_seed_and_method_columns_are_no_settings():
    assert not read_runs(b"member,score,seed,method\n0,1,3,paper\n1,2,3,paper\n").settings
