"""python -m benchmarks.large_tables [ROWS ...]: each command's time and memory on tables of 100 columns."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

from audit_core.limits import MAX_OWN_COLUMNS, MAX_OWN_ROWS
from benchmarks.tables import header, row

_GENERATOR = f"{Path(__file__).resolve().parents[1] / 'examples' / 'histograms.py'}:Histograms"
_SIZES = [5, 20, 100, 1000] * (MAX_OWN_COLUMNS // 4)
# The same work at every size: one ε, the table's own pairs, and no game.
_TABLE = ["--data", "real.csv", "--schema", "schema.json", "--jobs", "1", "--minutes", "60"]
_TRACED = [*_TABLE, "--synthesizer", _GENERATOR, "--pair", "exposed", "--runs", "0"]
_COMMANDS = {
    "plan": [*_TABLE, "--epsilons", "1"],
    "trace": _TRACED,
    "review": [*_TRACED, "--epsilons", "1"],
    "check": ["--synthetic", "made.csv", "--data", "real.csv", "--holdout", "held.csv", "--epsilon", "1"],
}


def _write(path: Path, rows: int, rng: np.random.Generator) -> None:
    columns = {f"c{at}": rng.integers(size, size=rows) for at, size in enumerate(_SIZES)}
    csv.write_csv(pa.table(columns), path)


def _measured(words: list[str], folder: Path) -> tuple[int, float, float]:
    """Its exit status, its seconds, and the most megabytes that it and its child processes held at once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "audit_core", *words], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    return process.returncode, time.perf_counter() - start, peak / 2**20


def main(sizes: list[int]) -> None:
    """Each command in a new process, and then the refusal of a file with one row too many."""
    header("Rows", "Command", "Exit status", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        schema = {f"c{at}": {"min": 0, "max": size - 1, "whole": True} for at, size in enumerate(_SIZES)}
        (folder / "schema.json").write_text(json.dumps(schema))
        for rows in sizes:
            for file, share in (("real.csv", 1), ("made.csv", 0.1), ("held.csv", 0.1)):
                _write(folder / file, int(share * rows), rng)
            for command, words in _COMMANDS.items():
                status, seconds, megabytes = _measured([command, *words], folder)
                row(f"{rows:,}", command, status, f"{seconds:.0f}", f"{megabytes:,.0f}")
        _write(folder / "real.csv", MAX_OWN_ROWS + 1, rng)
        status, seconds, megabytes = _measured(["plan", *_COMMANDS["plan"]], folder)
        row(f"{MAX_OWN_ROWS + 1:,}", "plan", status, f"{seconds:.1f}", f"{megabytes:,.0f}")


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [MAX_OWN_ROWS // 10, MAX_OWN_ROWS])
