"""Randomness that cannot be replayed: the system's own, and whatever another process draws. Its lines are noted."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any

from .. import fit as fits
from .. import sites, terms

_STARTS_A_CHILD = ("os.posix_spawn", "os.system", "subprocess.Popen")
# The sites that have started workers, which may serve later fits too.
_spawns: list[int] = []
_forks: list[int] = []


def unfollowed_workers() -> list[int]:
    """The sites of those that may have drawn. A fork has the tracer's samplers, so it tells whether it did."""
    return list(dict.fromkeys(_spawns + (_forks if fits.drawn_in_a_fork[0] else [])))


def _leave_the_fit() -> None:
    fits.is_forked = True
    if fits.running:
        fits.running.tracker.sleep()
        fits.running = None


def watch_entropy_and_children(module: Any) -> None:
    """Wrap `os.urandom`, and listen for child processes and for files that are opened to write."""
    own = module.urandom

    @wraps(own)
    def urandom(size: int) -> bytes:
        if sys._getframe(1).f_globals.get("__name__") != "uuid":
            fits.note_foreign(terms.SYSTEM)
        return own(size)

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_A_CHILD:
            fits.note_foreign(terms.PROCESS)
        elif event == "os.fork" and sites.stacks[site := sites.here()]:
            _forks.append(site)
        elif event == "open" and fits.running and arguments[2] & (module.O_WRONLY | module.O_RDWR):
            fits.running.written[str(arguments[0]).replace("\\", "/")] = sites.here()

    module.urandom = urandom
    sys.addaudithook(hear)
    if hasattr(module, "register_at_fork"):
        module.register_at_fork(after_in_child=_leave_the_fit)


def watch_processes(module: Any) -> None:
    """Wrap the start of a process, through which `multiprocessing`, `concurrent.futures` and joblib all go."""
    own = module.BaseProcess.start

    @wraps(own)
    def start(self: Any) -> None:
        forks = len(_forks)
        own(self)
        is_fork = len(_forks) > forks and type(self._popen).__module__ == "multiprocessing.popen_fork"
        if not is_fork and sites.stacks[site := sites.here()]:
            _spawns.append(site)

    module.BaseProcess.start = start
