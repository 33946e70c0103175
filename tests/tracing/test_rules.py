"""Each Rule against a closed form, an integral or another library, and random programs made of their steps."""

import json
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution as pld
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from audit_core.options.groups import SubjectOptions
from audit_core.privacy.claims import Claim
from audit_core.subjects.registry import build_subject
from audit_core.tables.battery import Battery
from audit_core.tables.schema import Schema
from audit_core.tracer.charges import charge, composition
from audit_core.tracer.examination import Task, examine
from audit_core.tracer.ledger import Standing
from audit_core.tracer.rules.noise_law import are_independent, fitted_law
from audit_core.tracer.traceable import Traceable
from tests.helpers import long_case
from tests.tracing.corpus import FOLDER
from tests.tracing.steps_of_known_cost import QUERIES, RATE, THRESHOLD

pytestmark = pytest.mark.xdist_group("rules")


@cache
def code():
    return Traceable.of(build_subject(SubjectOptions(mechanism=f"{FOLDER / 'steps_of_known_cost.py'}:program")))


def examined(*steps, epsilon=1.0, delta=0.0, relation="add-remove", everywhere=False):
    """On ten codes of 0, and a target of 3."""
    pair = Battery(Schema.of_codes({json.dumps(steps): 4}), relation).paper()[0]
    claim = Claim(kind="approx", epsilon=epsilon, delta=delta, relation=relation)
    result = examine(
        Task(code=code(), claim=claim, pair=pair, pair_kind="", seed=[0], is_first=False, tries_rare_paths=everywhere)
    )
    assert result.is_judged and result.failure is None
    standings = {finding.standing for finding in result.findings}
    verdict = "overspent" if Standing.FINDING in standings else "lead" if Standing.LEAD in standings else "within"
    return verdict, result.ledger


def both_ways(with_target, without):
    ratios = np.log(with_target) - np.log(without)
    return ratios.max(), -ratios.min()


def first_to_pass(chances):
    return np.append(chances, 1) * np.cumprod([1, *(1 - np.array(chances))])


def compared(epsilon):
    return both_ways(*(first_to_pass([stats.laplace.sf((THRESHOLD - top) * epsilon)] * QUERIES) for top in (1, 0)))


def sparse_vector(epsilon):
    def chances(top, noise):
        queries = (-1) ** np.arange(QUERIES) * top
        given = first_to_pass(stats.laplace.sf(THRESHOLD + noise - queries, scale=4 / epsilon))
        return given * stats.laplace.pdf(noise, scale=2 / epsilon)

    noise = np.linspace(-80 / epsilon, 80 / epsilon, 2001)
    return both_ways(*(integrate.simpson([chances(top, each) for each in noise], x=noise, axis=0) for top in (1, 0)))


def quantile(epsilon):
    points = np.arange(-0.5, 5)
    tables = ([0] * 10 + [3], [0] * 10)
    weights = [np.exp(-epsilon * abs(np.searchsorted(table, points) - len(table) / 2)) for table in tables]
    return both_ways(*(each / each.sum() for each in weights))


# The greatest loss with the target against without it, and the reverse.
LOSSES = {
    **dict.fromkeys(("plain", "dropped", "mixed", "projected"), lambda epsilon: (epsilon, epsilon)),
    "sampled": lambda epsilon: (math.log1p(RATE * math.expm1(epsilon)), -math.log1p(RATE * math.expm1(-epsilon))),
    "compared": compared,
    "sparse_vector": sparse_vector,
    "quantile": quantile,
}


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        *(("dropped", "unseen"), ("mixed", "mixed"), ("projected", "held"), ("sampled", "sampling")),
        *(("compared", "comparisons"), ("sparse_vector", "comparisons"), ("quantile", "intervals")),
    ],
)
def test_a_step_passes_at_its_true_loss_and_is_accused_one_percent_below(step, rule):
    loss = max(LOSSES[step](0.8))
    verdict, ledger = examined([step, 0.8], epsilon=loss)
    assert (verdict, ledger.spent) == ("within", pytest.approx(1, abs=1e-3))
    assert {each.rule for each in ledger.steps if each.share} == {rule}
    verdict, ledger = examined([step, 0.8], epsilon=loss / 1.01)
    assert (verdict, ledger.spent_at_least) == ("overspent", pytest.approx(1.01, abs=1e-3))


def check_program(steps, share):
    loss = np.sum([LOSSES[step](epsilon) for step, epsilon in steps], axis=0).max()
    verdict, ledger = examined(*steps, epsilon=loss / share, everywhere=True)
    assert verdict != ("overspent" if share < 1 else "within")
    if verdict != "lead":
        assert ledger.spent_at_least - 1e-3 <= share <= ledger.spent + 1e-3


PROGRAMS = {
    "steps": st.lists(
        st.tuples(st.sampled_from(sorted(LOSSES)), st.sampled_from([0.2, 0.7, 1.5])),
        min_size=2,
        max_size=3,
        unique_by=lambda step: step[0],
    ),
    "share": st.sampled_from([0.6, 0.99, 1.02, 1.5]),
}


