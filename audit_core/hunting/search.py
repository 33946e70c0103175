"""The hunt: many pairs, each with a share of one false-alarm budget, and more runs for those that look promising.

Every test is valid at any stopping time and has its share beforehand. So no rule for sharing out runs, and no moment
of stopping, can raise the false alarms.
"""

import math
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from audit_core.analysis import FALSE_ALARMS, PROBES
from audit_core.attacks.online import enriched
from audit_core.bounds.verdict import INCONCLUSIVE, NONE_FOUND, VIOLATION
from audit_core.checks import InputError, check_choice, check_count
from audit_core.game.chunks import Game
from audit_core.game.play import Play
from audit_core.game.streams import Stream
from audit_core.game.workers import Workers
from audit_core.hunting.aspects import CHANNELS, FILES, FLOAT_BITS, NOISE, ROWS
from audit_core.hunting.confirming import confirm
from audit_core.hunting.findings import Finding, diagnose, distinct
from audit_core.hunting.power import Power, power_of
from audit_core.hunting.sharing import DEEP, FIRST_LOOK, pairs_wanted, urgency
from audit_core.hunting.shrinking import shrink
from audit_core.hunting.steps import PROBE_RUNS, find_step
from audit_core.hunting.trial import Trial
from audit_core.observe.observer import doubt_about
from audit_core.observe.runs import Runs
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.scenario import Scenario
from audit_core.subjects.base import Subject
from audit_core.tables.battery import LARGE, TRAITS, Battery, usual_schema
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, Schema

DEFAULT_RUNS = 40_000
RUNS_RANGE = (100, 100_000)
KINDS = tuple(TRAITS)
# A leak in the model stands whatever the rows show. Whether they show it too is asked at this level.
_LEVEL_FOR_ROWS = 0.02
_DEEP_SHARE, _DEEP_WEIGHT = 0.3, 16

Steps = Generator["Hunt", None, None]


class _Halted(Exception):
    pass


