"""What the tracer tells of a fit, as typed values. An event is named by its index: its place in the recorded fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audit_core.tracer.ledger import Where


@dataclass(frozen=True, kw_only=True)
class Logged:
    """An event of a recorded fit. `in_host/events.py` says what each kind is."""

    index: int
    kind: str
    site: int
    draws: Sequence[int]
    alternatives: Sequence[int] = ()  # to its outcome, which a fit can be forced to take
    family: str = ""
    shape: Sequence[int] = ()
    population: int = 0
    scale: float = 0.0
    grid: float = 0.0
    is_pick: bool = False
    is_shuffle: bool = False
    is_batch: bool = False  # a uniform number for each row
    rate: float | None = None  # that a batch's numbers were held against
    is_bare: bool = False
    is_hardened: bool = False
    is_compared: bool = False
    is_raced: bool = False
    stream: str = ""  # a digest of the state in which its generator began
    stream_id: int = 0  # which differs between two streams that began alike
    is_fresh: bool = True
    is_guessable: bool = False  # its seed is a small number, or the time
    is_older: bool = False  # its generator was first used before this fit

    @property
    def size(self) -> int:
        """How many numbers it has."""
        return math.prod(self.shape)


@dataclass(frozen=True, kw_only=True)
class Move:
    """An event whose input differs in the replay. It has the fields that its kind needs."""

    index: int
    distances: Sequence[float] = ()
    scales: Sequence[float] = ()
    is_whole: bool = False  # the noise itself is discrete, and not merely rounded
    places: Sequence[int] = ()  # of the distances, among the event's values. A gradient has none
    are_up: Sequence[bool] = ()
    odds: Sequence[Sequence[Sequence[float]]] = ()  # log-probabilities by choice, table and outcome
    times: int = 1
    scores: Sequence[Sequence[Sequence[float]]] = ()  # of a maximum, in the same order and in units of the noise
    family: str = ""
    covers: Sequence[int] = ()  # the noisy steps of whose outcomes it takes the greatest


@dataclass(frozen=True, kw_only=True)
class Parting:
    """An event that has no twin in the other fit, or could not be held to it."""

    position: float
    kind: str
    how: str
    site: int
    size: int
    is_loose: bool  # a draw that has not met the data
    is_used: bool  # by a later step
    is_shuffle: bool
    is_recorded: bool  # and not replayed
    arms: int
    scales: Sequence[float] = ()


@dataclass(frozen=True, kw_only=True)
class Escape:
    part: str
    where: Where


@dataclass(frozen=True, kw_only=True)
class Echo:
    """What the nudge of one value changed."""

    growth: int  # of the release, in numbers
    length: float  # of the change
    change: Sequence[float]  # projections, which two nudges have in proportion if their effects are


@dataclass(frozen=True, kw_only=True)
class Account:
    stacks: Sequence[Where]  # by site
    events: Sequence[Logged]  # only of a fit that is kept
    twice_drawn: Sequence[Sequence[int]]
    foreign: Sequence[tuple[str, int]]
    arms: Sequence[str]
    error: Sequence[str] | None  # its type and its text, which may quote the table
    ended_at: Where
    is_readable: bool
    has_files: bool
    # Only of a replay.
    moves: Sequence[Move] = ()
    partings: Sequence[Parting] = ()
    reused: Sequence[Sequence[int]] = ()
    exposed: Sequence[Sequence[int]] = ()
    rearranged: Sequence[int] = ()  # sites whose noise went to other values when it was drawn anew
    escapes: Sequence[Escape] = ()
    echo: Echo | None = None

    @classmethod
    def of(cls, reply: dict[str, Any]) -> "Account":
        """From the host's reply."""
        return cls(
            stacks=[tuple(stack) for stack in reply["stacks"]],
            events=[Logged(index=index, **facts) for index, facts in enumerate(reply["events"])],
            foreign=[(kind, site) for kind, site in reply["foreign"]],
            ended_at=tuple(reply["ended_at"]),
            moves=[Move(**facts) for facts in reply.get("moves", ())],
            partings=[Parting(**facts) for facts in reply.get("partings", ())],
            reused=reply.get("reused", ()),
            exposed=reply.get("exposed", ()),
            rearranged=reply.get("rearranged", ()),
            echo=Echo(**reply["echo"]) if "echo" in reply else None,
            escapes=[Escape(part=each["part"], where=tuple(each["where"])) for each in reply.get("escapes", ())],
            **{name: reply[name] for name in ("twice_drawn", "arms", "error", "is_readable", "has_files")},
        )
