"""A lower bound on ε at a given δ that assumes no curve.

Under (ε, δ)-DP every event has P(event | one table) ≤ e^ε P(event | the other) + δ, so exact limits on the two
rates of any one event bound ε from below.
"""

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.game.bounds.at_threshold import rate_upper
from audit_core.game.bounds.scores import Scores, tail_ranks

_CHOOSING_ONE_IN = 5
_TAIL_SHARE = 0.1  # of the level
_CAUTION = 0.02  # the level at which thresholds are compared; without it a lucky tail would be chosen
_MOST_THRESHOLDS = 400


def epsilon_from_errors(fpr: Floats | float, fnr: Floats | float, delta: float) -> Floats:
    """The least ε that allows these error rates at `delta`. Upper limits on the rates give a lower bound on ε.

    The attack's event bounds ε, and so does its complement; the larger bound is taken.
    """
    return np.log(np.maximum(1, np.maximum((1 - delta - fnr) / fpr, (1 - delta - fpr) / fnr)))


def _from_counts(fp: Ints, tp: Ints, sizes: tuple[int, int], delta: float, level: float) -> Floats:
    n_out, n_in = sizes
    return epsilon_from_errors(rate_upper(fp, n_out, level / 2), rate_upper(n_in - tp, n_in, level / 2), delta)


def _in_the_tails(scores: Scores, delta: float, level: float) -> float:
    """At the 1st, 2nd, 4th… most extreme score of either side: a rare, total leak that a part of the runs may miss."""
    bounds = []
    for signed in (scores, scores.negated()):
        for view in (signed, signed.swapped()):
            ranks = tail_ranks(view.sizes[0])
            hits = view.above(view.outs[-ranks])[1]
            bounds.append(_from_counts(ranks - 1, hits, view.sizes, delta, level / (4 * len(ranks))).max())
    return float(max(bounds))


def _at_a_chosen_threshold(scores: Scores, delta: float, level: float, rng: np.random.Generator) -> float:
    """A few runs choose a threshold and the side that exceeds it more often. The rest give the bound."""
    if min(scores.sizes) < _CHOOSING_ONE_IN:
        return 0.0
    choosing, testing = scores.split(_CHOOSING_ONE_IN, rng)
    values = np.unique(np.concatenate([choosing.outs, choosing.ins]))
    values = values[:: len(values) // _MOST_THRESHOLDS + 1]
    with np.errstate(invalid="ignore"):  # between −∞ and ∞
        thresholds = np.nan_to_num(np.append(values[:-1] / 2 + values[1:] / 2, values[-1]))
    views = (choosing, choosing.swapped())
    merits = np.array([_from_counts(*view.above(thresholds), view.sizes, delta, _CAUTION) for view in views])
    swap, best = np.unravel_index(np.argmax(merits), merits.shape)
    view = testing.swapped() if swap else testing
    return float(_from_counts(*view.above(thresholds[best]), view.sizes, delta, level))


def epsilon_lower_bound(scores: Scores, delta: float, confidence: float, rng: np.random.Generator) -> float:
    """An ε that the mechanism exceeds at this `delta`, with at least this `confidence`.

    A fifth of the runs choose a threshold and a direction, and the rest give Clopper–Pearson limits there.
    """
    level = 1 - confidence
    return max(
        _in_the_tails(scores, delta, level * _TAIL_SHARE),
        _at_a_chosen_threshold(scores, delta, level * (1 - _TAIL_SHARE), rng),
    )
