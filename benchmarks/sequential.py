"""The sequential test's pairs of runs to a verdict and its false alarms, and ε_emp's tightness and coverage."""

import joblib
import numpy as np

from audit_core.game.bounds.epsilon import epsilon_lower_bound
from audit_core.game.bounds.scores import Scores
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.game.play.streams import Stream, generator_for
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.studies.calibration import ScoreSource, gaussian_scores
from benchmarks.known_truth import laplace_noise, randomised_response
from benchmarks.tables import header, row

_GDP = Claim(kind="gdp", epsilon=1, delta=0.01)
_APPROX = Claim(kind="approx", epsilon=1, delta=0.01)


def pure(epsilon: float) -> Claim:
    """The claim of pure ε-DP, which has δ = 0."""
    return Claim(kind="approx", epsilon=epsilon, delta=0)


def unequal_laplace(epsilon: float) -> ScoreSource:
    """Laplace(0, 2/ε) against Laplace(0.5, 1/ε). The scales differ, so no claim of pure ε-DP holds."""
    return lambda each, rng: (rng.laplace(0, 2 / epsilon, each), rng.laplace(0.5, 1 / epsilon, each))


def on_the_curve(claim: Claim, rate: float) -> ScoreSource:
    """An event whose two rates lie exactly on the claim's curve."""
    most = 1 - float(claim.least_fnr(rate))
    return lambda each, rng: ((rng.random(each) < rate).astype(float), (rng.random(each) < most).astype(float))


def pairs_to_verdict(draw: ScoreSource, claim: Claim, level: float, most: int, seed: int) -> int | None:
    """After how many pairs of runs the sequential test rejects `claim`; None if it has not after `most`."""
    test = SequentialTest(claim, level)
    test.update(*(side[:, np.newaxis] for side in draw(most, generator_for(seed, Stream.CALIBRATE))))
    return test.decided_at


def _trials(draw: ScoreSource, claim: Claim, level: float, most: int, count: int) -> list[int]:
    """The runs a side at the verdict, for those of `count` tests that reached one."""
    found = joblib.Parallel(-1)(
        joblib.delayed(pairs_to_verdict)(draw, claim, level, most, seed) for seed in range(count)
    )
    return list(filter(None, found))


def main() -> None:
    """Print how soon the test catches each leak, and how often it accuses mechanisms that are exactly on a claim."""
    header("Leak", "Level", "Caught", "Mean pairs of runs")
    leaks: dict[str, tuple[ScoreSource, Claim, float]] = {
        **{
            f"Laplace case, ε = {epsilon:g}": (unequal_laplace(epsilon), pure(epsilon), 0.05)
            for epsilon in (0.01, 0.1, 1)
        },
        "A total leak, ε = 1, δ = 0.01": (lambda each, _: (np.zeros(each), np.ones(each)), _APPROX, 0.001),
        "Gaussian, 1.5 times the claimed μ = 0.455": (gaussian_scores(1.5 * _GDP.mu_implied, "gaussian"), _GDP, 0.001),
    }
    for name, (draw, claim, level) in leaks.items():
        found = _trials(draw, claim, level, 10_000, 400)
        row(name, level, f"{len(found)} of 400", f"{np.mean(found):.0f} ± {np.std(found) / len(found) ** 0.5:.0f}")
    header("Exactly on its claim", "Claim", "Ever over the line at level 0.05", "At level 0.001")
    zcdp = Claim(kind="zcdp", epsilon=1, delta=0.01)
    for name, draw, claim in (
        ("Gaussian noise", gaussian_scores(_GDP.mu_implied, "gaussian"), _GDP),
        ("An event on the curve", on_the_curve(zcdp, 0.3), zcdp),
        ("Randomised response", randomised_response(epsilon=1, delta=0.01), _APPROX),
        ("Laplace noise, δ = 0", laplace_noise(1), pure(1)),
    ):
        row(
            name,
            f"`{claim.kind}`",
            *(f"{len(_trials(draw, claim, level, 3000, 500))} of 500" for level in (0.05, 0.001)),
        )


def epsilon() -> None:
    """Print the mean of ε_emp, and how often it exceeds the truth, for two mechanisms that are exactly 1-DP."""
    header("True ε = 1, δ = 0", "Runs", "Mean ε_emp", "Above the truth")
    for name, draw in (
        ("Randomised response", randomised_response(epsilon=1, delta=0)),
        ("Laplace noise", laplace_noise(1)),
    ):
        for runs in (1000, 10_000):
            rng = generator_for(0, Stream.CALIBRATE, place=(runs,))
            found = np.array([epsilon_lower_bound(Scores.of(*draw(runs // 2, rng)), 0, 0.9, rng) for _ in range(1000)])
            row(name, f"{runs:,}", f"{found.mean():.3f}", f"{np.mean(found > 1):.1%} of 1,000")
