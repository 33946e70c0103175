"""python -m benchmarks.run_counts [SEED]: whether the runs that What if promises catch the fault 8 times in 10."""

import sys
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtr

from audit_core.game.analysis import METHODS, THREATS, Analysis
from audit_core.game.bounds.claim_test import POWER
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.game.scenario import Scenario
from audit_core.privacy.verdict import Verdict
from audit_core.questions.audit.answer import game_for
from audit_core.questions.audit.audit import audit_runs
from audit_core.questions.audit.request import AuditRequest
from audit_core.questions.audit.studies.run_counts import runs_to_catch, with_less_noise
from benchmarks.tables import header, row

_GRAPHS = (("fixed", 1), ("fixed", 2), ("fixed", 3), ("adaptive", None))
_SLIDERS = {"epsilon": (0.5, 1, 3), "delta": (0.01, 1e-6), "out_size": (3, 10, 30), "synthetic_rows": (10, 50, 100)}
_NOISE_SHARES = (0.8, 0.67, 0.5, 0.3)
_AUDITS, _MOST_RUNS = 10, 4000


def _caught(claimed: Scenario, analysis: Analysis, noise_share: float, runs: int, first_seed: int) -> int:
    faulty, seeds = with_less_noise(claimed, noise_share), range(first_seed, first_seed + _AUDITS)
    audits = (audit_runs(play_here(Game(faulty, seed), runs), analysis, claimed.claim(), 0, claimed) for seed in seeds)
    return sum(each.verdict is Verdict.VIOLATION for each in audits)


def main(seed: int) -> None:
    """Every combination of the page's choices, each with its sliders at random and the least fault that is quick."""
    rng, counts = np.random.default_rng(seed), []
    header("Graph", "Order", "Generator", "Threat", "Method", *_SLIDERS, "Noise", "Runs", f"Caught of {_AUDITS}")
    for (graph, order), generator, threat, method in product(_GRAPHS, ("mst", "aim"), THREATS, METHODS):
        sliders: dict[str, Any] = {name: stops[rng.integers(len(stops))] for name, stops in _SLIDERS.items()}
        request = AuditRequest(engine="simulated", graph=graph, order=order, generator=generator, **sliders)
        claimed, analysis = game_for(request).game.scenario, Analysis(threat=threat, method=method)
        promise = ("", "none within the limit", "")
        for share in _NOISE_SHARES:
            count = runs_to_catch(claimed, analysis, seed, noise_share=share)
            if count.runs and count.runs <= _MOST_RUNS and not count.is_floor:
                counts.append(_caught(claimed, analysis, share, count.runs, int(rng.integers(2**30))))
                promise = (str(share), str(count.runs), str(counts[-1]))
                break
        row(graph, order or "", generator, threat, method, *sliders.values(), *promise)
    chance = 1 - (1 - bdtr(min(counts), _AUDITS, POWER)) ** len(counts)
    print(f"\n{len(counts)} promises caught {np.mean(counts) / _AUDITS:.0%} of their faults.")
    print(f"The worst caught {min(counts)} of {_AUDITS}; kept promises give one as low with a chance of {chance:.0%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
