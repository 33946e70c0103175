"""A Game, cut into chunks whose borders depend on the Scenario alone, and how one chunk is played.

Runs are played in duels: one run without the target, and one with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from audit_core.game.observe.observer import Observer
from audit_core.game.observe.runs import Runs
from audit_core.game.play.deadline import Deadline, OutOfTime
from audit_core.game.play.streams import Stream, check_seed, generator_for
from audit_core.game.scenario import Scenario
from audit_core.subjects.base import Provenance
from audit_core.subjects.releases import Batch, Halt, Release
from audit_core.tables import disclosure
from audit_core.threads import one_thread

_CHUNK_SECONDS = 0.6
_CHUNK_DUELS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1250, 2500)
_MOST_SINGLE_DUELS = 50


@dataclass(frozen=True)
class Game:
    """A Scenario with the seed, stream and repeat that fix its runs."""

    scenario: Scenario
    seed: int = 0
    stream: Stream = Stream.AUDIT
    repeat: int = 0
    thorough: bool = False  # read even a simulation's rows for everything, as a hunt does

    def __post_init__(self) -> None:
        check_seed(self.seed)
        self.seconds(1)  # sets up the player, which refuses bad sizes now and not in a worker

    def rng(self, member: int, index: int) -> np.random.Generator:
        """The randomness of one side's run at `index`, or of the batch that starts there."""
        return generator_for(self.seed, self.stream, scope=self.scenario.digest, place=(self.repeat, member, index))

    def seconds(self, runs: int) -> float | None:
        """A rough CPU time, known before playing; None for a user's code."""
        each = self.scenario.player.seconds_per_run
        return None if each is None else each * runs


@dataclass(frozen=True)
class Chunk:
    """Duels `first` to `first + size`, of which `wanted` are asked for and `held` were played before."""

    first: int
    size: int
    wanted: int
    held: int = 0


@dataclass(frozen=True)
class Played:
    """What a worker made of a chunk. `halt` says why the game cannot go on, if it cannot."""

    chunk: Chunk
    runs: Runs | None
    halt: str = ""
    is_undecided: bool = False
    printed: bool = False
    failure: str = ""  # the last exception
    provenance: Provenance = field(default_factory=Provenance)


def plan(game: Game, duels: int) -> Iterator[Chunk]:
    """The chunks that hold the first `duels` of a game."""
    duel_seconds, first = game.seconds(2) or 0, 0
    largest = max(n for n in _CHUNK_DUELS if n == 1 or n * duel_seconds <= _CHUNK_SECONDS)
    for index in count():
        if first >= duels:
            return
        # Single runs start in small chunks: one may take minutes, and a hunt may need only a few.
        # A confirmation asks for one duel a worker at a time, and a larger chunk would leave some idle.
        size = 1 if game.stream == Stream.CONFIRM else min(largest, _MOST_SINGLE_DUELS, 1 + index // 4)
        if game.scenario.player.batched:
            size = min(largest, max(_MOST_SINGLE_DUELS, first)) if game.thorough else largest
        yield Chunk(first, size, wanted=min(size, duels - first))
        first += size


def play_chunk(game: Game, deadline: Deadline, chunk: Chunk) -> Played:
    """Play and observe the chunk's runs that are not held yet, or as many of them as the deadline allows."""
    observer = Observer(game.scenario, thorough=game.thorough)
    with one_thread():
        if game.scenario.player.batched:
            return _play_batch(game, chunk, observer)
        return _play_singly(game, chunk, observer, deadline)


def _play_batch(game: Game, chunk: Chunk, observer: Observer) -> Played:
    sides = []
    for member in (0, 1):
        # Always the whole chunk, so that a run does not depend on how many were asked for.
        batch = game.scenario.player.release(member, chunk.size, game.rng(member, chunk.first))
        assert isinstance(batch, Batch)
        sides.append(observer.observe(batch.take(slice(chunk.held, chunk.wanted)), member))
    return Played(chunk, Runs.alternating(*sides))


def _play_singly(game: Game, chunk: Chunk, observer: Observer, deadline: Deadline) -> Played:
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
            if index and deadline.seconds_left <= 0:
                break
            for member, side in enumerate(sides):
                with deadline.enforced():
                    (release,) = player.release(member, 1, game.rng(member, index))  # type: ignore[misc]
                side.append(release)
                printed |= release.printed
                if release.error:
                    failure = _failure(release, game)
            if release.files or (release.rows and len(release.rows) * len(release.rows[0][1]) > 100_000):
                observe()  # now, to bound the memory
    except Halt as raised:
        halt = raised
    except OutOfTime:
        pass  # the duels that were finished stand
    finally:
        provenance = player.rest()
    observe()
    runs = Runs.joined(parts) if parts else None
    return Played(chunk, runs, str(halt), halt.is_undecided, printed, failure, provenance)


def _failure(release: Release, game: Game) -> str:
    if not disclosure.may_quote(game.scenario.pair):
        return f"{release.error} at {release.raised_at}. Its text is not shown, since it may quote your table."
    return f"{release.error}: {release.message[:500]}"
