"""What ε buys: a generator is fitted to the whole of a table at several values of ε, and its errors are measured."""

import math
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import Event

import numpy as np

from audit_core.arrays import Array, Floats
from audit_core.game.observe.cells import CellReader
from audit_core.game.play.deadline import Deadline, OutOfTime
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.play.workers import ClusterLost, Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.plan.errors import Errors, Yardstick
from audit_core.questions.plan.measure import Measure
from audit_core.subjects.base import Provenance, Subject
from audit_core.subjects.marginals.adaptive import HELD_BACK
from audit_core.subjects.releases import LIKELIHOOD_RATIO, Batch, Halt, Release
from audit_core.tables.bins import BinnedTable
from audit_core.tables.pair import Pair
from audit_core.threads import one_thread

EPSILONS = (0.01, 0.03, 0.1, 0.3, 1.0, 2.0, 4.0, 10.0)
_SECONDS_A_POINT, _LEAST_FITS, _MOST_FITS = 0.3, 3, 200
_LEAST_FITS_FOR_AN_ATTACK = 50
_WORTH_WORKERS_SECONDS = 10.0


@dataclass(frozen=True)
class _Task:
    """`fits` fits at one ε. `turn` numbers the tasks of that ε."""

    epsilon: float
    turn: int
    fits: int


@dataclass
class Fitted:
    """What came of one task."""

    errors: list[Errors] = field(default_factory=list)
    example: Floats | None = None  # the first table's counts
    ratios: list[float] = field(default_factory=list)  # log-likelihood ratios about the target, where they are known
    held_back: bool = False  # whether the simulation's limit on AIM's model changed a choice
    failures: list[str] = field(default_factory=list)  # the type of each exception; its text may quote the table
    unreadable: int = 0  # releases with no row, or with none of the table's columns
    halt: str = ""
    provenance: Provenance = field(default_factory=Provenance)


@dataclass(frozen=True)
class FitsAtEpsilon:
    """The synthetic tables of one ε."""

    epsilon: float
    errors: list[Errors]
    example: Floats
    ratios: list[float]
    held_back: bool

    @property
    def by_fit(self) -> Floats:
        """Each table's total variation from the real marginals, averaged over all of them."""
        return np.array([each.by_marginal.mean() for each in self.errors])

    @property
    def by_marginal(self) -> Floats:
        """Each marginal's total variation, averaged over the tables."""
        return np.mean([each.by_marginal for each in self.errors], axis=0)

    @property
    def measured_accuracy(self) -> float | None:
        """An estimate of how often the likelihood ratio tells whether the target is in. None from too few fits."""
        if len(self.ratios) < _LEAST_FITS_FOR_AN_ATTACK:
            return None
        # The total variation between the two sides is the mean of (1 − e^−ratio)⁺ over runs with the target.
        return 0.5 - float(np.expm1(-np.maximum(self.ratios, 0)).mean()) / 2


@dataclass(frozen=True)
class _Fitter:
    """All that a worker needs."""

    subject: Subject
    pair: Pair
    measure: Measure
    yardstick: Yardstick
    seed: int

    def __call__(self, deadline: Deadline, task: _Task) -> tuple[_Task, Fitted]:
        fitted = Fitted()
        if deadline.seconds_left <= 0:  # it waited in a worker's queue
            return task, fitted
        scenario = Scenario(replace(self.subject, epsilon=task.epsilon), self.pair)
        rng = generator_for(self.seed, Stream.DEMONSTRATE, scope=scenario.digest, place=(1, task.turn))
        try:
            with one_thread(), suppress(OutOfTime):
                with deadline.enforced():
                    released = scenario.player.release(1, task.fits, rng)
                self._read(released, fitted, rng)
        except Halt as halt:
            fitted.halt = str(halt)
        finally:
            fitted.provenance = scenario.player.rest()
        return task, fitted

    def _read(self, released: Batch | Sequence[Release], fitted: Fitted, rng: np.random.Generator) -> None:
        if isinstance(released, Batch):
            fitted.ratios = list(released.derived.get(LIKELIHOOD_RATIO, ()))
            fitted.held_back = bool(np.any(released.derived.get(HELD_BACK, 0)))
            tables: list[Array] = list(released.rows)
        else:
            fitted.failures = [release.error for release in released if release.error]
            tables = [CellReader(self.pair).read(release).values for release in released if not release.error]
        for values in tables:
            if not values.size or np.isnan(values).all():  # no row, or none of the table's columns
                fitted.unreadable += 1
                continue
            codes = self.measure.codes(values, rng, are_codes=self.subject.takes_codes)
            counts = self.yardstick.count(codes)
            fitted.errors.append(self.yardstick.errors(counts, codes.shape[1]))
            if fitted.example is None:
                fitted.example = counts


