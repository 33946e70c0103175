"""What each step of MST or AIM spends, and what it reveals to an attacker who knows both tables.

Nothing here is told which table a run was made from. A `ratio` is the log-likelihood ratio of D_in to D_out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.special import log_softmax, logsumexp

from audit_core.arrays import Bools, Floats, Ints
from audit_core.subjects.marginals.graphs import Clique
from audit_core.subjects.releases import LIKELIHOOD_RATIO, REVEALED, SPENT

FIRST, SELECTION, MEASUREMENT = "first_marginals", "selection", "measurement"
MOST_ROUNDS = 12  # later ones are booked with the last of these
MOST_TREE_COLUMNS = 8


@dataclass
class StepAccounts:
    """The ρ and the ratio of each step, by run."""

    runs: int
    entries: dict[str, Floats] = field(default_factory=dict)

    def book(
        self, step: str, rho: Floats | float, ratio: Floats, *, turn: int = 0, runs: Ints | slice = slice(None)
    ) -> None:
        """Add what `step` spent and revealed in these `runs`, and add its `ratio` to that of the whole run.

        `turn` numbers a step that repeats, from 1.
        """
        name = f"{step}_{min(turn, MOST_ROUNDS)}" if turn else step
        for key, amount in ((LIKELIHOOD_RATIO, ratio), (SPENT + name, rho), (REVEALED + name, ratio)):
            self.entries.setdefault(key, np.zeros(self.runs))[runs] += amount


def measurement_ratio(noisy: Floats, true: Sequence[Floats], variance: Floats | float) -> Floats:
    """Each run's ratio for `noisy` counts with Gaussian noise. `true` holds the counts in D_out and in D_in."""
    return (noisy - (true[0] + true[1]) / 2) @ (true[1] - true[0]) / variance


def edges(columns: int) -> list[Clique]:
    """Every two-way marginal. Elsewhere an edge is given by its position in this list."""
    return list(combinations(range(columns), 2))


def open_edges(components: Ints) -> Bools:
    """By run and edge: whether it joins two components, given as a label for each column."""
    first, second = np.array(edges(components.shape[1])).T
    return components[:, first] != components[:, second]


def joined(components: Ints, edge: Ints) -> Ints:
    """The labels of `components` after each run has added its `edge`, which merges the two at its ends."""
    ends = np.take_along_axis(components, np.array(edges(components.shape[1]))[edge], axis=1)
    return np.where(components == ends[:, 1:], ends[:, :1], components)


def tree_scores(true: Sequence[Floats], fitted: Sequence[Floats], rho: float, columns: int) -> Floats:
    """MST's log-odds by run and edge, when it spends `rho` on the whole tree.

    Each draw is an exponential mechanism on the edge's L1 error, which has sensitivity 1. It costs ε²/8, and the
    draws share `rho` equally.
    """
    errors = np.column_stack([np.abs(each - fit).sum(axis=1) for each, fit in zip(true, fitted, strict=True)])
    return 0.5 * np.sqrt(8 * rho / (columns - 1)) * errors


def tree_log_probability(scores: Floats, tree: Ints) -> Floats:
    """For each run, the log-probability that MST draws the edges in `tree`, given their `scores`.

    A release does not tell the order of the draws, so this sums over all orders, one subset of the edges at a time.
    """
    runs, size = tree.shape
    components = {0: np.tile(np.arange(size + 1), (runs, 1))}
    onward: dict[int, Floats] = {}
    reached = {0: np.zeros(runs)}
    # Each draw has its edge's odds over the total odds of the edges still open. Only the totals depend on the order.
    for drawn in range(2**size):  # a subset of the tree's edges, with a bit for each
        members = [at for at in range(size) if drawn & (1 << at)]
        if members:
            one_fewer = [drawn ^ (1 << at) for at in members]
            components[drawn] = joined(components[one_fewer[0]], tree[:, members[0]])
            reached[drawn] = np.logaddexp.reduce([onward[subset] for subset in one_fewer])
        if len(members) < size:
            open_scores = np.where(open_edges(components[drawn]), scores, -np.inf)
            onward[drawn] = reached[drawn] - logsumexp(open_scores, axis=1)
    return reached[2**size - 1] + np.take_along_axis(scores, tree, axis=1).sum(axis=1)


def aim_candidates(columns: int) -> list[Clique]:
    """The marginals that AIM selects among: every single column first, and then the `edges`."""
    return [*((column,) for column in range(columns)), *edges(columns)]


def aim_log_probabilities(true: Sequence[Floats], fitted: Sequence[Floats], sigma: Floats, columns: int) -> Floats:
    """The log-probability that a round of AIM selects each candidate, by run and candidate.

    A candidate's score is the distance from its `fitted` to its `true` counts, less what noise of `sigma` would add. A
    two-way marginal weighs twice a single column, and each round has ε = 2 / (3σ).
    """
    errors = [
        len(clique) / 2 * (np.abs(each - fit).sum(axis=1) - np.sqrt(2 / np.pi) * sigma * each.size)
        for clique, each, fit in zip(aim_candidates(columns), true, fitted, strict=True)
    ]
    return log_softmax(np.column_stack(errors) / (3 * sigma[:, np.newaxis]), axis=1)


def aim_costs(sigma: Floats) -> tuple[Floats, Floats]:
    """The ρ of one round's selection and of its measurement."""
    return 1 / (18 * sigma**2), 1 / (2 * sigma**2)