@pytest.mark.parametrize("programs", [8, pytest.param(200, marks=pytest.mark.long)])
def test_the_true_loss_of_a_random_program_lies_within_its_ledger(programs):
    settings(max_examples=programs, phases=[Phase.generate])(given(**PROGRAMS)(check_program))()


@pytest.mark.parametrize("step", ["sampled_twice", "sampled_and_compared"])
def test_sampling_that_gets_no_credit_accuses_nobody(step):
    inner = max(compared(2)) if step == "sampled_and_compared" else 2  # both take the target at RATE
    assert examined([step, 2], epsilon=math.log1p(RATE * math.expm1(inner)))[0] != "overspent"


@pytest.mark.parametrize(
    ("step", "settings"),
    [
        (["sampled_in_the_open", 2], {"epsilon": LOSSES["sampled"](2)[0], "relation": "replace"}),
        (["keys_with_two_noises", 1], {"delta": 1e-6}),
        (["clipped", 0.1, math.log1p(math.expm1(0.1) / 2e-6)], {"epsilon": 0.1, "delta": 1e-6}),  # as if redrawn
    ],
)
def test_what_only_looks_like_a_rules_case_does_not_pass(step, settings):
    assert examined(step, **settings)[0] != "within"


@pytest.mark.parametrize(("epsilon", "verdict"), [(1, "within"), (1.01, "overspent")])
def test_randomised_response(epsilon, verdict):
    found, ledger = examined(["answered", epsilon], relation="replace")
    assert (found, ledger.spent) == (verdict, pytest.approx(epsilon))


@pytest.mark.parametrize(("chance", "verdict"), [(1e-6, "within"), (1.01e-6, "overspent")])
def test_the_targets_own_key_is_charged_to_delta(chance, verdict):
    assert examined(["keys", 1, chance], delta=1e-6)[0] == verdict


@pytest.mark.parametrize(("chance", "passes"), [(1e-6, True), (1.01e-6, False)])
def test_a_test_that_fails_is_charged_to_delta(chance, passes):
    pair = Battery(Schema.of_codes({json.dumps([["tested", 1, chance]]): 4}), "add-remove").paper()[0]
    claim = Claim(kind="approx", epsilon=1, delta=1e-6)
    task = Task(code=code(), claim=claim, pair=pair, pair_kind="", seed=[0], tries_rare_paths=True, is_first=False)
    assert (not examine(task).findings) == passes


@pytest.mark.parametrize(
    ("step", "delta", "verdict"),
    [
        (["hand_made", 1], 0, "within"),
        long_case(["hand_made", 1.1], 0, "overspent"),
        (["hand_made", 1, 11], 1e-6, "overspent"),  # samples never reach that far
        long_case(["hand_made", 1, math.log1p(math.expm1(1) / 2e-6)], 1e-6, "within"),
    ],
)
def test_a_sampler_of_the_codes_own_is_measured(step, delta, verdict):
    found, ledger = examined(step, delta=delta)
    assert found == verdict and 1 < ledger.tolerance < 1.07
    assert verdict == "overspent" or ledger.spent <= 1 <= ledger.spent * ledger.tolerance


@pytest.mark.parametrize(
    ("family", "scale", "draw"),
    [
        ("laplace", 2, lambda rng, size: rng.laplace(0, 2, size)),
        ("laplace", 2, lambda rng, size: stats.dlaplace.rvs(0.5, size=size, random_state=rng)),
        ("gaussian", 3, lambda rng, size: rng.normal(0, 3, size).round()),
    ],
)
def test_the_measured_scales_hold_the_true_one(family, scale, draw):
    for seed in range(5):
        law = fitted_law(draw(np.random.default_rng(seed), 16_000).astype(float), np.empty(0))
        assert (law.family, law.reach) == (family, None)
        assert law.scales[0] <= scale <= law.scales[1] < 1.11 * law.scales[0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.uniform(-3, 3, size) + 1,
        lambda rng, size: rng.logistic(0, 1, size),
        lambda rng, size: rng.laplace(0, 2, size).astype(int),
        lambda rng, size: np.clip(rng.laplace(0, 2, size), -3, 3),
    ],
)
def test_another_law_is_not_taken_for_one_of_them(draw):
    assert fitted_law(draw(np.random.default_rng(0), 16_000).astype(float), np.empty(0)) is None


def test_values_that_share_a_part_of_their_noise_are_not_independent():
    rng = np.random.default_rng(0)
    own = rng.normal(size=(200, 6))
    assert are_independent(own) and not are_independent(own + rng.normal(size=(200, 1)))


@pytest.mark.parametrize("times", [1, 20])
def test_sampled_laplace_noise_costs_what_dp_accounting_says(times):
    one = charge.laplace(np.array([1.0]), np.array([0.5]))
    charges = [replace(one, batch=turn, rate=0.1) for turn in range(times)]
    reference = pld.from_laplace_mechanism(0.5, sampling_prob=0.1).self_compose(times).get_epsilon_for_delta(1e-3)
    claim = Claim(kind="approx", epsilon=reference / 1.01, delta=1e-3)
    least, most = composition.spent_at_least(charges, claim), composition.spent(charges, claim)
    assert 1.001 < least <= most == pytest.approx(1.01, abs=2e-3)
