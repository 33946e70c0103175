"""The simulation of the whole MST and AIM. `python -m benchmarks stock` compares it with untouched dpmm."""

import numpy as np
import pytest
from scipy import stats

import audit_core
from audit_core import audit
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.tables.pair import worst_case
from benchmarks import stock
from tests.helpers import scenario, simulated

RATIO = ["measured_log_likelihood_ratio"]


@pytest.mark.parametrize(("generator", "compress"), [("mst", False), ("mst", True), ("aim", False)])
def test_it_selects_spends_and_samples_as_dpmms_own_code_does(generator, compress):
    settings = {
        "generator": generator,
        "graph": "adaptive",
        "options": {"compress": compress},
        "pair": stock.uneven_pair(),
    }
    theirs = stock.summaries(scenario(**settings), 150)
    assert min(stock.p_values(theirs, stock.summaries(simulated(**settings), 4000)).values()) > 1e-5
    assert min(stock.p_values(theirs, stock.summaries(simulated(**settings, epsilon=2), 4000)).values()) < 1e-5


@pytest.mark.parametrize("generator", ["mst", "aim"])
def test_the_score_is_a_likelihood_ratio(generator):
    """Whatever the tables, its exponential has mean 1 without the target, and it is calibrated."""
    runs = play_here(Game(simulated(generator=generator, graph="adaptive", pair=stock.uneven_pair())), 30_000)
    ratios = runs.columns(RATIO)[:, 0]
    assert stats.ttest_1samp(np.exp(ratios[~runs.member]), 1).pvalue > 1e-3
    assert ratios[runs.member].mean() - ratios[~runs.member].mean() == pytest.approx(ratios.var(), rel=0.15)


def test_the_dpmm_engines_rows_follow_a_large_table():
    releases = scenario(graph="adaptive", pair=worst_case(out_size=1000)).player.release(
        0, 10, np.random.default_rng(0)
    )
    assert np.mean([values for release in releases for _, values in release.rows]) < 0.02


def test_the_searched_pair_shows_selections_leak_and_the_steps_add_up():
    paper, searched = (
        audit(engine="simulated", graph="adaptive", pair=pair, runs=100_000, jobs=1).to_dict()
        for pair in ("paper", "searched")
    )
    measurements_alone = (2 * paper["rho"] * 5 / 9) ** 0.5
    assert paper["mu_emp"] == pytest.approx(measurements_alone, abs=0.025) and searched["mu_emp"] > 0.37
    assert [step["rho"] / paper["rho"] for step in paper["steps"]] == pytest.approx([1 / 3, 1 / 3, 2 / 9])
    assert searched["steps"][-1]["mu_so_far"] == pytest.approx(searched["mu_emp"], abs=1e-4)


@pytest.mark.parametrize(("options", "spent", "verdict"), [({}, 1, "none-found"), ({"rounds": 1}, 2.7, "violation")])
def test_aim_spends_its_budget_or_with_one_round_more(options, spent, verdict):
    record = audit(engine="simulated", graph="adaptive", generator="aim", options=options).to_dict()
    assert (record["steps"][-1]["rho_so_far"] / record["rho"], record["verdict"]) == (pytest.approx(spent), verdict)


@pytest.mark.parametrize("graph", ["fixed", "adaptive"])
def test_a_replaced_record_is_judged_by_its_own_accounting(graph):
    result = audit(engine="simulated", graph=graph, relation="replace", runs=20_000)
    assert result.verdict == "none-found" and "A replaced record costs" in str(result)
    assert result.mu_emp > 0.44 and (graph == "adaptive" or result.mu_implied == pytest.approx(2**0.5 * 0.4547808955))


@pytest.mark.parametrize("generator", ["mst", "aim"])
def test_five_columns_of_hmeq(shared_data, generator):
    settings = {"data": shared_data / "hmeq.csv", "columns": ["BAD", "LOAN", "REASON", "JOB", "DEBTINC"], "runs": 100}
    result = audit(engine="simulated", graph="adaptive", generator=generator, jobs=1, **settings)
    assert result.verdict == "none-found" and result.to_dict()["selected"]


@pytest.mark.parametrize(("options", "verdict"), [({}, "none-found"), ({"rounds": 1}, "inconclusive")])
def test_a_short_game_does_not_pass_steps_that_overspend(options, verdict):
    result = audit_core.audit(engine="simulated", generator="aim", graph="adaptive", options=options, runs=100, jobs=1)
    assert result.verdict == verdict and ("Its steps spend" in result.verdict_reason) == bool(options)
