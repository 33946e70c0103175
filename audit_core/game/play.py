"""Playing a game: from the cache where possible, in chunks where not, and stoppable at any point."""

import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import takewhile
from threading import Event
from typing import TypeVar

from audit_core.checks import InputError, check_count
from audit_core.game.cache import ChunkCache, may_cache
from audit_core.game.chunks import Chunk, Game, Played, plan
from audit_core.game.features import feature_count
from audit_core.game.runs import MAX_VALUES, Runs
from audit_core.game.workers import Workers

MIN_RUNS, MAX_RUNS = 20, 2_000_000
_MOST_LOST_POOLS = 5

Step = TypeVar("Step")


def check_runs(game: Game, runs: int) -> None:
    check_count("runs", runs, MIN_RUNS, MAX_RUNS)
    if runs % 2:
        raise InputError(f"runs counts both sides together, so it must be even; got {runs:,}.")
    if runs * (width := feature_count(game.scenario)) > MAX_VALUES:
        raise InputError(
            f"With {width:,} features a run, runs must be at most {MAX_VALUES // width // 2 * 2:,}; got {runs:,}."
        )


@dataclass(eq=False)
class Play:
    """A game in progress. One thread advances it with `steps`; any thread may read it."""

    game: Game
    planned: int
    done: int = 0
    cached: int = 0
    seconds_left: float | None = None
    halt: str = ""
    hang: bool = False
    failure: str = ""
    warnings: list[str] = field(default_factory=list)
    _parts: dict[int, Runs] = field(default_factory=dict, repr=False)
    token: object = field(default_factory=object, repr=False)  # stands for this play without keeping its runs alive
    _workers: int = 1

    @property
    def complete(self) -> bool:
        return self.done == self.planned

    @property
    def nbytes(self) -> int:
        return sum(part.values.nbytes for part in self._parts.copy().values())

    def runs(self, at_most: int = MAX_RUNS) -> Runs:
        parts, count = [], 0
        for _, part in sorted(self._parts.copy().items()):
            if count < at_most:
                parts.append(part.take(slice(at_most - count)))
                count += len(part)
        return Runs.joined(parts)

    def steps(self, workers: Workers, *, cache: bool = True, fresh: bool = False) -> Generator["Play", None, None]:
        """Yields itself once the cache is read and after each chunk. Closing it keeps the chunks under way."""
        store = ChunkCache(self.game) if cache and may_cache(self.game) else None
        if store and fresh:
            store.discard()
        missing = dict(self._restore(store))
        self._workers = workers.count_for(self.game, self.planned - self.done)
        nominal = self.game.seconds(self.planned - self.done)
        self.seconds_left = None if nominal is None else nominal / self._workers
        yield self
        since, done_then = time.monotonic(), self.done
        try:
            with closing(self._play(workers, missing, store)) as chunks:
                for finished, _ in enumerate(chunks, start=1):
                    if finished <= 2 * self._workers:  # these include starting each worker
                        since, done_then = time.monotonic(), self.done
                    elif finished >= 3 * self._workers and (elapsed := time.monotonic() - since) > 2:
                        self.seconds_left = elapsed / max(1, self.done - done_then) * (self.planned - self.done)
                    yield self
        finally:
            if store:
                self._warn(store.warning)
                store.trim()
        if store and self.complete and self.game.scenario.mechanism:
            store.discard()  # what the mechanism imports may change unseen, so its runs serve only to resume

    def _restore(self, store: ChunkCache | None) -> Iterator[tuple[int, Chunk]]:
        for chunk in plan(self.game, self.planned // 2):
            held = 0
            if store and (runs := store.load(chunk.first)):
                self._parts[chunk.first] = runs.take(slice(2 * chunk.wanted))
                held = min(len(runs) // 2, chunk.wanted)
                self.done = self.cached = self.done + 2 * held
            if held < chunk.wanted:
                yield chunk.first, replace(chunk, held=held)

    def _play(
        self, workers: Workers, missing: dict[int, Chunk], store: ChunkCache | None
    ) -> Generator[None, None, None]:
        closed = Event()
        for _ in range(_MOST_LOST_POOLS):
            if self.halt or not missing:
                return
            feed = takewhile(lambda _: not (closed.is_set() or self.halt), list(missing.values()))
            try:
                results = workers.play(self.game, feed, self._workers)
                try:
                    for played in results:
                        self._accept(played, missing, store)
                        yield
                except GeneratorExit:
                    # Closing joblib's generator would kill the pool that every game shares, so drain it.
                    closed.set()
                    for played in results:
                        self._accept(played, missing, store)
                    raise
            except BrokenProcessPool:  # a lost worker is no outcome: its chunks are still missing
                if closed.is_set():
                    return
        if missing and not self.halt:
            self.halt = "Worker processes were killed again and again, perhaps for lack of memory."

    def _accept(self, played: Played, missing: dict[int, Chunk], store: ChunkCache | None) -> None:
        first = missing.pop(played.chunk.first).first
        if played.runs:
            self._parts[first] = Runs.joined([self._parts[first], played.runs]) if played.chunk.held else played.runs
            self.done += len(played.runs)
            if store:
                store.store(first, self._parts[first])
            if len(played.runs.names) * self.planned > 2 * MAX_VALUES:
                self.halt = f"A run releases {len(played.runs.names):,} numbers, too many to keep. Use fewer runs."
        if played.halt and not self.halt:
            self.halt, self.hang = played.halt, played.hang
        self.failure = played.failure or self.failure
        if played.printed:
            self._warn("The mechanism printed text. It was discarded, and is not counted as released.")

    def _warn(self, warning: str) -> None:
        if warning and warning not in self.warnings:
            self.warnings.append(warning)


def finish(steps: Iterator[Step]) -> Step:
    """The last step of a piece of work."""
    return deque(steps, maxlen=1)[0]


def play_here(game: Game, runs: int) -> Runs:
    """For short simulated games, which are quicker to play than to store."""
    return finish(Play(game, runs).steps(Workers(1), cache=False)).runs()
