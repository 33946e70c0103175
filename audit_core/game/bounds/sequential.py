"""One test of any Claim, valid at whatever moment it is stopped.

A duel is one run without the target together with one run with it. A stake that starts at 1 is bet on each new duel. No
bet gains on average while the claim holds, so the stake ever reaches 1 / level with probability at most `level`
(Ville's inequality). Earlier runs choose the bets, and only they.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from audit_core.arrays import Bools, Floats, Ints
from audit_core.game.bounds import bets
from audit_core.game.bounds.at_threshold import mu_from_errors
from audit_core.game.bounds.claim_test import POWER
from audit_core.game.bounds.epsilon import epsilon_from_errors
from audit_core.game.bounds.events import Events, events_in
from audit_core.privacy.claims import Claim

_MOST_BETS = 200
_MOST_EVENTS = 150
_MOST_RANKINGS = 4
_RANKINGS_FROM = 4  # duels
_CASH, _RANK_WEIGHT = 1.0, 2.0  # beside a weight of 1 for all events
_TRUST_A_DUEL, _MOST_TRUST = 1.2, 7.0
_CLEAR_DIFFERENCE = 4.0  # standard errors
_LEARNING_COST = 7.0  # what finding the right bet takes from the stake, as a logarithm; measured
_MOST_PATH_POINTS = 400


def _log_sum(logs: Floats) -> Floats:
    """Along the last axis. SciPy's logsumexp spends longer on its checks than a bet takes."""
    top = logs.max(axis=-1)
    return top + np.log(np.exp(logs - top[..., np.newaxis]).sum(axis=-1))


def _appended(old: Floats, new: Floats) -> Floats:
    """The new runs below the old ones. A feature that only the new runs have is missing in the old."""
    widened = np.pad(old, ((0, 0), (0, new.shape[1] - old.shape[1])), constant_values=np.nan)
    return np.vstack([widened, np.clip(new, -1e150, 1e150)])


