"""Randomness that cannot be replayed: the system's own, and whatever another process draws. Its lines are noted."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from .. import fit as fits
from .. import sites, terms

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


def _note_fork() -> None:
    if sites.stacks[site := sites.here()]:
        _forks.append(site)


def _noting(kind: str, own: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(own)
    def noting(*arguments: Any, **keywords: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__") != "uuid":  # which draws names
            fits.note_foreign(kind)
        return own(*arguments, **keywords)

    return noting


def watch_system(module: Any) -> None:
    """Wrap the ways to the system's entropy and to a child process."""
    module.urandom, module.system = _noting(terms.SYSTEM, module.urandom), _noting(terms.PROCESS, module.system)
    if hasattr(module, "register_at_fork"):
        module.register_at_fork(before=_note_fork, after_in_child=_leave_the_fit)


def watch_programs(module: Any) -> None:
    """Wrap the start of another program."""
    module.Popen.__init__ = _noting(terms.PROCESS, module.Popen.__init__)


def watch_processes(module: Any) -> None:
    """Wrap the start of a process, through which `multiprocessing`, `concurrent.futures` and joblib all go."""
    own = module.BaseProcess.start

    @wraps(own)
    def start(self: Any) -> None:
        own(self)
        if sites.stacks[site := sites.here()]:
            _workers.append((self, site, type(self._popen).__module__ == "multiprocessing.popen_fork"))

    module.BaseProcess.start = start
