"""How often the bounds exceed a known truth, and how often the verdict is wrong."""

from itertools import product

import joblib
import pandas as pd

from audit_core.game.analysis import Analysis
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import finish, play_here
from audit_core.game.scenario import Scenario
from audit_core.privacy.claims import Claim
from audit_core.questions.audit.audit import audit_runs
from audit_core.questions.audit.studies import calibration
from audit_core.subjects.simulated import Simulated
from benchmarks import known_truth
from benchmarks.tables import header, row

_TRUTHS, _SIDES, _REPEATS = (0, 0.45, 1, 3, 6), (50, 500, 5000), 1000
_EXACT_REPEATS = 10_000


def _cell(shape: str, mu: float, each: int) -> pd.DataFrame:
    rows = finish(calibration.calibrate(mu=mu, shape=shape, each=each, repeats=_REPEATS, seed=0)).rows
    return calibration.coverage(rows).assign(shape=shape, mu=mu, each=each, alarms=calibration.alarm_count(rows))


def _catches_two_thirds(seed: int) -> bool:
    scenario = Scenario(Simulated(options=(("fault", "little-noise"),)))
    audit = audit_runs(play_here(Game(scenario, seed), 10_000), Analysis(), scenario.claim(), seed, scenario)
    return audit.verdict == "violation"


def main() -> None:
    """Print each estimator's coverage, the verdict's false alarms, and how often it catches too little noise."""
    grid = list(product(calibration.SHAPES, _TRUTHS, _SIDES))
    cells = pd.concat(joblib.Parallel(-1)(joblib.delayed(_cell)(*cell) for cell in grid))
    header("Scores", "True μ", *calibration.ESTIMATORS, "False alarms")
    for (shape, mu), part in cells.groupby(["shape", "mu"], sort=False):
        by_estimator = [part[part["variant"] == name]["above"] for name in calibration.ESTIMATORS]
        rates = (" / ".join(f"{100 * rate:.1f}" for rate in above) or "–" for above in by_estimator)
        row(shape, f"{mu:g}", *rates, part.groupby("each")["alarms"].first().sum())

    header("Exactly on its claim", *(f"{each:,} a side" for each in _SIDES))
    exact = {
        "Randomised response, ε = 1, δ = 0.01": (known_truth.randomised_response(epsilon=1, delta=0.01), 1, 0.01),
        "Randomised response, ε = 4, δ = 1e-9": (known_truth.randomised_response(epsilon=4, delta=1e-9), 4, 1e-9),
        "Laplace noise, ε = 1, δ = 1e-9": (known_truth.laplace_noise(1), 1, 1e-9),
    }
    for name, (draw, epsilon, delta) in exact.items():
        claim = Claim(kind="approx", epsilon=epsilon, delta=delta)
        count = joblib.delayed(known_truth.false_alarms)
        alarms = joblib.Parallel(-1)(count(draw, claim, each=each, repeats=_EXACT_REPEATS, seed=0) for each in _SIDES)
        row(name, *(f"{alarm} in {_EXACT_REPEATS:,}" for alarm in alarms))

    caught = sum(joblib.Parallel(-1)(joblib.delayed(_catches_two_thirds)(seed) for seed in range(300)))
    print(f"\nTwo thirds of the due noise, 10,000 hybrid runs: caught {caught} times in 300.")
