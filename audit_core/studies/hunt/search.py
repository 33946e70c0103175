"""The hunt itself: for each pair, screen cheaply, then confirm on fresh runs, within one false-alarm budget."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from audit_core.analysis import PROBES
from audit_core.bounds.verdict import (
    FALSE_ALARMS,
    INCONCLUSIVE,
    NONE_FOUND,
    VIOLATION,
    catches_total_leak,
    detectable_mu,
)
from audit_core.checks import InputError, check_choice, check_count
from audit_core.game.chunks import Game
from audit_core.game.play import Play
from audit_core.game.runs import Runs
from audit_core.game.streams import Stream
from audit_core.game.workers import Workers
from audit_core.privacy.claims import Claim
from audit_core.scenario import Scenario
from audit_core.studies.hunt import pairs
from audit_core.studies.hunt.confirming import Confirmed, confirm, worth_more_runs
from audit_core.studies.hunt.observables import ASPECTS, ROWS, aspect_of, observe, words_of
from audit_core.studies.hunt.screening import screen
from audit_core.tables import Neighbours

DEFAULT_RUNS = 12_800
RUNS_RANGE = (100, 100_000)
_FIRST_LOOK = 100
_SCREENING_RUNS = 80
_BISECTION_RUNS = 12
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Finding:
    pair: str
    tables: str
    aspect: str
    event: str
    evidence: Confirmed
    outside_domain: bool

    @property
    def visible_in(self) -> str:
        return ASPECTS[self.aspect].visible_in

    @property
    def remedy(self) -> str:
        if not self.breaks_claim:
            return "Check or clip records before the private step, so that no such record can make it fail."
        return ASPECTS[self.aspect].remedy

    @property
    def breaks_claim(self) -> bool:
        """A generator that refuses a record outside its domain has promised nothing about that record."""
        return not (self.outside_domain and self.aspect == "exception")


class _Halted(Exception):
    pass


@dataclass(eq=False, kw_only=True)
class Hunt:
    """A hunt in progress. One thread advances it with `steps`; any thread may read it."""

    subject: Scenario  # its tables are replaced by each pair's
    pair: str = ""
    claim_kind: str = ""
    probe: str = "float"
    most_runs: int = DEFAULT_RUNS  # for confirming on one pair
    seed: int = 0

    findings: list[Finding] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    activity: str = "Starting"
    pairs_done: int = 0
    runs: int = 0
    cached: int = 0
    halt: str = ""
    complete: bool = False
    _succeeded: bool = False
    _failure: str = ""

    def __post_init__(self) -> None:
        if self.pair:
            check_choice("pair", self.pair, pairs.PAIRS)
        check_choice("probe", self.probe, PROBES)
        check_count("runs", self.most_runs, *RUNS_RANGE)
        self.claim: Claim = self.subject.claim(self.claim_kind)
        Game(self.subject, self.seed)

    @property
    def pair_names(self) -> list[str]:
        return [self.pair] if self.pair else list(pairs.PAIRS)

    @property
    def _looks(self) -> list[int]:
        doubling = (_FIRST_LOOK * 2**step for step in range(20))
        return [*(runs for runs in doubling if runs < self.most_runs), self.most_runs // 2 * 2]

    @property
    def _level(self) -> float:
        """For one look at one pair; the events that are tested there share it."""
        return FALSE_ALARMS / len(self.pair_names) / len(self._looks)

    @property
    def verdict(self) -> str:
        # Every look was paid for in advance, so a finding stands even if the hunt was stopped.
        if any(finding.breaks_claim for finding in self.findings):
            return VIOLATION
        each = self._looks[-1] // 2
        able = catches_total_leak(self.claim, each, each, self._level / len(ASPECTS))
        return NONE_FOUND if self.complete and self._succeeded and able else INCONCLUSIVE

    @property
    def detectable_mu(self) -> float | None:
        """The faint leak that confirming would probably catch, if screening had found the best score for it."""
        each = self._looks[-1] // 2
        return detectable_mu(self.claim, each, each, self._level / 5) if "paper" in self.pair_names else None

    @property
    def usual_seconds(self) -> float:
        """A rough CPU time for screening and a first confirmation; 0 if the generator's cost is unknown."""
        return sum(
            Game(replace(self.subject, tables=pairs.PAIRS[name]())).seconds(
                self._screening_runs(name) + 2 * _FIRST_LOOK
            )
            or 0
            for name in self.pair_names
        )

    def _screening_runs(self, pair: str) -> int:
        usual = min(_SCREENING_RUNS, self.most_runs // 4 * 2)
        return max(usual, self.most_runs // 32 * 2) if pair == "paper" else usual

    def steps(self, workers: Workers, *, fresh: bool = False) -> Generator["Hunt", None, None]:
        self._workers, self._fresh = workers, fresh
        yield self
        try:
            for name in self.pair_names:
                tables = (yield from self._find_boundary()) if name == "boundary" else pairs.PAIRS[name]()
                yield from self._examine(name, tables)
                self.pairs_done += 1
        except _Halted:
            yield self
            return
        if not self._succeeded and not self.findings:
            raise InputError(f"The generator failed on every run, so nothing was audited. {self._failure}".strip())
        self.complete = True
        yield self

    def _play(self, tables: Neighbours, stream: Stream, runs: int, look: int = 0) -> Generator["Hunt", None, Runs]:
        play = Play(Game(replace(self.subject, tables=tables), self.seed, stream, look, observe), runs)
        before = self.runs
        for _ in play.steps(self._workers, cache=self.subject.engine != "simulated", fresh=self._fresh):
            self.runs = before + play.done
            yield self
        self.cached += play.cached
        self.warnings += [warning for warning in play.warnings if warning not in self.warnings]
        self._failure = play.failure or self._failure
        if play.halt:
            if not self.runs and not play.hang:
                raise InputError(play.halt)
            self.halt = f"{play.halt} The tables: {tables.description}."
            raise _Halted
        played = play.runs()
        self._succeeded |= not played.failed.all()
        return played

    def _examine(self, name: str, tables: Neighbours) -> Generator["Hunt", None, None]:
        # The paper's pair is the worst case for noisy counts, so faint leaks are sought there.
        deep = name == "paper"
        self.activity = f"Screening the {name} pair"
        screened = yield from self._play(tables, Stream.SCREEN, self._screening_runs(name))
        if screened.failed.all():
            self.untested.append(f"The {name} pair: the generator failed on every run of both tables.")
        outside = self._outside_domain(tables)
        # A refused record releases nothing, which every other aspect would take for a leak.
        refused = outside and screened.failed[screened.member].any()
        aspects = [aspect for aspect in self._open_aspects(outside) if aspect == "exception" or not refused]
        with threadpool_limits(1):
            pending = screen(screened, self.claim, aspects, weighted_sums=deep, seed=self.seed)
        level = self._level / max(1, len(pending))
        parts: list[Runs] = []
        for look, total in enumerate(self._looks):
            if not pending:
                break
            self.activity = f"Confirming on the {name} pair"
            parts.append((yield from self._play(tables, Stream.CONFIRM, total - sum(map(len, parts)), look)))
            fresh = Runs.joined(parts)
            for event in pending:
                if self._is_news(name, event.aspect) and (evidence := confirm(event, fresh, self.claim, level)):
                    self.findings.append(
                        Finding(name, tables.description, event.aspect, event.words, evidence, outside)
                    )
            pending = [
                event
                for event in pending
                if self._is_news(name, event.aspect) and worth_more_runs(event, fresh, self.claim, self._looks[-1])
            ]
            yield self

    def _open_aspects(self, outside_domain: bool) -> list[str]:
        """Low-order bits belong to the noise, not to a pair, and a known leak needs no record outside the domain."""
        found = {finding.aspect for finding in self.findings if not finding.outside_domain}
        closed = found if outside_domain else found & {"float bits"}
        return [a for a in ASPECTS if a not in closed and (a != "float bits" or self.probe == "float")]

    def _is_news(self, pair: str, aspect: str) -> bool:
        """Once the rows give a pair's target away, most other events on that pair are echoes of it."""
        return not any(
            finding.pair == pair
            and (finding.aspect == aspect or (finding.visible_in == ROWS and aspect != "float bits"))
            for finding in self.findings
        )

    def _outside_domain(self, tables: Neighbours) -> bool:
        """A pipeline's domain includes missing values. One of integer codes never does."""
        missing = bool(np.isnan(tables.target).any()) and self.subject.interface == "model"
        return missing or (self.subject.domain == "given" and bool(np.greater_equal(tables.target, tables.sizes).any()))

    def _find_boundary(self) -> Generator["Hunt", None, Neighbours]:
        """Bisect for the row count at which some released shape steps to the value it has in a large table."""
        self.activity = "Seeking a row count at which a released shape changes"
        low, high = _FEWEST_ROWS, pairs.LARGE
        small = yield from self._play(pairs.boundary(low), Stream.BISECT, _BISECTION_RUNS)
        large = yield from self._play(pairs.boundary(high), Stream.BISECT, _BISECTION_RUNS)
        if not (step := _stepping_shape(small, large)):
            return pairs.boundary()
        name, value = step
        self.activity = f"Bisecting on {words_of(name)}"
        while low < high:  # for the least n at which n + 1 rows give the value
            middle = (low + high) // 2
            probed = yield from self._play(pairs.boundary(middle), Stream.BISECT, _BISECTION_RUNS)
            if np.mean(probed.columns([name])[probed.member] == value) >= 0.4:
                high = middle
            else:
                low = middle + 1
        return pairs.boundary(low)


def _stepping_shape(small: Runs, large: Runs) -> tuple[str, float] | None:
    """A shape and the value that it usually has with the larger table but never with the smaller."""
    for name in large.names:
        if ASPECTS[aspect_of(name)].is_shape:
            values, counts = np.unique(large.columns([name])[large.member], return_counts=True)
            usual = values[np.argmax(counts)]
            if np.isfinite(usual) and 2 * counts.max() >= counts.sum() and usual not in small.columns([name]):
                return name, float(usual)
    return None
