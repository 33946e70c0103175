"""How far one audit strays by luck, and whether dpmm's runs differ from the simulation's by more."""

import joblib
import numpy as np
from scipy import stats

from audit_core.game.analysis import Analysis
from audit_core.game.attacks import run_attack
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.audit import audit_runs
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.simulated import Simulated
from benchmarks.tables import header, row

_SHORT_RUNS, _SHORT_AUDITS = 3200, 3000
_LONG_RUNS, _LONG_AUDITS = 10_000, 40


def _by_the_paper(seed: int) -> float:
    scenario = Scenario(Simulated())
    runs = play_here(Game(scenario, seed), _SHORT_RUNS)
    return audit_runs(runs, Analysis(method="paper"), scenario.claim(), seed, scenario).mu_emp


def papers_bound() -> None:
    """Print the spread of the paper's μ_emp in short audits of a correct generator, beside a normal curve's."""
    bounds = np.array(joblib.Parallel(-1)(joblib.delayed(_by_the_paper)(seed) for seed in range(_SHORT_AUDITS)))
    mean, deviation = bounds.mean(), bounds.std(ddof=1)
    print(f"\n{_SHORT_AUDITS:,} audits: mean {mean:.3f}, standard deviation {deviation:.3f}, most {bounds.max():.3f}.")
    header("μ_emp above", "Audits", "Expected of a normal curve")
    for limit in (0.455, 0.5, 0.55, 0.597):
        row(limit, (bounds > limit).sum(), f"{_SHORT_AUDITS * stats.norm.sf(limit, mean, deviation):.2g}")


def _tightness_and_distance(scenario: Scenario, seed: int) -> tuple[float, float]:
    """μ_emp, and the distance between the two sides' scores in standard deviations, as shares of the implied μ."""
    runs, claim = play_here(Game(scenario, seed), _LONG_RUNS), scenario.claim()
    scores = run_attack(runs, Analysis(), scenario, seed).scores
    outs, ins = scores[~runs.member], scores[runs.member]
    distance = (ins.mean() - outs.mean()) / np.sqrt((ins.var(ddof=1) + outs.var(ddof=1)) / 2)
    return audit_runs(runs, Analysis(), claim, seed, scenario).mu_emp / claim.mu_implied, distance / claim.mu_implied


def engines() -> None:
    """Print the tightness of both engines at order 2, and how far apart the two sides' scores really lie."""
    header("Engine", "Audits", "μ_emp ÷ implied μ", "Distance ÷ implied μ")
    for subject in (Simulated(order=2), Dpmm(order=2)):
        measure = joblib.delayed(_tightness_and_distance)
        shares = np.array(joblib.Parallel(-1)(measure(Scenario(subject), seed) for seed in range(_LONG_AUDITS)))
        row(f"`{subject.engine}`", _LONG_AUDITS, *(f"{each.mean():.3f} ± {stats.sem(each):.3f}" for each in shares.T))
