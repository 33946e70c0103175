"""One fit in progress: its events, and the recorded fit whose outcomes it is held to."""

from __future__ import annotations

import mmap
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import sites, switches
from .terms import MOST_VALUES, THREAD, VALUES
from .tracker import Tracker

if TYPE_CHECKING:
    from .events import Event

AnyEvent = TypeVar("AnyEvent", bound="Event")
_OwnGenerator = np.random.Generator  # taken before the sources replace it


class TooManyValues(BaseException):
    """The fit has drawn more numbers than the tracer keeps."""


@dataclass
class Plan:
    """How a replay departs from the record. Events are named by their place in the record."""

    redrawn: frozenset[int] = frozenset()  # draws that come out anew
    offsets: dict[int, Any] = field(default_factory=dict)  # added to the outcomes of noisy steps
    steered: dict[int, int] = field(default_factory=dict)  # the outcomes that choices are given
    left_out: frozenset[int] = frozenset()  # batches that the target is kept out of
    held_until: float = float("inf")  # later events are left to chance
    holds_maxima: bool = False  # the greatest of some noisy values stays the same one, whatever they are
    holds_noise: bool = False  # a noisy step keeps its noise, and not its outcome
    forced: dict[int, tuple[int, int]] = field(default_factory=dict)  # by site: an alternative, and for how many turns


class Fit:
    def __init__(self, seed: list[int], record: Fit | None = None, plan: Plan | None = None) -> None:
        self.record, self.plan = record, plan or Plan()
        self.events: list[Event] = []
        self.tracker = Tracker()
        self.rng = _OwnGenerator(np.random.PCG64([*seed, 1]))  # the tracer's own, so that it disturbs no stream
        self.entropy = _OwnGenerator(np.random.PCG64([*seed, 2]))  # for generators that are given no seed
        self.foreign: dict[tuple[str, int], None] = {}  # randomness that cannot be replayed: its kind and site
        self.written: dict[str, list[str]] = {}  # the lines that opened each file
        self.merged: dict[int, set[int]] = defaultdict(set)  # the draws that were added to each draw
        self.absorbed: dict[float, float] = {}  # each cell that is part of a sum of noises, and that sum's cell
        self.states: dict[int, int] = {}  # of the generators, each with the draw that began from it
        self.twice_drawn: list[tuple[int, int]] = []  # each draw that began as an earlier one did, and that one
        self.carries_data: set[int] = set()  # draws that are part of an unfinished sum
        self.centred: set[int] = set()  # sites that have drawn noise around something other than zero
        self.arms: list[str] = []
        self.table_rows: int | None = None  # given only where a record is added or removed
        self.target: int | None = None  # its row, if this table has it
        self.batch: int | None = None  # the latest draw of one
        self.used_tensors: set[int] = set()  # draws of noise on tensors that have hidden a sum
        self.release: Any = None
        self.shortage = ""
        self._values = 0.0
        self.pauses = 0
        self.thread = threading.get_ident()
        self._by_site: dict[tuple[str, int], list[Event]] = defaultdict(list)

    def log(self, event: AnyEvent) -> AnyEvent:
        """Add the event, and find its twin: the one with the same turn at the same site in the record."""
        event.index, event.site, event.arms = len(self.events), sites.here(), len(switches.arms_taken)
        own = self._by_site[event.kind, event.site]
        if self.record and len(own) < len(twins := self.record._by_site.get((event.kind, event.site), [])):
            event.twin = twins[len(own)]
            event.mismatch = event.differs_from(event.twin)
        own.append(event)
        self.events.append(event)
        return event

    def make_room(self, values: float) -> None:
        """Before the tracer keeps so many more. Past its limit the fit ends, whatever the code would catch."""
        self._values += values
        if self._values > MOST_VALUES:
            self.shortage = VALUES
            raise TooManyValues

    def turn_of(self, event: Event) -> int:
        """How many of its kind came before the latest event at its site."""
        return len(self._by_site[event.kind, event.site]) - 1

    def held_to(self, event: AnyEvent) -> AnyEvent | None:
        """The twin whose outcome the event must take, if there is one."""
        twin: Any = event.twin
        return twin if twin and not event.mismatch and twin.index <= self.plan.held_until else None

    def is_redrawn(self, event: Event) -> bool:
        return event.twin is not None and event.twin.index in self.plan.redrawn

    def __enter__(self) -> None:
        """Within `with fit:` nothing is traced. That is how a source calls the real sampler."""
        self.pauses += 1

    def __exit__(self, *_: object) -> None:
        self.pauses -= 1


running: Fit | None = None
is_forked = False
drawn_in_a_fork = mmap.mmap(-1, 1)  # memory that forked children share, in which they say that they drew


def current() -> Fit | None:
    """The fit to which the caller's work belongs. There is none in other threads, or inside a sampler."""
    if running and not running.pauses and running.thread == threading.get_ident():
        return running
    return None


def drawing() -> Fit | None:
    """As `current`, for a source of randomness. Threads draw in no fixed order, so they cannot be replayed."""
    if is_forked or (running and running.thread != threading.get_ident()):
        note_foreign(THREAD)
    return current()


def note_foreign(kind: str) -> None:
    """The audited code, if it is on the stack, is using randomness that cannot be replayed."""
    if is_forked:
        drawn_in_a_fork[0] = 1
    elif running and not (running.pauses and running.thread == threading.get_ident()):
        site = sites.here()
        if sites.stacks[site] or kind == THREAD:
            running.foreign[kind, site] = None


@contextmanager
def paused() -> Iterator[None]:
    """Trace nothing within."""
    if active := current():
        with active:
            yield
    else:
        yield


@contextmanager
def tracing(new: Fit) -> Iterator[None]:
    """All that is drawn within belongs to this fit."""
    global running
    switches.arms_taken.clear()
    switches.last_return.clear()
    running = new
    try:
        yield
    finally:
        running = None
        new.tracker.stop()
        new.arms = list(switches.arms_taken)
