"""What the hunt finds, and in how many runs."""

import time
from typing import Any

import joblib
import numpy as np

from audit_core import hunt
from audit_core.subjects.simulated import FAULTS
from benchmarks.tables import header, row

_SEEDS = 10
# The settings that show each of dpmm's leaks, and the aspects of a release in which it may be found.
LEAKS: dict[str, tuple[dict[str, Any], str, set[str]]] = {
    "No domain": ({"domain": "inferred"}, "unseen", {"values", "model shape"}),
    "Missing value": ({"interface": "pipeline", "delta": 0.01}, "missing", {"missing values"}),
    "Constant column": ({"interface": "pipeline", "delta": 0.01}, "constant", {"constant column"}),
    "Bin count": ({"interface": "pipeline", "delta": 0.01}, "boundary", {"model shape"}),
    "Stored pipeline": ({"interface": "pipeline", "delta": 0.01, "runs": 100}, "ordinary", {"files"}),
    "PrivBayes' selection": ({"generator": "privbayes"}, "correlated", {"graph"}),
    "AIM, one round": ({"generator": "aim", "options": {"rounds": 1}}, "paper", {"measurements", "counts"}),
    "Floating point": ({}, "paper", {"float bits"}),
}


def _planted(fault: str, delta: float, seed: int) -> tuple[int | None, int]:
    found = hunt(engine="simulated", options={"fault": fault}, delta=delta, seed=seed, jobs=1)
    return found.runs_to_verdict, len(found.findings)


def planted() -> None:
    """Print how often a whole hunt catches each fault of the simulated engine, and after how many runs."""
    header("Planted fault", "Caught at δ = 0.01", "Median runs", "Caught at δ = 1e-5", "Median runs", "Most findings")
    for fault in FAULTS:
        cells, most = [], 0
        for delta in (0.01, 1e-5):
            found = joblib.Parallel(-1)(joblib.delayed(_planted)(fault, delta, seed) for seed in range(_SEEDS))
            runs = [runs_to_verdict for runs_to_verdict, _ in found if runs_to_verdict]
            most = max(most, *(findings for _, findings in found))
            cells += [f"{len(runs)} of {_SEEDS}", f"{np.median(runs):,.0f}" if runs else ""]
        row(f"`{fault}`", *cells, most)


def _leak(name: str) -> tuple[str, ...]:
    settings, pair, aspects = LEAKS[name]
    start = time.perf_counter()
    found = hunt(**settings, pair=pair, confirm_minutes=0, fresh=True, jobs=1)
    finding = next((each for each in found.findings if each["aspect"] in aspects), None)
    if not finding:
        return name, "missed", "", "", f"{found.runs:,}", ""
    counts = f"{finding['count_out']:,}, {finding['count_in']:,} of {finding['runs_each']:,}"
    return (
        name,
        finding["event"],
        counts,
        f"{finding['found_after']:,}",
        f"{found.runs:,}",
        f"{time.perf_counter() - start:.0f} s",
    )


def dpmm() -> None:
    """Print the event that shows each of dpmm's LEAKS, from one hunt on the kind of pair that suits it."""
    header("Leak", "The telling event", "Without, with the target", "Found after", "With shrinking", "Time on one core")
    for cells in joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(_leak), LEAKS)):
        row(*cells)
