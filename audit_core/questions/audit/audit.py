"""From runs to an Audit: attack, bounds, verdict."""

import math
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any

import numpy as np

from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.attacks import AttackScores, run_attack
from audit_core.game.attacks.online import OnlineAttack, enriched
from audit_core.game.bounds import sequential
from audit_core.game.bounds.claim_test import BettingEvidence, ClaimTest, judge
from audit_core.game.bounds.epsilon import epsilon_from_errors, epsilon_lower_bound
from audit_core.game.bounds.estimators import Bound, estimate
from audit_core.game.bounds.reach import Reach, check_must_catch
from audit_core.game.bounds.scores import Scores
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.game.observe.doubts import Doubt, NothingVisible, TooWeak, doubt_about, gap_of
from audit_core.game.observe.features import FINEST_BIT, RAISED, Form, kind_of
from audit_core.game.observe.runs import PREFIXES, Runs
from audit_core.game.observe.runs_file import write_runs
from audit_core.game.play.play import Play
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.scenario import Scenario
from audit_core.limits import MAX_RUNS, MIN_RUNS
from audit_core.privacy.claims import Claim
from audit_core.privacy.verdict import Evidence, Gap, Tested, Verdict, gaps_that_hold, verdict_of
from audit_core.questions.audit import budget_steps
from audit_core.tables import disclosure
from audit_core.threads import one_thread

