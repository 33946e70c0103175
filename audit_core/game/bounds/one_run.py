"""Bounds from one release, where each record of a random split is one guess. docs/checking.md has the proof.

An attack ranks all records without knowing which were trained on, and calls its top ones members. The guesses depend
on each other, so their hits are not binomial. But changing one record's membership changes the hits by one, and DP
limits how much likelier that makes the release. This ties the chance of v hits to that of v − 1, and so bounds the
tail. The idea is that of Mahloujifar, Melis and Chaudhuri (2024), who have a coin for each record. Here the split has
fixed sizes, and the bound is in closed form.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, expit, gammaln, log_expit, logsumexp, ndtr, ndtri

from audit_core.arrays import Bools, Floats, Ints
from audit_core.privacy.claims import REPLACE, Claim

_FEWEST_GUESSES = 8
_ROOM_BESIDE_DELTA = 1.5  # a test is tried only if its level is this many times what δ alone takes of it
_TILTS = np.geomspace(0.004, 6, 32)  # each gives a valid bound, so the least is taken at no cost
_UNDERFLOW = -600.0  # the log of a chance below which a tail is not computed, but bounded
_PRECISION = 1e-4  # of ε and of μ
_BEYOND_REACH = 32.0  # no number of records that can be read could refute such an ε or μ


@dataclass(frozen=True)
class Sizes:
    """How many records were trained on, and how many were held out.

    `by_coins` is the setting of the published bounds: each record had a coin of its own, and these are the expected
    sizes. Files cannot show that, so a check never assumes it.
    """

    members: int
    others: int
    by_coins: bool = False


@dataclass(frozen=True)
class Guesses:
    """One test: an attack's top `count` records hold `hits` members. It may raise a false alarm with chance `level`."""

    count: int
    hits: int
    level: float


def planned_tests(sizes: Sizes, delta: float, level: float) -> dict[int, float]:
    """The numbers of guesses to try, each with its part of `level`. They depend on no score and no membership.

    δ alone explains k hits with chance δ · members / k. So small numbers get more of the level, and those that δ
    would explain anyway get none.
    """
    steps = max(0, math.floor(2 * math.log2(sizes.members / _FEWEST_GUESSES)))
    counts = np.unique(np.round(sizes.members / np.sqrt(2) ** np.arange(steps + 1)))
    while True:
        levels = level * counts**-0.5 / np.sum(counts**-0.5)
        if len(counts) == 1 or levels[0] >= _ROOM_BESIDE_DELTA * delta * sizes.members / counts[0]:
            return dict(zip(map(int, counts), levels.tolist(), strict=True))
        counts = counts[1:]


def guesses_of(ranked: Bools, delta: float, level: float) -> list[Guesses]:
    """The planned tests of one attack. `ranked` says whether each record is a member, from the top score down."""
    hits = np.cumsum(ranked)
    sizes = Sizes(int(hits[-1]), len(ranked) - int(hits[-1]))
    return [Guesses(count, int(hits[count - 1]), part) for count, part in planned_tests(sizes, delta, level).items()]


def _log_choose(total: int, chosen: Ints | int) -> Floats:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)


def _binomial_tail(least: int, trials: int, log_odds: Floats) -> tuple[Floats, Floats]:
    """The chance of at least `least` successes, and that as a multiple of the chance of exactly so many."""
    log_exactly = _log_choose(trials, least) + least * log_expit(log_odds) + (trials - least) * log_expit(-log_odds)
    tail = bdtr(trials - least, trials, expit(-log_odds))
    # Far out both chances underflow. Each term is then at most `step` times the last, which bounds their sum.
    step = np.exp(log_odds) * (trials - least) / (least + 1)
    with np.errstate(divide="ignore"):
        geometric = 1 / np.maximum(1 - step, 0)
    return tail, np.where(log_exactly > _UNDERFLOW, tail / np.exp(np.maximum(log_exactly, _UNDERFLOW)), geometric)


@lru_cache(maxsize=64)
def ways_to_hit(sizes: Sizes, count: int) -> tuple[Ints, Floats]:
    """The possible numbers of members among `count` records, and the log of the number of ways to have each."""
    hits = np.arange(max(0, count - sizes.others), min(count, sizes.members) + 1)
    return hits, _log_choose(sizes.members, hits) + _log_choose(sizes.others, count - hits)


def _chance_if_replaced(sizes: Sizes, count: int, hits: int, epsilon: float, delta: float) -> float:
    """Exchanging a member with a held-out record is one replacement. It leads to Fisher's noncentral distribution."""
    possible, log_ways = ways_to_hit(sizes, count)
    if hits <= possible[0]:
        return 1.0
    log_weights, at = log_ways + epsilon * possible, hits - possible[0]
    log_tail = logsumexp(log_weights[at:])
    tail = math.exp(log_tail - logsumexp(log_weights))
    if tail > 0.5:
        return 1.0
    exchanges_that_lose_a_hit = hits * (sizes.others - count + hits) / (sizes.members * sizes.others)
    return tail + delta * (1 - tail) * math.exp(log_tail - log_weights[at]) / exchanges_that_lose_a_hit


