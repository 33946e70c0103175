"""A Game, cut into chunks whose borders depend on the Scenario alone, and how one chunk is played."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count

import numpy as np
from threadpoolctl import ThreadpoolController

from audit_core import generators
from audit_core.game.features import read_features
from audit_core.game.runs import Runs
from audit_core.game.streams import Stream, check_seed, generator_for
from audit_core.generators.releases import Batch, Generator, Halt, Release
from audit_core.scenario import Scenario

Reader = Callable[[Batch | Sequence[Release], int, Scenario], Runs]

_CHUNK_SECONDS = 0.6
_CHUNK_PAIRS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1250, 2500)


@dataclass(frozen=True)
class Game:
    scenario: Scenario
    seed: int = 0
    stream: Stream = Stream.AUDIT
    repeat: int = 0
    reader: Reader = read_features

    def __post_init__(self) -> None:
        check_seed(self.seed)
        generator_of(self.scenario)  # refuses bad options and sizes now, not in a worker

    def rng(self, member: int, index: int) -> np.random.Generator:
        return generator_for(self.seed, self.stream, scope=self.scenario.digest, place=(self.repeat, member, index))

    def seconds(self, runs: int) -> float | None:
        """A rough CPU time, known before playing; None for a user's mechanism."""
        each = generator_of(self.scenario).seconds_per_run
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
    failure: str = ""  # the last exception, with its text


@lru_cache(maxsize=16)
def generator_of(scenario: Scenario) -> Generator:
    return generators.build(scenario)


def plan(game: Game, pairs: int) -> Iterator[Chunk]:
    pair_seconds, first = game.seconds(2), 0
    for index in count():
        if first >= pairs:
            return
        if pair_seconds is None:  # start small, in case a run takes minutes
            size = min(25, 1 + index // 4)
        else:
            size = max(n for n in _CHUNK_PAIRS if n == 1 or n * pair_seconds <= _CHUNK_SECONDS)
        yield Chunk(first, size, wanted=min(size, pairs - first))
        first += size


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def play_chunk(game: Game, chunk: Chunk) -> Played:
    # One BLAS thread: no oversubscription, and the same rounding at any number of workers.
    with _thread_pools().limit(limits=1):
        generator = generator_of(game.scenario)
        return _play_batch(game, chunk, generator) if generator.batched else _play_singly(game, chunk, generator)


def _play_batch(game: Game, chunk: Chunk, generator: Generator) -> Played:
    sides = []
    for member in (0, 1):
        # Always the whole chunk, so that a run does not depend on how many were asked for.
        batch = generator.release(member, chunk.size, game.rng(member, chunk.first))
        assert isinstance(batch, Batch)
        sides.append(game.reader(batch.take(slice(chunk.held, chunk.wanted)), member, game.scenario))
    return Played(chunk, Runs.alternating(*sides))


def _play_singly(game: Game, chunk: Chunk, generator: Generator) -> Played:
    sides: tuple[list[Release], list[Release]] = [], []
    halt = Halt("")
    try:
        for index in range(chunk.first + chunk.held, chunk.first + chunk.wanted):
            for member, side in enumerate(sides):
                side.extend(generator.release(member, 1, game.rng(member, index)))
    except Halt as raised:
        halt = raised
    releases = [*sides[0], *sides[1]]
    return Played(
        chunk,
        Runs.alternating(*(game.reader(s, m, game.scenario) for m, s in enumerate(sides))) if sides[1] else None,
        halt=str(halt),
        hang=halt.hang,
        printed=any(release.printed for release in releases),
        failure=next((f"{r.error}: {r.message}" for r in reversed(releases) if r.error), ""),
    )
