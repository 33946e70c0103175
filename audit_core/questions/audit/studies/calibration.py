"""Repeat an audit where the truth is known, to see how often each estimator and the verdict are wrong."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from audit_core.arrays import Floats
from audit_core.game.analysis import Analysis
from audit_core.game.bounds.at_threshold import rate_lower, rate_upper
from audit_core.game.bounds.claim_test import evidence_against
from audit_core.game.bounds.estimators import estimate
from audit_core.game.bounds.scores import Scores
from audit_core.game.play.streams import Stream, generator_for
from audit_core.privacy import curves
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies.repeats import Partial

# What becomes of N(0, 1) against N(μ, 1). Post-processing leaves the mechanism's μ as the truth.
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": lambda scores: scores,
    "tied": lambda scores: np.round(scores / 2),
    "reversed": np.negative,
    "constant": np.zeros_like,
}
ESTIMATORS = {
    "Rank (tight)": Analysis(),
    "Bayesian (paper)": Analysis(estimator="bayes"),
    "Bayesian, threshold by μ̂": Analysis(estimator="bayes", threshold="mu"),
    "Clopper–Pearson": Analysis(estimator="clopper-pearson"),
    "χ² baseline": Analysis(estimator="chi-squared"),
}
_REPORT_EVERY = 25

# Given the number of runs a side, it draws their scores: without the target, and with it.
ScoreSource = Callable[[int, np.random.Generator], tuple[Floats, Floats]]


@dataclass(frozen=True, kw_only=True)
class ExactGdp(Claim):
    """μ-GDP for a μ given outright, zero too, which no (ε, δ) implies."""

    mu: float
    kind: str = "gdp"
    epsilon: float = 1.0
    delta: float = 0.5

    def least_fnr(self, fpr: ArrayLike) -> Floats:
        """The Gaussian curve of `mu`. The inherited ε and δ play no part."""
        return curves.gdp_fnr(fpr, mu=self.mu)


def gaussian_scores(mu: float, shape: str) -> ScoreSource:
    """Scores from N(0, 1) against N(μ, 1), passed through the function that `shape` names in SHAPES."""
    return lambda each, rng: (SHAPES[shape](rng.normal(0, 1, each)), SHAPES[shape](rng.normal(mu, 1, each)))


def calibrate(*, mu: float, shape: str, each: int, repeats: int, seed: int) -> Generator[Partial, None, None]:
    """Audit scores whose true μ is `mu`, `repeats` times with `each` runs a side, and yield the results so far.

    There is a row for each repeat and estimator: its bound `mu_emp`, whether that is `above` the truth, and whether the
    verdict raised an `alarm`. The χ² baseline takes part only where its assumptions hold.
    """
    claim, draw = ExactGdp(mu=mu), gaussian_scores(mu, shape)
    cell = (round(mu * 1e6), list(SHAPES).index(shape), each)
    rows = []
    for repeat in range(1, repeats + 1):
        rng = generator_for(seed, Stream.CALIBRATE, place=(*cell, repeat))
        outs, ins = draw(each, rng)
        alarm = bool(evidence_against(Scores.of(outs, ins), claim))
        for name, analysis in ESTIMATORS.items():
            if analysis.estimator != "chi-squared":
                bound = estimate(outs, ins, analysis, rng).mu
            elif shape == "gaussian" and mu > 0:
                bound = estimate(outs / mu, ins / mu, analysis, rng).mu
            else:
                continue
            rows.append({"variant": name, "repeat": repeat, "mu_emp": bound, "above": bound > mu, "alarm": alarm})
        if repeat % _REPORT_EVERY == 0 or repeat == repeats:
            yield Partial(pd.DataFrame(rows), repeat, repeats)


def coverage(rows: pd.DataFrame) -> pd.DataFrame:
    """How often each estimator exceeded the truth, with a 95% interval for that rate."""
    table = rows.groupby("variant", sort=False).agg(mean=("mu_emp", "mean"), above=("above", "sum"))
    repeats = int(rows["repeat"].max())
    table["low"], table["high"] = (limit(table["above"], repeats, 0.025) for limit in (rate_lower, rate_upper))
    table["above"] /= repeats
    return table.reset_index()


def alarm_count(rows: pd.DataFrame) -> int:
    """The number of audits with a false alarm among the rows of `calibrate`, which repeat it for each estimator."""
    return int(rows.groupby("repeat")["alarm"].first().sum())
