import numpy as np
import pytest

from audit_core import audit, mu_lower_bound
from audit_core.game.analysis import Analysis
from audit_core.game.bounds.claim_test import evidence_against
from audit_core.game.bounds.scores import Scores
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import finish, play_here
from audit_core.privacy.claims import Claim
from audit_core.privacy.risk import Guarantee
from audit_core.questions.audit.audit import audit_runs
from audit_core.questions.audit.studies import exposure, game_by_hand, repeats, run_counts
from audit_core.questions.audit.studies.samples import sample_table
from audit_core.questions.plan import budgets
from audit_core.tables.bins import bin_table
from audit_core.tables.own_table import open_table, own_table
from audit_core.tables.pair import worst_case
from audit_core.tables.targets import own_pair
from tests.helpers import long_case, simulated

CLAIM = Claim(kind="gdp", epsilon=1, delta=0.01)


def test_the_ablation_has_every_variant_and_independent_repeats():
    rows = finish(repeats.study(repeats.ablation_points(simulated(), 4000), 2, 0)).rows.set_index("variant")
    assert len(rows) == 18 and rows.loc["Tight method", "mu_emp"].nunique() == 2
    assert rows.loc["χ² baseline", "mu_emp"].tolist() == pytest.approx([CLAIM.mu_implied / 3**0.5] * 2, abs=0.015)
    assert np.all(rows["mu_emp"]["Clopper–Pearson"].to_numpy() < rows["mu_emp"]["Paper's default"].to_numpy())


@pytest.mark.parametrize("swept", repeats.SWEEPS)
def test_a_sweep_varies_its_setting(swept):
    points = repeats.sweep_points(simulated(order=2), Analysis(), 100, swept)
    assert len({(point.scenario, point.runs) for point in points}) == len(points) >= 6


def test_planned_runs_deliver():
    rng, mu = np.random.default_rng(0), CLAIM.mu_implied
    each = run_counts.runs_for_tightness(simulated(), Analysis(), 0, share=0.8).runs // 2
    typical = np.median([mu_lower_bound(rng.normal(size=each), rng.normal(mu, size=each)) for _ in range(400)])
    assert typical / mu == pytest.approx(0.8, abs=0.03)
    each = run_counts.runs_to_catch(simulated(), Analysis(), 0, noise_share=0.6).runs // 2
    caught = [
        evidence_against(Scores.of(rng.normal(size=each), rng.normal(mu / 0.6, size=each)), CLAIM) for _ in range(300)
    ]
    assert 0.73 < np.mean(list(map(bool, caught))) < 0.92


def test_the_epsilon_for_an_accuracy_gives_that_accuracy():
    largest = budgets.epsilons_for_accuracy(accuracy=0.6, delta=0.01)
    for kind, epsilon in (("gdp", largest.fixed_graph), ("zcdp", largest.whole), ("approx", largest.anything)):
        assert Guarantee.of(Claim(kind=kind, epsilon=epsilon, delta=0.01)).accuracy == pytest.approx(0.6, abs=2e-4)
    assert set(vars(budgets.epsilons_for_accuracy(accuracy=0.52, delta=0.1)).values()) == {None}


def test_the_best_guesses_score_what_theory_says():
    scenario = simulated(epsilon=3)
    tally = game_by_hand.score(scenario, 0, [True] * 600)
    assert tally.best / 600 == pytest.approx(Guarantee.of(scenario.claim()).accuracy, abs=0.06)
    assert tally.yours / 600 == pytest.approx(0.5, abs=0.07)


def test_planned_runs_heed_the_threat_model_and_the_method():
    black_box = Analysis(threat="black-box")
    count = run_counts.runs_for_tightness(simulated(), black_box, 0, share=0.95)
    reached = audit(engine="simulated", threat="black-box", runs=200_000).mu_emp / 0.449
    assert count.runs is None and count.seen == pytest.approx(reached, abs=0.03)
    assert run_counts.runs_to_catch(simulated(), black_box, 0, noise_share=0.95).runs is None
    assert run_counts.runs_for_tightness(simulated(), Analysis(method="paper"), 0, share=0.99).is_floor
    runs = run_counts.runs_for_tightness(simulated(), Analysis(method="paper"), 0, share=0.85).runs
    typical = np.median([audit(engine="simulated", method="paper", runs=runs, seed=seed).mu_emp for seed in range(15)])
    assert typical / CLAIM.mu_implied == pytest.approx(0.85, abs=0.07)


