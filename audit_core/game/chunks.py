"""A Game, cut into chunks whose borders depend on the Scenario alone, and how one chunk is played."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from audit_core.game.streams import Stream, check_seed, generator_for
from audit_core.observe.observer import Observer
from audit_core.observe.runs import Runs
from audit_core.scenario import Scenario
from audit_core.subjects.base import Provenance
from audit_core.subjects.releases import Batch, Halt, Release
from audit_core.threads import one_thread

_CHUNK_SECONDS = 0.6
_CHUNK_PAIRS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1250, 2500)
_MOST_SINGLE_PAIRS = 50


@dataclass(frozen=True)
class Game:
    scenario: Scenario
    seed: int = 0
    stream: Stream = Stream.AUDIT
    repeat: int = 0
    thorough: bool = False  # read even a simulation's rows for everything, as a hunt does

    def __post_init__(self) -> None:
        check_seed(self.seed)
        self.seconds(1)  # sets up the player, which refuses bad sizes now and not in a worker

    def rng(self, member: int, index: int) -> np.random.Generator:
        return generator_for(self.seed, self.stream, scope=self.scenario.digest, place=(self.repeat, member, index))

    def seconds(self, runs: int) -> float | None:
        """A rough CPU time, known before playing; None for a user's code."""
        each = self.scenario.player.seconds_per_run
        return None if each is None else each * runs


@dataclass(frozen=True)
class Chunk:
    """Pairs `first` to `first + size`, of which `wanted` are asked for and `held` were played before."""

    first: int
    size: int
    wanted: int
    held: int = 0


@dataclass(frozen=True)
class Played:
    chunk: Chunk
    runs: Runs | None
    halt: str = ""
    hang: bool = False
    printed: bool = False
    failure: str = ""  # the last exception
    provenance: Provenance = field(default_factory=Provenance)


def plan(game: Game, pairs: int) -> Iterator[Chunk]:
    pair_seconds, first = game.seconds(2) or 0, 0
    largest = max(n for n in _CHUNK_PAIRS if n == 1 or n * pair_seconds <= _CHUNK_SECONDS)
    for index in count():
        if first >= pairs:
            return
        # Single runs start in small chunks: one may take minutes, and a hunt may need only a few.
        # A confirmation asks for one pair a worker at a time, and a larger chunk would leave some idle.
        size = 1 if game.stream == Stream.CONFIRM else min(largest, _MOST_SINGLE_PAIRS, 1 + index // 4)
        if game.scenario.player.batched:
            size = min(largest, max(_MOST_SINGLE_PAIRS, first)) if game.thorough else largest
        yield Chunk(first, size, wanted=min(size, pairs - first))
        first += size


def play_chunk(game: Game, chunk: Chunk) -> Played:
    with one_thread():
        play = _play_batch if game.scenario.player.batched else _play_singly
        return play(game, chunk, Observer(game.scenario, thorough=game.thorough))


def _play_batch(game: Game, chunk: Chunk, observer: Observer) -> Played:
    sides = []
    for member in (0, 1):
        # Always the whole chunk, so that a run does not depend on how many were asked for.
        batch = game.scenario.player.release(member, chunk.size, game.rng(member, chunk.first))
        assert isinstance(batch, Batch)
        sides.append(observer.observe(batch.take(slice(chunk.held, chunk.wanted)), member))
    return Played(chunk, Runs.alternating(*sides))


def _play_singly(game: Game, chunk: Chunk, observer: Observer) -> Played:
    player, halt = game.scenario.player, Halt("")
    sides: tuple[list[Release], list[Release]] = [], []
    parts: list[Runs] = []
    printed, failure = False, ""

    def observe() -> None:
        if sides[1]:
            parts.append(Runs.alternating(*(observer.observe(side, member) for member, side in enumerate(sides))))
        for side in sides:
            side.clear()

    try:
        for index in range(chunk.first + chunk.held, chunk.first + chunk.wanted):
            for member, side in enumerate(sides):
                (release,) = player.release(member, 1, game.rng(member, index))  # type: ignore[misc]
                side.append(release)
                printed |= release.printed
                failure = _failure(release, game) if release.error else failure
            if release.files or (release.rows and len(release.rows) * len(release.rows[0][1]) > 100_000):
                observe()  # now, to bound the memory
    except Halt as raised:
        halt = raised
    finally:
        provenance = player.rest()
    observe()
    return Played(chunk, Runs.joined(parts) if parts else None, str(halt), halt.hang, printed, failure, provenance)


def _failure(release: Release, game: Game) -> str:
    if game.scenario.pair.private:
        return f"{release.error} at {release.raised_at}. Its text is not shown, since it may quote your table."
    return f"{release.error}: {release.message[:500]}"
