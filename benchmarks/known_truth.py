"""Mechanisms whose privacy is known exactly, on which the tests and the benchmarks count false alarms."""

import numpy as np
from scipy.special import expit

from audit_core.arrays import Floats
from audit_core.game.bounds.claim_test import evidence_against
from audit_core.game.bounds.scores import Scores
from audit_core.game.play.streams import Stream, generator_for
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies.calibration import ScoreSource


def randomised_response(*, epsilon: float, delta: float) -> ScoreSource:
    """Exactly on the (ε, δ) curve: it tells outright with probability δ, and otherwise lies at odds of 1 to e^ε."""

    def side(sign: int, each: int, rng: np.random.Generator) -> Floats:
        answer = np.where(rng.random(each) < expit(epsilon), 1.0, -1.0)
        return sign * np.where(rng.random(each) < delta, 2.0, answer)

    return lambda each, rng: (side(-1, each, rng), side(1, each, rng))


def laplace_noise(epsilon: float) -> ScoreSource:
    """The Laplace mechanism on a count of 0 against 1, which is exactly ε-DP."""
    return lambda each, rng: (rng.laplace(0, 1 / epsilon, each), rng.laplace(1, 1 / epsilon, each))


def false_alarms(draw: ScoreSource, claim: Claim, *, each: int, repeats: int, seed: int) -> int:
    """In how many of `repeats` audits, of `each` runs a side, the verdict rejects a `claim` that `draw` keeps."""
    rng = generator_for(seed, Stream.CALIBRATE, place=(each,))
    return sum(bool(evidence_against(Scores.of(*draw(each, rng)), claim)) for _ in range(repeats))
