"""One test of any Claim, valid at whatever moment it is stopped.

A stake of 1 is bet on each new pair of runs. No bet gains on average while the claim holds, so the stake ever reaches
1 / level with probability at most `level` (Ville's inequality). Earlier runs choose the bets, and only they.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from audit_core.arrays import Bools, Floats, Ints
from audit_core.bounds import bets
from audit_core.bounds.at_threshold import mu_from_errors
from audit_core.bounds.epsilon import epsilon_from_errors
from audit_core.bounds.events import Events, events_in
from audit_core.bounds.verdict import POWER
from audit_core.privacy.claims import Claim

_MOST_BETS = 200
_MOST_EVENTS = 150
_MOST_RANKINGS = 4
_RANKINGS_FROM = 4  # pairs
_CASH, _RANK_WEIGHT = 1.0, 2.0  # beside a weight of 1 for all events
_TRUST_A_PAIR, _MOST_TRUST = 1.2, 7.0
_CLEAR_DIFFERENCE = 4.0  # standard errors
_LEARNING_COST = 7.0  # what finding the right bet takes from the stake, as a logarithm; measured
_MOST_PATH_POINTS = 400


def _log_sum(logs: Floats) -> Floats:
    """Along the last axis. SciPy's logsumexp spends longer on its checks than a bet takes."""
    top = logs.max(axis=-1)
    return top + np.log(np.exp(logs - top[..., np.newaxis]).sum(axis=-1))


@dataclass(frozen=True)
class _Ranking:
    """One feature's place among its earlier values."""

    column: int
    edges: Floats

    @classmethod
    def of(cls, column: int, outs: Floats, ins: Floats) -> "_Ranking":
        pooled = np.concatenate([outs[:, column], ins[:, column]])
        values, counts = np.unique(pooled[~np.isnan(pooled)], return_counts=True)
        return cls(column, np.interp(bets.RANK_EDGES, (counts.cumsum() - counts / 2) / counts.sum(), values))

    def bins(self, runs: Floats) -> Ints:
        values = runs[:, self.column]
        middle = (np.searchsorted(self.edges, values, "left") + np.searchsorted(self.edges, values, "right")) // 2
        return np.where(np.isnan(values), len(self.edges) + 1, middle)

    def logs(self, outs: Floats, ins: Floats, claim: Claim) -> Floats:
        table = bets.rank_bets(claim)
        return table.outs[self.bins(outs)] + table.ins[self.bins(ins)]


@dataclass
class _Portfolio:
    """How the stake is spread. The first share is kept as cash, then come bets on events, then on ranks."""

    log_shares: Floats
    events: Events | None = None
    swapped: Bools = field(default_factory=lambda: np.empty(0, bool))  # whether an event is commoner in the out runs
    logs: Floats = field(default_factory=lambda: np.empty((4, 0)))
    rankings: list[_Ranking] = field(default_factory=list)


