"""How many runs an audit takes, to be tight or to catch a fault.

On a fixed graph the likelihood ratio sees all that the noise allows, so for it a formula is enough. The whole algorithm
leaks less than that, and any other attack sees only a part, which depends on the noise and, if the attack learns, on
the number of runs. Both are measured in trial games.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import expit, ndtr, ndtri

from audit_core.arrays import Floats
from audit_core.game.analysis import Analysis
from audit_core.game.attacks import TRAINING_SHARE, learned_score, run_attack
from audit_core.game.attacks.known_graph import log_likelihood_ratio
from audit_core.game.bounds.at_threshold import COUNT_BOUNDS
from audit_core.game.bounds.claim_test import POWER, rank_power
from audit_core.game.bounds.rank import WrongShare, bound_from_wrong_pairs
from audit_core.game.bounds.scores import Counts
from audit_core.game.observe.runs import Runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.game.play.streams import Stream
from audit_core.game.scenario import Scenario
from audit_core.limits import EPSILON_RANGE
from audit_core.privacy import conversions

# Round numbers from 20 to two billion.
_ROUND_RUNS = sorted({lead * 10**power for lead in range(20, 200, 2) for power in range(8)})
_TRIAL_SECONDS, _TRIAL_RUNS = 0.5, (2000, 20_000)
_HELD_OUT_SHARE = 0.2  # of a trial game, on which a learned attack is measured
_FEWEST_TRAINING_RUNS, _GROWTH = 8, 2
_TRAININGS = 6  # at one size, as far as the trial game has runs for them
_BLOCKS, _STANDARD_ERRORS = 10, 2  # by which the whole algorithm's leak is taken lower than the trial shows
_TEST_SHARE = 0.4  # of the runs, in the paper's recipe

Enough = Callable[[int, Floats], bool]  # is given the runs on one side, and values of μ that the attack may then reach


@dataclass(frozen=True)
class RunCount:
    """`runs` is None if a typical audit does not get there, however long. With `is_floor`, it takes more than that.

    `seen` is the share of the implied μ that the attack reached in the trial.
    """

    runs: int | None
    seen: float = 1.0
    is_floor: bool = False


def runs_for_tightness(scenario: Scenario, analysis: Analysis, seed: int, *, share: float) -> RunCount:
    """Runs at which the median audit's 90% bound reaches `share` of the implied μ."""
    goal = share * scenario.claim().mu_implied

    def enough(each: int, reached: Floats) -> bool:
        mu = float(np.median(reached))
        if mu <= goal:
            return False
        if analysis.method == "paper":
            tested = round(_TEST_SHARE * each)
            errors = round(tested * ndtr(-mu / 2))
            counts = Counts(tp=tested - errors, fn=errors, fp=errors, tn=tested - errors)
            return COUNT_BOUNDS["bayes"](counts, 0.9) >= goal
        typical = WrongShare.gaussian(mu, each, each).mean * each * each
        return bound_from_wrong_pairs(typical, each, each, 0.9) >= goal

    return _count(_Trial(scenario, scenario, analysis, seed), enough)


def runs_to_catch(scenario: Scenario, analysis: Analysis, seed: int, *, noise_share: float) -> RunCount:
    """Runs at which the verdict catches, with probability POWER, a generator that adds this share of its due noise."""
    claim, trial = scenario.claim(), _Trial(scenario, with_less_noise(scenario, noise_share), analysis, seed)
    scored_share = 1 - TRAINING_SHARE if trial.learns else 1

    def enough(each: int, reached: Floats) -> bool:
        return bool(rank_power(claim, reached, round(scored_share * each)).mean() >= POWER)

    return _count(trial, enough)


def with_less_noise(scenario: Scenario, share: float) -> Scenario:
    """The same generator with this share of the noise, or as little as the largest ε allows."""
    claim = scenario.claim()
    epsilon = conversions.epsilon_from_rho(rho=claim.rho / share**2, delta=claim.delta)
    return replace(scenario, subject=replace(scenario.subject, epsilon=min(epsilon, EPSILON_RANGE[1])))


@dataclass(frozen=True)
class _Trial:
    """An attack that is made for the `claimed` generator, and meets the one that is `played`."""

    claimed: Scenario
    played: Scenario
    analysis: Analysis
    seed: int

    @property
    def learns(self) -> bool:
        return self.analysis.attack != "best"

    @property
    def allowed(self) -> float:
        return self.played.claim().mu_implied

    @property
    def mu(self) -> float:
        """What the best attack reaches."""
        return self.allowed if self.played.known_graph else _whole_leak(self.played, self.seed, self.runs)

    @property
    def runs(self) -> int:
        return int(np.clip(_TRIAL_SECONDS / (Game(self.played).seconds(1) or 1), *_TRIAL_RUNS)) // 20 * 20


