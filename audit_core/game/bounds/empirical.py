"""Curves measured from scores, at a number of points that does not grow with the runs."""

import numpy as np
import pandas as pd
from scipy.special import expit

from audit_core.arrays import Floats
from audit_core.game.bounds.at_threshold import rate_lower, rate_upper
from audit_core.game.bounds.scores import Scores, mu_estimate

_BINS = 50


def tradeoff_curve(scores: Scores, confidence: float) -> pd.DataFrame:
    """Columns fpr and fnr, and a band (fnr_low, fnr_high) that holds at all of them at once.

    The band rests on exact limits at thresholds fixed by rank, with the level divided among
    them; a tradeoff curve never rises, which carries each limit to the rates beside it.
    """
    n_out, n_in = scores.sizes
    ranks = np.unique(np.round(np.append(np.geomspace(1, n_out, 40), np.linspace(1, n_out, 150))))
    each = (1 - confidence) / (4 * len(ranks))
    misses = _misses_at(scores, ranks, spread=1)
    fpr_high, fpr_low = rate_upper(ranks - 1, n_out, each), rate_lower(ranks, n_out, each)
    fnr_high = rate_upper(np.ceil(misses), n_in, each)
    fnr_low = rate_lower(np.floor(misses), n_in, each)

    fp = np.append(0, ranks)
    fpr = fp / n_out
    return pd.DataFrame(
        {
            "fpr": fpr,
            "fnr": np.append(_misses_at(scores, fp[:-1] + 1, spread=0), 0) / n_in,
            "fnr_low": np.append(fnr_low, 0.0)[np.searchsorted(fpr_low, fpr, "left")],
            "fnr_high": np.append(1.0, fnr_high)[np.searchsorted(fpr_high, fpr, "right")],
        }
    )


def _misses_at(scores: Scores, ranks: Floats, spread: int) -> Floats:
    """Members not above the k-th highest outsider, with tied members spread evenly among tied outsiders.

    `spread` 1 gives the expected count when ties are broken at random, 0 the straight line of a ROC.
    """
    k = ranks.astype(int)
    thresholds = scores.outs[-k]
    fp_above, tp_above = scores.above(thresholds)
    fp_tied, tp_tied = (
        np.searchsorted(side, thresholds, "right") - np.searchsorted(side, thresholds, "left")
        for side in (scores.outs, scores.ins)
    )
    tied_but_ahead = tp_tied * (k - fp_above - 1 + spread) / (fp_tied + spread)
    return len(scores.ins) - tp_above - tied_but_ahead


def threshold_curve(scores: Scores, *marked: float) -> pd.DataFrame:
    """Error rates, advantage and μ̂ by threshold, `marked` among the thresholds."""
    pooled = np.concatenate([scores.outs, scores.ins])
    levels = expit(np.linspace(-8, 8, 161))
    thresholds = np.unique(np.append(np.quantile(pooled, levels, method="nearest"), marked))
    thresholds = thresholds[np.isfinite(thresholds)]
    fp, tp = scores.above(thresholds)
    n_out, n_in = scores.sizes
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "fpr": fp / n_out,
            "fnr": 1 - tp / n_in,
            "advantage": tp / n_in - fp / n_out,
            "mu_hat": mu_estimate(tp=tp, fp=fp, n_in=n_in, n_out=n_out),
        }
    )


def histograms(scores: Scores) -> pd.DataFrame:
    """Both sides' scores in the same bins: a row for each bin, with its `start`, `stop`, and `out` and `in` counts."""
    edges = np.histogram_bin_edges(np.concatenate([scores.outs, scores.ins]), _BINS)
    outs, ins = (np.histogram(side, edges)[0] for side in (scores.outs, scores.ins))
    return pd.DataFrame({"start": edges[:-1], "stop": edges[1:], "out": outs, "in": ins})
