"""From runs to a Result: attack, bound, verdict."""

from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from audit_core.analysis import Analysis
from audit_core.attacks import Attack, run_attack
from audit_core.bounds.estimators import Bound, estimate
from audit_core.bounds.scores import Scores
from audit_core.bounds.verdict import INCONCLUSIVE, Verdict, judge
from audit_core.checks import InputError
from audit_core.game.play import MAX_RUNS, MIN_RUNS, Play
from audit_core.game.runs import Runs
from audit_core.game.streams import Stream, generator_for
from audit_core.privacy.claims import Claim
from audit_core.scenario import Scenario


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit:
    """Everything known about one audit. With too few runs to score, the last three fields are None."""

    scenario: Scenario | None  # None for recorded runs
    analysis: Analysis
    claim: Claim
    seed: int
    planned: int
    runs: Runs | None = field(repr=False)
    verdict: Verdict = field(default_factory=lambda: Verdict(outcome=INCONCLUSIVE))
    cached: int = 0
    halt: str = ""
    warnings: tuple[str, ...] = ()
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that name a user's file and its use
    attack: Attack | None = field(default=None, repr=False)
    scores: Scores | None = field(default=None, repr=False)
    bound: Bound | None = None

    @property
    def engine(self) -> str:
        return self.scenario.engine if self.scenario else "recorded"

    @property
    def run_count(self) -> int:
        return len(self.runs) if self.runs else 0

    @property
    def complete(self) -> bool:
        return self.run_count == self.planned

    @property
    def mu_emp(self) -> float:
        return self.bound.mu if self.bound else 0.0


def check_analysis(analysis: Analysis, scenario: Scenario) -> None:
    """Refuse before the game what could only be refused after it."""
    if analysis.estimator == "chi-squared" and not scenario.is_fixed_graph:
        raise InputError("The χ² baseline needs a fixed graph, where the target's cell is known.")


def audit_runs(runs: Runs, analysis: Analysis, claim: Claim, seed: int, scenario: Scenario | None = None) -> Audit:
    with threadpool_limits(1):
        attack = run_attack(runs, analysis, scenario, seed)
    scored = ~np.isnan(attack.scores)
    outs, ins = attack.scores[scored & ~runs.member], attack.scores[scored & runs.member]
    if not (len(outs) and len(ins)):
        raise InputError(f"Both sides need scored runs; got {len(outs):,} non-members and {len(ins):,} members.")
    scores = Scores.of(outs, ins)
    return Audit(
        scenario=scenario,
        analysis=analysis,
        claim=claim,
        seed=seed,
        planned=len(runs),
        runs=runs,
        attack=attack,
        scores=scores,
        bound=estimate(outs, ins, analysis, generator_for(seed, Stream.THRESHOLD)),
        verdict=judge(scores, claim),
    )


def audit_play(play: Play, analysis: Analysis, at_most: int = MAX_RUNS) -> Audit:
    """Judge what has been played so far."""
    scenario, seed = play.game.scenario, play.game.seed
    claim = scenario.claim(analysis.claim)
    if play.halt and not play.hang and not play.done:
        raise InputError(play.halt)
    runs = play.runs(at_most) if play.done and at_most else None
    if runs and len(runs) == play.planned and runs.failed.all():
        raise InputError(f"The generator failed on every run, so nothing was audited. {play.failure}".strip())
    if runs and len(runs) >= MIN_RUNS:
        audit = audit_runs(runs, analysis, claim, seed, scenario)
    else:
        audit = Audit(scenario=scenario, analysis=analysis, claim=claim, seed=seed, planned=0, runs=runs)
    if audit.run_count < play.planned:
        # Whoever stopped it may have been watching the figures, which would void the false-alarm rate.
        audit = replace(audit, verdict=Verdict(outcome=INCONCLUSIVE))
    return replace(audit, planned=play.planned, cached=play.cached, halt=play.halt, warnings=tuple(play.warnings))


def audit_recorded(
    recorded: tuple[Runs, list[str]], analysis: Analysis, claim: Claim, seed: int, *, use_score: bool
) -> Audit:
    runs, warnings = recorded
    if not use_score:
        runs = replace(runs, score=None)
    if runs.failed.all():
        raise InputError("Every run in the file has an error, so there is nothing to audit.")
    audit = audit_runs(runs, analysis, claim, seed)
    if runs.score is not None and audit.scores and (blank := len(runs) - sum(audit.scores.sizes)):
        warnings = [*warnings, f"{blank:,} runs have no score. They are taken for training runs and left out."]
    return replace(audit, warnings=tuple(warnings))
