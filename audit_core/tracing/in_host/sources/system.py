"""Randomness that cannot be replayed: the system's own, and whatever another process draws. Its lines are noted."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any

from .. import fit as fits
from .. import sites, terms

_STARTS_A_CHILD = ("os.posix_spawn", "os.system", "subprocess.Popen")
_forks: list[int] = []  # the sites that forked in this fit
_workers: list[tuple[Any, int, bool]] = []  # each process, its site, and whether it is a fork. It may outlive a fit


def forget_ended_workers() -> None:
    """Before each fit."""
    _forks.clear()
    _workers[:] = [entry for entry in _workers if not entry[0]._closed and entry[0].is_alive()]
    if not _workers:
        fits.drawn_in_a_fork[0] = 0


def unfollowed_workers() -> list[int]:
    """The sites of those that may have drawn. A fork has the tracer's samplers, so it tells whether it did."""
    has_drawn = bool(fits.drawn_in_a_fork[0])
    found = [site for _, site, is_fork in _workers if has_drawn or not is_fork]
    return list(dict.fromkeys(found + (_forks if has_drawn else [])))


def _leave_the_fit() -> None:
    fits.is_forked = True
    if fits.running:
        fits.running.tracker.stop()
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
        own(self)
        if sites.stacks[site := sites.here()]:
            _workers.append((self, site, type(self._popen).__module__ == "multiprocessing.popen_fork"))

    module.BaseProcess.start = start
