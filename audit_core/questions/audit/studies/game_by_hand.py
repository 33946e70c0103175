"""The game played by hand, one run at a time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from audit_core.game.attacks.known_graph import log_likelihood_ratio
from audit_core.game.bounds.scores import Scores
from audit_core.game.observe.observer import Observer
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.scenario import Scenario
from audit_core.subjects.releases import Batch


@dataclass(frozen=True)
class Round:
    """One release to guess at: whether it was made from D_in, what the best attacker guesses, and what it shows."""

    member: bool
    best_guess: bool
    counts: pd.DataFrame  # every measured cell: its noisy count, and its true one in each table
    rows: pd.DataFrame


@lru_cache(maxsize=1024)
def play_round(scenario: Scenario, seed: int, number: int) -> Round:
    """The release with this `number`, from a table that a fair coin picks. The scenario must have a fixed graph."""
    rng = generator_for(seed, Stream.DEMONSTRATE, scope=scenario.digest, place=(number,))
    member = int(rng.integers(2))
    batch = scenario.player.release(member, 1, rng)
    graph, tables = scenario.known_graph, scenario.pair
    assert isinstance(batch, Batch) and graph
    ratios = log_likelihood_ratio(Observer(scenario).observe(batch, member), scenario)
    counts = [
        {
            "cell": f"{graph.label(clique)} = {''.join(map(str, cell))}",
            "noisy": float(batch.measured[graph.label(clique)][0][cell]),
            "out": float(graph.count(tables.codes(0), clique)[position]),
            "in": float(graph.count(tables.codes(1), clique)[position]),
        }
        for clique in graph.cliques
        for position, cell in enumerate(np.ndindex(graph.shape(clique)))
    ]
    return Round(
        member=bool(member),
        best_guess=bool(ratios is not None and ratios[0] > 0),
        counts=pd.DataFrame(counts),
        rows=tally(pd.DataFrame(batch.rows[0].T, columns=list(graph.columns))),
    )


def tally(table: pd.DataFrame) -> pd.DataFrame:
    """Each distinct row once, with its count."""
    return table.value_counts().sort_index().rename("rows").reset_index()


def tallied_tables(scenario: Scenario) -> list[pd.DataFrame]:
    """D_out and D_in, each as a `tally` of its rows."""
    return [tally(scenario.pair.table(member)) for member in (0, 1)]


@dataclass(frozen=True)
class Tally:
    """How many guesses the visitor has got right, and how many the best attacker has on the same releases."""

    yours: int
    best: int
    last_was_right: bool


def score(scenario: Scenario, seed: int, guesses: list[bool]) -> Tally:
    """Mark a visitor's `guesses`: one for each release from the first on, True for "the target was in"."""
    rounds = [play_round(scenario, seed, number) for number in range(len(guesses))]
    right = [guess == played.member for guess, played in zip(guesses, rounds, strict=True)]
    return Tally(sum(right), sum(played.best_guess == played.member for played in rounds), right[-1])


def in_standard_deviations(ratios: Scores, mu: float) -> Scores:
    """Gaussian log-likelihood ratios in units of their standard deviation, μ. Their two bells are then μ apart."""
    return Scores(ratios.outs / mu, ratios.ins / mu)


def errors_at(scores: Scores, percentile: float) -> tuple[float, float, float]:
    """The threshold at that percentile of all scores, its FPR and its FNR."""
    threshold = float(np.percentile(np.concatenate([scores.outs, scores.ins]), percentile))
    counts = scores.counts(threshold)
    return threshold, counts.fp / len(scores.outs), counts.fn / len(scores.ins)