@lru_cache(maxsize=16)
def _coins(sizes: Sizes) -> tuple[Floats, Floats]:
    """Coins that may stand in for the split: their log odds of training, and the factor that each costs in chance.

    Under add-remove, no neighbour of a table has its size, and an exchange would cost 2ε. So the bound is taken for
    coins that are tilted towards training, given that they choose no more records than the real split did. It is then
    divided by the chance that they choose exactly as many.
    """
    even = math.log(sizes.members / sizes.others)
    if sizes.by_coins:
        return np.array([even]), np.ones(1)
    return even + _TILTS, _binomial_tail(sizes.others, sizes.members + sizes.others, -even - _TILTS)[1]


def _chance_if_added(sizes: Sizes, count: int, hits: int, epsilon: float, delta: float) -> float:
    """With coins, the hits are at worst binomial.

    ε-DP multiplies the odds that any one record is a member by at most e^ε. The second term pays for δ.
    """
    log_odds, prices = _coins(sizes)
    tail, multiple = _binomial_tail(hits, count, log_odds + epsilon)
    useful = tail <= 0.5
    with_coins = tail[useful] + delta * (1 - tail[useful]) * multiple[useful] * sizes.members / max(hits, 1)
    return float(np.min(with_coins * prices[useful], initial=1.0))


def chance_of(sizes: Sizes, count: int, hits: int, *, epsilon: float, delta: float, relation: str) -> float:
    """An upper bound on the chance of at least `hits` members among `count` guesses, for any (ε, δ)-DP generator."""
    bound = _chance_if_replaced if relation == REPLACE else _chance_if_added
    return min(1.0, bound(sizes, count, hits, epsilon, delta))


def refutes_budget(sizes: Sizes, test: Guesses, epsilon: float, delta: float, relation: str) -> bool:
    """Whether this test has more hits than (ε, δ)-DP allows at its level."""
    return chance_of(sizes, test.count, test.hits, epsilon=epsilon, delta=delta, relation=relation) <= test.level


def _refutes_mu(sizes: Sizes, test: Guesses, mu: float, relation: str) -> bool:
    """Whether, under a Gaussian curve, so many hits have a chance below the test's level.

    Suppose that they had that chance. The curve then forces a chance on one hit fewer, and so on down. If these
    chances add up to more than 1, the supposition was wrong.
    """
    log_odds, prices = _coins(sizes)

    def changes(hits: int) -> tuple[Floats | float, Floats | float]:
        """Of all changes to a split with so many hits, the shares that lose a hit and that gain one."""
        if relation != REPLACE:
            return hits / sizes.members, np.exp(log_odds) * (test.count - hits) / sizes.members
        exchanges = sizes.members * sizes.others
        losing = hits * (sizes.others - test.count + hits)
        return losing / exchanges, (test.count - hits) * (sizes.members - hits) / exchanges

    total = np.array([test.level]) if relation == REPLACE else test.level / prices
    lost, gained = (total * share for share in changes(test.hits))
    fewest = max(0, test.count - sizes.others) if relation == REPLACE else 0
    for hits in range(test.hits - 1, fewest - 1, -1):
        losing, gaining = changes(hits)
        forced = np.maximum(ndtr(ndtri(np.minimum(lost, 1)) - mu) - gained, 0) / gaining
        total, lost, gained = total + forced, lost + forced * losing, gained + forced * gaining
        if total.max() > 1:
            return True
        if np.all(forced <= 1e-9 * total):
            break
    return False


def refutes(claim: Claim, sizes: Sizes, test: Guesses) -> bool:
    """Whether this test has more hits than the claim allows at its level. Only a gdp claim is held to its curve."""
    if claim.kind == "gdp" and _refutes_mu(sizes, test, claim.mu_implied, claim.relation):
        return True
    return refutes_budget(sizes, test, claim.epsilon, claim.delta, claim.relation)


def _largest_refuted(tests: Sequence[Guesses], is_refuted: Callable[[Guesses, float], bool]) -> float:
    best = 0.0
    for test in sorted(tests, key=lambda test: -test.hits / (test.count + 10)):  # the likely winners first
        if not is_refuted(test, best + _PRECISION):
            continue
        allowed = _BEYOND_REACH
        while allowed - best > _PRECISION:
            middle = (best + allowed) / 2
            if is_refuted(test, middle):
                best = middle
            else:
                allowed = middle
    return best


def epsilon_lower_bound(sizes: Sizes, tests: Sequence[Guesses], *, delta: float, relation: str) -> float:
    """The largest ε that one of the tests refutes at δ. It is above the truth with at most the sum of their levels."""
    return _largest_refuted(tests, lambda test, epsilon: refutes_budget(sizes, test, epsilon, delta, relation))


def mu_lower_bound(sizes: Sizes, tests: Sequence[Guesses], *, relation: str) -> float:
    """The largest μ whose Gaussian curve one of the tests refutes. It says nothing about a curve of another shape."""
    return _largest_refuted(tests, lambda test, mu: _refutes_mu(sizes, test, mu, relation))