@dataclass(frozen=True)
class _Ranking:
    """One feature's place among its earlier values."""

    column: int
    edges: Floats

    @classmethod
    def of(cls, column: int, outs: Floats, ins: Floats) -> "_Ranking":
        """The ranking of the feature in `column`, with the bins' edges at quantiles of both sides' runs."""
        pooled = np.concatenate([outs[:, column], ins[:, column]])
        values, counts = np.unique(pooled[~np.isnan(pooled)], return_counts=True)
        return cls(column, np.interp(bets.RANK_EDGES, (counts.cumsum() - counts / 2) / counts.sum(), values))

    def bins(self, runs: Floats) -> Ints:
        """The bin of each run. A value that equals several edges goes to the middle one of their bins."""
        values = runs[:, self.column]
        middle = (np.searchsorted(self.edges, values, "left") + np.searchsorted(self.edges, values, "right")) // 2
        return np.where(np.isnan(values), len(self.edges) + 1, middle)

    def logs(self, outs: Floats, ins: Floats, claim: Claim) -> Floats:
        """The logarithm of what each bet on ranks makes of its stake, by duel and bet."""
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
    """A test of `claim` by betting, which raises a false alarm with probability at most `level`.

    Feed `update` its duels in an order that does not depend on them. How they are grouped makes no difference. `duels`
    counts those used so far, and the claim is rejected once `decided_at` is set.
    """

    claim: Claim
    level: float
    growth: float = 0.2  # of the runs between two choices of bets; more saves time, and costs runs
    duels: int = 0
    log_stake: float = 0.0
    decided_at: int | None = None  # the duel that took the stake over the line; later ones are ignored
    # Hints from hindsight, which prove nothing but tell where more runs are worth their cost.
    promise: float = 0.0  # the most that one bet on a clear difference would have gained, as a logarithm
    one_sided: bool = False  # whether such a difference is an event that one side never shows, or always
    separated: bool = False  # whether some event has told the sides apart in every run
    path: list[tuple[int, float]] = field(default_factory=lambda: [(0, 0.0)])
    outs: Floats = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    ins: Floats = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    _portfolio: _Portfolio = field(default_factory=lambda: _Portfolio(np.zeros(1)), repr=False)
    _next_choice: int = 1
    _settled: list[Floats] = field(default_factory=lambda: [np.empty((0, 3))], repr=False)

    @classmethod
    def replayed(cls, claim: Claim, level: float, settled: Floats) -> "SequentialTest":
        """The test whose bets were `settled` so. No bet depends on the level, which may thus be another one."""
        test = cls(claim, level)
        test._settle(settled[:, 0].cumsum(), settled[:, 1:], points=_MOST_PATH_POINTS // 2)
        return test

    @property
    def settled(self) -> Floats:
        """By duel, all that the verdict and the bounds rest on.

        That is the logarithm of the stake's gain, whether the leading event missed, and whether it raised a false
        alarm. The last two are NaN where no event was bet on.
        """
        return np.vstack(self._settled)

    @property
    def line(self) -> float:
        """The logarithm of the stake at which the claim is rejected, which is 1 / level."""
        return -math.log(self.level)

    def lower_line(self, level: float) -> None:
        """Relax the test to `level`, if that is laxer than its own, and decide if the stake is now over the line.

        Call it only once another test has shown the claim broken: this one can then no longer raise a false alarm.
        """
        self.level = max(self.level, level)
        if not self.decided_at and self.log_stake >= self.line:
            self.decided_at = self.duels

    def restarted(self, level: float) -> "SequentialTest":
        """A new test, whose first bets are chosen from this one's runs. Those add nothing to its stake."""
        again = SequentialTest(self.claim, level, self.growth, self.duels, outs=self.outs, ins=self.ins)
        again._portfolio = again._choose(self.outs, self.ins)
        again._next_choice = self.duels + 1
        return again

    def update(self, outs: Floats, ins: Floats) -> None:
        """Bet on new runs, until they are used up or the test has decided.

        `outs` and `ins` are arrays by run and feature, with as many runs on each side. A feature keeps its column for
        good, and new ones go at the end.
        """
        if self.decided_at:
            return
        self.outs, self.ins = _appended(self.outs, outs), _appended(self.ins, ins)
        while self.duels < len(self.outs) and not self.decided_at:
            new = slice(self.duels, self._next_choice)
            self._bet(self.outs[new], self.ins[new])
            if self.duels == self._next_choice and not self.decided_at:
                self._portfolio = self._choose(self.outs[: self.duels], self.ins[: self.duels])
                self._next_choice += 1 + int(self.duels * self.growth)
        self.outs, self.ins = self.outs[: self.duels], self.ins[: self.duels]

    def _bet(self, outs: Floats, ins: Floats) -> None:
        """Settle the present bets on these runs in turn, and stop early if the stake reaches the line."""
        held = self._portfolio
        logs: list[Any] = [np.zeros((len(outs), 1))]  # cash neither gains nor loses
        errors = np.full((len(outs), 2), np.nan)
        if held.events is not None:
            without, within = held.events.happen(outs), held.events.happen(ins)
            common, rare = np.where(held.swapped, without, within), np.where(held.swapped, within, without)
            logs.append(np.where(common, *held.logs[:2]) + np.where(rare, *held.logs[2:]))
            errors = np.column_stack([~common[:, 0], rare[:, 0]])
        logs += [ranking.logs(outs, ins, self.claim) for ranking in held.rankings]
        grown = held.log_shares + np.hstack(logs).cumsum(axis=0)
        gains = _log_sum(grown)
        used = self._settle(gains, errors)
        held.log_shares = grown[used - 1] - gains[used - 1]

    def _settle(self, gains: Floats, errors: Floats, points: int = 6) -> int:
        """Take duels until the stake reaches the line, and say how many. `gains` add up from the first of them."""
        over = np.flatnonzero(self.log_stake + gains >= self.line)
        used = int(over[0]) + 1 if over.size else len(gains)
        self._settled.append(np.column_stack([np.diff(gains, prepend=0), errors])[:used])
        self._extend_path(gains[:used], points)
        self.duels += used
        self.log_stake += float(gains[used - 1])
        if over.size:
            self.decided_at = self.duels
        return used

    def _extend_path(self, gains: Floats, points: int) -> None:
        """Note a few points of the stake's course for the chart. A path that has grown long loses every other point."""
        shown = np.unique(np.linspace(0, len(gains) - 1, points).astype(int))
        self.path += zip((self.duels + shown + 1).tolist(), (self.log_stake + gains[shown]).tolist(), strict=True)
        if len(self.path) >= _MOST_PATH_POINTS:
            self.path = self.path[:-1:2] + self.path[-1:]

    def _choose(self, outs: Floats, ins: Floats) -> _Portfolio:
        """Each bet gets a share in proportion to what it would have made of all runs so far."""
        duels = len(outs)
        grid, events = bets.event_bets(self.claim), events_in(outs, ins)
        self.separated = bool(np.any(np.abs(events.ins - events.outs) == duels))
        if not (events.column.size and grid.log_prior.size):
            return _Portfolio(np.zeros(1))
        features = len(np.unique(events.column))
        clear, gains, events = hindsight(events, duels, self.claim, _MOST_EVENTS)

        # Chance rarely parts the sides completely for long, so an event that does is trusted beyond its gains.
        trust = np.where(np.abs(events.ins - events.outs) == duels, min(_TRUST_A_DUEL * duels, _MOST_TRUST), 0)
        bet_priors = grid.log_weights(events.outs + events.ins, 2 * duels)
        weights = gains + bet_priors + (events.log_prior + trust)[:, np.newaxis]
        best = np.argsort(-weights.ravel(), kind="stable")[:_MOST_BETS]
        event, bet = np.divmod(best, grid.log_prior.size)

        rankings = []
        if duels >= _RANKINGS_FROM:
            leading_columns = list(dict.fromkeys(events.column.tolist()))[:_MOST_RANKINGS]
            rankings = [_Ranking.of(column, outs, ins) for column in leading_columns]
        by_rank = [ranking.logs(outs, ins, self.claim).sum(axis=0) for ranking in rankings]
        self._note_hints(events, duels, clear, gains, by_rank)

        rank_prior = bets.rank_bets(self.claim).log_prior + math.log(_RANK_WEIGHT / features)
        shares = np.concatenate([[math.log(_CASH)], weights.ravel()[best], *(each + rank_prior for each in by_rank)])
        chosen = events.take(event)
        return _Portfolio(shares - _log_sum(shares), chosen, chosen.outs > chosen.ins, grid.logs[:, bet], rankings)

    def _note_hints(self, events: Events, duels: int, clear: Bools, gains: Floats, by_rank: list[Floats]) -> None:
        """Set `promise` and `one_sided` from what `hindsight` found, and from the gains of the bets on ranks."""
        one_sided = (np.minimum(events.outs, events.ins) == 0) | (np.maximum(events.outs, events.ins) == duels)
        favoured_gains = np.where(one_sided[:, np.newaxis], gains + 1, gains)
        self.promise = float(np.max(favoured_gains[clear], initial=0))
        among_the_best = gains.max(axis=1) > self.promise / 2 - 1
        self.one_sided = bool(np.any(one_sided & clear & among_the_best))
        if clear[0]:
            self.promise = max([self.promise, *(float(np.max(each, initial=0)) for each in by_rank)])

    def bounds(self, level: float) -> tuple[float, float]:
        """Lower bounds on μ and on ε at the claimed δ. Each holds at any stopping time but for `level`.

        A claim that was rejected is a bound too, if the test's own level fits into this one.
        """
        claim = self.claim
        rejected = bool(self.decided_at) and 2 * self.level <= level
        fpr, fnr = self.error_limits(level - self.level if rejected else level)
        mu = mu_from_errors(fpr=fpr, fnr=fnr)
        epsilon = float(epsilon_from_errors(fpr, fnr, claim.delta))
        if not rejected:
            return mu, epsilon
        if claim.kind != "approx":
            return max(mu, claim.mu_implied), epsilon
        if claim.delta:
            mu = max(mu, claim.mu_direct)
        return mu, max(epsilon, claim.epsilon)

    def error_limits(self, level: float) -> tuple[float, float]:
        """Upper limits on the FPR and FNR of the leading event, which hold at any stopping time but for `level`.

        That event changes as runs come in, and is always chosen before them. The limits are on its average rates,
        which any guarantee bounds as it bounds those of one event, because its region is convex.
        """
        errors = self.settled[:, 1:]
        errors = errors[~np.isnan(errors[:, 0])]
        (misses, alarms), duels = map(int, errors.sum(axis=0)), len(errors)
        return _anytime_upper(alarms, duels, level / 2), _anytime_upper(misses, duels, level / 2)


def hindsight(events: Events, duels: int, claim: Claim, most: int) -> tuple[Bools, Floats, Events]:
    """The `most` events on which bets would have gained most over these `duels`, the best first.

    It gives whether each clearly differs between the sides, the log-gain by event and bet, and the events themselves.
    They were picked after seeing the runs, so this proves nothing.
    """
    rare, common = np.sort([events.outs, events.ins], axis=0)
    # Events with the same two counts have the same gains, which are computed once.
    outcomes, place = np.unique(rare.astype(np.int64) * (duels + 1) + common, return_inverse=True)
    few, many = np.divmod(outcomes, duels + 1)
    grid = bets.event_bets(claim)
    gains = np.column_stack([many, duels - many, few, duels - few]) @ grid.logs
    merits = (gains + grid.log_prior).max(axis=1)[place] + events.log_prior
    best = np.argsort(-merits, kind="stable")[:most]
    pooled_rate = (rare + common)[best] / (2 * duels)
    standard_error = np.sqrt(2 * duels * pooled_rate * (1 - pooled_rate))
    clear = (common - rare)[best] >= _CLEAR_DIFFERENCE * standard_error
    return clear, gains[place[best]], events.take(best)


def _anytime_upper(count: int, trials: int, level: float) -> float:
    """An upper limit on a rate at any stopping time: a mixture of Chernoff bounds, which covers rates that drift.

    Each tilt gives a stake that cannot gain on average at the true rate, and so does their mean. By Ville's
    inequality, a rate at which that mean has reached 1 / level can be ruled out.
    """
    tilts = np.array([0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 20])

    def excess(rate: float) -> float:
        log_stakes = -tilts * count - trials * np.log1p(rate * np.expm1(-tilts))
        return float(_log_sum(log_stakes) + math.log(level / len(tilts)))

    if excess(1 - 1e-12) <= 0:
        return 1.0
    return float(brentq(excess, count / trials, 1 - 1e-12))


def _is_caught(gain: float, duels: int, level: float) -> bool:
    """Whether a bet with this mean log-gain reaches the line with probability POWER.

    A bet's log-gain has about twice its mean as its variance.
    """
    return duels * gain - ndtri(POWER) * math.sqrt(2 * duels * max(gain, 0)) >= _LEARNING_COST - math.log(level)


def duels_for_total_leak(claim: Claim, level: float) -> int:
    """About how many duels the test needs for a leak that gives the target away in every run.

    Such a leak leaves nothing to luck, so no margin is added for it.
    """
    gain = float(bets.nearest_allowed(claim, np.zeros(1), np.ones(1))[2][0])
    return math.ceil((_LEARNING_COST / 2 - math.log(level)) / max(gain, 1e-12))


def detectable_share(claim: Claim, duels: int, level: float) -> float | None:
    """The least share of runs that must give the target away for the test to show it with probability POWER."""
    shares = np.geomspace(1e-5, 1, 200)
    gains = bets.nearest_allowed(claim, np.zeros(len(shares)), shares)[2]
    for share, gain in zip(shares, gains, strict=True):
        if _is_caught(gain, duels, level):
            return float(share)
    return 1.0 if duels >= duels_for_total_leak(claim, level) else None


def detectable_mu(claim: Claim, duels: int, level: float) -> float | None:
    """The least Gaussian separation of a feature that the test shows with probability POWER."""
    mus, probits = np.geomspace(0.01, 15, 240), np.linspace(-3.5, 0, 8)[:, np.newaxis]
    rare = ndtr(np.minimum(probits, -mus / 2))
    gains = bets.nearest_allowed(claim, rare, ndtr(ndtri(rare) + mus))[2].max(axis=0)
    if claim.kind != "approx" and claim.rho < 0.3:  # beyond that, and far beyond the claim, shifts gain less
        gains = np.maximum(gains, np.clip(mus - claim.mu_implied, 0, 0.4) ** 2 / 4 * 0.85)
    for mu, gain in zip(mus, gains, strict=True):
        if _is_caught(gain, duels, level):
            return float(mu)
    return None


def catches_laplace(claim: Claim, epsilon: float, duels: int, level: float) -> bool:
    """Whether the test shows Laplace noise that spends this ε, with probability POWER."""
    thresholds = np.linspace(0.5, 1, 6) * epsilon  # in scales, from halfway between the two centres to the far one
    gains = bets.nearest_allowed(claim, np.exp(-thresholds) / 2, 1 - np.exp(thresholds - epsilon) / 2)[2]
    return _is_caught(float(gains.max()), duels, level)