@dataclass(eq=False)
class SequentialTest:
    """Feed it pairs of runs in an order that does not depend on them. How they are grouped makes no difference."""

    claim: Claim
    level: float
    growth: float = 0.2  # of the runs between two choices of bets; more saves time, and costs runs
    pairs: int = 0
    log_stake: float = 0.0
    decided_at: int | None = None  # the pair that took the stake over the line; later ones are ignored
    # Hints from hindsight, which prove nothing but tell where more runs are worth their cost.
    promise: float = 0.0  # the most that one bet on a clear difference would have gained, as a logarithm
    one_sided: bool = False  # whether such a difference is an event that one side never shows, or always
    separated: bool = False  # whether some event has told the sides apart in every run
    path: list[tuple[int, float]] = field(default_factory=lambda: [(0, 0.0)])
    outs: Floats = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    ins: Floats = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    _portfolio: _Portfolio = field(default_factory=lambda: _Portfolio(np.zeros(1)), repr=False)
    _next_choice: int = 1
    _leader: Ints = field(default_factory=lambda: np.zeros(3, int), repr=False)  # its misses, false alarms and pairs

    @property
    def line(self) -> float:
        return -math.log(self.level)

    def lower_line(self, level: float) -> None:
        """Once another test has shown the claim broken, this one can no longer raise a false alarm."""
        self.level = max(self.level, level)
        if not self.decided_at and self.log_stake >= self.line:
            self.decided_at = self.pairs

    def restarted(self, level: float) -> "SequentialTest":
        """A new test, whose first bets are chosen from this one's runs. Those add nothing to its stake."""
        again = SequentialTest(self.claim, level, self.growth, self.pairs, outs=self.outs, ins=self.ins)
        again._portfolio, again._next_choice = again._choose(self.outs, self.ins), self.pairs + 1
        return again

    def update(self, outs: Floats, ins: Floats) -> None:
        """Runs by features. A feature keeps its column for good, and new ones go at the end."""
        if self.decided_at:
            return
        pad = ((0, 0), (0, outs.shape[1] - self.outs.shape[1]))
        self.outs, self.ins = (
            np.vstack([np.pad(old, pad, constant_values=np.nan), np.clip(new, -1e150, 1e150)])
            for old, new in ((self.outs, outs), (self.ins, ins))
        )
        while self.pairs < len(self.outs) and not self.decided_at:
            new = slice(self.pairs, self._next_choice)
            self._bet(self.outs[new], self.ins[new])
            if self.pairs == self._next_choice and not self.decided_at:
                self._portfolio = self._choose(self.outs[: self.pairs], self.ins[: self.pairs])
                self._next_choice += 1 + int(self.pairs * self.growth)
        self.outs, self.ins = self.outs[: self.pairs], self.ins[: self.pairs]

    def _bet(self, outs: Floats, ins: Floats) -> None:
        held = self._portfolio
        logs: list[Any] = [np.zeros((len(outs), 1))]
        if held.events is not None:
            without, within = held.events.happen(outs), held.events.happen(ins)
            common, rare = np.where(held.swapped, without, within), np.where(held.swapped, within, without)
            logs.append(np.where(common, *held.logs[:2]) + np.where(rare, *held.logs[2:]))
        logs += [ranking.logs(outs, ins, self.claim) for ranking in held.rankings]
        grown = held.log_shares + np.hstack(logs).cumsum(axis=0)
        gains = _log_sum(grown)
        over = np.flatnonzero(self.log_stake + gains >= self.line)
        used = int(over[0]) + 1 if over.size else len(gains)
        if held.events is not None:
            self._leader = self._leader + np.array([np.sum(~common[:used, 0]), np.sum(rare[:used, 0]), used])
        shown = np.unique(np.linspace(0, used - 1, 6).astype(int))
        self.path += zip((self.pairs + shown + 1).tolist(), (self.log_stake + gains[shown]).tolist(), strict=True)
        self.path = self.path if len(self.path) < _MOST_PATH_POINTS else self.path[:-1:2] + self.path[-1:]
        held.log_shares = grown[used - 1] - gains[used - 1]
        self.pairs, self.log_stake = self.pairs + used, self.log_stake + float(gains[used - 1])
        self.decided_at = self.pairs if over.size else None

    def _choose(self, outs: Floats, ins: Floats) -> _Portfolio:
        """Each bet gets a share in proportion to what it would have made of all runs so far."""
        pairs, grid, events = len(outs), bets.event_bets(self.claim), events_in(outs, ins)
        self.separated = bool(np.any(np.abs(events.ins - events.outs) == pairs))
        if not (events.column.size and grid.log_prior.size):
            return _Portfolio(np.zeros(1))
        features = len(np.unique(events.column))
        clear, gains, events = hindsight(events, pairs, self.claim, _MOST_EVENTS)
        # Chance rarely parts the sides completely for long, so an event that does is trusted beyond its gains.
        trust = np.where(np.abs(events.ins - events.outs) == pairs, min(_TRUST_A_PAIR * pairs, _MOST_TRUST), 0)
        weights = (
            gains + grid.log_weights(events.outs + events.ins, 2 * pairs) + (events.log_prior + trust)[:, np.newaxis]
        )
        best = np.argsort(-weights.ravel(), kind="stable")[:_MOST_BETS]
        event, bet = np.divmod(best, grid.log_prior.size)
        leading = list(dict.fromkeys(events.column.tolist()))[: _MOST_RANKINGS if pairs >= _RANKINGS_FROM else 0]
        rankings = [_Ranking.of(column, outs, ins) for column in leading]
        by_rank = [ranking.logs(outs, ins, self.claim).sum(axis=0) for ranking in rankings]
        one_sided = (np.minimum(events.outs, events.ins) == 0) | (np.maximum(events.outs, events.ins) == pairs)
        self.promise = float(np.max((gains + one_sided[:, np.newaxis])[clear], initial=0))
        self.one_sided = bool(np.any(one_sided & clear & (gains.max(axis=1) > self.promise / 2 - 1)))
        if clear[0]:
            self.promise = max([self.promise, *(float(np.max(each, initial=0)) for each in by_rank)])
        rank_prior = bets.rank_bets(self.claim).log_prior + math.log(_RANK_WEIGHT / features)
        shares = np.concatenate([[math.log(_CASH)], weights.ravel()[best], *(each + rank_prior for each in by_rank)])
        chosen = events.take(event)
        return _Portfolio(shares - _log_sum(shares), chosen, chosen.outs > chosen.ins, grid.logs[:, bet], rankings)

    def bounds(self, level: float) -> tuple[float, float]:
        """Lower bounds on μ and on ε at the claimed δ. Each holds at any stopping time but for `level`.

        A claim that was rejected is a bound too, if the test's own level fits into this one.
        """
        claim, rejected = self.claim, bool(self.decided_at) and 2 * self.level <= level
        fpr, fnr = self.error_limits(level - self.level * rejected)
        mu, epsilon = mu_from_errors(fpr=fpr, fnr=fnr), float(epsilon_from_errors(fpr, fnr, claim.delta))
        if rejected and claim.kind == "approx":
            return max(mu, claim.mu_direct if claim.delta else 0), max(epsilon, claim.epsilon)
        return max(mu, claim.mu_implied if rejected else 0), epsilon

    def error_limits(self, level: float) -> tuple[float, float]:
        """Upper limits on the FPR and FNR of the leading event, which hold at any stopping time but for `level`.

        That event changes as runs come in, and is always chosen before them. The limits are on its average rates,
        which any guarantee bounds as it bounds those of one event, because its region is convex.
        """
        misses, alarms, pairs = map(int, self._leader)
        return _anytime_upper(alarms, pairs, level / 2), _anytime_upper(misses, pairs, level / 2)


