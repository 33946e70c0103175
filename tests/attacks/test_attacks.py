from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from audit_core import analyze, audit
from audit_core.game.analysis import Analysis
from audit_core.game.attacks import run_attack
from audit_core.game.attacks.known_graph import log_likelihood_ratio
from audit_core.game.observe.rows import finest_bit
from audit_core.game.observe.runs_file import read_runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.questions.audit.audit import audit_runs
from tests.helpers import simulated

IMPLIED = 0.4547808955


def bounds(scenario, analysis, runs, seeds):
    games = (Game(scenario, seed) for seed in range(seeds))
    return [audit_runs(play_here(game, runs), analysis, scenario.claim(), game.seed, scenario) for game in games]


def test_the_likelihood_ratio_is_that_of_the_densities():
    scenario = simulated(order=2, generator="aim")
    graph, runs = scenario.known_graph, play_here(Game(scenario), 20)
    out, member = (
        stats.norm.logpdf(
            runs.columns(runs.visible_to("white-box")),
            np.concatenate([graph.count(scenario.pair.codes(side), clique) for clique in graph.cliques]),
            scenario.subject.due_sigma(graph),
        ).sum(axis=1)
        for side in (0, 1)
    )
    assert log_likelihood_ratio(runs, scenario) == pytest.approx(member - out)


@pytest.mark.parametrize(("generator", "order"), [("mst", 1), ("aim", 2), ("mst", 3)])
def test_the_tight_bound_closes_in_on_the_implied_mu(generator, order):
    (found,) = bounds(simulated(generator=generator, order=order), Analysis(), 200_000, 1)
    assert found.mu_emp == pytest.approx(0.987 * IMPLIED, abs=0.015)  # about three standard errors
    assert found.bound.runs == 200_000


def test_black_box_nears_its_best_with_every_run_counted():
    (found,) = bounds(simulated(), Analysis(threat="black-box"), 200_000, 1)
    assert 0.87 * IMPLIED < found.mu_emp < 0.95 * IMPLIED and found.bound.runs == 200_000


def test_the_papers_recipe_is_split_40_20_40_and_gives_about_037():
    found = bounds(simulated(), Analysis(method="paper"), 10_000, 10)
    assert np.mean([each.mu_emp for each in found]) == pytest.approx(0.37, abs=0.05)
    assert np.isnan(found[0].attack.scores).sum() == 4000
    assert (found[0].bound.cut.validation.sizes, found[0].bound.runs) == ((1000, 1000), 4000)


def test_two_thirds_of_the_noise_is_caught():
    found = bounds(simulated(options=(("fault", "little-noise"),)), Analysis(), 10_000, 30)
    assert {each.verdict for each in found} == {"violation"}


@pytest.mark.parametrize(
    "analysis",
    [
        Analysis(),
        Analysis(threat="black-box"),
        Analysis(attack="learned", probe="float"),
        Analysis(method="paper"),
        Analysis(attack="random-forest"),
    ],
)
def test_no_scored_run_shapes_the_attack(analysis):
    scenario = simulated()
    runs = play_here(Game(scenario), 600)
    before = run_attack(runs, analysis, scenario, 0).scores
    kept, changed = np.array_split(np.flatnonzero(~np.isnan(before)), [20])
    values = runs.values.copy()
    values[changed] = 99 * runs.member[changed, None] + 0.1
    assert np.array_equal(run_attack(replace(runs, values=values), analysis, scenario, 0).scores[kept], before[kept])


@pytest.mark.parametrize(("threat", "hidden"), [("black-box", "white-box"), ("white-box", "black-box")])
@pytest.mark.parametrize("method", ["tight", "paper"])
def test_a_threat_model_sees_only_its_features(threat, hidden, method):
    scenario, analysis = simulated(), Analysis(threat=threat, method=method)
    runs = play_here(Game(scenario), 600)
    values = np.where(np.isin(runs.names, runs.visible_to(hidden)), runs.member[:, None], runs.values)
    clean, leaking = (run_attack(each, analysis, scenario, 0).scores for each in (runs, replace(runs, values=values)))
    assert np.array_equal(clean, leaking, equal_nan=True)


def test_finest_bit():
    found = finest_bit(np.array([1, 6, -0.75, 1 + 2.0**-52, 5e-324, 0, np.inf]))
    assert np.array_equal(found, [0, 1, -2, -52, -1074, np.nan, np.nan], equal_nan=True)


@pytest.mark.parametrize(("fault", "verdict"), [("none", "none-found"), ("float-addition", "violation")])
def test_the_float_probe_tells_rounded_from_unrounded(fault, verdict):
    assert audit(engine="simulated", options={"fault": fault}, probe="float", runs=3000).verdict == verdict


def test_the_published_runs(shared_data):
    file, budget = shared_data / "published_runs.csv", {"epsilon": 1, "delta": 0.01, "claim": "gdp"}
    runs = read_runs(file.read_bytes()).runs
    assert audit_runs(runs, Analysis(), simulated().claim(), 0, simulated()).mu_emp == pytest.approx(0.440, abs=5e-4)
    learned = [audit_runs(runs, Analysis(), simulated().claim(), seed) for seed in range(20)]
    assert np.mean([each.mu_emp for each in learned]) >= 0.39
    assert analyze(file, **budget, estimator="chi-squared").mu_emp == pytest.approx(0.2608, abs=5e-5)
    assert analyze(file, **budget).verdict == "none-found"
    assert analyze(file, **budget, probe="float").verdict == "violation"


@pytest.mark.parametrize("threat", ["hybrid", "black-box"])
def test_rare_failures_on_a_fixed_graph_are_seen(threat):
    scenario = simulated()
    runs = play_here(Game(scenario), 10_000)
    failed = runs.member & (np.arange(len(runs)) < 400)
    broken = replace(runs, errors=np.where(failed, "raised", ""), values=np.where(failed[:, None], np.nan, runs.values))
    judged = audit_runs(broken, Analysis(threat=threat), scenario.claim(), 0, scenario)
    assert (judged.verdict, judged.bound.runs) == ("violation", 10_000)


def test_a_leak_of_one_in_a_large_count_is_not_rounded_away(tmp_path):
    (file := tmp_path / "runs.csv").write_text("member,measured_x\n" + "0,100000000\n1,100000001\n" * 200)
    assert analyze(file, epsilon=1, delta=0.01).verdict == "violation"
