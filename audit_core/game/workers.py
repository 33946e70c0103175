"""Where chunks are played: in this process, in local worker processes or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import joblib
import psutil

from audit_core.checks import InputError, check_count
from audit_core.game.chunks import Chunk, Game, Played, play_chunk
from audit_core.game.fingerprint import code_digest, library_versions

_CONNECT_SECONDS = 10
_WORTH_WORKERS_SECONDS = 3.0


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    if hasattr(os, "nice"):
        os.nice(10)  # pages and quick what-ifs go first

    def leave_with_parent() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


@dataclass(frozen=True)
class Workers:
    jobs: int = field(default_factory=joblib.cpu_count)
    on_cluster: bool = False

    def __post_init__(self) -> None:
        check_count("jobs", self.jobs, 1, 100_000 if self.on_cluster else 256)

    def count_for(self, game: Game, runs: int) -> int:
        """A short simulated game is over before worker processes would have started."""
        short = game.scenario.engine == "simulated" and (game.seconds(runs) or 0) < _WORTH_WORKERS_SECONDS
        return 1 if short and not self.on_cluster else self.jobs

    def play(self, game: Game, chunks: Iterable[Chunk], count: int) -> Generator[Played, None, None]:
        """In the order they finish. Only a few chunks are taken from `chunks` ahead of time."""
        if count == 1 and not self.on_cluster:
            return (play_chunk(game, chunk) for chunk in chunks)
        streaming = partial(joblib.Parallel, return_as="generator_unordered", batch_size=1)
        if self.on_cluster:
            with joblib.parallel_config("dask"):  # Parallel itself does not know this backend by name
                parallel = streaming(-1)
        else:
            # No memory mapping, which would put a user's table in a temporary file.
            parallel = streaming(count, "loky", max_nbytes=None, initializer=_start_worker, initargs=(os.getpid(),))
        return parallel(joblib.delayed(play_chunk)(game, chunk) for chunk in chunks)


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str = "") -> Iterator[Workers]:
    if not scheduler:
        yield Workers() if jobs is None else Workers(jobs)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs Dask. Install the cluster extra: pip install ".[cluster]".') from error
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield Workers(_checked_threads(client, scheduler), on_cluster=True)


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
