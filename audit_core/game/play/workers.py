"""Where chunks are played: in this process, in local worker processes or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

import joblib
import psutil
from joblib.externals.loky.process_executor import ShutdownExecutorError

from audit_core.errors import InputError, check_count
from audit_core.game.play.chunks import Game
from audit_core.game.play.code_versions import code_digest, library_versions
from audit_core.game.play.priority import step_back

Item = TypeVar("Item")
Done = TypeVar("Done")

_CONNECT_SECONDS = 10
_WORTH_WORKERS_SECONDS = 3.0


class ClusterLost(Exception):
    """The cluster cannot go on. What it had finished stands."""


def _is_not_about_exiting(record: logging.LogRecord) -> bool:
    """When Python exits during a game, joblib offers the closed pool one more chunk and logs its refusal."""
    return not (record.exc_info and isinstance(record.exc_info[1], ShutdownExecutorError))


def _start_worker(parent: int, in_background: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    step_back(for_other_programs=in_background)

    def leave_with_parent() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


@dataclass(frozen=True)
class Workers:
    """Who does the work: `jobs` processes on this machine, or the threads of a Dask cluster."""

    jobs: int = field(default_factory=joblib.cpu_count)
    client: Any = None  # Dask's
    in_background: bool = False  # yield to other programs too, such as the user's browser

    @property
    def on_cluster(self) -> bool:
        """Whether the work, and so a user's table, leaves this machine."""
        return self.client is not None

    def __post_init__(self) -> None:
        check_count("jobs", self.jobs, 1, 100_000 if self.on_cluster else 256)

    def count_for(self, game: Game, runs: int) -> int:
        """A short simulated game is over before worker processes would have started."""
        short = game.scenario.player.starts_at_once and (game.seconds(runs) or 0) < _WORTH_WORKERS_SECONDS
        return 1 if short and not self.on_cluster else self.jobs

    def map(self, function: Callable[[Item], Done], items: Iterable[Item], count: int) -> Generator[Done, None, None]:
        """`function` of each item on `count` workers, in the order they finish. Only a few items are taken ahead.

        To stop early, end `items` and read on: closing this would kill the pool that all work shares.
        """
        if count == 1 and not self.on_cluster:
            return (function(item) for item in items)
        if self.on_cluster:
            return self._on_cluster(function, iter(items))
        # No memory mapping, which would put a user's table in a temporary file.
        settings = {"max_nbytes": None, "initializer": _start_worker, "initargs": (os.getpid(), self.in_background)}
        parallel = joblib.Parallel(count, "loky", return_as="generator_unordered", batch_size=1, **settings)
        logging.getLogger("concurrent.futures").addFilter(_is_not_about_exiting)
        return parallel(joblib.delayed(function)(item) for item in items)

    def _on_cluster(self, function: Callable[[Item], Done], items: Iterator[Item]) -> Generator[Done, None, None]:
        from distributed import KilledWorker, wait

        pending: set[Any] = set()
        try:
            while True:
                more = islice(items, 2 * self.jobs - len(pending))
                pending |= {self.client.submit(function, item, pure=False) for item in more}
                if not pending:
                    return
                with suppress(TimeoutError):
                    finished, pending = wait(pending, timeout=1, return_when="FIRST_COMPLETED")
                    yield from (future.result() for future in finished)
                if self.client.status != "running":
                    raise ConnectionError
        except KilledWorker as error:
            raise ClusterLost("A chunk of runs killed one worker after another, perhaps for lack of memory.") from error
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise ClusterLost(
                "The Dask scheduler was lost. The same command resumes from the finished runs."
            ) from error


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str = "") -> Iterator[Workers]:
    """The cluster at `scheduler` if one is given, or else `jobs` local processes; by default one for each core."""
    if not scheduler:
        yield Workers() if jobs is None else Workers(jobs)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs Dask. Install the cluster extra: pip install ".[cluster]".') from error
    for name in ("distributed", "distributed.client"):  # each logs a traceback where we give one message
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield Workers(_checked_threads(client, scheduler), client)


def _checked_threads(client: Any, scheduler: str) -> int:
    with suppress(TimeoutError):
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    if not (threads := sum(client.nthreads().values())):
        raise InputError(f"The scheduler at {scheduler} has no workers. Start some with: dask worker {scheduler}")
    # A result names this machine's versions, so the workers must run the very same code.
    for address, digest in client.run(code_digest, on_error="return").items():
        if digest != code_digest():
            versions = ", ".join(f"{name} {version}" for name, version in library_versions().items())
            raise InputError(f"The worker at {address} does not run the same code as this machine: {versions}.")
    return threads
