"""What a result says that it would have caught is caught, when that leak is really played."""

import numpy as np
import pytest

from audit_core import InputError, audit, hunt
from audit_core.game.bounds.claim_test import evidence_against
from audit_core.game.bounds.reach import Reach
from audit_core.game.bounds.scores import Scores
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim

CLAIMS = [
    Claim(kind="gdp", epsilon=1, delta=0.01),
    Claim(kind="approx", epsilon=0.5, delta=1e-6),
    Claim(kind="approx", epsilon=1, delta=0),
]


def leaky_scores(claim, multiple, duels, rng):
    if not claim.delta:
        return rng.laplace(0, 1, duels), rng.laplace(multiple * claim.epsilon, 1, duels)
    mu = multiple * claim.mu_implied
    if claim.kind == "approx":
        mu = conversions.mu_from_budget(epsilon=multiple * claim.epsilon, delta=claim.delta)
    return rng.normal(0, 1, duels), rng.normal(mu, 1, duels)


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_fixed_test_catches_its_multiple_and_not_half_of_the_excess(claim):
    rng, multiple = np.random.default_rng(0), Reach(claim, 0.001, is_sequential=False).multiple(400)

    def caught(times):
        scores = (Scores.of(*leaky_scores(claim, times, 400, rng)) for _ in range(100))
        return np.mean([bool(evidence_against(each, claim)) for each in scores])

    assert caught(multiple) > 0.68 and caught((1 + multiple) / 2) < 0.5


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_sequential_test_catches_its_multiple(claim):
    rng, multiple, caught = np.random.default_rng(0), Reach(claim, 0.001, is_sequential=True).multiple(400), 0
    for _ in range(20):
        test = SequentialTest(claim, 0.001)
        test.update(*(side[:, np.newaxis] for side in leaky_scores(claim, multiple, 400, rng)))
        caught += bool(test.decided_at)
    assert caught >= 12


def test_too_few_runs_are_no_pass_and_the_runs_that_are_named_are_enough():
    weak = audit(engine="simulated", runs=200, must_catch=1.2)
    assert weak.verdict == "inconclusive" and weak.would_catch > 2 and "--must-catch 1.2" in weak.to_dict()["command"]
    needed = int(str(weak).split("That takes about ")[1].split()[0].replace(",", ""))
    assert audit(engine="simulated", runs=needed, must_catch=1.2).verdict == "none-found"
    assert audit(engine="simulated", runs=needed * 8 // 20 * 2, must_catch=1.2).verdict == "inconclusive"
    assert (
        audit(engine="simulated", options={"fault": "unsplit-budget"}, runs=2000, must_catch=1.2).verdict == "violation"
    )
    with pytest.raises(InputError, match="must-catch"):
        audit(engine="simulated", must_catch=0.9)


def test_a_hunt_plays_on_for_what_it_must_catch():
    settings = {"engine": "simulated", "pair": "paper", "jobs": 1}
    assert hunt(**settings, runs=400, must_catch=1.5).verdict == "inconclusive"
    result = hunt(**settings, must_catch=1.25)
    assert result.verdict == "none-found" and result.would_catch <= 1.25 and result.runs > 10_000


def test_a_pass_opens_with_what_it_would_have_caught_and_shows_no_zero():
    text = str(audit(engine="simulated", epsilon=0.01, runs=200))
    assert text.startswith("No violation found (none-found). These runs would have caught") and "0.0000" not in text
