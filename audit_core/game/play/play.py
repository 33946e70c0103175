"""Playing a game: from the cache where possible, in chunks where not, and stoppable at any point."""

import math
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event
from typing import TypeVar

from audit_core.errors import InputError, check_between, check_count
from audit_core.game.observe.counts import feature_count
from audit_core.game.observe.runs import MAX_VALUES, Runs
from audit_core.game.play.cache import ChunkCache, may_cache, new_take
from audit_core.game.play.chunks import Chunk, Game, Played, plan, play_chunk
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.workers import ClusterLost, Workers
from audit_core.limits import DEFAULT_RUNS, MAX_RUNS, MIN_RUNS

DEFAULT_MINUTES = 10.0
_MOST_LOST_POOLS = 5

Step = TypeVar("Step")


def check_runs(game: Game, runs: int) -> None:
    """Refuse a number of runs that is odd, out of range, or more than memory would hold."""
    check_count("runs", runs, MIN_RUNS, MAX_RUNS)
    if runs % 2:
        raise InputError(f"runs counts both sides together, so it must be even; got {runs:,}.")
    if runs * (width := feature_count(game.scenario)) > MAX_VALUES:
        raise InputError(
            f"With {width:,} features a run, runs must be at most {MAX_VALUES // width // 2 * 2:,}; got {runs:,}."
        )