@dataclass(eq=False, kw_only=True)
class Hunt:
    """A hunt in progress. One thread advances it with `steps`; any thread may read it."""

    subject: Subject
    schema: Schema | None = None
    exposed: Sequence[Pair] = field(default=(), repr=False)  # from the user's own rows
    relation: str = ADD_REMOVE
    pair: str = ""
    claim_kind: str = ""
    probe: str = "float"
    most_runs: int = DEFAULT_RUNS  # on one pair
    seconds: float = math.inf
    confirm_seconds: float = 0.0  # for each finding, where a shortcut made it
    seed: int = 0
    level: float = FALSE_ALARMS
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that name a user's files and their use
    warnings: list[str] = field(default_factory=list)

    trials: list[Trial] = field(default_factory=list, repr=False)
    findings: list[Finding] = field(default_factory=list)
    activity: str = "Starting"
    halt: str = ""
    timed_out: bool = False
    complete: bool = False
    _decided: dict[tuple[Trial, str], Finding] = field(default_factory=dict, repr=False)
    _plays: list[Play] = field(default_factory=list, repr=False)
    _sides: dict[tuple[Pair, Stream], Play] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.pair:
            check_choice("pair", self.pair, KINDS)
        check_choice("probe", self.probe, PROBES)
        check_count("runs", self.most_runs, *RUNS_RANGE)
        self.subject = self.subject.for_hunt()
        self.claim: Claim = self.subject.claim(self.relation, self.claim_kind)
        self._battery = Battery(
            self.schema or usual_schema(coded=self.subject.takes_codes),
            self.relation,
            not self.schema,
            self.subject.least_rows,
        )
        self._families = self._step_families()
        self._planned = {kind: self._pairs_of(kind) for kind in ([self.pair] if self.pair else KINDS)}
        self.kinds = [kind for kind, pairs in self._planned.items() if pairs or kind in self._families]
        if not self.kinds:
            raise InputError(
                f"There is no {self.pair} pair for these columns{' without data' * (self.pair == 'exposed')}."
            )
        Game(Scenario(self.subject, self._battery.ordinary()[0]), self.seed)  # refuses what the subject cannot play

    def _pairs_of(self, kind: str) -> list[Pair]:
        return (
            []
            if kind in self._families
            else list(self.exposed)
            if kind == "exposed"
            else getattr(self._battery, kind)()
        )

    def _step_families(self) -> dict[str, list[tuple[Callable[[int], Pair], int, int, int]]]:
        """Tables that grow in one respect: how to make them, the range to search, and the point to play if in vain."""
        battery = self._battery
        variety = [(battery.of_variety, 2, 120, 20)] if any(c.kind != CATEGORY for c in battery.schema) else []
        return {
            "threshold": [(battery.of_count, 1, 200, 4), *variety],
            "boundary": [(battery.of_size, max(10, battery.least_rows), LARGE, LARGE)],
        }

    @property
    def runs(self) -> int:
        return sum(play.done for play in self._plays)

    @property
    def runs_to_verdict(self) -> int | None:
        return min((each.found_after for each in self._decided.copy().values() if each.breaks_claim), default=None)

    @property
    def cached(self) -> int:
        return sum(play.cached for play in self._plays)

    @property
    def versions(self) -> Mapping[str, str]:
        return {name: version for play in self._plays for name, version in play.versions.items()}

    @property
    def progress(self) -> float:
        """Roughly; a promising pair takes more than its share."""
        planned = sum(trial.usual_pairs for trial in self.trials) or 1
        return 1.0 if self.complete else min(0.99, sum(min(t.pairs, t.usual_pairs) for t in self.trials) / planned)

    @property
    def usual_seconds(self) -> float:
        """A rough CPU time for a hunt that finds nothing; 0 if the subject's cost is unknown."""
        pairs = [(kind, pair) for kind in self.kinds for pair in self._planned[kind] or self._battery.ordinary()]
        return sum(Game(Scenario(self.subject, pair)).seconds(2 * self._usual_pairs(kind)) or 0 for kind, pair in pairs)

    @property
    def doubt(self) -> str:
        """Why finding nothing would be no pass."""
        played = [trial.play.runs() for trial in self.trials if trial.pairs and not trial.pair.outside_domain]
        doubts = list(map(doubt_about, played or [trial.play.runs() for trial in self.trials if trial.pairs]))
        unread = [doubt for doubt in doubts if "could not be read" in doubt]
        if unread or 2 * sum(map(bool, doubts)) > len(doubts):
            return f"{next(filter(None, unread + doubts))} {self._failure}".strip()
        if weak := [power.kind for power in self.powers if power.share is None and power.kind not in self.unplayable]:
            return f"These runs could not have caught even a total leak on these pairs: {', '.join(weak)}."
        return ""

    @property
    def unplayable(self) -> list[str]:
        """Kinds of pair on which next to every run failed or was empty."""
        played = {kind: [t.play.runs() for t in self.trials if t.kind == kind and t.pairs] for kind in self.kinds}
        return [kind for kind, runs in played.items() if runs and all(map(doubt_about, runs))]

    @property
    def _failure(self) -> str:
        return next((f"The last error: {play.failure}" for play in self._plays if play.failure), "")

    @property
    def verdict(self) -> str:
        if any(finding.breaks_claim for finding in self.findings):
            return VIOLATION
        return NONE_FOUND if self.complete and not self.doubt else INCONCLUSIVE

    @property
    def powers(self) -> list[Power]:
        leaking = {trial.kind for trial, _ in self._decided.copy()}
        return [
            power_of(
                kind,
                [trial for trial in self.trials if trial.kind == kind],
                planned_pairs=len(self._planned[kind] or self._families[kind]),
                has_leaked=kind in leaking,
            )
            for kind in self.kinds
        ]

    def _usual_pairs(self, kind: str) -> int:
        most = self.most_runs // 2
        if kind == DEEP:
            return max(most // 4, min(most, 2000))
        return max(most // (16 if self.pair else 64), min(most, 100))

    def _add(self, kind: str, pair: Pair, variants: int) -> None:
        others = len(self.kinds) - (DEEP in self.kinds)
        deep = (_DEEP_SHARE if others else 1) * (DEEP in self.kinds)
        first = not any(trial.kind == kind for trial in self.trials)
        trial = Trial(
            kind=kind,
            play=self._play_of(pair, Stream.HUNT),
            claim=self.claim,
            level=self.level * (deep if kind == DEEP else (1 - deep) / others) / variants,
            weight=_DEEP_WEIGHT if kind == DEEP else 1 if first else 1 / variants,
            first_of_kind=first,
            usual_pairs=self._usual_pairs(kind)
            if first or variants <= 6
            else max(100, self._usual_pairs(kind) * 6 // variants),
            most_pairs=self.most_runs // 2,
            probe=self.probe == "float",
        )
        self.trials = [*self.trials, trial]

    def _play_of(self, pair: Pair, stream: Stream) -> Play:
        # Two kinds may share their tables, but never their runs.
        repeat = sum((play.game.scenario.pair, play.game.stream) == (pair, stream) for play in self._plays)
        self._plays = [
            *self._plays,
            Play(Game(Scenario(self.subject, pair), self.seed, stream, repeat, thorough=True), 0),
        ]
        return self._plays[-1]

    def steps(self, workers: Workers, *, fresh: bool = False) -> Steps:
        self._workers, self._fresh, self._deadline = workers, fresh, time.monotonic() + self.seconds
        for kind in self.kinds:
            for pair in self._planned[kind]:
                try:
                    self._add(kind, pair, len(self._planned[kind]))
                except InputError as error:
                    self.warnings.append(f"A {kind} pair was left out. {error}")
        yield self
        try:
            yield from self._test(briefly=True)
            yield from self._seek_steps()
            yield from self._test()
        except _Halted:
            if self.halt:
                yield self
                return
        if all(play.runs().failed.all() for play in self._plays if play.done) and self.runs and not self.findings:
            raise InputError(f"The generator failed on every run, so nothing was audited. {self._failure}".strip())
        try:
            for finding in self.findings:
                self.activity = f"Shrinking the {finding.trial.kind} pair"
                finding.smallest = yield from shrink(finding, partial(self._aside, Stream.SHRINK))
        except _Halted:
            self.halt = ""  # a smaller table may be more than the subject can take, and the findings stand
        yield from self._confirm()
        for play in self._plays:
            play.tidy(finished=True)
        self.complete = True
        yield self

    def _extend(self, play: Play, runs: int) -> Steps:
        play.planned, play.seconds = runs, self._deadline - time.monotonic()
        if play.seconds <= 0:
            self.timed_out = True
            raise _Halted
        for _ in play.steps(self._workers, cache=not self.subject.is_quick_to_start, fresh=self._fresh, tidy=False):
            yield self
        self.warnings += [warning for warning in play.warnings if warning not in self.warnings]
        if play.halt:
            if not self.runs and not play.hang:
                raise InputError(play.halt)
            self.halt = f"{play.halt} The tables: {play.game.scenario.pair.description}."
            raise _Halted

    def _aside(self, stream: Stream, pair: Pair, runs: int) -> Generator["Hunt", None, Runs]:
        """Runs that no test sees."""
        if (pair, stream) not in self._sides:
            self._sides[pair, stream] = self._play_of(pair, stream)
        play = self._sides[pair, stream]
        yield from self._extend(play, max(runs, play.done))
        if play.done < runs:
            self.timed_out = True
            raise _Halted
        return enriched(play.runs(runs), play.game.scenario, probe=stream == Stream.SHRINK and self.probe == "float")

    def _seek_steps(self) -> Steps:
        for kind in (kind for kind in self.kinds if kind in self._families):
            for make, least, most, usual in self._families[kind]:
                if any(
                    each.breaks_claim and each.cause not in (FILES, FLOAT_BITS, NOISE) and not TRAITS[each.trial.kind]
                    for each in self.findings
                ):
                    return  # what leaks on an ordinary pair leaks on these too
                self.activity = f"Seeking a step for the {kind} pair"
                step = yield from find_step(lambda at: self._aside(Stream.SEARCH, make(at), PROBE_RUNS), least, most)  # noqa: B023
                self._add(kind, make(usual if step is None else step), len(self._families[kind]))

    def _open_channels(self, trial: Trial) -> list[str]:
        return [
            channel
            for channel in trial.attacks
            if (trial, channel) not in self._decided
            and not any(each.explains(trial, channel) for each in self.findings)
        ]

    def _test(self, *, briefly: bool = False) -> Steps:
        while True:
            urgencies = {
                trial: found
                for trial in self.trials
                if (found := urgency(trial, self._open_channels(trial), self.findings, self.pair))
                and not (briefly and found.is_cold and trial.pairs >= max(FIRST_LOOK, trial.least_pairs))
            }
            if not urgencies:
                return
            trial = min(urgencies, key=lambda each: (urgencies[each], each.pairs))
            self.activity = f"Playing the {trial.kind} pair: {trial.pair.description}"
            try:
                yield from self._extend(trial.play, 2 * pairs_wanted(trial, is_cold=urgencies[trial].is_cold))
            finally:  # runs that were played count, even if the hunt is stopped now
                self._judge(trial)
            yield self

    def _confirm(self) -> Steps:
        for finding in self.findings:
            if finding.breaks_claim and self.confirm_seconds and (stock := self.subject.untouched()):
                self.activity = f"Confirming the {finding.trial.kind} pair's finding on the untouched library"
                for _ in confirm(finding, stock, self._workers, self.confirm_seconds, fresh=self._fresh):
                    yield self

    def _judge(self, trial: Trial) -> None:
        channels = self._open_channels(trial)
        trial.catch_up(channels)
        for channel in (channel for channel in reversed(CHANNELS) if channel in channels):
            if trial.attacks[channel].test.decided_at:
                earlier = [each.found_after for each in self.findings if each.trial is trial and each.may_show_in_rows]
                found_after = min(earlier, default=self.runs) if channel == ROWS else self.runs
                finding = diagnose(trial, channel, hunt_level=self.level, found_after=found_after)
                self._decided[trial, channel] = finding
                if finding.may_show_in_rows:
                    trial.attacks[ROWS].test.lower_line(_LEVEL_FOR_ROWS)
        self.findings = distinct(self._decided.values())
