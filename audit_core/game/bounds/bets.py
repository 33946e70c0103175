"""Bets on one duel that cannot gain on average while a Claim holds. docs/method.md has the argument.

A bet multiplies its stake by A(x) · B(y), for the two independent runs x and y. The claim bounds E[A] + E[B] by 2,
so E[A] · E[B] is at most 1.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, rel_entr

from audit_core.arrays import Floats, Ints
from audit_core.privacy.claims import Claim
from audit_core.privacy.curves import FPR_NODES

# The leaks that are bet on: a rate on one side, and by how many probits the other exceeds what the claim allows.
_RARER_PROBITS = np.arange(-3.6, 3.61, 0.2)
_EXCESS_WEIGHTS = {0.08: 1, 0.2: 2, 0.45: 4, 0.8: 3, 1.5: 1}
_ONE_SIDED_RATES = np.r_[np.geomspace(1e-3, 0.3, 12), 0.45, 0.6, 0.75, 0.9]
_NEVER = 1e-9
_SHIFT_STAKES = (0.05, 0.12, 0.25, 0.45)
RANK_EDGES = ndtr(np.linspace(-2.4, 2.4, 25))
_ONE_SIDED_WEIGHT, _TOTAL_WEIGHT = 1, 1


def _border(claim: Claim) -> tuple[Floats, Floats]:
    """The corners of the region of rates that the claim allows: an event's rarer rate, and its commoner one."""
    if claim.kind == "approx":
        corner = (1 - claim.delta) * expit(-claim.epsilon)
        return np.array([0, corner, 1 - claim.delta, 1]), np.array([claim.delta, 1 - corner, 1, 1])
    inner = (FPR_NODES > 1e-12) & (FPR_NODES < 1 - 1e-9)
    return np.r_[0, FPR_NODES[inner], 1], np.r_[0, 1 - claim.fnr_at_nodes[inner], 1]


def profile(claim: Claim, slopes: Floats) -> Floats:
    """An upper bound on P(event | one table) − slope · P(event | the other), over all events."""
    rare, common = _border(claim)
    if claim.kind != "approx":
        # A concave curve lies under its chords' extensions, so this much above a chord is above the curve.
        chords = np.diff(common) / np.diff(rare)
        lift = np.maximum(0, chords[:-2] - chords[2:]) * np.diff(rare)[1:-1] / 4
        lift = np.r_[common[1], np.minimum(lift, np.diff(common)[1:-1]), 1 - common[-2]]
        common = common + np.maximum(np.r_[lift, 0], np.r_[0, lift])
    return (common - slopes[:, np.newaxis] * rare).max(axis=1)


def _divergence(first: Floats, second: Floats) -> Floats:
    """The Kullback–Leibler divergence between two coins, given by their chances of heads."""
    return rel_entr(first, second) + rel_entr(1 - first, 1 - second)


def nearest_allowed(claim: Claim, rare: Floats, common: Floats) -> tuple[Floats, Floats, Floats]:
    """The allowed rates that are hardest to tell from these, and their divergence: the most that a bet can gain."""
    border = _border(claim)

    def at(odds: Floats) -> tuple[Floats, Floats, Floats]:
        """The point of the border whose rarer rate has these log-odds, and the divergence from it."""
        allowed = np.clip(np.interp(expit(odds), *border), 1e-300, 1 - 1e-15)
        return expit(odds), allowed, _divergence(rare, expit(odds)) + _divergence(common, allowed)

    low = logit(np.clip(rare, 1e-60, 1 - 1e-12))
    rare_that_allows_common = np.interp(common, border[1][:-1], border[0][:-1])
    high = np.maximum(low, logit(np.clip(rare_that_allows_common, 1e-60, 1 - 1e-12)))
    for _ in range(50):  # a ternary search along the border, in the log-odds of the rarer rate
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        falls = at(left)[2] > at(right)[2] - 1e-13  # at tiny rates it is flat, and the least lies further right
        low, high = np.where(falls, left, low), np.where(falls, high, right)
    nearest_rare, nearest_common, gain = at((low + high) / 2)
    return nearest_rare, nearest_common, np.where(common > np.interp(rare, *border), gain, 0)


@dataclass(frozen=True)
class EventBets:
    """Bets that an event is commoner on one side than the claim allows."""

    # The logarithm of each bet's factor if it happens on the commoner side, if not, and the same on the rarer side.
    logs: Floats
    log_prior: Floats  # of each bet's family, which is the size of its leak
    family: Ints  # ascending
    rate: Floats  # of the event over both sides, if its leak is real

    def log_weights(self, happened: Ints, runs: int) -> Floats:
        """The prior weight by event and bet, for events that `happened` so often in `runs` runs of both sides.

        Within each family the weight goes to the bets that expect so common an event.
        """
        happened, event = np.unique(happened, return_inverse=True)
        fit = np.outer(happened + 0.5, np.log(self.rate)) + np.outer(runs - happened + 0.5, np.log1p(-self.rate))
        _, starts, place = np.unique(self.family, return_index=True, return_inverse=True)
        fit_of_family = np.logaddexp.reduceat(fit, starts, axis=1)[:, place]
        return (self.log_prior + fit - fit_of_family)[event]


