"""Attacks: from runs to scores, never letting a run that shaped the attack be scored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.attacks import classifiers, known_graph
from audit_core.game.attacks.inputs import Inputs
from audit_core.game.observe.runs import PREFIXES, Runs
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.scenario import Scenario
from audit_core.tables import disclosure

TRAINING_SHARE = 0.4

_CLASSIFIERS: dict[str, Callable[..., classifiers.Trained]] = {
    "xgboost": partial(classifiers.boosted, depth=2, rate=0.05),
    "random-forest": classifiers.forest,
}


@dataclass(frozen=True)
class AttackScores:
    """What an attack made of the runs. `reads_rows` is False if it never looked at the synthetic rows."""

    description: str
    scores: Floats  # one for each run; NaN for those that it was trained on
    reads_rows: bool = True


def run_attack(runs: Runs, analysis: Analysis, scenario: Scenario | None, seed: int) -> AttackScores:
    """Score the runs with the attack that `analysis` asks for.

    Runs that bring their own score keep it. Where the `scenario` tells the algorithm, the best attack needs no training
    runs. Otherwise one is learned from TRAINING_SHARE of the runs, which `seed` picks.
    """
    if runs.score is not None:
        return AttackScores("the recorded score", recorded_scores(runs, runs.score))
    if analysis.estimator == "chi-squared":
        name = known_graph.one_target_count(runs, scenario)
        which = name if scenario and disclosure.may_name_cells(scenario.pair) else "of the target's cell"
        return AttackScores(f"the single noisy count {which}", runs.columns([name])[:, 0], reads_rows=False)
    if analysis.attack == "best" and analysis.probe == "none" and scenario:
        if analysis.threat == "black-box":
            scores = known_graph.black_box_scores(runs, scenario, seed)
            if scores is not None:
                return AttackScores("XGBoost, trained on simulated runs", _failures_lowest(scores, runs.failed))
        else:
            scores = known_graph.log_likelihood_ratio(runs, scenario)
            if scores is not None:
                return AttackScores("the likelihood ratio", _failures_lowest(scores, runs.failed), reads_rows=False)
    return _learn(runs, analysis, seed)


def _failures_lowest(scores: Floats, failed: Bools) -> Floats:
    """A run without a score is an outcome too. In a tail, the verdict sees it even if it is rare."""
    lacking = np.isnan(scores) | failed
    lowest = np.min(scores, where=~lacking, initial=0)
    return np.where(lacking, 2 * lowest - 1, scores)


def recorded_scores(runs: Runs, scores: Floats) -> Floats:
    """The scores of a runs file, ready to be judged. Those that stay NaN are left out as training runs.

    A blank marks a training run or a failed one. Leaving out the failed could hide a leak, or feign one. So if only
    failed runs are blank they get the lowest score, and if the two kinds cannot be told apart that is an InputError.
    """
    blank = np.isnan(scores)
    if not (blank & ~runs.failed).any():
        return _failures_lowest(scores, blank)
    saved_by_us = all(blank[side].sum() == round(TRAINING_SHARE * side.sum()) for side in (runs.member, ~runs.member))
    if runs.failed.any() and blank[runs.failed].all() and not saved_by_us:
        raise InputError(
            "No failed run has a score, and some other runs have none either, so failures cannot be told from "
            "training runs. Remove the training runs, or give the other failed runs a score."
        )
    return scores


def visible_names(runs: Runs, threat: str) -> list[str]:
    """The features that this threat model may read. Having none is an InputError, unless there are failures to see."""
    names = runs.visible_to(threat)
    if not names and not runs.failed.any():
        needed = " or ".join(f"{prefix}*" for prefix in PREFIXES[threat])
        raise InputError(f"A {threat} attack needs {needed} features, and these runs have none.")
    return list(names)


def learned_score(training: Runs, analysis: Analysis, seed: int) -> Callable[[Runs], Floats]:
    """The score that this analysis learns from all of the `training` runs, as a function of other runs."""
    design, trained = _train(training, visible_names(training, analysis.threat), analysis, seed)
    return lambda runs: trained.score(design.of(runs))


def _train(training: Runs, names: list[str], analysis: Analysis, seed: int) -> tuple[Inputs, classifiers.Trained]:
    design = Inputs.learn(training, names, probe=analysis.probe == "float")
    train = _CLASSIFIERS.get(analysis.attack, partial(classifiers.best_by_cross_validation, likely=design.likely))
    return design, train(design.of(training), training.member, seed)


def _learn(runs: Runs, analysis: Analysis, seed: int) -> AttackScores:
    rng = generator_for(seed, Stream.SPLIT)
    sides = [rng.permutation(np.flatnonzero(runs.member == member)) for member in (False, True)]
    fewest = min(map(len, sides))
    if fewest < 10:
        raise InputError(f"Learning an attack needs at least 10 runs on each side; got {fewest}.")
    training = np.zeros(len(runs), dtype=bool)
    for side in sides:
        training[side[: round(TRAINING_SHARE * len(side))]] = True
    design, trained = _train(runs.take(training), visible_names(runs, analysis.threat), analysis, seed)
    scores = np.full(len(runs), np.nan)
    scores[~training] = trained.score(design.of(runs)[~training])
    return AttackScores(f"{trained.name}, trained on {TRAINING_SHARE:.0%} of the runs", scores)
