"""python -m benchmarks [SECTION ...]: print the tables of docs/figures.md."""

import argparse
import platform

import joblib
from threadpoolctl import threadpool_limits

from audit_core.game.play.code_versions import library_versions
from benchmarks import fidelity, hunts, libraries, luck, room, sequential, speed, stock, tightness, validity

SECTIONS = {
    "speed": speed.engines,
    "workers": speed.workers,
    "scaling": speed.scaling,
    "tightness": tightness.main,
    "tightness-dpmm": tightness.on_dpmm,
    "luck": luck.papers_bound,
    "luck-dpmm": luck.engines,
    "whole": tightness.whole_simulated,
    "whole-dpmm": tightness.whole_dpmm,
    "epsilon": sequential.epsilon,
    "sequential": sequential.main,
    "planted": hunts.planted,
    "leaks": hunts.dpmm,
    "fidelity": fidelity.main,
    "stock": stock.main,
    "libraries": libraries.main,
    "library-audits": libraries.audits,
    "validity": validity.main,
    "room": room.main,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(f"{joblib.cpu_count()} cores, {platform.machine()}, {library_versions()}")
    with threadpool_limits(1):
        for name in chosen:
            print(f"\n## {name}\n", flush=True)
            SECTIONS[name]()
