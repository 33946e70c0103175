"""What code reads and writes beside its arguments."""

import json
import sqlite3
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, audit, hunt, review, trace
from audit_core.subjects.hosted import process

SCHEMA = {"job": {"labels": ["clerk", "cook"]}, "age": {"min": 0, "max": 99, "whole": True}}
TABLE = pd.DataFrame({"job": ["clerk", "cook"] * 15, "age": np.arange(30) + 20})
QUICK = {"schema": SCHEMA, "delta": 0, "jobs": 1}


@pytest.fixture
def written(tmp_path, monkeypatch):
    """A correct synthesizer in the current folder, which does these things besides."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)

    def write(in_fit="pass", at_import=""):
        source = f"""
            import csv, json, logging, os, sqlite3, tempfile, time
            import numpy as np, pandas as pd
            {at_import}
            def fit(table, epsilon, rng, log=None):
                {in_fit}
                return pd.DataFrame({{"age": [round(len(table) + rng.laplace(0, 1 / epsilon))]}})
            """
        (folder / "own.py").write_text(textwrap.dedent(source))
        return {"synthesizer": "own.py:fit", **QUICK}

    write.files = lambda: {path.name: path.read_bytes() for path in folder.rglob("*.*") if path.name != "own.py"}
    return write


@pytest.mark.parametrize(
    ("in_fit", "at_import", "line"),
    [
        ("pd.read_csv('real.csv')", "", 6),
        ("pass", "EDGES = pd.read_csv('real.csv')['age'].quantile([0.5])", 4),
        ("list(csv.reader(open('real.dat')))", "", 6),
        ("pd.read_csv('real.csv.gz')", "", 6),
        ("pd.read_json('real.json')", "", 6),
        ("pq.read_table('real.parquet')", "import pyarrow.parquet as pq", 6),
        ("pd.read_sql('select * from people', sqlite3.connect('real.db'))", "", 6),
    ],
)
def test_code_that_fetches_the_table_is_not_passed(written, in_fit, at_import, line):
    for name in ("real.csv", "real.dat", "real.csv.gz"):
        TABLE.to_csv(name, index=False)
    TABLE.to_parquet("real.parquet")
    TABLE.to_json("real.json")
    TABLE.to_sql("people", sqlite3.connect("real.db"))
    result = trace(**written(in_fit, at_import), pair="paper")
    assert result.verdict == "inconclusive"
    assert f"reads a table for itself, at line {line} of own.py" in result.to_dict()["summary"]


def test_no_command_passes_code_that_reads_a_copy_of_the_table(written):
    for name in ("real.csv", "copy.csv"):
        TABLE.to_csv(name, index=False)
    code = written("return pd.read_csv('copy.csv')") | {"data": "real.csv"}
    reviewed = review(**code)
    assert reviewed.publish["rows"] == "not-cleared"
    for result in (reviewed, audit(**code, runs=200), hunt(**code, runs=200), trace(**code | {"schema": None})):
        assert result.verdict == "inconclusive" and "reads a table for itself" in str(result)


def test_public_lookups_and_settings_may_be_read(written):
    pd.DataFrame({"job": ["clerk"], "code": [1]}).to_csv("codes.csv")
    pd.Series(SCHEMA).to_json("schema.json")
    code = written("pd.read_csv('codes.csv'), json.load(open('schema.json'))")
    assert trace(**code, pair="paper").verdict == "none-found"


@pytest.mark.parametrize(
    ("held", "verdict"),
    [
        (TABLE, "inconclusive"),
        (TABLE["age"][:12], "inconclusive"),
        (TABLE.to_numpy(), "inconclusive"),
        (TABLE["age"].tolist(), "inconclusive"),
        (np.linspace(0, 99, 12), "none-found"),
    ],
    ids=["frame", "part of a column", "array", "list", "public edges"],
)
def test_a_function_that_holds_the_table_is_not_passed(held, verdict):
    def fit(table, epsilon, rng):
        return pd.DataFrame({"age": [len(held), len(table) + rng.laplace(0, 1 / epsilon)]})

    result = trace(synthesizer=fit, data=TABLE, pair="exposed", **QUICK)
    assert result.verdict == verdict and ("holds a table of its own" in str(result)) == (verdict != "none-found")


@pytest.mark.parametrize(
    ("in_fit", "at_import"),
    [
        ("table.to_csv('debug.csv')", ""),
        ("table.to_csv('kept.txt', mode='a')", ""),
        ("table.to_csv('part'); os.replace('part', 'kept.txt')", ""),
        ("table.to_csv(tempfile.mkstemp()[1])", ""),
        ("pq.write_table(pa.table(table), 'debug.parquet')", "import pyarrow as pa, pyarrow.parquet as pq"),
        ("logging.warning(table.to_csv())", "logging.basicConfig(filename='kept.txt')"),
        ("logging.basicConfig(filename='kept.txt'); logging.warning(table.to_csv())", ""),
        ("LOG.write(str(len(table)))", "LOG = open('kept.txt', 'a')"),
        ("os.remove('kept.txt'); table.to_csv('kept.txt')", ""),
        ("pq.write_table(pa.table(table), 'kept.txt')", "import pyarrow as pa, pyarrow.parquet as pq"),
    ],
)
def test_a_file_that_outlasts_the_fit_is_released_and_not_left_behind(written, tmp_path, in_fit, at_import):
    (tmp_path / "project" / "kept.txt").write_text("mine")
    result = trace(**written(in_fit, at_import), pair="ordinary", runs=0)
    assert {finding["kind"] for finding in result.findings} == {"file"}
    assert written.files() == {"kept.txt": b"mine"}


def test_renamed_and_removed_files_and_links_are_put_back(written, tmp_path):
    folder = tmp_path / "project"
    (folder / "old").mkdir()
    (folder / "old" / "kept.txt").write_text("mine")
    (folder / "latest.csv").symlink_to("old/kept.txt")
    steps = [
        "import shutil; table.to_csv('part'); os.replace('part', 'latest.csv')",
        "os.rename('old/kept.txt', 'archived.txt'); shutil.rmtree('old'); shutil.rmtree('final', ignore_errors=True)",
        "os.mkdir('stage'); table.to_csv('stage/copy.csv'); os.rename('stage', 'final')",
    ]
    result = trace(**written("; ".join(steps)), pair="ordinary", runs=0)
    assert [finding["kind"] for finding in result.findings] == ["file"]
    assert written.files() == {"kept.txt": b"mine", "latest.csv": b"mine"} and (folder / "latest.csv").is_symlink()


def test_two_audits_in_one_folder_spoil_no_file(written, tmp_path):
    (tmp_path / "project" / "kept.txt").write_text("mine")
    code = written("table.to_csv('kept.txt'); time.sleep(0.02)")
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda _: trace(**code, pair="position", runs=0), range(2)))
    assert [[finding["kind"] for finding in result.findings] for result in results] == [["file"], ["file"]]
    assert written.files() == {"kept.txt": b"mine"}


def test_such_a_file_does_not_count_against_the_rows(written):
    result = review(**written("table.to_csv('debug.csv')") | {"jobs": 2}, pair="paper", runs=200)
    assert (result.verdict, result.publish["files"]) == ("violation", "do-not-publish")
    assert result.publish["rows"] == "nothing-found" and not written.files()
    assert "debug.csv" in json.dumps(result.to_dict()["findings"])


@pytest.mark.parametrize("data", [None, TABLE], ids=["made up", "private"])
def test_a_file_that_an_option_names_is_judged_too_and_kept_only_for_made_up_tables(written, data):
    code = written("table.to_csv(log, mode='a')")
    result = trace(**code, options={"log": "log.csv"}, data=data, pair="ordinary", runs=0)
    assert [finding["kind"] for finding in result.findings] == ["file"]
    assert list(written.files()) == (["log.csv"] if data is None else [])


def test_a_scratch_file_that_the_code_removes_is_not_released(written):
    code = written("table.to_csv('scratch.csv'); table = pd.read_csv('scratch.csv'); os.remove('scratch.csv')")
    assert trace(**code, pair="paper").verdict == "none-found"


def test_a_fit_that_is_killed_leaves_no_copy(written):
    in_fit = "table.to_csv('debug.csv'); logging.warning(table); time.sleep(60)"
    code = written(in_fit, "logging.basicConfig(filename='run.log')")
    result = audit(**code, runs=20, timeout=1)
    assert result.verdict == "inconclusive" and written.files() == {"run.log": b""}


def test_a_machine_that_cannot_fork_is_not_taken_for_faulty_code(written, monkeypatch):
    start = process._start

    def refusing_the_guardian(*words, answers, **more):
        if not answers:
            raise BlockingIOError(11, "Resource temporarily unavailable")
        return start(*words, answers=answers, **more)

    monkeypatch.setattr(process, "_start", refusing_the_guardian)
    with pytest.raises(InputError, match="None of your code had run"):
        trace(**written())