def usual_runs(game: Game) -> int:
    """The default number of runs, or fewer where each has very many features."""
    return min(DEFAULT_RUNS, MAX_VALUES // feature_count(game.scenario) // 2 * 2)


def seconds_allowed(runs: int | None, minutes: float | None) -> float:
    """A number of runs that was asked for is played however long it takes, unless a time is given too."""
    if minutes is None:
        return 60 * DEFAULT_MINUTES if runs is None else math.inf
    check_between("minutes", minutes, 0.01, 1e6)
    return 60 * minutes


@dataclass(eq=False)
class Play:
    """A game in progress. One thread advances it with `steps`; any thread may read it.

    `planned` may be raised between two calls of `steps`. It is lowered to the runs played if time runs out.
    """

    game: Game
    planned: int
    seconds: float = math.inf
    done: int = 0
    cached: int = 0
    cut_from: int = 0  # the runs that were planned before time ran out
    seconds_left: float | None = None
    halt: str = ""
    is_undecided: bool = False
    failure: str = ""
    warnings: list[str] = field(default_factory=list)
    versions: Mapping[str, str] = field(default_factory=dict)  # of another environment, if that played the runs
    take: int | None = None
    token: object = field(default_factory=object, repr=False)  # stands for this play without keeping its runs alive
    _parts: dict[int, Runs] = field(default_factory=dict, repr=False)
    _store: ChunkCache | None = field(default=None, repr=False)
    _workers: int = 1

    @property
    def complete(self) -> bool:
        """Whether every planned run has been played."""
        return self.done == self.planned

    @property
    def nbytes(self) -> int:
        """The memory that its runs take."""
        return sum(part.values.nbytes for part in self._parts.copy().values())

    def runs(self, at_most: int = MAX_RUNS) -> Runs:
        """The first `at_most` of those played so far. They alternate: out, in, out, in."""
        parts, count = [], 0
        for _, part in sorted(self._parts.copy().items()):
            if count < at_most:
                parts.append(part.take(slice(at_most - count)))
                count += len(part)
        return Runs.joined(parts)

    def next_runs(self, seen: int) -> Runs | None:
        """Those that follow the first `seen`, up to the first gap: their order never depends on the workers' speed."""
        parts, reached = [], 0
        for first, part in sorted(self._parts.copy().items()):
            if 2 * first != reached:
                break
            if (reached := reached + len(part)) > seen:
                parts.append(part.take(slice(max(0, seen - 2 * first), None)))
        return Runs.joined(parts) if parts else None

    def steps(
        self,
        workers: Workers,
        *,
        cache: bool = True,
        fresh: bool = False,
        tidy: bool = True,
        deadline: Deadline | None = None,
    ) -> Generator["Play", None, None]:
        """Yields itself once the cache is read and after each chunk. Closing it keeps the chunks under way.

        A `deadline` that is shared with other work takes the place of `seconds`.
        """
        if cache and may_cache(self.game) and not self._store:
            self._store = ChunkCache(self.game, self.planned // 2, new_take() if fresh else self.take)
            self.take, self.versions = self._store.take, self._store.provenance.versions
        missing = dict(self._restore())
        self._workers = workers.count_for(self.game, self.planned - self.done)
        nominal = self.game.seconds(self.planned - self.done)
        self.seconds_left = None if nominal is None else nominal / self._workers
        yield self
        since, done_then = time.monotonic(), self.done
        try:
            with closing(self._play(workers, missing, deadline or Deadline.after(self.seconds))) as chunks:
                for finished, _ in enumerate(chunks, start=1):
                    if finished <= 2 * self._workers:  # these include starting each worker
                        since, done_then = time.monotonic(), self.done
                    elif finished >= 3 * self._workers and (elapsed := time.monotonic() - since) > 2:
                        self.seconds_left = elapsed / max(1, self.done - done_then) * (self.planned - self.done)
                    yield self
        finally:
            if self._store:
                self._warn(self._store.warning)
        if not (self.complete or self.halt):
            self.cut_from, self.planned = self.planned, self.done
            yield self
        if tidy:
            self.tidy(finished=self.complete)

    def tidy(self, *, finished: bool) -> None:
        """Keep the cache within its size, and drop a `finished` game that was cached only to be resumed."""
        if self._store and finished and self.game.scenario.subject.reuse.only_resumes:
            self._store.discard()
        elif self._store:
            self._store.trim()

    def _restore(self) -> Iterator[tuple[int, Chunk]]:
        stored = self._store.chunks() if self._store else {}
        for chunk in plan(self.game, self.planned // 2):
            held = len(self._parts.get(chunk.first, ())) // 2
            path = stored.get(chunk.first) if held < chunk.wanted else None
            if self._store and path and (runs := self._store.load(path)) and len(runs) > 2 * held:
                self._parts[chunk.first] = runs = runs.take(slice(2 * chunk.wanted))
                self.done, self.cached = (count + len(runs) - 2 * held for count in (self.done, self.cached))
                held = len(runs) // 2
            if held < chunk.wanted:
                yield chunk.first, replace(chunk, held=held)

    def _feed(self, chunks: list[Chunk], closed: Event, deadline: Deadline) -> Iterator[Chunk]:
        """Until the chunks that are out would take up the time that is left."""
        start, done_then, fed = time.monotonic(), self.done, 0
        for chunk in chunks:
            now, finished = time.monotonic(), self.done - done_then
            fed += 2 * (chunk.wanted - chunk.held)
            late = finished and (now - start) / finished * (fed - finished) / 2 > deadline.seconds_left
            if closed.is_set() or self.halt or late or (chunk.first and deadline.seconds_left <= 0):
                return
            yield chunk

    def _play(self, workers: Workers, missing: dict[int, Chunk], deadline: Deadline) -> Generator[None, None, None]:
        closed = Event()
        for _ in range(_MOST_LOST_POOLS):
            if self.halt or not missing:
                return
            try:
                chunks = self._feed(list(missing.values()), closed, deadline)
                results = workers.map(partial(play_chunk, self.game, deadline), chunks, self._workers)
                try:
                    for played in results:
                        self._accept(played, missing)
                        yield
                except GeneratorExit:
                    # Closing joblib's generator would kill the pool that every game shares, so drain it.
                    closed.set()
                    for played in results:
                        self._accept(played, missing)
                    raise
                return
            except ClusterLost as lost:
                self.halt, self.is_undecided = str(lost), True
            except BrokenProcessPool:  # a lost worker is no outcome: its chunks are still missing
                if closed.is_set():
                    return
        if missing and not self.halt:
            self.halt = "Worker processes were killed again and again, perhaps for lack of memory."

    def _accept(self, played: Played, missing: dict[int, Chunk]) -> None:
        chunk = missing.pop(played.chunk.first)
        if played.runs:
            whole = Runs.joined([self._parts[chunk.first], played.runs]) if chunk.held else played.runs
            self._parts[chunk.first] = whole
            self.done += len(played.runs)
            if self._store:
                self._store.store(chunk.first, whole, played.provenance, replaces=chunk.held)
            if len(played.runs.names) * self.planned > 2 * MAX_VALUES:
                self.halt = (
                    f"A run gives {len(played.runs.names):,} numbers, and the limit is {2 * MAX_VALUES:,} in all. "
                    f"Use at most {MAX_VALUES // len(played.runs.names) * 2:,} runs."
                )
        if played.halt and not self.halt:
            self.halt, self.is_undecided = played.halt, played.is_undecided
        self.failure = played.failure or self.failure
        self.versions = {**self.versions, **played.provenance.versions}
        if played.printed:
            self._warn("The audited code printed text. It was discarded, and is not counted as released.")

    def _warn(self, warning: str) -> None:
        if warning and warning not in self.warnings:
            self.warnings.append(warning)


def finish(steps: Iterator[Step]) -> Step:
    """The last step of a piece of work."""
    return deque(steps, maxlen=1)[0]


def play_here(game: Game, runs: int) -> Runs:
    """For short simulated games, which are quicker to play than to store."""
    return finish(Play(game, runs).steps(Workers(1), cache=False)).runs()
