"""`plan`: its risk, its errors, how far it says that it got, and what it keeps to itself."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from audit_core import InputError, PlanResult
from audit_core.cli import questions as command
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.play import finish
from audit_core.game.play.workers import Workers
from audit_core.options.groups import FitRequest
from audit_core.options.setup import set_up
from audit_core.questions.plan.answer import plan, plan_for, planning_for
from audit_core.questions.plan.errors import Yardstick
from audit_core.questions.plan.request import PlanRequest, Stakes
from audit_core.tables.shown_bins import shown_cells

CODE = """
def copy(table):
    return table.sample(frac=1)

def shifted(table):
    return table.assign(job="pilot", pay=table["pay"] + 1e9)

def fragile(table, epsilon):
    if epsilon < 1:
        raise KeyError(table["job"].iloc[-1])
    return table

def codes(data, domain, epsilon, delta, rng):
    return data.head(100)
"""


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    job = rng.choice(["clerk", "cook", "nurse"], 600)
    pay = np.where(job == "nurse", 52_000, 31_000) + rng.normal(0, 4000, 600).round(2)
    table = pd.DataFrame({"job": job, "pay": np.where(rng.random(600) < 0.1, np.nan, pay), "owns": pay > 40_000})
    table.loc[599, "job"] = "Astronaut"
    return table


@pytest.fixture
def code(tmp_path):
    (tmp_path / "code.py").write_text(CODE)
    return lambda name: f"{tmp_path / 'code.py'}:{name}"


def simulated_setup(table, **settings):
    asked = FitRequest(data=table, engine="simulated", graph="adaptive", delta=1e-6, **settings)
    return set_up(asked)


def test_errors_are_those_of_crosstabs():
    rng = np.random.default_rng(0)
    real, synthetic = pd.DataFrame(rng.binomial(2, 0.2, (400, 3))), pd.DataFrame(rng.integers(4, size=(90, 3)))
    yardstick = Yardstick(real.to_numpy(), (3, 3, 3))
    errors = yardstick.errors(yardstick.count(synthetic.to_numpy().T), 90)
    small = []
    for both, error in zip(([0, 1], [0, 2], [1, 2]), errors.by_marginal, strict=True):
        counts = real[both].value_counts()
        gaps = synthetic[both].value_counts(normalize=True).sub(counts / 400, fill_value=0).abs()
        assert error == pytest.approx(gaps.sum() / 2)
        small += [gaps[cell] * 400 / count for cell, count in counts.items() if 10 <= count < 30]
    assert (yardstick.groups[0], errors.by_group_size[0]) == (len(small), pytest.approx(np.mean(small)))


def test_a_table_gets_its_own_delta_and_rows_and_less_error_for_more_risk(people):
    result = plan(data=people, epsilon=2, epsilons=[0.03, 0.3], jobs=1)
    record, curve = result.to_dict(), result.curve
    assert (result.delta, result.columns, record["engine"]) == (1e-6, ["job", "pay", "owns"], "simulated")
    assert list(curve["epsilon"]) == [0.03, 0.3, 2] and not record["provisional"]
    assert curve["error"].is_monotonic_decreasing and curve["accuracy"].is_monotonic_increasing
    assert all(point["synthetic_rows"] == 600 for point in result.points)
    assert all(0.5 < point["measured_accuracy"] < point["accuracy"] for point in result.points)
    groups = [band["error"] for band in result.points[1]["groups"]]
    assert groups[0] > 2 * groups[-1] and "too large" not in str(result)
    assert set(result.charts) == {"error", "trade_off", "groups"}
    assert PlanResult.model_validate_json(result.to_json()) == result
    assert "δ = 0.01 is too large for a table of 600" in str(plan(data=people, delta=0.01, epsilons=[], jobs=1))


@pytest.mark.parametrize("claim", ["gdp", "zcdp", "approx"])
def test_backwards_it_gives_the_largest_epsilon_that_keeps_to_the_risk(claim):
    stakes = {"claim": claim, "delta": 1e-6, "rows_per_person": 2, "releases": 3, "base_rate": 0.05}
    for figure, most in (("accuracy", 0.7), ("inference", 0.2)):
        result = plan(**stakes, **{f"tolerable_{figure}": most})
        assert result.epsilon == result.tolerable_epsilon
        assert getattr(result, figure) <= most < getattr(plan(**stakes, epsilon=1.011 * result.epsilon), figure)


def test_a_risk_that_delta_alone_exceeds_has_no_epsilon():
    result = plan(claim="approx", delta=0.3, tolerable_accuracy=0.6)
    assert result.tolerable_epsilon is None and "No ε is small enough" in str(result)


def test_a_pipelines_binning_is_composed_with_its_model():
    budget = {"epsilon": 3, "delta": 1e-6}
    model, pipeline = (plan(**budget, engine="dpmm", interface=each).to_dict() for each in ("model", "pipeline"))
    assert pipeline["rho"] == pytest.approx(model["rho"] + 0.1**2 / 2)
    assert model["accuracy"] < pipeline["accuracy"] < model["accuracy"] + 0.01
    alone = plan(**budget, interface="pipeline", claim="approx").accuracy
    assert alone == pipeline["advertised"]["accuracy"] == pytest.approx(1 / (1 + np.exp(-3.1)), abs=1e-5)
    unpaid = plan(**budget, interface="pipeline", options={"proc_epsilon": None})
    assert "no proof of any ε" in str(unpaid) and not unpaid.to_dict()["composed"]


def test_own_code_is_measured_in_the_real_tables_bins(people, code):
    settings = {"data": people, "epsilons": [], "jobs": 1}
    assert plan(synthesizer=code("copy"), bins=7, **settings).points[0]["error"] == 0
    worst = plan(synthesizer=code("shifted"), **settings).points[0]["worst_marginals"]
    assert [each["error"] for each in worst[:2]] == pytest.approx([1, 1]) and worst[2]["error"] < 1
    assert plan(code("codes"), **settings).points[0]["synthetic_rows"] == 100


def test_fits_that_fail_are_named_and_nothing_written_holds_a_persons_value(people, code, tmp_path):
    result = plan(synthesizer=code("fragile"), data=people, epsilons=[0.5], jobs=1)
    assert [point["epsilon"] for point in result.points] == [1] and result.to_dict()["provisional"]
    assert "3 fits raised KeyError" in str(result) and "no figure for ε = 0.5" in str(result)
    result.save_report(tmp_path / "plan.html")
    written = str(result) + json.dumps(result.to_dict()) + (tmp_path / "plan.html").read_text()
    assert "nurse × bin 4 (highest)" in written and "Astronaut" not in written
    assert not {f"{pay:g}" for pay in people["pay"].dropna()} & set(re.findall(r"\d{5}(?:\.\d)?", written))


@pytest.mark.parametrize(
    ("counts", "shown"), [([50, 12, 3, 0], [50]), ([50, 12, 6, 5], [50, 12]), ([50, 12, 0], [50, 12]), ([9, 3], [])]
)
def test_no_small_count_is_shown_or_follows_from_the_rest(counts, shown):
    assert list(np.array(counts)[shown_cells(np.array(counts), 25)]) == shown


def test_it_says_how_far_it_got_and_a_later_plan_takes_over_its_fits(people):
    setup = simulated_setup(people)
    planning = planning_for(setup, Stakes(), epsilons=[0.1, 5])
    steps = planning.steps(Workers(1))
    next(steps), next(steps), steps.close()
    stopped = PlanResult.of(planning)
    assert [point["epsilon"] for point in stopped["points"]] == [1] and stopped["provisional"]
    assert f"Only {planning.done} of the {planning.planned} planned fits" in str(stopped)

    resumed, whole, late = (planning_for(setup, Stakes(), epsilons=[0.1, 5]) for _ in range(3))
    resumed.curve.take_over(planning.curve)
    assert resumed.done == planning.done
    assert PlanResult.of(finish(resumed.steps(Workers(1)))) == PlanResult.of(finish(whole.steps(Workers(1))))
    text = str(PlanResult.of(finish(late.steps(Workers(1), deadline=Deadline.after(0)))))
    assert "Time ran out after 0 of" in text and "its accuracy is not known" in text


@pytest.mark.long
def test_worker_processes_give_the_same_plan(people, code):
    settings = {"mechanism": code("codes"), "data": people, "epsilons": [0.5]}
    assert plan(**settings, jobs=2).points == plan(**settings, jobs=1).points


@pytest.mark.long
def test_dpmms_aim_gets_a_junction_tree_where_the_exact_inference_is_too_large(people, monkeypatch):
    monkeypatch.setattr("audit_core.subjects.libraries.dpmm.inference.is_tractable", lambda graph: False)
    settings = {"data": people, "generator": "aim", "epsilon": 3, "epsilons": [], "jobs": 1}
    ours, theirs = (plan(**settings, engine=engine).points[0] for engine in ("simulated", "dpmm"))
    assert theirs["fits"] == 3 and theirs["error"] == pytest.approx(ours["error"], abs=0.02)


def test_fifty_columns():
    table = pd.DataFrame(np.random.default_rng(0).binomial(1, 0.3, (300, 50)).cumsum(axis=1) % 3).add_prefix("c")
    result = plan(data=table, epsilon=30, epsilons=[], jobs=1)
    assert len(result.columns) == 50 and result.points[0]["error"] < 0.15


def test_the_command_that_it_gives_repeats_it(people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    settings = {"generator": "aim", "order": 2, "releases": 2, "tolerable_accuracy": 0.7, "bins": 3, "seed": 4}
    record = plan(data=tmp_path / "people.csv", epsilons=[0.5], jobs=1, **settings).to_dict()
    (app := typer.Typer()).command()(command.plan)
    again = CliRunner().invoke(app, [*shlex.split(record["command"])[2:], "--json", "--jobs", "1"])
    assert again.exit_code == 0 and json.loads(again.stdout) == record


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_rate": 1}, "base-rate must be"),
        ({"rows_per_person": 1.5}, "rows-per-person must be"),
        ({"tolerable_accuracy": 60}, "strictly between 0 and 1"),
        ({"tolerable_inference": 0.05}, "above the base rate"),
        ({"tolerable_accuracy": 0.6, "claim": "gdp", "delta": 0}, "needs δ"),
        ({"bins": 3}, "without data"),
        ({"epsilon": 0}, "epsilon"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings)


@pytest.mark.long
def test_dpmms_own_selection_and_noise_give_the_simulations_error_on_hmeq(shared_data):
    settings = {"data": shared_data / "hmeq.csv", "epsilon": 3, "epsilons": [0.3], "jobs": 1}
    ours, theirs = (plan(**settings, engine=engine) for engine in ("simulated", "dpmm"))
    assert len(ours.columns) == 13
    assert list(ours.curve["error"]) == pytest.approx(list(theirs.curve["error"]), rel=0.15)


def test_a_wide_declared_range_does_not_hide_what_epsilon_buys():
    table = pd.DataFrame({"pay": 250 * np.random.default_rng(0).random(4000) ** 2, "job": "a"})
    schema = {"pay": {"min": 0, "max": 1000}, "job": {"labels": ["a", "b"]}}
    result = plan(data=table, schema=schema, epsilons=[10], epsilon=10, jobs=1)
    assert result.own_point.error < 0.15  # four bins of equal width would hold all rows in one


def test_the_widest_table_with_a_schema_can_still_be_simulated():
    table = pd.DataFrame(np.random.default_rng(0).random((20, 100))).rename(columns="c{}".format)
    planning = plan_for(PlanRequest(data=table, schema={name: {"min": 0, "max": 1} for name in table}))
    assert set(planning.curve.pair.schema.sizes) == {4}
