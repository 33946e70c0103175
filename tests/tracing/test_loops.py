"""Loops around a draw: permute-and-flip, choosing until the pick is new, counting into noise, and batches."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from audit_core import trace
from audit_core.options.groups import FitRequest
from audit_core.options.setup import set_up
from audit_core.tables.pair import Pair
from audit_core.tracer.examination import trace_pair
from audit_core.tracer.rules.first_accepted import log_odds
from tests.helpers import long_case

LABELS = ["a", "b", "c"]


def traced(fit, **settings):
    settings = {"pair": "ordinary", "runs": 0, "delta": 0} | settings
    return trace(synthesizer=fit, schema={"job": {"labels": LABELS}}, jobs=1, **settings)


def by_brute_force(chances):
    odds = np.zeros(len(chances))
    for order in permutations(range(len(chances))):
        unrefused = 1 / math.factorial(len(chances))
        for at in order:
            odds[at], unrefused = odds[at] + unrefused * chances[at], unrefused * (1 - chances[at])
    return odds


@pytest.mark.parametrize("chances", [[1, 0.5], [0.2, 1, 1, 0.01], [0.3, 0.9, 0, 1, 1e-12, 0.6]])
def test_the_odds_of_permute_and_flip_are_those_of_all_orders(chances):
    assert np.exp(log_odds(np.array(chances, dtype=float))) == pytest.approx(by_brute_force(chances), rel=1e-9, abs=0)


def flips(*, epsilon=1.0, tells_tries=False, may_refuse_all=False):
    def fit(table, rng):
        scores = np.array([0.0, len(table) % 2, 1.0])  # so that a row moves one score, whichever it is
        chances = np.exp(epsilon * (scores - scores.max() - may_refuse_all))
        tries = 0
        for winner in rng.permutation(3):
            tries += 1
            if rng.random() < chances[winner]:
                break
        return pd.DataFrame({"job": [LABELS[winner]]}), [tries * tells_tries]

    return fit


def test_permute_and_flip_costs_what_its_winner_tells():
    low, high = (by_brute_force(np.exp([-1, middle, 0])) for middle in (-1, 0))
    result = traced(flips())
    assert result.verdict == "none-found" and result.spent == pytest.approx(abs(np.log(low / high)).max())
    assert [step.rule for step in result.steps] == ["first-accepted"]


@pytest.mark.parametrize(
    "fault", [{"tells_tries": True}, long_case({"epsilon": 1.2}), long_case({"may_refuse_all": True, "epsilon": 2})]
)
def test_permute_and_flip_does_not_pass_if_it_spends_or_tells_more(fault):
    assert traced(flips(**fault), pair=None).verdict != "none-found"


def until_new(*, epsilon=0.5, tells_tries=False, most_tries=math.inf):
    def fit(table, rng):
        weights = np.exp(epsilon * np.array([len(table) % 2, 2.0, 0.0]))
        chosen, tries = [], 0
        while len(chosen) < 2 and tries < most_tries:
            pick, tries = rng.choice(3, p=weights / weights.sum()), tries + 1
            if pick not in chosen:
                chosen.append(pick)
        return pd.DataFrame({"job": [LABELS[at] for at in chosen]}), [tries * tells_tries]

    return fit


def test_choosing_until_the_pick_is_new_costs_one_choice_for_each_new_pick():
    result = traced(until_new(), pair=None)
    assert result.verdict == "none-found" and 0.5 < result.spent < 1


@pytest.mark.parametrize("fault", [{"tells_tries": True}, long_case({"most_tries": 12}), long_case({"epsilon": 1.5})])
def test_that_does_not_pass_if_old_picks_have_an_effect_or_new_ones_cost_too_much(fault):
    assert traced(until_new(**fault), pair=None).verdict != "none-found"


def counted_in(*, scale=1.0, then=lambda counts, start: counts):
    def fit(table, rng):
        counts = rng.laplace(0, scale, 3)
        start = counts.copy()
        for label in table["job"]:
            if label in LABELS:
                counts[LABELS.index(label)] += 1
        return pd.DataFrame({"count": then(counts, start)})

    return fit


@pytest.mark.parametrize(("scale", "verdict"), [(1, "none-found"), (1 / 1.01, "overspent")])
def test_counts_that_are_added_into_noise_cost_their_move(scale, verdict):
    result = traced(counted_in(scale=scale))
    assert result.verdict == verdict and result.spent == pytest.approx(1 / scale)


@pytest.mark.parametrize(
    "then",
    [
        lambda counts, start: np.r_[counts, start],
        long_case(lambda counts, start: np.subtract(counts, start, out=counts)),
        long_case(lambda counts, start: np.multiply(counts, np.round(counts - start).sum(), out=counts)),
    ],
)
def test_they_do_not_pass_if_the_noise_is_released_taken_off_or_scaled_by_the_data(then):
    assert traced(counted_in(then=then)).verdict != "none-found"


@pytest.mark.parametrize("relation", ["add-remove", long_case("replace")])
def test_batches_are_no_loop_over_the_rows_even_if_their_number_is_a_multiple_of_those(relation):
    def fit(table, rng):
        is_first = (table["job"] == "a").to_numpy()
        sums = [is_first[rng.random(len(table)) < 0.25].sum() + rng.laplace(0, 3) for _ in range(4)]
        return pd.DataFrame({"sum": sums})

    code = FitRequest(synthesizer=fit, schema={"job": {"labels": LABELS}}, delta=0, relation=relation)
    setup = set_up(code, searching=True)
    substitute = np.array([1.0]) if relation == "replace" else None
    pair = Pair.around(setup.battery.schema, np.zeros((1, 1)), np.zeros(1), "two rows", substitute=substitute)
    ledger = trace_pair(setup.subject, setup.subject.claim(relation), pair).ledger
    assert ledger.is_settled and ledger.spent == pytest.approx(4 * math.log1p(0.25 * math.expm1(1 / 3)), rel=1e-3)
