"""The hunt: it plays a HuntPlan's pairs as the schedule says, and then shrinks and confirms its findings."""

import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from audit_core.errors import InputError
from audit_core.game.observe.doubts import Doubt, TooWeak, gap_of
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.privacy.verdict import Evidence, Gap, Tested, Verdict, gaps_that_hold, verdict_of
from audit_core.questions.hunt import schedule, traced_leaks
from audit_core.questions.hunt.confirmation import ConfirmationPlan, confirm
from audit_core.questions.hunt.decisions import Decisions
from audit_core.questions.hunt.findings import UNSPECIFIC, Proof
from audit_core.questions.hunt.hunt_plan import HuntPlan
from audit_core.questions.hunt.plays import Ended, Plays
from audit_core.questions.hunt.power import Power, doubt_about_hunt, power_of
from audit_core.questions.hunt.smallest_pair import shrink
from audit_core.questions.hunt.step_search import find_step
from audit_core.questions.hunt.trial import Trial
from audit_core.tables.battery import TRAITS
from audit_core.tables.pair import Pair
from audit_core.tracer.examination import trace_pair

_LEAST_SECONDS_TO_LOCATE = 10.0


@dataclass(eq=False)
class Hunt:
    """A hunt in progress. One thread advances it with `steps`; any thread may read it."""

    plan: HuntPlan
    seconds: float = math.inf
    must_catch: float | None = None  # a multiple of the claim; a hunt that could not catch it gives no pass
    locates: bool = True  # whether each finding's pair is traced, to find its line
    confirming: ConfirmationPlan | None = None
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that name a user's files and their use
    warnings: list[str] = field(default_factory=list)

    trials: list[Trial] = field(default_factory=list, init=False, repr=False)
    decisions: Decisions = field(default_factory=Decisions, init=False, repr=False)
    plays: Plays = field(init=False, repr=False)
    activity: str = "Starting"
    complete: bool = False

    def __post_init__(self) -> None:
        self.plays = Plays(self.plan.subject, self.plan.seed)

    @property
    def findings(self) -> list[Proof]:
        """One for each leak so far. They stand whenever the hunt is stopped."""
        return self.decisions.findings

    @property
    def runs(self) -> int:
        """All that were played, but for those on an untouched library that confirm a finding."""
        return self.plays.runs

    @property
    def progress(self) -> float:
        """From 0 to 1, roughly; a promising pair takes more than its share."""
        if self.complete:
            return 1.0
        planned = sum(trial.usual_duels for trial in self.trials) or 1
        return min(0.99, sum(min(trial.duels, trial.usual_duels) for trial in self.trials) / planned)

    @property
    def powers(self) -> list[Power]:
        """For each kind of pair."""
        return [
            power_of(
                kind,
                [trial for trial in self.trials if trial.pair_kind == kind],
                planned_pairs=self.plan.count_of(kind),
                has_leaked=kind in self.decisions.leaking_kinds,
            )
            for kind in self.plan.pairs
        ]

    @property
    def doubt(self) -> Doubt | None:
        """Why finding nothing would be no pass."""
        doubt = doubt_about_hunt(self.trials, self.powers)
        if not doubt and self.must_catch and self.trials and (self.would_catch or math.inf) > self.must_catch:
            return TooWeak(self.must_catch, self._best_played.reach.runs_for(self.must_catch))
        return doubt

    @property
    def would_catch(self) -> float | None:
        """The least multiple of the claim that would probably have been caught, on the pair with the most runs."""
        return self._best_played.reach.multiple(self._best_played.duels) if self.trials else None

    @property
    def _best_played(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.duels)

    @property
    def tested(self) -> Tested:
        """A violation stands at any moment, since every test is sequential."""
        gaps = {Gap.HALTED: bool(self.plays.halt), Gap.STOPPED: not self.complete, Gap.TOO_FEW_RUNS: not self.trials}
        if doubt := doubt_about_hunt(self.trials, self.powers):
            gaps[gap_of(doubt)] = True
        is_refuted = any(finding.breaks_claim for finding in self.findings)
        return Tested(found_fault=is_refuted, gaps=gaps_that_hold(gaps), would_catch=self.would_catch)

    @property
    def verdict(self) -> Verdict:
        """Of the runs so far."""
        return verdict_of(Evidence(attack=self.tested, must_catch=self.must_catch))

    def steps(self, workers: Workers, *, fresh: bool = False) -> Generator["Hunt", None, None]:
        """Yields itself after each chunk of runs. Closing it stops the hunt, and keeps what was found."""
        self.plays.workers, self.plays.fresh, self.plays.deadline = workers, fresh, Deadline.after(self.seconds)
        with closing(self._work()) as work:
            for _ in work:
                yield self
        yield self

    def _work(self) -> Generator[None, None, None]:
        end = self.plays.deadline
        for kind, pairs in self.plan.pairs.items():
            for pair in pairs:
                self._add(kind, pair)
        yield
        with suppress(Ended):
            yield from self._test(end, briefly=True)
            yield from self._seek_steps()
            yield from self._test(end)
        if self.plays.halt:
            return
        if self.plays.all_failed and not self.findings:
            error = f"The last error: {self.plays.last_error}" if self.plays.last_error else ""
            raise InputError(f"The generator failed on every run, so nothing was audited. {error}".strip())
        self.plays.deadline = end
        yield from self._shrink()
        yield from self._locate(end)
        yield from self._confirm(end)
        self.plays.tidy()
        self.complete = True

    def _add(self, kind: str, pair: Pair) -> None:
        try:
            play = self.plays.new(pair, Stream.HUNT)
        except InputError as error:
            self.warnings.append(f"A {kind} pair was left out. {error}")
            return
        is_first = not any(trial.pair_kind == kind for trial in self.trials)
        self.trials = [*self.trials, self.plan.trial(kind, play, first_of_kind=is_first, must_catch=self.must_catch)]

    def _test(self, end: Deadline, *, briefly: bool = False) -> Iterator[None]:
        while turn := schedule.next_turn(self.trials, self.decisions, self.plan.only_kind, briefly=briefly):
            trial, duels = turn
            if self.confirming and any(finding.breaks_claim for finding in self.findings):
                self.plays.deadline = self.confirming.leave_time(end, self.seconds)
            self.activity = f"Playing the {trial.pair_kind} pair: {trial.pair.description}"
            try:
                yield from self.plays.extend(trial.play, 2 * duels)
            finally:  # runs that were played count, even if the hunt is stopped now
                self.decisions.update(trial, self.runs)
            yield

    def _seek_steps(self) -> Iterator[None]:
        for kind, families in self.plan.families.items():
            for family in families:
                if any(map(_leaks_on_any_pair, self.findings)):
                    return
                self.activity = f"Seeking a step for the {kind} pair"
                step = yield from find_step(family, partial(self.plays.aside, Stream.SEARCH))
                if point := step or family.usual:
                    self._add(kind, family.pair_at(point))

    def _shrink(self) -> Iterator[None]:
        play = partial(self.plays.aside, Stream.SHRINK, probe=self.plan.probe == "float")
        try:
            for finding in self.findings:
                self.activity = f"Shrinking the {finding.trial.pair_kind} pair"
                finding.smallest = yield from shrink(finding, play)
        except Ended:
            self.plays.halt = ""  # a smaller table may be more than the subject can take, and the findings stand

    def _locate(self, end: Deadline) -> Iterator[None]:
        last = max(end.seconds_left, _LEAST_SECONDS_TO_LOCATE) + time.monotonic()
        for finding in self.findings if self.locates else ():
            trial, seconds = finding.trial, last - time.monotonic()
            if finding.breaks_claim and seconds > 0:
                self.activity = f"Tracing the {trial.pair_kind} pair, to find the line"
                yield
                with suppress(InputError):  # code that cannot be traced keeps its finding, without a line
                    traced = trace_pair(self.plan.subject, trial.claim, trial.pair, seconds=seconds).findings
                    finding.traced = traced_leaks.behind(finding.kind, traced)

    def _confirm(self, end: Deadline) -> Iterator[None]:
        if not self.confirming:
            return
        waiting = [finding for finding in self.findings if finding.breaks_claim]
        for done, finding in enumerate(waiting):
            self.activity = f"Confirming the {finding.trial.pair_kind} pair's finding on the untouched library"
            seconds = self.confirming.seconds_for_next(end, waiting=len(waiting) - done)
            yield from confirm(finding, self.confirming.stock, self.plays.workers, seconds, fresh=self.plays.fresh)


def _leaks_on_any_pair(finding: Proof) -> bool:
    """What leaks on an ordinary pair would show on a step's pair too."""
    return finding.breaks_claim and finding.kind not in UNSPECIFIC and not TRAITS[finding.trial.pair_kind]
