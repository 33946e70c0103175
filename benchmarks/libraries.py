"""The shortcuts through smartnoise-synth and OpenDP beside the untouched libraries. It installs both."""

import subprocess
import time

import numpy as np
import psutil

from audit_core.subjects.libraries import in_host
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.subject import library_subject
from benchmarks.stock import uneven_pair
from benchmarks.tables import header, row

# The same measurements go to both fits. All that follows a fit is the library's own code.
_FITS = """
import mbi, numpy as np
from shortcuts import estimate
domain, rng, found = mbi.Domain(["A", "B", "C"], [2, 2, 3]), np.random.default_rng(0), []
for turn in range(12):
    joint = 150 * rng.dirichlet([0.5] * 12).reshape(2, 2, 3)
    cliques = [("A",), ("B",), ("C",), *[("A", "B"), ("B", "C"), ("A", "C")][: turn % 4]]
    true = [np.einsum("ABC->" + "".join(clique), joint).ravel() for clique in cliques]
    noise = zip(true, cliques, rng.uniform(4, 12, 6))
    measured = [mbi.LinearMeasurement(x + rng.normal(0, s, x.size), c, s) for x, c, s in noise]
    total = 150.0 if turn % 3 else None
    fits = estimate(domain, measured, total), mbi.estimation.mirror_descent(domain, measured, known_total=total)
    ours, theirs = (np.ravel(fit.project(("A", "B", "C")).values) / float(fit.total) for fit in fits)
    found.append(np.abs(ours - theirs).sum() / 2)
print(f"{np.median(found):.0e}, at most {max(found):.0e}")
"""


def _cpu_per_run(name: str, runs: int, *, stock: bool) -> float:
    player, rng = library_subject(name, options=(("stock", stock),)).player(uneven_pair()), np.random.default_rng(0)
    player.release(0, 1, rng)  # starts the host, and compiles what can be used again

    def clock() -> float:
        return time.process_time() + sum(
            sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True)
        )

    start = clock()
    player.release(1, runs, rng)
    return (clock() - start) / runs


def main() -> None:
    header("Algorithm", "Untouched", "With the shortcut", "Ratio")
    for name in ("smartnoise:mst", "smartnoise:aim", "opendp:mst", "opendp:aim"):
        stock, fast = _cpu_per_run(name, 2, stock=True), _cpu_per_run(name, 40, stock=False)
        row(f"`{name}`", f"{stock:.1f} s", f"{fast * 1e3:.0f} ms", f"{stock / fast:.0f}")
    words = [str(python_for(library_subject("smartnoise").library)), "-c", _FITS]
    found = subprocess.run(words, cwd=in_host.__path__[0], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"\nTotal variation between our fit and mbi's, in 12 cases: median {found}")
