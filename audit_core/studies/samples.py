"""Made-up files for the pages to open on, until a visitor brings their own."""

import io
from functools import cache

import numpy as np
import pandas as pd

from audit_core.files.runs_file import write_runs
from audit_core.game.chunks import Game
from audit_core.game.play import play_here
from audit_core.scenario import Scenario


@cache
def sample_table() -> bytes:
    rng, rows = np.random.default_rng(0), 200
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 90, rows),
            "region": rng.choice(["north", "south", "east", "islands"], rows, p=[0.45, 0.35, 0.18, 0.02]),
            "income": np.where(rng.random(rows) < 0.04, np.nan, rng.lognormal(10, 0.5, rows).round()),
            "smoker": rng.choice(["no", "yes"], rows, p=[0.85, 0.15]),
        }
    )
    return table.to_csv(index=False).encode()


@cache
def sample_runs() -> bytes:
    """Simulated at ε = 1 and δ = 0.01, with the floating-point fault planted."""
    scenario = Scenario(engine="simulated", options=(("fault", "float-addition"),))
    write_runs(file := io.StringIO(), play_here(Game(scenario), 4000), None)
    return file.getvalue().encode()
