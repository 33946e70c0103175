"""The limits that the reference states: at each one a command works, and past it there is a refusal."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, analyze, audit, check, hunt, plan, review, split, trace
from audit_core.tables.own_table import LIMITS, open_table
from tests.helpers import ROOT, long_case

HISTOGRAMS = f"{ROOT / 'examples' / 'histograms.py'}:Histograms"


def table(rows=40, columns=3):
    random = np.random.default_rng(0)
    return pd.DataFrame({f"c{at}": random.integers(0, 1000 if at % 2 else 3, rows) for at in range(columns)})


BRIEF = {"minutes": 0.03, "jobs": 1}
COMMANDS = {
    "run": (audit, {"engine": "simulated", "runs": 20, "jobs": 1}),
    "hunt": (hunt, {"engine": "simulated", **BRIEF}),
    "plan": (plan, {"engine": "simulated"}),
    "trace": (trace, {"synthesizer": HISTOGRAMS, **BRIEF}),
    "review": (review, {"synthesizer": HISTOGRAMS, **BRIEF}),
}
AT = {
    "100 columns": {"data": table(columns=100)},
    "100,000 rows": {"data": table(100_000)},
    "least ε": {"epsilon": 0.001},
    "most ε": {"epsilon": 100},
    "δ near 1": {"delta": 0.999999},
    "2 bins": {"bins": 2},
    "20 bins": {"bins": 20},
}
PAST = {
    "at most 100": {"data": table(columns=101)},
    "2 to 1,000,000": {"data": table(1_000_001)},
    "0.001 to 100; got 0.0009": {"epsilon": 0.0009},
    "0.001 to 100; got 100.1": {"epsilon": 100.1},
    "between 0 and 1": {"delta": 1},
    "2 to 20; got 1": {"bins": 1},
    "2 to 20; got 21": {"bins": 21},
}


def call(command, **settings):
    function, usual = COMMANDS[command]
    return function(**{"data": table()} | usual | settings)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (command, limit) if command == "run" else long_case(command, limit)
        for command in COMMANDS
        for limit in AT
        if command != "trace" or "bins" not in limit
    ],
)
def test_at_a_limit_there_is_a_result_that_accuses_nobody(command, limit):
    result = call(command, **AT[limit])
    assert str(result) and result.to_dict().get("verdict") not in ("violation", "overspent")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (command, message)
        for command in COMMANDS
        for message in PAST
        if command != "trace" or "bins" not in PAST[message]
    ],
)
def test_past_a_limit_the_message_states_it(command, message):
    with pytest.raises(InputError, match=message):
        call(command, **PAST[message])


@pytest.mark.parametrize(
    ("name", "most"), [("columns", 26), ("out_size", 100_000), long_case("synthetic_rows", 1_000_000)]
)
def test_the_papers_pair(name, most):
    assert call("run", data=None, **{name: most}).runs == 20
    with pytest.raises(InputError, match=f"to {most:,}"):
        call("run", data=None, **{name: most + 1})


@pytest.mark.parametrize(("command", "runs"), [("run", 18), ("run", 2_000_002), ("hunt", 98), ("hunt", 100_002)])
def test_too_few_or_too_many_runs(command, runs):
    with pytest.raises(InputError, match="runs must be a whole number from"):
        call(command, runs=runs)


def test_the_widest_dates_and_numbers():
    edges = pd.DataFrame({"x": [-1e300, 1e300] * 20, "day": pd.to_datetime(["1679-01-01", "2261-12-31"] * 20)})
    assert audit(synthesizer=HISTOGRAMS, data=edges, runs=20, jobs=1).runs == 20


def test_the_rows_of_a_file_are_counted_without_its_blank_lines_and_headers():
    limits, text = replace(LIMITS, rows=4), "Pay\n\njob,pay\na,1\nb,2\n\njob,pay\na,3\nb,4\n"
    assert len(open_table(text.encode(), limits).lines) == 4
    with pytest.raises(InputError, match="over 4 rows"):
        open_table(f"{text}a,5".encode(), limits)


def test_one_row_too_many_is_refused_before_the_rows_are_read():
    limits, half = replace(LIMITS, rows=1000), "job,pay\n" + "a,1\nb,2\n" * 250
    assert len(open_table(f"{half}\n,\n---\n{half}".encode(), limits).lines) == 1000
    with pytest.raises(InputError, match="over 1,000 rows"):  # and not the stray quotation mark
        open_table(f'{half}"a"b,1\n{half}'.encode(), limits)


def test_the_columns_of_a_file(tmp_path):
    for columns in (500, 501):
        table(4, columns).to_csv(tmp_path / f"{columns}.csv", index=False)
    assert len(open_table(tmp_path / "500.csv").columns) == 500 and split(tmp_path / "500.csv").holdout.shape == (
        2,
        500,
    )
    for command in (open_table, split, lambda path: check(path, path)):
        with pytest.raises(InputError, match="the limit is 500"):
            command(tmp_path / "501.csv")


@pytest.mark.parametrize(("command", "megabytes"), [(open_table, 1500), (split, 1500), (analyze, 400)])
def test_a_file_that_is_too_large_is_not_read(tmp_path, command, megabytes):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(megabytes * 2**20 + 1)
    with pytest.raises(InputError, match=f"the limit is {megabytes:,} MB"):
        command(path)
