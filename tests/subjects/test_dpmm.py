import numpy as np
import pytest
from dpmm.models import mst
from dpmm.models.base.mbi import FactoredInference
from dpmm.models.base.mechanisms import mechanism as dpmm_mechanism
from scipy import stats

from audit_core import InputError, audit
from audit_core.game.observe.observer import Observer
from audit_core.subjects.libraries.dpmm import subject as adapter
from tests.helpers import scenario as dpmm_scenario

RNG = np.random.default_rng


def observed(scenario, count):
    return Observer(scenario).observe(scenario.player.release(1, count, RNG(0)), 1)


@pytest.mark.parametrize(("generator", "order"), [("mst", 1), ("aim", 2)])
def test_every_noise_value_is_dpmms_and_used_once(monkeypatch, generator, order):
    scenario = dpmm_scenario(generator=generator, order=order)
    graph, engine = scenario.known_graph, scenario.player
    engine.release(1, 1, RNG(0))
    drawn, real = [], dpmm_mechanism.gaussian_noise

    def recorded(sigma, size):
        assert sigma == pytest.approx(scenario.subject.due_sigma(graph), rel=1e-9)
        drawn.append(real(sigma, size))
        return drawn[-1]

    monkeypatch.setattr(dpmm_mechanism, "gaussian_noise", recorded)
    batch = engine.release(1, 30, RNG(0))
    counts = np.concatenate([graph.count(scenario.pair.codes(1), clique) for clique in graph.cliques])
    released = np.hstack([values.reshape(30, -1) for values in batch.measured.values()])
    assert np.array_equal(released, counts + np.concatenate(drawn).reshape(30, -1))
    assert len(np.unique(np.concatenate(drawn))) == released.size


def test_breaking_dpmms_calibration_moves_mu_emp(monkeypatch):
    honest = audit(runs=2000, jobs=1)
    assert 0.15 < honest.mu_emp < 0.65 and honest.engine == "dpmm"
    monkeypatch.setattr(dpmm_mechanism, "cdp_rho", lambda epsilon, delta: 9 * 0.1034)
    broken = audit(runs=2000, jobs=1, fresh=True)
    assert 1.0 < broken.mu_emp < 1.6 and broken.verdict == "violation"


def test_a_noise_scale_that_depends_on_the_data_is_caught(monkeypatch):
    real = dpmm_mechanism.Mechanism.fit

    def careless(self, df, *arguments, **settings):
        real(self, df, *arguments, **settings)
        self.sigma *= 5 ** (len(df) % 2)

    monkeypatch.setattr(dpmm_mechanism.Mechanism, "fit", careless)
    assert audit(runs=1000, jobs=1).verdict == "violation"


def test_stock_runs_untouched_after_the_shortcuts(monkeypatch):
    steps, real = [], FactoredInference.mirror_descent

    def counted(self, *arguments, **settings):
        steps.append(self.iters)
        self.iters = 2  # only the test's patience
        return real(self, *arguments, **settings)

    monkeypatch.setattr(FactoredInference, "mirror_descent", counted)
    dpmm_scenario(graph="adaptive").player.release(0, 1, RNG(0))
    assert steps == []
    (release,) = dpmm_scenario(engine="dpmm-stock", graph="adaptive").player.release(0, 1, RNG(0))
    assert steps == [2500, 5000] and len(dict(release.rows)["A"]) == 50
    assert mst.FactoredInference is FactoredInference


def test_a_stock_audit_on_a_fixed_graph_has_the_fast_engines_features():
    stock = dpmm_scenario(engine="dpmm-stock", order=2, options=(("n_iters", 3),))
    ours, theirs = (observed(s, 1) for s in (dpmm_scenario(order=2), stock))
    assert ours.names == theirs.names
    assert theirs.columns(theirs.visible_to("black-box")).sum() == 50


@pytest.mark.parametrize(("generator", "compress"), [("mst", False), ("mst", True), ("aim", False), ("aim", True)])
def test_adaptive_runs_show_their_graph(generator, compress):
    scenario = dpmm_scenario(graph="adaptive", generator=generator, epsilon=8, options=(("compress", compress),))
    runs = observed(scenario, 6)
    assert not runs.failed.any()
    assert any(name.startswith("measured_selected_") for name in runs.visible_to("white-box"))
    assert np.isfinite(runs.columns(["measured_log_likelihood_ratio"])).all()
    assert scenario.claim().kind == "zcdp"


def test_full_mst_keeps_its_claim_and_says_what_stood_in():
    result = audit(graph="adaptive", runs=100, jobs=1)
    assert result.verdict == "none-found"
    assert "inference: ours stood in" in str(result)


@pytest.mark.long
def test_aim_with_one_round_is_a_violation():
    """Five columns spend 4.5 ρ, which at this ε takes hundreds of runs to show instead of thousands."""
    result = audit(graph="adaptive", generator="aim", options={"rounds": 1}, columns=5, epsilon=3, runs=700, jobs=1)
    assert result.verdict == "violation" and result.to_dict()["claim"] == "zcdp"


def test_the_likelihood_ratio_sees_all_that_aim_overspends():
    scenario = dpmm_scenario(graph="adaptive", generator="aim", options=(("rounds", 1),))
    ratios = observed(scenario, 300).columns(["measured_log_likelihood_ratio"])
    spent = np.var(ratios, ddof=1) / 2  # a Gaussian log-likelihood ratio has variance μ² = 2ρ
    low, high = stats.chi2.ppf([1e-6, 1 - 1e-6], 299) / 299
    assert low < spent / (2.7 * scenario.claim().rho) < high


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"rounds": 1}, "generator": "aim"}, "need graph adaptive"),
        ({"options": {"rounds": 0}, "generator": "aim", "graph": "adaptive"}, "rounds must be a whole number"),
        ({"options": {"epsilon": 9}, "graph": "adaptive"}, "no option 'epsilon'"),
        ({"generator": "aim", "graph": "adaptive", "columns": 1}, "at least 2 columns"),
        ({"engine": "simulated", "graph": "adaptive", "columns": 1}, "at least 2 columns"),
        ({"generator": "aim", "order": 2, "columns": 20}, "the limit is 4,096"),
    ],
)
def test_bad_settings_are_refused_before_playing(settings, message):
    with pytest.raises(InputError, match=message):
        audit(**settings)


def test_without_dpmm_its_engines_say_why(monkeypatch):
    monkeypatch.setattr(adapter, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"Python 3\.11 only"):
        audit()
    assert audit(engine="simulated", runs=200).runs == 200
