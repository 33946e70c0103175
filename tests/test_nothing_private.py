"""Plant distinctive values, audit and hunt generators that leak them, and search everything that is written."""

import json
import re
import struct
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_core import InputError, analyze, audit, hunt, review, trace
from audit_core.tables import disclosure
from audit_core.tables.schema_source import schema_of_table
from tests.helpers import long_case, synthesizer

# Round enough to be taken for a bound, and spelled by nothing else that a result holds.
LABEL, AMOUNT, DAY = "Astronaut", 870_000_000, "1931-01-01"
DECLARED = {"job": {"labels": ["clerk", "cook", LABEL]}}
SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        LABEL[:-1].encode(),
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
        return end.value.code, output or errors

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


SCHEMA = {"born": {"min": "1900-01-01", "max": "2030-01-01"}, "number of claims": {"min": 0, "max": 10**9}}
SCRIPT = """import sys
import numpy as np
import pandas as pd
table = pd.read_csv(sys.argv[1]){cap}
count = (table["number of claims"] > 50).sum() + np.random.default_rng().laplace(0, 1)
pd.DataFrame({{"number of claims": [int(count > 0)]}}).to_csv(sys.argv[2], index=False)
"""


@pytest.mark.parametrize(("cap", "status"), [('.groupby("job").head(1)', 0), long_case("", 3)])
def test_a_scripts_review_and_release_name_no_person(command, table, cap, status):
    (script := table.with_name("make.py")).write_text(SCRIPT.format(cap=cap))
    (schema := table.with_name("schema.json")).write_text(json.dumps(SCHEMA))
    words = ["--script", f"{script} {{data}} {{out}}", "--schema", schema, "--person", "job", "--delta", 0]
    words += ["--pair", "exposed", "--runs", 0, "--epsilons", 1, "--scripts", table.with_name("scripts")]
    assert command("review", *words, "--release", table.with_name("made.csv"))[0] == status
    assert table.with_name("made.csv").exists() == (status == 0)


def test_a_remedy_holds_nothing_of_a_table_with_no_schema(command, table):
    words = ["--interface", "pipeline", "--columns", "job,number of claims", "--pair", "exposed", "--runs", 100]
    words += ["--epsilons", 1, "--scripts", table.with_name("scripts")]
    status, said = command("review", *words)
    assert status == 3, said
    assert "'job': {'labels': []" in (table.with_name("scripts") / "remedy.py").read_text()


def as_json(result):
    return json.dumps(result.to_dict(), ensure_ascii=False)


def talkative(name):
    return f"{Path(__file__).with_name('talkative.py')}:{name}"


@pytest.mark.parametrize(
    ("verb", "name", "status", "still_said"),
    [
        ("hunt", "names_a_number", 3, "number"),
        ("hunt", "counts_each_label", 3, "a released number [n_…] is"),
        ("hunt", "counts_in_an_array", 3, "a released number [jobs] is"),
        ("hunt", "names_an_exception", 3, "the run raises KeyError"),
        ("hunt", "names_a_cells_type", 3, "the type of job is object holding "),
        ("run", "names_a_number", 3, "violation"),
        ("run", "names_an_exception", 3, "raised an exception"),
        ("run", "always_names_an_exception", 2, "LinAlgError at line"),
        ("run", "names_a_column_type", 3, "violation"),
        ("run", "names_a_sealed_file", 4, "the file model.…, which is encrypted"),
        ("run", "names_what_it_returns", 2, "returned object in place of the DataFrame"),
        ("run", "prints_warns_and_crashes", 2, "crashed its process"),
        ("trace", "names_its_second_value", 2, "a second value of type object"),
        ("trace", "imports_what_it_wrote", 3, "<generated code>:2"),
        ("plan", "always_names_an_exception", None, "LinAlgError"),
    ],
)
def test_no_text_of_a_run_leaves(command, table, verb, name, status, still_said):
    words = {
        "hunt": ["--pair", "exposed", "--runs", 100],
        "run": ["--target-row", 31, "--runs", 100, "--save", table.with_name("runs.csv")],
        "trace": ["--pair", "exposed", "--runs", 0, "--fits", 12],
        "plan": ["--epsilons", 1],
    }[verb]
    ended, said = command(verb, "--synthesizer", talkative(name), "--columns", "job", "--delta", 0, *words)
    assert status in (ended, None) and still_said in said.replace("\\u2026", "…")


