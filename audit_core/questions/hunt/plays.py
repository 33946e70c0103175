"""All the games of one hunt, which share its workers and its time."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field

from audit_core.errors import InputError
from audit_core.game.attacks.online import enriched
from audit_core.game.observe.runs import Runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.play import Play
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.subjects.base import Subject
from audit_core.tables.pair import Pair

_WORTH_CACHING_SECONDS = 7e-4  # a quicker run is played again sooner than a hunt's small chunks are read


class Ended(Exception):
    """No more can be played: time is up, or the subject cannot go on."""


@dataclass(eq=False)
class Plays:
    """One thread advances them; any thread may read them."""

    subject: Subject
    seed: int
    workers: Workers = field(default_factory=lambda: Workers(1))
    deadline: Deadline = field(default_factory=Deadline)
    fresh: bool = False
    started: list[Play] = field(default_factory=list, repr=False)
    warnings: list[str] = field(default_factory=list)
    halt: str = ""  # why the subject cannot go on
    timed_out: bool = False
    _aside: dict[tuple[Pair, Stream], Play] = field(default_factory=dict, repr=False)

    @property
    def runs(self) -> int:
        """On all pairs together."""
        return sum(play.done for play in self.started)

    @property
    def cached(self) -> int:
        """How many of those came from the cache."""
        return sum(play.cached for play in self.started)

    @property
    def versions(self) -> Mapping[str, str]:
        """Of another environment, if that played the runs."""
        return {name: version for play in self.started for name, version in play.versions.items()}

    @property
    def last_error(self) -> str:
        """An exception that some run raised, as far as it may be shown; empty if none did."""
        return next((play.failure for play in self.started if play.failure), "")

    @property
    def all_failed(self) -> bool:
        """Whether there were runs, and every one raised an exception."""
        return bool(self.runs) and all(play.runs().failed.all() for play in self.started if play.done)

    def new(self, pair: Pair, stream: Stream) -> Play:
        """A game with no runs yet. Two kinds of pair may share their tables, but never their runs."""
        repeat = sum((play.game.scenario.pair, play.game.stream) == (pair, stream) for play in self.started)
        play = Play(Game(Scenario(self.subject, pair), self.seed, stream, repeat, thorough=True), 0)
        self.started = [*self.started, play]
        return play

    def extend(self, play: Play, runs: int) -> Iterator[None]:
        """Play until it has this many runs, yielding after each chunk. Raises Ended if that cannot be done."""
        if self.deadline.seconds_left <= 0:
            self.timed_out = True
            raise Ended
        play.planned = runs
        cache = not play.game.scenario.player.is_quicker_than(_WORTH_CACHING_SECONDS)
        for _ in play.steps(self.workers, cache=cache, fresh=self.fresh, tidy=False, deadline=self.deadline):
            yield
        self.warnings += [warning for warning in play.warnings if warning not in self.warnings]
        if play.halt:
            if not self.runs and not play.is_undecided:
                raise InputError(play.halt)
            self.halt = f"{play.halt} The tables: {play.game.scenario.pair.description}."
            raise Ended

    def aside(self, stream: Stream, pair: Pair, runs: int, *, probe: bool = False) -> Generator[None, None, Runs]:
        """Runs that no test sees, for seeking a step or shrinking a finding."""
        if (pair, stream) not in self._aside:
            self._aside[pair, stream] = self.new(pair, stream)
        play = self._aside[pair, stream]
        yield from self.extend(play, max(runs, play.done))
        if play.done < runs:
            self.timed_out = True
            raise Ended
        return enriched(play.runs(runs), play.game.scenario, probe=probe)

    def tidy(self) -> None:
        """Once the hunt is over."""
        for play in self.started:
            play.tidy(finished=True)
