"""Repeat an audit where the truth is known, to see how often each estimator and the verdict are wrong."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from audit_core.analysis import Analysis
from audit_core.arrays import Floats
from audit_core.bounds.at_threshold import rate_lower, rate_upper
from audit_core.bounds.estimators import estimate
from audit_core.bounds.scores import Scores
from audit_core.bounds.verdict import evidence_against
from audit_core.game.streams import Stream, generator_for
from audit_core.privacy import curves
from audit_core.privacy.claims import Claim
from audit_core.studies.repeats import Partial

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
Draw = Callable[[int, np.random.Generator], tuple[Floats, Floats]]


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


def gaussian_scores(mu: float, shape: str) -> Draw:
    """Scores from N(0, 1) against N(μ, 1), passed through the function that `shape` names in SHAPES."""
    return lambda each, rng: (SHAPES[shape](rng.normal(0, 1, each)), SHAPES[shape](rng.normal(mu, 1, each)))


def randomised_response(*, epsilon: float, delta: float) -> Draw:
    """Exactly on the (ε, δ) curve: it tells outright with probability δ, and otherwise lies at odds of 1 to e^ε."""

    def side(sign: int, each: int, rng: np.random.Generator) -> Floats:
        answer = np.where(rng.random(each) < expit(epsilon), 1.0, -1.0)
        return sign * np.where(rng.random(each) < delta, 2.0, answer)

    return lambda each, rng: (side(-1, each, rng), side(1, each, rng))


def laplace_noise(epsilon: float) -> Draw:
    """The Laplace mechanism on a count of 0 against 1, which is exactly ε-DP."""
    return lambda each, rng: (rng.laplace(0, 1 / epsilon, each), rng.laplace(1, 1 / epsilon, each))


def false_alarms(draw: Draw, claim: Claim, *, each: int, repeats: int, seed: int) -> int:
    """In how many of `repeats` audits, of `each` runs a side, the verdict rejects a `claim` that `draw` keeps."""
    rng = generator_for(seed, Stream.CALIBRATE, place=(each,))
    return sum(bool(evidence_against(Scores.of(*draw(each, rng)), claim)) for _ in range(repeats))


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
