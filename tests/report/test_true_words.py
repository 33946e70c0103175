"""Sentences and figures that must hold away from the defaults."""

import pytest

from audit_core import Result, audit, compare, hunt
from audit_core.present.pictures import picture
from audit_core.questions.audit import charts


def simulated(**settings):
    return audit(engine="simulated", **settings)


@pytest.mark.parametrize("runs", [100, 300])
def test_a_comparison_says_no_more_of_a_short_audit_than_it_showed(runs):
    usual = simulated()
    for seed in range(4):
        found = compare(usual, simulated(method="paper", runs=runs, seed=seed)).to_dict()
        assert "nearly every run" not in found["summary"]
        assert found["difference"] is None or found["difference"] > -0.5  # no estimate lies below 0
    assert "nearly every run" in compare(usual, simulated(epsilon=100, runs=runs)).to_dict()["summary"]


def test_a_total_leak_is_told_by_its_counts_and_not_by_the_allowed_value():
    record = hunt(engine="simulated", options={"fault": "domain-from-data"}, pair="unseen")
    shown = {name: value for name, value, _ in record.figures()}
    for name, key, allowed in (("μ_emp", "mu_emp", "mu_implied"), ("ε_emp", "epsilon_emp", "epsilon")):
        assert (shown[name] == "–") == (record[key] <= 1.001 * record[allowed])
    assert shown["ε_emp"] == "–"


def test_runs_that_tell_the_tables_apart_are_never_said_not_to():
    for seed in range(6):
        record = simulated(claim="approx", runs=300, seed=seed).to_dict()
        assert ("could not tell" in record["summary"]) == (record["mu_emp"] < 5e-4 and record["epsilon_emp"] < 5e-3)


@pytest.mark.parametrize("columns", [3, 4])
def test_mst_leaves_one_marginals_share_unspent(columns):
    record = simulated(graph="adaptive", columns=columns, runs=100)
    assert record.share_of_budget(record.steps[-1].rho_so_far) == pytest.approx(1 - 1 / (3 * columns))


def test_overspending_is_no_pass_and_its_steps_are_named():
    record = simulated(graph="adaptive", generator="aim", options={"rounds": 2}, runs=200).to_dict()
    assert record["verdict"] == "inconclusive" and "135% of ρ" in record["verdict_reason"]
    many = record | {"steps": [record["steps"][0] | {"step": f"Step {at}", "rho": at % 17} for at in range(40)]}
    assert {"Step 16", "Step 33"} <= set(charts.budget_plot(Result(**many)).x.labels)


def test_every_picture_names_its_engine_budget_and_runs():
    for _, plot in charts.plots_of(simulated(method="paper", epsilon=2, runs=300)).values():
        assert plot.source == "Engine: simulated · ε = 2, δ = 0.01 · 300 runs"
    assert plot.source in picture(plot).decode()
