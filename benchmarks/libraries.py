"""The shortcuts through smartnoise-synth and OpenDP beside the untouched libraries. It installs both."""

import re
import subprocess
import time

import numpy as np
import pandas as pd
import psutil
from scipy import stats

from audit_core import audit
from audit_core.game.observe.observer import Observer
from audit_core.game.observe.runs import BLACK_BOX, WHITE_BOX
from audit_core.game.scenario import Scenario
from audit_core.subjects.libraries import in_host
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.registry import library_subject
from benchmarks.stock import uneven_pair
from benchmarks.tables import header, row

_SHORTENED = ("smartnoise:mst", "smartnoise:aim", "opendp:mst", "opendp:aim")
_STOCK_RUNS, _FAST_RUNS = 40, 240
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


def _cpu_seconds() -> float:
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def _played(name: str, runs: int, *, stock: bool, epsilon: float = 1.0) -> tuple[pd.DataFrame, float]:
    """Each run's counts of synthetic rows and other released numbers, and the CPU time of one."""
    options = {**library_subject(name).library.adjusted, "stock": stock}
    scenario = Scenario(library_subject(name, epsilon=epsilon, options=options), uneven_pair())
    rng = np.random.default_rng(0)
    scenario.player.release(1, 1, rng)  # starts the host, and compiles what can be used again
    start = _cpu_seconds()
    releases = scenario.player.release(1, runs, rng)
    seconds = (_cpu_seconds() - start) / runs
    seen = Observer(scenario, thorough=True).observe(releases, 1)
    assert not seen.failed.any()
    kept = [name for name in seen.names if re.fullmatch(rf"({BLACK_BOX}|{WHITE_BOX})\d+", name)]
    return pd.DataFrame(seen.columns(kept), columns=kept).fillna(0), seconds


def _p_value(first: pd.DataFrame, second: pd.DataFrame) -> str:
    """The least p of a test of each feature's mean and of its spread, times the number of tests."""
    first, second = (each.fillna(0) for each in first.align(second, axis=1))
    varying = [name for name in first if pd.concat([first[name], second[name]]).nunique() > 1]
    found = [test(first[name], second[name]).pvalue for name in varying for test in (stats.mannwhitneyu, stats.levene)]
    return f"{min(1.0, np.nanmin(found) * len(found)):.2g}"


def main() -> None:
    """Print each shortcut's speed beside its untouched library, and whether their releases can be told apart."""
    header("Algorithm", "Untouched", "With the shortcut", "Ratio", "p: the shortcut", "p: the shortcut at ε = 0.5")
    for name in _SHORTENED:
        stock, slow = _played(name, _STOCK_RUNS, stock=True)
        ours, fast = _played(name, _FAST_RUNS, stock=False)
        noisier, _ = _played(name, _FAST_RUNS, stock=False, epsilon=0.5)
        times = f"{slow:.1f} s", f"{fast * 1e3:.0f} ms", f"{slow / fast:.0f}"
        row(f"`{name}`", *times, _p_value(stock, ours), _p_value(stock, noisier))
    words = [str(python_for(library_subject("smartnoise").library)), "-c", _FITS]
    found = subprocess.run(words, cwd=in_host.__path__[0], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"\nTotal variation between our fit and mbi's, in 12 cases: median {found}")


def audits() -> None:
    """Print a whole audit through each shortcut, at the adjusted settings and against the ρ that it spends."""
    header("Algorithm", "Runs", "Verdict", "μ_emp", "Would catch μ")
    for name in _SHORTENED:
        found = audit(
            library=name, options=library_subject(name).library.adjusted, claim="zcdp", delta=0.01, runs=10_000
        ).to_dict()
        row(
            f"`{name}`",
            f"{found['runs']:,}",
            found["verdict"],
            f"{found['mu_emp']:.3f}",
            f"{found['detectable_mu']:.2f}",
        )
