"""Every way from held-out scores to μ_emp, behind one signature."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from audit_core.arrays import Floats
from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.bounds.at_threshold import COUNT_BOUNDS, choose_threshold
from audit_core.game.bounds.rank import rank_bound
from audit_core.game.bounds.scores import Counts, Scores


@dataclass(frozen=True)
class Cut:
    """A threshold, the validation scores that chose it and the counts it gave on the test scores."""

    threshold: float
    validation: Scores
    test: Counts


@dataclass(frozen=True)
class Bound:
    """A lower confidence bound on μ, the number of runs that it rests on, and its threshold if it has one."""

    mu: float
    runs: int
    cut: Cut | None = None


def _by_rank(outs: Floats, ins: Floats, analysis: Analysis, rng: np.random.Generator) -> Bound:
    return Bound(rank_bound(Scores.of(outs, ins), analysis.confidence), len(outs) + len(ins))


def _by_threshold(outs: Floats, ins: Floats, analysis: Analysis, rng: np.random.Generator) -> Bound:
    """A third of the scores choose the threshold and the rest test it: 20 and 40 of the paper's 40/20/40."""
    if min(len(outs), len(ins)) < 3:
        raise InputError("Choosing a threshold needs at least 3 scored runs on each side.")
    validation, test = Scores.of(outs, ins).split(3, rng)
    threshold = choose_threshold(validation, analysis.threshold)
    counts = test.counts(threshold)
    mu = COUNT_BOUNDS[analysis.estimator](counts, analysis.confidence)
    return Bound(mu, sum(test.sizes), Cut(threshold, validation, counts))


def _by_variance(outs: Floats, ins: Floats, analysis: Analysis, rng: np.random.Generator) -> Bound:
    """μ = 1/σ with σ at its χ² limit. It assumes Gaussian noise and a shift of 1, and checks neither."""
    squares = float(np.sum((outs - outs.mean()) ** 2) + np.sum((ins - ins.mean()) ** 2))
    freedom = len(outs) + len(ins) - 2
    if freedom < 1 or not 1e-20 < squares < math.inf:
        raise InputError("The χ² baseline needs a noisy count, but this one is constant or not finite.")
    return Bound(math.sqrt(chdtri(freedom, analysis.confidence) / squares), len(outs) + len(ins))


_ESTIMATORS: dict[str, Callable[[Floats, Floats, Analysis, np.random.Generator], Bound]] = {
    "rank": _by_rank,
    **dict.fromkeys(COUNT_BOUNDS, _by_threshold),
    "chi-squared": _by_variance,
}


def estimate(outs: Floats, ins: Floats, analysis: Analysis, rng: np.random.Generator) -> Bound:
    """μ_emp by the estimator that `analysis` names, from the scores of runs without and with the target.

    The attack must not have seen these runs. `rng` is used only to set runs aside for choosing a threshold.
    """
    return _ESTIMATORS[analysis.estimator](outs, ins, analysis, rng)
