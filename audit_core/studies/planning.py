"""Answers before an audit: how many runs an audit takes, and what a budget means."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from audit_core.analysis import Analysis
from audit_core.arrays import Floats
from audit_core.attacks import TRAINING_SHARE, run_attack
from audit_core.attacks.known_graph import log_likelihood_ratio
from audit_core.bounds.at_threshold import COUNT_BOUNDS
from audit_core.bounds.rank import WrongShare, bound_from_wrong_pairs
from audit_core.bounds.scores import Counts
from audit_core.bounds.verdict import detectable_mu
from audit_core.checks import InputError
from audit_core.game.chunks import Game
from audit_core.game.play import play_here
from audit_core.game.streams import Stream
from audit_core.privacy import accounting
from audit_core.privacy.claims import Claim
from audit_core.scenario import Scenario

# Round numbers from 20 to two billion.
_ROUND_RUNS = sorted({lead * 10**power for lead in range(20, 200, 2) for power in range(8)})
_TRIAL_SECONDS, _TRIAL_RUNS = 1.0, (2000, 40_000)
_TEST_SHARE = 0.4  # of the runs, in the paper's recipe


def _fewest_runs(enough: Callable[[int], bool]) -> int | None:
    """The least round number of runs that is `enough`, which is asked about the runs on one side."""
    position = bisect_left(_ROUND_RUNS, True, key=lambda runs: enough(runs // 2))
    return _ROUND_RUNS[position] if position < len(_ROUND_RUNS) else None


def _separation(scores: Floats, posteriors: Floats) -> float:
    """Each run counts for both sides, by its posterior. That takes most of the luck out of the estimate."""
    place = np.unique(scores, return_inverse=True)[1]
    ins, outs = np.bincount(place, posteriors), np.bincount(place, 1 - posteriors)
    wrong = outs @ (ins.cumsum() - ins / 2) / (ins.sum() * outs.sum())
    return -math.sqrt(2) * float(ndtri(max(wrong, 1e-12)))


def share_seen(scenario: Scenario, analysis: Analysis, seed: int) -> float:
    """The share of a fixed graph's μ that this attack reaches, from a trial game."""
    if analysis.attack == "best" and analysis.threat != "black-box":
        return 1.0
    game = Game(scenario, seed, Stream.SEARCH)
    runs = play_here(game, int(np.clip(_TRIAL_SECONDS / (game.seconds(1) or 1), *_TRIAL_RUNS)) // 2 * 2)
    scores, ratios = run_attack(runs, analysis, scenario, seed).scores, log_likelihood_ratio(runs, scenario)
    assert ratios is not None
    scores, ratios = scores[~np.isnan(scores)], ratios[~np.isnan(scores)]
    return float(np.clip(_separation(scores, expit(ratios)) / _separation(ratios, expit(ratios)), 0, 1))


def runs_for_tightness(*, mu: float, share: float, seen: float = 1.0, method: str = "tight") -> int | None:
    """Runs at which the 90% bound typically reaches `share` of μ, with an attack that reaches `seen` of it."""

    def enough(each: int) -> bool:
        if method == "paper":
            tested = round(_TEST_SHARE * each)
            errors = round(tested * ndtr(-seen * mu / 2))
            counts = Counts(tp=tested - errors, fn=errors, fp=errors, tn=tested - errors)
            return COUNT_BOUNDS["bayes"](counts, 0.9) >= share * mu
        typical = WrongShare.gaussian(seen * mu, each, each).mean * each * each
        return bound_from_wrong_pairs(typical, each, each, 0.9) >= share * mu

    return _fewest_runs(enough) if seen > share else None


def runs_to_catch(claim: Claim, *, noise_share: float, seen: float = 1.0, method: str = "tight") -> int | None:
    """Runs at which the verdict probably catches a generator that adds only this share of its due noise."""
    leak = seen * claim.mu_implied / noise_share
    scored_share = 1 - TRAINING_SHARE if method == "paper" else 1

    def enough(each: int) -> bool:
        scored = round(scored_share * each)
        least_caught = detectable_mu(claim, scored, scored) or np.inf
        return least_caught <= leak

    return _fewest_runs(enough)


def rounded_down(value: float, digits: int = 3) -> float:
    """To so many significant `digits`, never upwards: a largest allowed value must stay allowed."""
    return float(Context(digits, ROUND_FLOOR).create_decimal(f"{value:.12f}"))


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """One guarantee in every notation. The zCDP route is MST's and AIM's; the direct one is exact for Gaussians."""

    rho: float
    mu: float
    epsilon_via_rho: float
    epsilon_direct: float

    @classmethod
    def of(cls, *, mu: float, delta: float) -> "Conversion":
        """The guarantee of Gaussian noise with this μ, with both values of ε taken at `delta`."""
        rho = accounting.rho_from_mu(mu)
        return cls(
            rho=rho,
            mu=mu,
            epsilon_via_rho=accounting.epsilon_from_rho(rho=rho, delta=delta),
            epsilon_direct=accounting.epsilon_from_mu(mu=mu, delta=delta),
        )

    @classmethod
    def given(cls, notation: str, value: float, *, delta: float) -> "Conversion":
        """From a "mu", a "rho", or the ε of a "budget" as MST and AIM would spend it."""
        if notation == "budget":
            mu = Claim(kind="gdp", epsilon=value, delta=delta).mu_implied
            return replace(cls.of(mu=mu, delta=delta), epsilon_via_rho=value)
        return cls.of(mu=value if notation == "mu" else accounting.mu_from_rho(value), delta=delta)

    @property
    def accuracy(self) -> float:
        """How often the best attacker is right when in and out are equally likely."""
        return accounting.accuracy_from_mu(self.mu)

    @property
    def epsilon_is_allowed(self) -> bool:
        """Whether `epsilon_via_rho` lies in the range that a Claim accepts."""
        return accounting.EPSILON_RANGE[0] <= self.epsilon_via_rho <= accounting.EPSILON_RANGE[1]


def extra_noise(claim: Claim) -> float:
    """How much larger σ is for the detour through zCDP, as a share of the σ that the budget needs."""
    return claim.mu_direct / claim.mu_implied - 1


def detour_costs(*, epsilon: float, delta: float) -> pd.DataFrame:
    """The `extra_noise` as columns `epsilon` and `extra`, over the usual range of ε widened to take in this one."""
    span = np.geomspace(min(epsilon, 0.05), max(epsilon, 50), 40)
    claims = [Claim(kind="gdp", epsilon=each, delta=delta) for each in span]
    return pd.DataFrame([{"epsilon": claim.epsilon, "extra": extra_noise(claim)} for claim in claims])


def epsilons_for_accuracy(*, accuracy: float, delta: float) -> tuple[Conversion, float | None]:
    """The largest ε that holds every attacker to this accuracy: for Gaussian noise, and for any mechanism at all.

    The second is None where δ alone allows a higher accuracy.
    """
    if not 0.5 < accuracy < 1:
        raise InputError(f"The attacker's accuracy must be above 50% and below 100%; got {accuracy:.1%}.")
    # On the (ε, δ) curve the best attacker errs with probability (1 − δ) / (1 + e^ε).
    odds = (1 - delta) / (1 - accuracy) - 1
    gaussian = Conversion.of(mu=accounting.mu_from_accuracy(accuracy), delta=delta)
    if odds > 1 - 1e-12:
        return gaussian, max(0.0, round(math.log(odds), 12))
    return gaussian, None