@dataclass(eq=False)
class AccuracyCurve:
    """The error against ε, in progress. One thread advances it with `steps`; any thread may read it.

    The subject is fitted to the `pair`'s table with the target, which `measure` holds as codes. Every ε gets one fit
    before any gets a second, in the order of `epsilons`. Nothing is cached, since all of it depends on real rows.
    """

    subject: Subject
    pair: Pair
    measure: Measure
    epsilons: Sequence[float]
    seconds: float = math.inf
    seed: int = 0
    halt: str = ""
    out_of_time: bool = False
    _fitted: dict[_Task, Fitted] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.epsilons = [replace(self.subject, epsilon=each).epsilon for each in dict.fromkeys(self.epsilons)]
        player = self.subject.player(self.pair)  # refuses a table that is too large now, and not in a worker
        self._starts_at_once, self._seconds_per_fit = player.starts_at_once, player.seconds_per_run
        turns, fits = _LEAST_FITS, 1
        if player.batched and player.seconds_per_run:
            together = min(int(_SECONDS_A_POINT / player.seconds_per_run), _MOST_FITS)
            if together >= _LEAST_FITS:
                turns, fits = 1, together
        self._tasks = [_Task(epsilon, turn, fits) for turn in range(turns) for epsilon in self.epsilons]

    @property
    def binned(self) -> BinnedTable:
        """The real table, as errors are measured on it."""
        return self.measure.binned

    @cached_property
    def yardstick(self) -> Yardstick:
        """The real table's marginals."""
        return Yardstick(self.binned.codes, self.binned.schema.sizes)

    @property
    def planned(self) -> int:
        """How many fits it makes if there is time."""
        return sum(task.fits for task in self._tasks)

    @property
    def fitted(self) -> list[Fitted]:
        """What came of each task so far."""
        return list(self._fitted.copy().values())

    @property
    def done(self) -> int:
        """How many fits have ended, with a table or without."""
        return sum(len(each.errors) + len(each.failures) + each.unreadable for each in self.fitted)

    @property
    def complete(self) -> bool:
        """Whether every planned fit has ended."""
        return self.done == self.planned

    @property
    def is_quick(self) -> bool:
        """Whether it would be over before worker processes were worth starting."""
        return self._starts_at_once and self.planned * (self._seconds_per_fit or 0) < _WORTH_WORKERS_SECONDS

    @property
    def points(self) -> list[FitsAtEpsilon]:
        """One for each ε that has a synthetic table so far, from the least ε up."""
        fitted, points = self._fitted.copy(), []
        for epsilon in sorted(self.epsilons):
            own = [fitted[task] for task in self._tasks if task.epsilon == epsilon and task in fitted]
            if examples := [each.example for each in own if each.example is not None]:
                errors = [errors for each in own for errors in each.errors]
                ratios = [ratio for each in own for ratio in each.ratios]
                points.append(FitsAtEpsilon(epsilon, errors, examples[0], ratios, any(each.held_back for each in own)))
        return points

    def take_over(self, earlier: "AccuracyCurve") -> None:
        """Keep the fits of a curve that differs from this one only in its values of ε."""
        self._fitted |= {task: fitted for task, fitted in earlier._fitted.copy().items() if task in self._tasks}

    def steps(self, workers: Workers, *, deadline: Deadline | None = None) -> Generator["AccuracyCurve", None, None]:
        """Yields itself after each task. Closing it keeps the tasks under way.

        A `deadline` that is shared with other work takes the place of `seconds`.
        """
        deadline, closed = deadline or Deadline.after(self.seconds), Event()
        _ = self.yardstick.real  # counted once, and not by each worker
        fitter = _Fitter(self.subject, self.pair, self.measure, self.yardstick, self.seed)
        count = 1 if self.is_quick and not workers.on_cluster else workers.jobs
        try:
            results = workers.map(partial(fitter, deadline), self._feed(closed, deadline), count)
            for task, fitted in results:
                self._accept(task, fitted)
                if not closed.is_set():
                    try:
                        yield self
                    except GeneratorExit:  # closing joblib's generator would kill the pool that all work shares
                        closed.set()
        except ClusterLost as lost:
            self.halt = str(lost)
        except BrokenProcessPool:
            self.halt = "A worker process was killed, perhaps for lack of memory."
        self.out_of_time = not self.complete and deadline.seconds_left <= 0

    def _feed(self, closed: Event, deadline: Deadline) -> Iterator[_Task]:
        for task in self._tasks:
            if closed.is_set() or self.halt or deadline.seconds_left <= 0:
                return
            if task not in self._fitted:
                yield task

    def _accept(self, task: _Task, fitted: Fitted) -> None:
        self.halt = self.halt or fitted.halt
        if fitted.errors or fitted.failures or fitted.unreadable:
            self._fitted[task] = fitted
