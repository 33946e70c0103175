import math
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import ndtri
from scipy.stats import hypergeom, nchypergeom_fisher

from audit_core.game.bounds import one_run
from audit_core.game.bounds.one_run import Guesses, Sizes
from audit_core.privacy.claims import ADD_REMOVE, REPLACE, Claim
from audit_core.privacy.conversions import epsilon_from_mu


def worst_chances(sizes, count, epsilon, delta, relation):
    """For each number of hits, the greatest chance that any DP mechanism gives it: a linear program over all tables."""
    records = range(sizes.members + sizes.others)
    lengths = [sizes.members] if relation == REPLACE else range(len(records) + 1)
    tables = [set(table) for length in lengths for table in combinations(records, length)]
    outputs = [set(guess) for guess in combinations(records, count)]
    apart = 2 if relation == REPLACE else 1
    edges = [(a, b) for a, one in enumerate(tables) for b, other in enumerate(tables) if len(one ^ other) == apart]
    flow = np.zeros((len(edges), len(tables)))
    for edge, (a, b) in enumerate(edges):
        flow[edge, [a, b]] = 1, -math.exp(epsilon)
    # The unknowns: each output's chance on each table, and on each edge the part of it that δ pays for.
    each, summed = np.eye(len(outputs)), np.ones((1, len(outputs)))
    paid = np.kron(np.eye(len(edges)), summed)
    unpaid = np.zeros((len(edges), len(tables) * len(outputs)))
    limits = np.block([[np.kron(flow, each), -np.eye(paid.shape[1])], [unpaid, paid]])
    most = np.append(np.zeros(paid.shape[1]), np.full(len(edges), delta))
    totals = np.hstack([np.kron(np.eye(len(tables)), summed), np.zeros((len(tables), paid.shape[1]))])
    for hits in range(1, min(count, sizes.members) + 1):
        wins = [len(table) == sizes.members and len(table & guess) >= hits for table in tables for guess in outputs]
        gain = np.append(wins, np.zeros(paid.shape[1])) / math.comb(len(records), sizes.members)
        yield hits, -linprog(-gain, limits, most, totals, np.ones(len(tables))).fun


@pytest.mark.parametrize("relation", [ADD_REMOVE, REPLACE])
@pytest.mark.parametrize(
    ("sizes", "count", "delta"), [(Sizes(2, 3), 2, 0), (Sizes(2, 3), 2, 0.02), (Sizes(1, 4), 1, 0.01)]
)
def test_no_mechanism_beats_the_bound_and_under_replace_one_meets_it(sizes, count, delta, relation):
    for hits, worst in worst_chances(sizes, count, 0.3, delta, relation):
        bound = one_run.chance_of(sizes, count, hits, epsilon=0.3, delta=delta, relation=relation)
        assert worst <= bound + 1e-7
    assert bound < 0.6
    if relation == REPLACE:
        assert bound == pytest.approx(worst, abs=1e-6)


def test_replace_gives_fishers_tail_and_no_leak_at_least_the_hypergeometric_one():
    sizes = Sizes(300, 100)
    exact = nchypergeom_fisher.sf(74, 400, 300, 80, math.e)
    assert one_run.chance_of(sizes, 80, 75, epsilon=1, delta=0, relation=REPLACE) == pytest.approx(exact)
    blind = hypergeom.sf(74, 400, 300, 80)
    assert blind <= one_run.chance_of(sizes, 80, 75, epsilon=0, delta=0, relation=ADD_REMOVE) < 0.01


@pytest.mark.parametrize("relation", [ADD_REMOVE, REPLACE])
@pytest.mark.parametrize("count", [50, 5000, 50_000])
def test_delta_may_spill_members_even_where_the_tail_underflows(count, relation):
    spilled = 1e-6 * 50_000 / count  # naming so many members with this chance is (0, δ)-DP
    bound = one_run.chance_of(Sizes(50_000, 50_000), count, count, epsilon=0.1, delta=1e-6, relation=relation)
    assert spilled * (1 - 1e-9) <= bound < 2 * spilled


@pytest.mark.parametrize("sizes", [Sizes(1, 1), Sizes(2980, 2980), Sizes(90_000, 10_000)])
@pytest.mark.parametrize("delta", [0, 1e-6, 0.1])
def test_the_planned_tests_share_the_level(sizes, delta):
    planned = one_run.planned_tests(sizes, delta, 0.001)
    assert sum(planned.values()) == pytest.approx(0.001) and max(planned) == sizes.members


@pytest.mark.parametrize(
    ("mu", "steinke", "mahloujifar"), [(1, 1.13346, 2.164749), (2, 2.311945, 4.7218075), (4, 4.395568, 9.133752)]
)
def test_the_published_values_are_beaten_under_their_own_assumptions(mu, steinke, mahloujifar):
    quantiles = ndtri((np.arange(10_000) + 0.5) / 10_000)
    ranked, sizes = np.argsort(-np.append(quantiles + mu, quantiles)) < 10_000, Sizes(10_000, 10_000, by_coins=True)
    free = one_run.epsilon_lower_bound(sizes, one_run.guesses_of(ranked, 1e-6, 0.05), delta=1e-6, relation=ADD_REMOVE)
    gaussian = one_run.mu_lower_bound(sizes, one_run.guesses_of(ranked, 0, 0.05), relation=ADD_REMOVE)
    assert steinke < free and mahloujifar < epsilon_from_mu(mu=gaussian, delta=1e-6) and gaussian < mu


@pytest.mark.parametrize("sizes", [Sizes(500, 500), Sizes(800, 200)])
def test_randomised_response_is_covered_and_more_than_it_is_refuted(sizes):
    rng, claim = np.random.default_rng(0), Claim(kind="approx", epsilon=1, delta=1e-6)

    def refuted(epsilon):
        is_member = rng.permutation(1000) < sizes.members
        told = is_member == (rng.random(1000) < 1 / (1 + math.exp(-epsilon)))
        hits = int(is_member[np.argsort(~told, kind="stable")][:400].sum())
        return one_run.refutes(claim, sizes, Guesses(400, hits, 0.1))

    assert np.mean([refuted(1) for _ in range(500)]) <= 0.1
    assert np.mean([refuted(2.2) for _ in range(50)]) > 0.8


@pytest.mark.parametrize(("relation", "shift"), [(ADD_REMOVE, 1), (REPLACE, 0.5**0.5)])
def test_gaussian_noise_is_covered(relation, shift):
    rng, claim = np.random.default_rng(0), Claim(kind="gdp", epsilon=4, delta=1e-6, relation=relation)

    def refuted(times):
        is_member = rng.permutation(1000) < 400
        ranked = is_member[np.argsort(-rng.normal(times * shift * claim.mu_implied * is_member))]
        return one_run.refutes(claim, Sizes(400, 600), Guesses(100, int(ranked[:100].sum()), 0.1))

    assert np.mean([refuted(1) for _ in range(100)]) <= 0.1
    assert np.mean([refuted(5) for _ in range(10)]) > 0.8
