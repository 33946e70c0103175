"""Randomness that cannot be replayed: the system's own, and whatever another process draws. Its lines are noted."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any

from .. import fit as fits
from .. import sites, terms

_STARTS_A_CHILD = ("os.fork", "os.posix_spawn", "os.system", "subprocess.Popen")
pools: dict[int, None] = {}  # the sites that started worker processes, which may serve later fits too


def _leave_the_fit() -> None:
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
        if sites.stacks[site := sites.here()]:
            pools[site] = None
        own(self)

    module.BaseProcess.start = start