def hindsight(events: Events, pairs: int, claim: Claim, most: int) -> tuple[Bools, Floats, Events]:
    """The `most` best events: whether each clearly differs between the sides, and each bet's log-gain on it."""
    rare, common = np.sort([events.outs, events.ins], axis=0)
    outcomes, place = np.unique(rare.astype(np.int64) * (pairs + 1) + common, return_inverse=True)
    few, many = np.divmod(outcomes, pairs + 1)
    grid = bets.event_bets(claim)
    gains = np.column_stack([many, pairs - many, few, pairs - few]) @ grid.logs
    best = np.argsort(-(gains + grid.log_prior).max(axis=1)[place] - events.log_prior, kind="stable")[:most]
    either = (rare + common)[best] / (2 * pairs)
    clear = (common - rare)[best] >= _CLEAR_DIFFERENCE * np.sqrt(2 * pairs * either * (1 - either))
    return clear, gains[place[best]], events.take(best)


def _anytime_upper(count: int, trials: int, level: float) -> float:
    """A mixture of Chernoff bounds, which also covers rates that drift."""
    tilts = np.array([0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 20])

    def excess(rate: float) -> float:
        return float(
            _log_sum(-tilts * count - trials * np.log1p(rate * np.expm1(-tilts))) + math.log(level / len(tilts))
        )

    return 1.0 if excess(1 - 1e-12) <= 0 else float(brentq(excess, count / trials, 1 - 1e-12))


def _is_caught(gain: float, pairs: int, level: float) -> bool:
    """A bet's log-gain has about twice its mean as its variance."""
    return pairs * gain - ndtri(POWER) * math.sqrt(2 * pairs * max(gain, 0)) >= _LEARNING_COST - math.log(level)


def pairs_for_total_leak(claim: Claim, level: float) -> int:
    """For a leak that gives the target away in every run, which leaves nothing to luck."""
    gain = float(bets.nearest_allowed(claim, np.zeros(1), np.ones(1))[2][0])
    return math.ceil((_LEARNING_COST / 2 - math.log(level)) / max(gain, 1e-12))


def detectable_share(claim: Claim, pairs: int, level: float) -> float | None:
    """The least share of runs that must give the target away for the test to show it with probability POWER."""
    shares = np.geomspace(1e-5, 1, 200)
    gains = bets.nearest_allowed(claim, np.zeros(len(shares)), shares)[2]
    return next(
        (float(s) for s, gain in zip(shares, gains, strict=True) if _is_caught(gain, pairs, level)),
        1.0 if pairs >= pairs_for_total_leak(claim, level) else None,
    )


def detectable_mu(claim: Claim, pairs: int, level: float) -> float | None:
    """The least Gaussian separation of a feature that the test shows with probability POWER."""
    mus, probits = np.geomspace(0.01, 15, 240), np.linspace(-3.5, 0, 8)[:, np.newaxis]
    rare = ndtr(np.minimum(probits, -mus / 2))
    gains = bets.nearest_allowed(claim, rare, ndtr(ndtri(rare) + mus))[2].max(axis=0)
    if claim.kind != "approx" and claim.rho < 0.3:  # beyond that, and far beyond the claim, shifts gain less
        gains = np.maximum(gains, np.clip(mus - claim.mu_implied, 0, 0.4) ** 2 / 4 * 0.85)
    return next((float(mu) for mu, gain in zip(mus, gains, strict=True) if _is_caught(gain, pairs, level)), None)
