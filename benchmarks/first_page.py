"""python -m benchmarks.first_page OTHER_CHECKOUT: the Audit page of this checkout beside that of another."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.browser import server
from benchmarks.tables import header, row
from benchmarks.visitor import Visitor

_ROUNDS, _WHAT_IFS = 7, ("0.5", "3", "0.2", "5", "0.1", "10")
_FIGURES = ("From the start to the first page", "The server's CPU time until then", "Its CPU time for a what-if")


def _measured(checkout: Path) -> tuple[float, float, float]:
    command, start = ["env", f"PYTHONPATH={checkout}", sys.executable, "-m", "audit_core"], time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, server(command, Path(folder)) as (address, pid):

        def used() -> float:
            return sum(psutil.Process(pid).cpu_times()[:2])

        visitor = Visitor(address, "")
        visitor.settle()
        first_page = time.perf_counter() - start, used()
        for epsilon in _WHAT_IFS:
            visitor.slide("ε", epsilon)
            visitor.settle()
        return *first_page, (used() - first_page[1]) / len(_WHAT_IFS)


def main(other: Path) -> None:
    """The two take turns, each time on a new server, and the medians are printed."""
    checkouts = (other.resolve(), Path(__file__).resolve().parents[1])
    theirs, ours = np.median([list(map(_measured, checkouts)) for _ in range(_ROUNDS)], axis=0)
    header("Seconds", "The other", "This one", "Ratio")
    for name, before, now in zip(_FIGURES, theirs, ours, strict=True):
        row(name, f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
