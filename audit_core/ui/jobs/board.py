"""Work that outlives a script run, shared among visitors.

Heavy jobs use the worker processes, one job at a time. Light jobs take turns, a step each, on one thread.
A job ends early only when nobody is left watching it.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from cachetools import Cache, LRUCache

from audit_core.errors import InputError

Steps = Generator[Any, None, None]
_LIGHT_PER_HEAVY = 4  # light jobs are short, so more of them may wait
_numbers = count(1)


@dataclass(eq=False)
class Job:
    """Work that is done by advancing the generator `steps`. Visitors who ask for the same `key` share one job."""

    key: Hashable
    steps: Steps
    heavy: bool
    owner: str = ""  # set for a job on private data, which goes when its owner does
    number: int = field(default_factory=lambda: next(_numbers))
    latest: Any = None  # what `steps` last yielded
    watchers: dict[str, float] = field(default_factory=dict)  # when each was last known to be there
    holders: dict[str, float] = field(default_factory=dict)  # the same for those who have pressed Stop
    started: bool = False
    ended: threading.Event = field(default_factory=threading.Event)
    finished: bool = False  # ended, and not early
    error: str = ""

    def advance(self) -> bool:
        """Take one step, and say whether there is more to do. An exception ends the job and becomes its `error`."""
        try:
            self.latest = next(self.steps)
            return True
        except StopIteration:
            self.finished = True
        except InputError as error:
            self.error = str(error)
        except Exception as error:  # one job's fault must not end the lane for everyone
            logging.getLogger(__name__).exception("A job failed")
            self.error = f"This work failed with {type(error).__name__}. The server's log has the details."
        return False


class Board:
    """A lane for heavy jobs and one for light jobs, each served by a thread, and a store of the jobs that ended.

    `most_queued` limits the heavy lane. Ended jobs are kept up to `memory_bytes`, as `size_of` measures them. A visitor
    for whom `is_present` has been false for `grace_seconds` no longer counts as watching.
    """

    def __init__(
        self,
        *,
        most_queued: int,
        memory_bytes: int,
        size_of: Callable[[Job], int],
        is_present: Callable[[str], bool],
        grace_seconds: float = 20.0,
    ) -> None:
        self._most_queued, self._is_present, self._grace = most_queued, is_present, grace_seconds
        self._changed = threading.Condition()
        self._lanes: dict[bool, deque[Job]] = {True: deque(), False: deque()}
        self._ended: LRUCache[int, Job] = LRUCache(memory_bytes, lambda job: min(size_of(job), memory_bytes // 2))
        for heavy in self._lanes:
            threading.Thread(target=self._serve, args=(heavy,), daemon=True, name="board-lane").start()

    def join(self, job: Job, visitor: str, *, reuse_finished: bool) -> Job:
        """Make `visitor` a watcher of `job`, now queued, or of the one with the same key that is already there.

        With `reuse_finished`, a job that has finished counts as being there. A full lane is an InputError.
        """
        with self._changed:
            lane = self._lanes[job.heavy]
            known = [other for other in lane if other.watchers]
            waiting = len(known)
            if reuse_finished:
                known += [other for other in self._all_ended() if other.finished]
            same = next((other for other in known if other.key == job.key), None)
            if same is None:
                room = self._most_queued if job.heavy else self._most_queued * _LIGHT_PER_HEAVY
                if waiting >= room:
                    raise InputError(f"The server is busy: {waiting} jobs are queued. Try again shortly.")
                lane.append(job)
                same = job
            same.watchers[visitor] = time.monotonic()
            self._changed.notify_all()
            return same

    def rejoin(self, key: Hashable, visitor: str) -> Job | None:
        """The latest heavy job with this key that has not failed. If it is under way, `visitor` now watches it.

        A reload makes a new visitor, who takes the place of the one who left last. Or else that one would keep the job
        going after a Stop.
        """
        with self._changed:
            under_way = [job for job in self._lanes[True] if job.watchers]
            same = [job for job in (*under_way, *self._all_ended()) if job.key == key and job.heavy and not job.error]
            job = max(same, key=lambda job: job.number, default=None)
            if job and job in under_way:
                if absent := [each for each in job.watchers if not self._is_present(each)]:
                    del job.watchers[max(absent, key=job.watchers.__getitem__)]
                job.watchers[visitor] = time.monotonic()
            return job

    def keep(self, job: Job) -> None:
        """Store a job as ended, and wake whoever waits for it. The least recently used jobs make room."""
        with self._changed:
            self._ended[job.number] = job
            job.ended.set()

    def leave(self, job: Job, visitor: str, *, holding: bool = False) -> None:
        """Stop counting `visitor` as a watcher. One who is `holding` the job still looks at what it has done."""
        with self._changed:
            job.watchers.pop(visitor, None)
            job.holders.pop(visitor, None)
            if holding:
                job.holders[visitor] = time.monotonic()

    def find(self, number: int) -> Job | None:
        """The queued or ended job with this number. None once an ended job has made room for newer ones."""
        with self._changed:
            queued = (job for lane in self._lanes.values() for job in lane if job.number == number)
            return self._ended.get(number) or next(queued, None)

    def running(self, is_it: Callable[[Job], bool]) -> Job | None:
        """The first heavy job that `is_it` accepts, among those that are watched and hold no private data."""
        with self._changed:
            return next((job for job in self._lanes[True] if job.watchers and not job.owner and is_it(job)), None)

    def ahead_of(self, job: Job) -> int:
        """How many watched jobs stand before this one in its lane; 0 if it is not queued."""
        with self._changed:
            lane = list(self._lanes[job.heavy])
            if job not in lane:
                return 0
            return sum(1 for other in lane[: lane.index(job)] if other.watchers)

    def _all_ended(self) -> list[Job]:
        """Without counting as a use of each, which reading through the LRUCache would."""
        return [Cache.__getitem__(self._ended, number) for number in self._ended]

    def _serve(self, heavy: bool) -> None:
        lane = self._lanes[heavy]
        while True:
            with self._changed:
                self._forget_the_absent()
                if not lane:
                    self._changed.wait(min(self._grace, 5))
                    continue
                job = lane[0]
                wanted = bool(job.watchers)
            more = False
            if wanted:
                job.started = True
                more = job.advance()
            if not more:
                with suppress(Exception):
                    job.steps.close()  # waits for the chunks under way, and caches them
                self.keep(job)
            with self._changed:
                if not more:
                    lane.popleft()
                elif not heavy:
                    lane.rotate(-1)

    def _forget_the_absent(self) -> None:
        now = time.monotonic()
        private = [job for job in self._all_ended() if job.owner]
        for job in (*self._lanes[True], *self._lanes[False], *private):
            for visitors in (job.watchers, job.holders):
                for visitor, seen in list(visitors.items()):
                    if self._is_present(visitor):
                        visitors[visitor] = now
                    elif now - seen > self._grace:
                        del visitors[visitor]
        for job in private:
            if not (job.watchers or job.holders):
                del self._ended[job.number]
