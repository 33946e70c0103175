"""Attacks that know the algorithm. They need none of the audited runs, so every run is a test run."""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from audit_core.arrays import Floats
from audit_core.errors import InputError
from audit_core.game.attacks.classifiers import Trained, boosted
from audit_core.game.observe.counts import centred_on_target, measured_names
from audit_core.game.observe.features import RATIO
from audit_core.game.observe.runs import Runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.game.play.streams import Stream
from audit_core.game.scenario import Scenario
from audit_core.subjects.marginals.graphs import Graph
from audit_core.tables import disclosure

_TRAINING_RUNS = (2_000, 20_000)
_TRAINING_SECONDS = 5.0
_SLOWEST_TRAINING_SECONDS = 60.0


def _telling_counts(scenario: Scenario, graph: Graph) -> dict[str, tuple[float, float]]:
    """The measurements in which the tables differ, each with its count in D_out and in D_in."""
    tables = [np.minimum(scenario.pair.codes(member), np.array(graph.sizes) - 1) for member in (0, 1)]
    telling = {}
    for clique in graph.cliques:
        counts_out, counts_in = (graph.count(table, clique) for table in tables)
        for name, without, within in zip(measured_names(graph, clique), counts_out, counts_in, strict=True):
            if without != within:
                telling[name] = (without, within)
    return telling


def log_likelihood_ratio(runs: Runs, scenario: Scenario) -> Floats | None:
    """Each run's log-likelihood ratio of D_in to D_out; None where the subject's noise is not known.

    By the Neyman–Pearson lemma no score tells the tables apart better. On a fixed graph it is
    Σ (x_in − x_out)(y − halfway) / σ², for true counts x and noisy ones y. On an adaptive one each run brings its own.
    """
    if graph := scenario.known_graph:
        counts = _telling_counts(scenario, graph)
        without, within = np.reshape(list(counts.values()), (-1, 2)).T
        variance = len(graph.cliques) / (2 * scenario.subject.claim("add-remove").rho)
        return (runs.columns(list(counts)) @ (within - without) - (within**2 - without**2).sum() / 2) / variance
    # Where no simulation vouches for the rows, they may leak what the measurements do not.
    if scenario.twin and RATIO.key in runs.names:
        return runs.columns([RATIO.key])[:, 0]
    return None


def _train(simulated: Scenario, seed: int) -> Trained:
    """Labels are the white-box posteriors: the same mean given the rows as 0 or 1, with far less noise."""
    game = Game(simulated, seed, Stream.TRAIN)
    affordable = int(_TRAINING_SECONDS / (game.seconds(1) or 1))
    runs = play_here(game, int(np.clip(affordable, *_TRAINING_RUNS)) // 2 * 2)
    ratios = log_likelihood_ratio(runs, simulated)
    assert ratios is not None
    # A fainter leak is stretched, or the trees would find its differences too small to split on.
    posterior = expit(ratios / min(1.0, 2 * simulated.claim().mu_implied))
    return boosted(centred_on_target(runs, simulated), posterior, seed, depth=4, rate=0.2, trees=60)


_train_once = lru_cache(maxsize=32)(_train)


def black_box_scores(runs: Runs, scenario: Scenario, seed: int) -> Floats | None:
    """A score for each run from its synthetic rows alone, by trees trained on simulated runs of the same scenario.

    None where the subject has no simulation that is quick enough to train on.
    """
    twin = scenario.twin
    if not twin:
        return None
    simulated = Scenario(twin, scenario.pair)
    if (Game(simulated).seconds(_TRAINING_RUNS[0]) or 0) > _SLOWEST_TRAINING_SECONDS:
        return None
    train = _train_once if disclosure.may_cache(scenario.pair) else _train
    return train(simulated, seed).score(centred_on_target(runs, scenario))


def one_target_count(runs: Runs, scenario: Scenario | None) -> str:
    """The count that the χ² baseline reads: the target's cell of the first marginal that it changes."""
    name = "measured_A1"
    if scenario and scenario.known_graph:
        telling = _telling_counts(scenario, scenario.known_graph)
        raised = [each for each, (without, within) in telling.items() if within > without]
        if raised:
            name = raised[0]
    name = next((own for own in runs.names if own.lower() == name.lower()), name)  # as the runs spell it
    if np.isnan(runs.columns([name])).any():
        raise InputError(f"The χ² baseline needs a value of {name} in every run.")
    return name