def test_code_that_quotes_its_table_as_it_loads(command, table):
    code = table.with_name("code.py")
    for verb in ("run", "trace"):
        code.write_text(f"import pandas as pd\nfloat(pd.read_csv({str(table)!r}).job.min())")
        assert "to float: '…' (line 2 of code.py)" in command(verb, "--synthesizer", f"{code}:f")[1]
    code.write_text("import absent_package")
    assert "No module named 'absent_package'" in command("run", "--synthesizer", f"{code}:f")[1]


def test_code_from_a_notebook_that_runs_code_of_its_own(table):
    def runs_code(table):
        exec(compile("1 / 0", table["job"].min(), "exec"))

    with pytest.raises(InputError, match="ZeroDivisionError at line 1 of …"):
        audit(synthesizer=runs_code, data=table, target_row=1, runs=20, jobs=1)


def test_made_up_rows_are_no_shield_against_code_that_reads_the_file(table):
    tables = {"data": table, "columns": ["job"], "schema": DECLARED, "options": {"path": str(table)}}
    assert DAY not in as_json(
        trace(synthesizer=talkative("quotes_the_file"), **tables, pair="ordinary", runs=0, jobs=1)
    )
    (copy := table.with_name("copy.csv")).write_bytes(table.read_bytes())
    copied = tables | {"options": {"path": str(copy)}}
    result = trace(synthesizer=talkative("quotes_the_file"), **copied, pair="ordinary", runs=0, jobs=1)
    assert DAY not in as_json(result) and "reads a table for itself" in str(result)
    unseen = trace(synthesizer=talkative("quotes_the_file_unseen"), **tables, pair="ordinary", runs=0, jobs=1)
    assert DAY not in as_json(unseen) and "One error: ValueError" in str(unseen)


@pytest.mark.parametrize("name", ["counts_each_label", long_case("counts_in_an_array")])
def test_a_declared_label_is_public_but_not_who_holds_it(table, name):
    settings = {"synthesizer": talkative(name), "data": table, "columns": ["job"], "schema": DECLARED, "delta": 0}
    assert LABEL in as_json(hunt(**settings, pair="unseen", runs=100, jobs=1))
    on_real_rows = as_json(hunt(**settings, pair="exposed", runs=100, jobs=1))
    events = [finding["event"] for finding in json.loads(on_real_rows)["findings"]]
    assert LABEL not in on_real_rows and events
    assert all(re.fullmatch(r"a released number \[(n_…|jobs)\] is (high|low)", event) for event in events)


@pytest.mark.parametrize(
    ("verb", "share", "shown"), [(trace, 0.61734, 0.62), (trace, 23.4567, 16), (review, 23.4567, 16)]
)
def test_a_share_of_the_budget_on_real_rows_is_rounded(verb, share, shown):
    """An unclipped sum moves by the target's own amount, so its exact share would give that amount away."""

    def sums(table, rng):
        return pd.DataFrame({"pay": [table["pay"].sum() + rng.laplace(0, 100_000)]})

    people = pd.DataFrame({"pay": [*range(100, 130), round(100_000 * share)]})
    settings = {"data": people, "schema": {"pay": {"min": 0, "max": 10**7}}, "pair": "exposed", "delta": 0, "jobs": 1}
    more = {"runs": 0} if verb is trace else {"runs": 100, "epsilons": [1]}
    result = verb(synthesizer=sums, **settings, **more)
    record = result.to_dict()
    record = record.get("trace", record)
    assert record["spent"] == shown and [step["share"] for step in record["steps"]] == [shown]
    assert record["running_total"]["share"] == [0, shown]
    for text in (as_json(result), str(result)):
        assert not re.search(r"(?<![\d.])(0\.617[34]|61\.7%|23\.[45]|61,?734|2,?345,?670)", text)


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
