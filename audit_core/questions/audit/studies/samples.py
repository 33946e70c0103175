"""Made-up files for the pages to open on, until a visitor brings their own."""

import io
import json
from functools import cache

import numpy as np
import pandas as pd

from audit_core.game.observe.runs_file import write_runs
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import play_here
from audit_core.game.scenario import Scenario
from audit_core.subjects.simulated import Simulated


@cache
def sample_table() -> bytes:
    """A CSV file of made-up people, whose work follows their age and whose income follows their work."""
    rng, rows = np.random.default_rng(0), 1000
    age = rng.integers(18, 90, rows)
    felt = age + rng.normal(0, 4, rows)
    work = np.select(
        [felt < 25, felt > 65, rng.random(rows) < 0.15], ["student", "retired", "own business"], "employed"
    )
    usual = pd.Series(work).map({"student": 9, "retired": 9.9, "employed": 10.5, "own business": 10.9})
    income = np.exp(rng.normal(usual, 0.35)).round()
    table = pd.DataFrame(
        {
            "age": age,
            "work": work,
            "income": np.where(rng.random(rows) < 0.04, np.nan, income),
            "owns home": np.where(rng.random(rows) < np.clip(age * income / 2.5e6, 0.03, 0.95), "yes", "no"),
        }
    )
    return table.to_csv(index=False).encode()


def sample_schema() -> bytes:
    """A JSON file that declares the columns of `sample_table`, as somebody could who had seen none of its rows."""
    entries = {
        "age": {"min": 18, "max": 100, "whole": True},
        "work": {"labels": ["employed", "own business", "retired", "student"]},
        "income": {"min": 0, "max": 200_000, "missing": True},
        "owns home": {"labels": ["no", "yes"]},
    }
    return json.dumps(entries).encode()


@cache
def sample_runs() -> bytes:
    """A runs file, simulated at ε = 1 and δ = 0.01 with the floating-point fault planted."""
    scenario = Scenario(Simulated(options=(("fault", "float-addition"),)))
    stated = {"epsilon": 1.0, "delta": 0.01, "claim": "gdp", "relation": "add-remove", "engine": "simulated"}
    file = io.BytesIO()
    write_runs(file, play_here(Game(scenario), 4000), None, stated)
    return file.getvalue()