@lru_cache(maxsize=32)
def event_bets(claim: Claim) -> EventBets:
    """The bets on an event that suit this claim, one for each leak on a grid.

    A leak is two rates for the event that the claim forbids. Its bet is the likelihood ratio of those rates to the
    nearest ones that the claim allows.
    """
    never = min(_NEVER, math.exp(-claim.epsilon) * 1e-3)
    anchors = ndtr(_RARER_PROBITS)
    allowed = ndtri(np.interp(anchors, *_border(claim)))
    families = [(weight, anchors, ndtr(allowed + excess)) for excess, weight in _EXCESS_WEIGHTS.items()]
    # Events that one side never shows or always shows, and last the event that tells the sides apart in every run.
    always = np.ones_like(_ONE_SIDED_RATES)
    one_sided = np.r_[never * always, 1 - _ONE_SIDED_RATES], np.r_[_ONE_SIDED_RATES, always]
    families += [(_ONE_SIDED_WEIGHT, *one_sided), (_TOTAL_WEIGHT, np.array([never]), np.ones(1))]
    weights, rares, commons = zip(*families, strict=True)
    family = np.repeat(np.arange(len(families)), list(map(len, rares)))
    rare = np.concatenate(rares)
    common = np.minimum(np.concatenate(commons), 1 - max(never, 1e-15))

    allowed_rare, allowed_common, gain = nearest_allowed(claim, rare, common)
    kept = (gain > 1e-7) & (common > allowed_common) & (rare < allowed_rare)
    rare, common, allowed_rare, allowed_common = (each[kept] for each in (rare, common, allowed_rare, allowed_common))
    factors = np.array([common, 1 - common, rare, 1 - rare])
    factors /= [allowed_common, 1 - allowed_common, allowed_rare, 1 - allowed_rare]
    # The nearest rates were found numerically, so the two means could add up to a little over 2. Pay for that.
    up, down = factors[0] - factors[1], factors[3] - factors[2]
    most = factors[1] + factors[3] + up * profile(claim, down / up)
    log_prior = np.log(np.array(weights) / sum(weights))[family[kept]]
    return EventBets(np.log(factors / np.maximum(most / 2, 1)), log_prior, family[kept], (rare + common) / 2)


@dataclass(frozen=True)
class RankBets:
    """Bets on where a run ranks among earlier ones. They use the whole of a feature, where an event uses one cut."""

    # The logarithm of each bet's factor, by the bin of RANK_EDGES and the bet. A last bin is for a missing feature.
    outs: Floats
    ins: Floats
    log_prior: Floats


def _graded(claim: Claim, ranks: Floats) -> Iterator[tuple[Floats, Floats]]:
    """An event that happens with some probability at each rank is an event too, so its bets carry over."""
    grid, widths = event_bets(claim), np.diff(RANK_EDGES, prepend=0, append=1)
    # Neither the faintest leak nor the one-sided ones.
    families = np.unique(grid.family[(grid.family > 0) & (grid.family < len(_EXCESS_WEIGHTS))])
    for chance in (ranks, ranks**3, (1 - ranks) ** 3, (2 * ranks - 1) ** 2, (2 * ranks - 1) ** 4):
        mismatch = np.abs(grid.rate - chance @ widths)  # between the rate that each bet expects and this event's
        for family in families:
            bet = np.argmin(np.where(grid.family == family, mismatch, np.inf))
            common_yes, common_no, rare_yes, rare_no = np.exp(grid.logs[:, bet])
            chances = np.append(chance, 0)
            yield common_no + (common_yes - common_no) * chances, rare_no + (rare_yes - rare_no) * chances


def _shifted(claim: Claim, ranks: Floats) -> Iterator[tuple[Floats, Floats]]:
    """ρ bounds the Kullback–Leibler divergence, so any function g has E g(x) ≤ ρ + E exp g(y) − 1."""
    rho, mu = claim.rho, claim.mu_implied
    for stake, sign in product(_SHIFT_STAKES, (1, -1)):
        leak = mu * (1 + 2 * stake)  # the separation that this stake suits
        from_low_side = sign * ndtri(ranks) * math.sqrt(1 + leak**2 / 4) + leak / 2
        g = np.clip(np.append(mu * from_low_side - rho, 0), rho - 0.9 / stake, math.log1p(0.9 / stake))
        if g.min() > rho - 1 / stake:
            yield 1 + stake * (g - rho), 1 - stake * np.expm1(g)


@lru_cache(maxsize=32)
def rank_bets(claim: Claim) -> RankBets:
    """The bets on ranks that suit this claim. Each comes twice, with the two sides exchanged."""
    ranks = (np.r_[0, RANK_EDGES] + np.r_[RANK_EDGES, 1]) / 2  # each bin's middle
    kinds = [list(_graded(claim, ranks))]
    if claim.kind != "approx":
        kinds.append(list(_shifted(claim, ranks)))
    every_bet = [bet for kind in kinds for bet in kind]
    factors = np.reshape(every_bet, (-1, 2, len(ranks) + 1))  # by bet, side and bin
    high, low = np.log(factors).transpose(1, 2, 0)
    # Each kind has the same weight, which its bets share equally.
    prior = np.array([1 / len(kind) for kind in kinds for _ in kind])
    if every_bet:
        prior = prior / (2 * prior.sum())
    return RankBets(outs=np.hstack([low, high]), ins=np.hstack([high, low]), log_prior=np.log(np.tile(prior, 2)))
