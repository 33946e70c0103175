"""Attacks that know the fixed graph. They need none of the audited runs, so every run is a test run."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import expit

from audit_core.arrays import Floats
from audit_core.attacks.classifiers import Trained, boosted
from audit_core.checks import InputError
from audit_core.game.chunks import Game
from audit_core.game.features import centred_on_target, target_cell_names
from audit_core.game.play import play_here
from audit_core.game.runs import Runs
from audit_core.game.streams import Stream
from audit_core.generators.graphs import fixed_graph
from audit_core.generators.simulated import due_sigma
from audit_core.scenario import Scenario

_TRAINING_RUNS = (2_000, 20_000)
_TRAINING_SECONDS = 5.0
_NOISE_ONLY = ("none", "little-noise", "unsplit-budget")


def applies(scenario: Scenario) -> bool:
    """Whether the releases have the structure that these attacks assume."""
    return scenario.is_fixed_graph and dict(scenario.options).get("fault", "none") in _NOISE_ONLY


def log_likelihood_ratio(runs: Runs, scenario: Scenario) -> Floats:
    """Σ (y − x − ½) / σ² over the target's cells, with x the count in D_out."""
    graph, tables = fixed_graph(scenario), scenario.tables
    agrees = tables.rows == np.array(tables.target_codes)
    halfway = sum(agrees[:, list(clique)].all(axis=1).sum() + 0.5 for clique in graph.cliques)
    return (runs.columns(target_cell_names(scenario)).sum(axis=1) - halfway) / due_sigma(scenario, graph) ** 2


def _train(simulated: Scenario, seed: int) -> Trained:
    """Labels are the white-box posteriors: the same mean given the rows as 0 or 1, with far less noise."""
    game = Game(simulated, seed, Stream.TRAIN)
    affordable = int(_TRAINING_SECONDS / (game.seconds(1) or 1))
    runs = play_here(game, int(np.clip(affordable, *_TRAINING_RUNS)) // 2 * 2)
    # A fainter leak is stretched, or the trees would find its differences too small to split on.
    posterior = expit(log_likelihood_ratio(runs, simulated) / min(1.0, 2 * simulated.claim().mu_implied))
    return boosted(centred_on_target(runs, simulated), posterior, seed, depth=4, rate=0.2, trees=60)


_train_once = lru_cache(maxsize=32)(_train)


def black_box_scores(runs: Runs, scenario: Scenario, seed: int) -> Floats:
    simulated = replace(scenario, engine="simulated", options=())
    trained = (_train if scenario.tables.private else _train_once)(simulated, seed)
    return trained.score(centred_on_target(runs, scenario))


def one_target_count(runs: Runs, scenario: Scenario | None) -> str:
    """The count that the χ² baseline reads: the target's cell of the first marginal."""
    name = target_cell_names(scenario)[0] if scenario else "measured_A1"
    name = next((own for own in runs.names if own.lower() == name.lower()), name)
    if np.isnan(runs.columns([name])).any():
        raise InputError(f"The χ² baseline needs a value of {name} in every run.")
    return name
