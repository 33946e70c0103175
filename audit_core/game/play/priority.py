"""Workers step back, so that pages and quick what-ifs go first."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

_NICENESS = 10
_AUTOGROUP = Path("/proc/self/autogroup")


def step_back(*, for_other_programs: bool) -> None:
    """Lower this process's priority for good.

    With `for_other_programs` it also moves, on Linux, to a session of its own and lowers that session's priority.
    """
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        return
    os.nice(_NICENESS)
    # Linux shares the cores among sessions first, so niceness alone does not yield to a browser: see sched(7).
    if for_other_programs and os.access(_AUTOGROUP, os.W_OK):
        with suppress(OSError):
            os.setsid()
            while not _lower_session():
                time.sleep(0.1)


def _lower_session() -> bool:
    try:
        _AUTOGROUP.write_text(str(_NICENESS))
    except BlockingIOError:  # the kernel takes ten such changes a second
        return False
    return True