def _count(trial: _Trial, enough: Enough) -> RunCount:
    if not trial.learns:
        reached = _reached(trial, 0)
        return RunCount(_fewest_runs(lambda each: enough(each, reached)), float(reached[0]) / trial.allowed)
    floor = _fewest_runs(lambda each: enough(each, np.array([trial.mu])))
    if floor is None:
        return RunCount(None, trial.mu / trial.allowed)
    most = round((1 - _HELD_OUT_SHARE) * trial.runs)
    size = _FEWEST_TRAINING_RUNS
    while size * _GROWTH <= TRAINING_SHARE * floor:
        size *= _GROWTH
    # An audit learns from at least `size` runs. It is credited with what that many teach, which errs to more runs.
    while True:
        size = min(size, most)
        reached, least = _reached(trial, size), size / TRAINING_SHARE
        runs = _fewest_runs(_from(least, enough, reached))
        seen = float(np.median(reached)) / trial.allowed
        if runs and (size == most or runs <= _GROWTH * least):
            return RunCount(runs, seen)
        if size == most:
            return RunCount(max(floor, round(least)), seen, is_floor=True)
        size *= _GROWTH


def _from(least_runs: float, enough: Enough, reached: Floats) -> Callable[[int], bool]:
    return lambda each: 2 * each >= least_runs and enough(each, reached)


def _fewest_runs(enough: Callable[[int], bool]) -> int | None:
    """The least round number of runs that is `enough`, which is asked about the runs on one side."""
    position = bisect_left(_ROUND_RUNS, True, key=lambda runs: enough(runs // 2))
    return _ROUND_RUNS[position] if position < len(_ROUND_RUNS) else None


@lru_cache(maxsize=2)
def _trial_game(played: Scenario, seed: int, runs: int) -> Runs:
    return play_here(Game(played, seed, Stream.SEARCH), runs)


@lru_cache(maxsize=1024)
def _whole_leak(played: Scenario, seed: int, runs: int) -> float:
    """Near the claim a small error in it would promise far too few runs, so it errs low."""
    ratios = log_likelihood_ratio(_trial_game(played, seed, runs), played)
    assert ratios is not None
    blocks = [_separation(block, expit(block)) for block in np.array_split(ratios, _BLOCKS)]
    error = float(np.std(blocks, ddof=1)) / math.sqrt(_BLOCKS)
    return max(0.0, _separation(ratios, expit(ratios)) - _STANDARD_ERRORS * error)


@lru_cache(maxsize=1024)
def _reached(trial: _Trial, training_runs: int) -> Floats:
    """The μ that the attack reaches. One that learns has a value for each of several trainings on so many runs."""
    if not trial.learns and trial.analysis.threat != "black-box":
        return np.array([trial.mu])
    runs = _trial_game(trial.played, trial.seed, trial.runs)
    if trial.learns:
        split = round(_HELD_OUT_SHARE * len(runs))
        runs, rest = runs.take(slice(split)), runs.take(slice(split, None))
        starts = range(0, len(rest) - training_runs + 1, training_runs)[:_TRAININGS]
        trainings = [rest.take(slice(start, start + training_runs)) for start in starts]
        scores = [learned_score(each, trial.analysis, trial.seed)(runs) for each in trainings]
    else:
        scores = [run_attack(runs, trial.analysis, trial.claimed, trial.seed).scores]
    ratios = log_likelihood_ratio(runs, trial.played)
    assert ratios is not None
    shares = np.array([_separation(each, expit(ratios)) for each in scores]) / _separation(ratios, expit(ratios))
    return trial.mu * np.clip(shares, 0, 1)


def _separation(scores: Floats, posteriors: Floats) -> float:
    """Each run counts for both sides, by its posterior. That takes most of the luck out of the estimate."""
    place = np.unique(scores, return_inverse=True)[1]
    ins, outs = np.bincount(place, posteriors), np.bincount(place, 1 - posteriors)
    wrong = outs @ (ins.cumsum() - ins / 2) / (ins.sum() * outs.sum())
    return -math.sqrt(2) * float(ndtri(max(wrong, 1e-12)))
