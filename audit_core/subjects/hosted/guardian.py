"""Ends a host and all that it started, and removes what it saved, as soon as its auditor lets go or is killed.

It is a process of its own, because a host that is stuck in C code runs no Python, and a killed auditor runs nothing.
"""

import os
import runpy
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def main(pid: int, folder: str, audit: str = "") -> None:
    """Wait until standard input closes; then kill the process `pid` and its children, and remove what it wrote."""
    family = []
    with suppress(psutil.Error):
        family = [psutil.Process(pid)]
    sys.stdin.read()  # the auditor holds the other end
    with suppress(psutil.Error):
        family += [child for host in family for child in host.children(recursive=True)]
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # also those whose parent has gone
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    journal = runpy.run_path(str(Path(__file__).with_name("journal.py")))["Journal"](folder, audit, os.getpid())
    journal.undo_for_the_dead(lambda owner: owner != pid)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