_EARLY_SHARE = 0.1  # of a sequential audit's bounds' level goes to stopping early, and the rest to the last run


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit:
    """Everything known about one audit. With too few runs to score, `attack`, `scores` and `bound` are None."""

    scenario: Scenario | None  # None for recorded runs
    analysis: Analysis
    claim: Claim
    seed: int
    planned: int
    runs: Runs | None = field(repr=False)
    claim_test: ClaimTest = field(default_factory=ClaimTest)
    cached: int = 0
    cut_from: int = 0  # the runs that were planned before time ran out
    runs_allowed: int = 0  # those planned before a sequential test ended the game
    halt: str = ""
    flaw: Doubt | None = None  # of the runs themselves, whatever an attack makes of them
    last_error: str = ""  # an exception that some run raised, as far as it may be shown
    warnings: tuple[str, ...] = ()
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that name a user's file and its use
    versions: Mapping[str, str] = field(default_factory=dict)  # of another environment, if that played the runs
    recorded_engine: str = ""
    attack: AttackScores | None = field(default=None, repr=False)
    scores: Scores | None = field(default=None, repr=False)
    bound: Bound | None = None
    epsilon_emp: float = 0.0
    test: SequentialTest | None = field(default=None, repr=False)

    @property
    def engine(self) -> str:
        """What played the runs."""
        return self.scenario.subject.engine if self.scenario else "recorded"

    @property
    def run_count(self) -> int:
        """On both sides together."""
        return len(self.runs) if self.runs else 0

    @property
    def complete(self) -> bool:
        """Whether every planned run was judged."""
        return self.run_count == self.planned

    @cached_property
    def overspent_share(self) -> float | None:
        """The share of ρ that MST's or AIM's own steps spend, if that is too much."""
        share = budget_steps.rho_spent(self.runs) / self.claim.rho if self.runs and self.claim.kind == "zcdp" else 0
        return share if share > budget_steps.ROUNDING else None

    @property
    def evidence(self) -> Evidence:
        """All that the verdict rests on."""
        gaps = {Gap.TOO_FEW_RUNS: not self.claim_test.catches_total_leak, Gap.SUSPICION: bool(self.overspent_share)}
        if self.flaw:
            gaps[gap_of(self.flaw)] = True
        attack = Tested(
            found_fault=bool(self.claim_test.evidence), gaps=gaps_that_hold(gaps), would_catch=self.would_catch
        )
        return Evidence(attack=attack, must_catch=self.analysis.must_catch, is_stopped=not self.complete)

    @property
    def verdict(self) -> Verdict:
        """Of the runs so far."""
        return verdict_of(self.evidence)

    @cached_property
    def doubt(self) -> Doubt | None:
        """Why runs that show no violation are still no pass."""
        must_catch = self.analysis.must_catch
        if self.flaw or self.claim_test.evidence or not must_catch or Gap.TOO_WEAK not in self.evidence.gaps:
            return self.flaw
        return TooWeak(must_catch, self.reach.runs_for(must_catch))

    @property
    def mu_emp(self) -> float:
        """The lower bound on μ, or 0 where there is none."""
        return self.bound.mu if self.bound else 0.0

    @property
    def runs_to_verdict(self) -> int | None:
        """The runs after which a sequential test found a violation, or None."""
        return 2 * self.test.decided_at if self.test and self.test.decided_at else None

    @cached_property
    def reach(self) -> Reach:
        """What its test would catch, with as large a share of the runs scored as here."""
        if self.test:
            return Reach(self.claim, self.test.level, is_sequential=True)
        scored = 2 * min(self.scores.sizes) / self.run_count if self.scores else 1.0
        return Reach(self.claim, self.analysis.false_alarm_rate, is_sequential=False, scored_share=scored)

    @cached_property
    def would_catch(self) -> float | None:
        """The least multiple of the claim that these runs would probably have caught; None after a violation."""
        if self.claim_test.evidence or not self.claim_test.detectable_mu:
            return None
        return self.reach.multiple(self.run_count // 2)

    def write_runs(self, file: IO[bytes]) -> None:
        """As a runs file, with all that its verdict rests on. What may be somebody's value is replaced by its rank."""
        assert self.runs
        runs, claim = self.runs, self.claim
        if self.scenario and not disclosure.may_save_amounts(self.scenario.pair):
            amounts = [kind_of(name).form in (Form.AMOUNT, Form.FINGERPRINT) for name in runs.names]
            runs = replace(runs, values=np.where(amounts, disclosure.as_ranks(runs.values), runs.values))
        stated = {"epsilon": claim.epsilon, "delta": claim.delta, "claim": claim.kind, "relation": claim.relation}
        if engine := self.engine if self.scenario else self.recorded_engine:
            stated["engine"] = engine
        settings = {name: value for name, value in self.analysis.departures.items() if name != "claim"}
        if self.seed:
            settings["seed"] = self.seed
        if (planned := max(self.planned, self.runs_allowed)) > len(runs):
            settings["planned"] = planned
        bets = None
        if self.test:  # its bets read amounts, their last bits and the scenario, none of which a file is sure to keep
            bets, settings["threat"] = self.test.settled[: len(runs) // 2], self.analysis.threat
        write_runs(file, runs, self.attack.scores if self.attack else None, stated, settings=settings, bets=bets)


def check_analysis(analysis: Analysis, scenario: Scenario) -> None:
    """Refuse before the game what could only be refused after it."""
    scenario.claim(analysis.claim)
    check_must_catch(analysis.must_catch)
    if analysis.estimator == "chi-squared" and not scenario.known_graph:
        raise InputError("The χ² baseline needs a fixed graph, where the target's cell is known.")


def online_attack(analysis: Analysis, claim: Claim, seed: int) -> OnlineAttack:
    """A new sequential test, fed with what this analysis' attacker sees."""
    visible = (*PREFIXES[analysis.threat], "score")

    def sees(name: str) -> bool:
        return kind_of(name) is RAISED or name.removeprefix(FINEST_BIT.key).startswith(visible)

    return OnlineAttack(SequentialTest(claim, analysis.false_alarm_rate), sees, seed)


def _catch_up(online: OnlineAttack, play: Play, analysis: Analysis) -> None:
    if new := play.next_runs(2 * online.test.duels):
        with one_thread():
            online.feed(enriched(new, play.game.scenario, probe=analysis.probe == "float"))


def until_decided(
    steps: Generator[Play, None, None], online: OnlineAttack, analysis: Analysis
) -> Generator[Play, None, None]:
    """The steps of a Play, ended as soon as the sequential test has found a violation."""
    with closing(steps):
        for play in steps:
            _catch_up(online, play, analysis)
            yield play
            if online.test.decided_at:
                return


def _scored(audit: Audit, confidence: float) -> Audit:
    assert audit.runs
    runs, analysis = audit.runs, replace(audit.analysis, confidence=confidence)
    with one_thread():
        attack = run_attack(runs, analysis, audit.scenario, audit.seed)
    scored = ~np.isnan(attack.scores)
    outs, ins = attack.scores[scored & ~runs.member], attack.scores[scored & runs.member]
    if not (len(outs) and len(ins)):
        raise InputError(f"Both sides need scored runs; got {len(outs):,} non-members and {len(ins):,} members.")
    scores = Scores.of(outs, ins)
    return replace(
        audit,
        attack=attack,
        scores=scores,
        bound=estimate(outs, ins, analysis, generator_for(audit.seed, Stream.THRESHOLD)),
        epsilon_emp=epsilon_lower_bound(
            scores, audit.claim.delta, confidence, generator_for(audit.seed, Stream.EPSILON)
        ),
    )


def by_the_paper(audit: Audit, analysis: Analysis) -> Audit | None:
    """The same runs, with the paper's bound and no verdict of its own; None where that would add nothing."""
    if not (audit.runs and audit.bound and audit.scenario) or audit.claim.kind == "approx" or audit.test:
        return None
    return _scored(replace(audit, analysis=analysis), analysis.confidence) if audit.analysis.method == "tight" else None


def _by_betting(audit: Audit, test: SequentialTest) -> Audit:
    """Where the test stopped the game, only bounds that hold at any stopping time may be given."""
    claim, level = audit.claim, 1 - audit.analysis.confidence
    audit = replace(audit, test=test)
    if audit.run_count >= MIN_RUNS or (audit.runs and audit.runs.score is not None):
        audit = _scored(audit, min(1 - level * (1 - _EARLY_SHARE), 0.999999))
    share = sequential.detectable_share(claim, test.duels, test.level)
    if not test.decided_at:
        faint = sequential.detectable_mu(claim, test.duels, test.level)
        undecided = ClaimTest(catches_total_leak=bool(share), detectable_mu=faint, detectable_share=share)
        return replace(audit, claim_test=undecided)
    mu, epsilon = test.bounds(level * _EARLY_SHARE)
    strictest = epsilon_from_errors(*test.error_limits(test.level), claim.delta)
    refuted = ClaimTest(
        evidence=(BettingEvidence(pairs=test.duels, odds=math.exp(test.log_stake)),),
        advertised_broken=claim.kind == "approx" or bool(strictest > claim.epsilon),
    )
    return replace(audit, claim_test=refuted, bound=Bound(mu, 2 * test.duels), epsilon_emp=epsilon)


def audit_runs(
    runs: Runs,
    analysis: Analysis,
    claim: Claim,
    seed: int,
    scenario: Scenario | None = None,
    test: SequentialTest | None = None,
) -> Audit:
    """`test` has already seen these runs; without it they are judged as one sample of a fixed size."""
    audit = Audit(scenario=scenario, analysis=analysis, claim=claim, seed=seed, planned=len(runs), runs=runs)
    if test:
        audit = _by_betting(audit, test)
    else:
        audit = _scored(audit, analysis.confidence)
        assert audit.scores
        audit = replace(audit, claim_test=judge(audit.scores, claim, analysis.false_alarm_rate))
    doubt = doubt_about(runs)
    is_of_features = runs.score is None or analysis.threat != Analysis.threat  # a user's own score states no threat
    if not doubt and is_of_features and not runs.visible_to(analysis.threat):
        doubt = NothingVisible(analysis.threat)
    if doubt and not audit.claim_test.evidence:
        return replace(audit, claim_test=ClaimTest(), flaw=doubt)
    return audit


def audit_play(play: Play, analysis: Analysis, at_most: int = MAX_RUNS, online: OnlineAttack | None = None) -> Audit:
    """Judge what has been played so far. `online` is a sequential test that has followed the play."""
    scenario, seed, planned = play.game.scenario, play.game.seed, play.planned
    claim = scenario.claim(analysis.claim)
    if play.halt and not play.is_undecided and not play.done:
        raise InputError(play.halt)
    runs, test = play.runs(at_most) if play.done and at_most else None, None
    if analysis.sequential:
        _catch_up(online := online or online_attack(analysis, claim, seed), play, analysis)
        test = online.test
        if test.decided_at:
            runs, planned = play.runs(2 * test.duels), 2 * test.duels
    decided = bool(test and test.decided_at)
    if runs and len(runs) == planned and runs.failed.all() and not decided:
        raise InputError(f"The generator failed on every run, so nothing was audited. {play.failure}".strip())
    if runs and (len(runs) >= MIN_RUNS or decided):
        audit = audit_runs(runs, analysis, claim, seed, scenario, test)
    else:
        audit = Audit(scenario=scenario, analysis=analysis, claim=claim, seed=seed, planned=0, runs=runs)
    if audit.run_count < planned:
        # Whoever stopped it may have been watching the figures, which would void the false-alarm rate.
        audit = replace(audit, claim_test=ClaimTest())
    facts: dict[str, Any] = {
        "runs_allowed": play.planned,
        "cut_from": 0 if decided else play.cut_from,
        "halt": play.halt,
        "last_error": play.failure,
        "versions": play.versions,
    }
    return replace(audit, planned=planned, cached=min(play.cached, planned), warnings=tuple(play.warnings), **facts)
