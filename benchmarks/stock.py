"""The two fast engines beside untouched dpmm, on the whole of MST and AIM."""

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from audit_core.game.observe.observer import Observer
from audit_core.game.observe.runs import BLACK_BOX, WHITE_BOX
from audit_core.game.scenario import Scenario
from audit_core.options.groups import SubjectOptions
from audit_core.subjects.registry import build_subject
from audit_core.subjects.releases import SELECTED, SPENT
from audit_core.tables.pair import Pair
from audit_core.tables.schema import Schema
from benchmarks.tables import header, row

_STOCK_RUNS = 24


def uneven_pair() -> Pair:
    """B mostly follows A, and C's last value is rare: selection, compression and inference all have work to do."""
    counts = {(0, 0, 0): 60, (0, 0, 1): 25, (1, 1, 0): 20, (1, 1, 1): 30, (1, 0, 1): 12, (0, 1, 2): 3}
    rows = np.repeat(list(counts), list(counts.values()), axis=0)
    return Pair.around(Schema.of_codes({"A": 2, "B": 2, "C": 3}), rows, np.array([1, 0, 2]), "150 uneven rows")


def summaries(scenario: Scenario, count: int, seed: int = 0) -> pd.DataFrame:
    """By run: what was selected, each step's ρ (which fixes its noise), the rounds, and the synthetic rows' counts."""
    runs = Observer(scenario, thorough=True).observe(scenario.player.release(1, count, np.random.default_rng(seed)), 1)
    kept = (WHITE_BOX + SELECTED, WHITE_BOX + SPENT, *(BLACK_BOX + digit for digit in "01"))
    frame = pd.DataFrame(runs.values, columns=list(runs.names))
    frame = frame.loc[:, frame.columns.str.startswith(kept)].fillna(0).round(9)
    return frame.assign(rounds=(frame.filter(like=f"{SPENT}selection") > 0).sum(axis=1))


def p_values(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, float]:
    """For each kind of summary, the least p of a Kolmogorov–Smirnov test, times their number."""
    first, second = (each.fillna(0) for each in first.align(second, axis=1))
    kinds = {"graph": SELECTED, "noise scales": SPENT, "rounds": "rounds", "rows": BLACK_BOX}
    found = {
        kind: [stats.ks_2samp(first[name], second[name], method="asymp").pvalue for name in first.filter(like=key)]
        for kind, key in kinds.items()
    }
    return {kind: min(1.0, min(each) * len(each)) for kind, each in found.items()}


def main() -> None:
    """Print what each engine selects and releases, with the p-values of its differences from untouched dpmm."""
    header(
        "Algorithm",
        "Engine",
        "Runs",
        "AB selected",
        "Rounds",
        "Rows 000",
        "p: graph",
        "p: noise scales",
        "p: rounds",
        "p: rows",
    )
    for generator in ("mst", "aim"):
        frames = {}
        for engine, runs in (("dpmm-stock", _STOCK_RUNS), ("dpmm", 400), ("simulated", 10_000)):
            scenario = Scenario(
                build_subject(SubjectOptions(engine=engine, generator=generator, graph="adaptive")), uneven_pair()
            )
            parts = joblib.Parallel(-1)(joblib.delayed(summaries)(scenario, runs // 4, seed) for seed in range(4))
            frames[engine] = frame = pd.concat(parts).fillna(0)
            means = (
                f"{(frame[f'{WHITE_BOX}{SELECTED}AB'] > 0).mean():.0%}",
                f"{frame['rounds'].mean():.2f}",
                f"{frame[f'{BLACK_BOX}000'].mean():.1f}",
            )
            found = p_values(frames["dpmm-stock"], frame).values()
            row(
                generator.upper(),
                f"`{engine}`",
                f"{runs:,}",
                *means,
                *("" if "stock" in engine else f"{p:.2f}" for p in found),
            )
