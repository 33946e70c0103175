"""Plant distinctive values, audit and hunt generators that leak them, and search everything that is written."""

import re
import struct
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_core import analyze
from audit_core.tables import disclosure
from audit_core.tables.schema_source import schema_of_table
from tests.helpers import long_case, synthesizer

# Round enough to be taken for a bound, and spelled by nothing else that a result holds.
LABEL, AMOUNT, DAY = "Astronaut", 870_000_000, "1931-01-01"
SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        LABEL.encode(),
        DAY.encode(),
        rb"(?<![\d.])(870,?000,?000|8\.7e\+?08)",
        re.escape(struct.pack("<d", AMOUNT)),
        rb"(?<![\d.])(435,?000,?000|[24]\.\d+e\+08)",  # half of it, or a threshold between that and the others
    )
]


@pytest.fixture
def table(tmp_path):
    rng, rows = np.random.default_rng(0), 30
    people = pd.DataFrame(
        {
            "job": [*rng.choice(["clerk", "cook"], rows), LABEL],
            "born": [*pd.date_range("1960-03-05", periods=rows, freq="200D").strftime("%Y-%m-%d"), DAY],
            "number of claims": [*rng.integers(20, 90, rows), AMOUNT],
        }
    )
    people.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.fixture
def written(tmp_path, table, monkeypatch, capfd):
    """Gives every file but the table, in the cache and the temporary folder too, by its name."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return lambda: {str(path): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path != table}


@pytest.fixture
def command(capfd, monkeypatch, table, written):
    """Runs a command on the table, and fails if a planted value is in anything that it printed or wrote."""
    from audit_core.cli import main

    def call(*words):
        outputs = ["--report", table.with_name("report.html"), "--json", "--jobs", 1, "--data", table]
        monkeypatch.setattr("sys.argv", ["tight-audit", *map(str, [*words, *outputs])])
        with pytest.raises(SystemExit) as end:
            main()
        output, errors = capfd.readouterr()
        everything = {"standard output": output.encode(), "standard error": errors.encode(), **written()}
        found = [
            (where, hit[0]) for where, text in everything.items() for each in SECRETS if (hit := each.search(text))
        ]
        assert not found
        assert not [where for where in everything if Path(where).suffix == ".npz"]
        return end.value.code, output

    return call


@pytest.mark.parametrize(
    "name",
    [
        "Resampler",
        "halves_the_largest",
        "names_a_column_after_a_value",
        "quotes_a_row",
        "leaves_a_file",
        "names_numbers",
    ],
)
def test_an_audit_of_a_leaky_generator(command, table, name):
    runs = table.with_name("runs.csv")
    status, output = command(
        "run", "--synthesizer", synthesizer(name), "--target-row", 31, "--delta", 0, "--runs", 300, "--save", runs
    )
    assert status == 3 and "only its rank" in output
    assert analyze(runs, threat="hybrid").verdict == "violation"  # the ranks still show the leak


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("Resampler", "paper"),
        ("Resampler", "unseen"),
        ("Resampler", "exposed"),
        ("halves_the_largest", "exposed"),
        ("halves_the_largest", "paper"),
        ("names_a_column_after_a_value", "exposed"),
        ("quotes_a_row", "exposed"),
    ],
)
def test_a_hunt_in_a_leaky_generator(command, table, name, pair):
    words = ["--synthesizer", synthesizer(name), "--pair", pair, "--delta", 0, "--runs", 200]
    status, _ = command("hunt", *words, "--scripts", table.with_name("scripts"))
    assert status == 3 and table.with_name("scripts").exists() == (pair != "exposed")


@pytest.mark.parametrize("name", [long_case("halves_the_largest"), "scales_by_the_largest", long_case("quotes_a_row")])
def test_a_review_which_traces_and_plans_too(command, table, name):
    words = ["--synthesizer", synthesizer(name), "--pair", "exposed", "--delta", 0, "--runs", 200, "--epsilons", 1]
    assert command("review", *words, "--scripts", table.with_name("scripts"))[0] == 3


def test_a_built_in_engine_caches_nothing(command, table):
    assert command("run", "--engine", "simulated", "--runs", 200, "--save", table.with_name("runs.csv"))[0] == 0


def test_a_generator_that_always_fails(command):
    assert command("run", "--synthesizer", synthesizer("always_quotes_a_row"), "--runs", 20)[0] == 2


@pytest.mark.long
def test_dpmms_pipeline_which_saves_the_raw_values(command, table):
    words = ["--interface", "pipeline", "--pair", "exposed", "--runs", 100, "--confirm-minutes", 0]
    assert command("hunt", *words, "--scripts", table.with_name("scripts"))[0] == 3


@given(st.lists(st.one_of(st.integers(-(10**7), 10**7), st.floats(-1e9, 1e9, width=32)), min_size=1, max_size=9))
def test_no_bound_is_the_value_of_a_few_rows(numbers):
    low, high = disclosure.public_range(np.array(numbers, dtype=float))
    assert low <= min(numbers) and max(numbers) <= high
    assert not {low, high} & set(numbers) - {0}


def test_a_value_that_many_rows_hold_may_be_a_bound():
    (column,) = schema_of_table(pd.DataFrame({"stars": [1, 5] * 10}))
    assert column.span == (1, 5)