@pytest.mark.parametrize(
    ("method", "threat", "out_size", "noise"),
    [
        ("paper", "hybrid", 10, 0.5),
        ("tight", "black-box", 100, 0.3),
        pytest.param("tight", "hybrid", 10, 0.5, marks=pytest.mark.long),
        pytest.param("tight", "white-box", 10, 0.67, marks=pytest.mark.long),
        pytest.param("paper", "white-box", 10, 0.3, marks=pytest.mark.long),
        pytest.param("paper", "black-box", 10, 0.3, marks=pytest.mark.long),
    ],
)
def test_the_planned_runs_catch_the_fault_8_times_in_10(method, threat, out_size, noise):
    claimed, analysis = simulated(pair=worst_case(out_size=out_size)), Analysis(method=method, threat=threat)
    runs, caught = run_counts.runs_to_catch(claimed, analysis, 0, noise_share=noise).runs, 0
    for seed in range(60):
        played = play_here(Game(run_counts.with_less_noise(claimed, noise), seed), runs)
        caught += audit_runs(played, analysis, claimed.claim(), 0, claimed).verdict == "violation"
    assert caught >= 40  # at 8 in 10, fewer than 40 of 60 has a chance of 0.5%


def test_the_largest_safe_epsilon_is_never_rounded_up():
    assert [budgets.rounded_down(value) for value in (1.1483, 0.3, 99.99, 1.67e-16)] == [1.14, 0.3, 99.9, 0]
    assert budgets.epsilons_for_accuracy(accuracy=0.55, delta=0.1).anything == 0


def binned_sample():
    return bin_table(own_table(open_table(sample_table()), ["age", "work", "owns home"]), 3)


def test_exposure_agrees_with_a_game_on_that_row():
    table, settings = binned_sample(), {"order": 2, "synthetic_rows": 100}
    found = finish(exposure.exposures(simulated(pair=own_pair(table, 1), **settings), 0)).rows
    for each in (found.iloc[0], found.iloc[-1]):
        scenario = simulated(pair=own_pair(table, int(each["row"])), **settings)
        played = audit_runs(
            play_here(Game(scenario), 60_000), Analysis(threat="black-box"), scenario.claim(), 0, scenario
        )
        assert played.mu_emp == pytest.approx(each["mu"], abs=0.06)
    assert found["mu"].iloc[0] > found["mu"].iloc[-1] + 0.05


@pytest.mark.parametrize(
    ("generator", "threat", "method", "noise"),
    [
        ("mst", "hybrid", "tight", 0.5),
        long_case("aim", "white-box", "tight", 0.6),
        long_case("mst", "black-box", "tight", 0.3),
        long_case("mst", "hybrid", "paper", 0.5),
    ],
)
def test_the_planned_runs_catch_a_fault_in_the_whole_algorithm_too(generator, threat, method, noise):
    claimed, analysis = simulated(graph="adaptive", generator=generator), Analysis(method=method, threat=threat)
    runs = run_counts.runs_to_catch(claimed, analysis, 0, noise_share=noise).runs
    games = (play_here(Game(run_counts.with_less_noise(claimed, noise), seed), runs) for seed in range(20))
    caught = sum(audit_runs(played, analysis, claimed.claim(), 0, claimed).verdict == "violation" for played in games)
    assert caught >= 13  # of 20, which a chance of 0.8 misses three times in a hundred
    assert runs > run_counts.runs_to_catch(simulated(), Analysis(), 0, noise_share=noise).runs


def test_a_fault_that_the_whole_algorithm_hides_is_out_of_reach():
    claimed = simulated(graph="adaptive")
    assert run_counts.runs_to_catch(claimed, Analysis(), 0, noise_share=0.8).runs is None
    played = play_here(Game(run_counts.with_less_noise(claimed, 0.8), 0), 20_000)
    assert audit_runs(played, Analysis(), claimed.claim(), 0, claimed).verdict != "violation"
