import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, analyze, audit
from audit_core.game.observe import runs_file
from audit_core.game.observe.runs_file import read_runs
from audit_core.tables.files.sheet import Limits

CLEAN = "member,score,measured_A1\n1,1234.5,0.1\n0,-0.25,3\n1,2e-3,\n0,7,0.30000000000000004\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        EUROPEAN,
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace("1234,5", "1.234,5"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("-0.25", "−0.25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n,,\n"),
        "My runs\nMade in May, 2026\n\n" + CLEAN,
        "My runs;;\n;;\n" + EUROPEAN,
        CLEAN.replace("member,score,measured", "Member,SCORE,Measured"),
        CLEAN.replace("\n1,", "\nTrue,").replace("\n0,", "\nFALSE,"),
        CLEAN.replace("\n1,", "\n1.0,").replace("2e-3,", "2e-3,NA"),
        CLEAN.replace("\n", ",,\n"),
        "," + CLEAN.replace("\n", "\n9,")[:-2],
        CLEAN.replace("\n0,7", "\nmember,score,measured_A1\n0,7"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    runs, warnings = (recorded := read_runs(text.encode())).runs, recorded.warnings
    assert runs.member.tolist() == [True, False, True, False]
    assert runs.score.tolist() == [1234.5, -0.25, 0.002, 7]
    assert runs.names == ("measured_A1",) and not warnings
    assert np.array_equal(runs.values[:, 0], [0.1, 3, np.nan, 0.1 + 0.2], equal_nan=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"member,score\n", "no rows"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"1,0.5\n0,0.2\n", "Add a header row"),
        (b"side,score\n1,2\n0,1\n", "needs a member column"),
        (b"member,other\n1,2\n0,1\n", "needs scores"),
        (b"member,score,Score\n1,2,3\n0,1,2\n", "columns 2 and 3 have one name"),
        (b"member,score\n1,2\n1,1\n", "both sides"),
        (b"member,score\n1,2\n2,1\n0,1\n", "Line 3, column 'member': the value must be 1 or 0"),
        (b"member,score\n1,2\n\n0,high\n", "Line 4, column 'score': the value is not a number"),
        (b"member,score\n1,2\n0,1,5\n1,3\n", "Line 3 has 3 cells"),
        (b"member,score\n1,2,5\n0,1,5\n1,3,5\n", "Line 2 has 3 cells"),
        (b"member,score,measured_x\n1,2,1\n0,1\n1,3,1\n", "Line 3 has 2 cells"),
        (b'member,score\n1,"2\n0,1\n', "quotation mark"),
        (b"member;score\n1;1,234\n0;987\n", "Line 2, column 'score'.*--decimal"),
        (b"member;score\n1;1.234\n0;987\n", "Line 2, column 'score'.*--decimal"),
        (b"member;score\n1;1.5\n0;2,5\n", "not a number"),
    ],
)
def test_what_cannot_be_read_names_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_runs(data)


@pytest.mark.parametrize(("decimal", "value"), [("point", 1234), ("comma", 1.234)])
def test_the_decimal_mark_can_be_given(decimal, value):
    assert read_runs(b"member;score\n1;1,234\n0;987\n", decimal=decimal).runs.score[0] == value


@pytest.mark.parametrize("limit", [{"megabytes": 0}, {"rows": 3}, {"columns": 2}, {"cells": 9}])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(runs_file, "LIMITS", Limits(**vars(runs_file.LIMITS) | limit))
    with pytest.raises(InputError, match="limit"):
        read_runs(CLEAN.encode())


@pytest.mark.parametrize("settings", [{}, {"method": "paper"}, {"attack": "learned"}])
def test_saved_runs_give_the_same_bound(tmp_path, settings):
    result = audit(engine="simulated", runs=2000, seed=3, **settings)
    result.save_runs(file := tmp_path / "runs.csv")
    method = settings.get("method", "tight")
    assert analyze(file, epsilon=1, delta=0.01, seed=3, method=method).mu_emp == result.mu_emp
    relearned = analyze(file, epsilon=1, delta=0.01, seed=3, method=method, threat="hybrid")
    assert relearned.to_dict()["how"].count("trained on 40%") == 1


def test_failed_runs_without_a_score_are_not_dropped(tmp_path):
    (file := tmp_path / "runs.csv").write_text("member,score,error\n" + "0,1,\n0,1,\n1,1,\n1,,boom\n" * 100)
    result = analyze(file, epsilon=1, delta=0.01)
    assert (result.verdict, result.to_dict()["runs_in_bound"]) == ("violation", 400)


def test_blanks_that_may_be_failures_or_training_runs_are_refused(tmp_path):
    (file := tmp_path / "runs.csv").write_text("member,score,error\n0,,\n" + "0,1,\n0,1,\n1,1,\n1,,boom\n" * 100)
    with pytest.raises(InputError, match="cannot be told from training runs"):
        analyze(file, epsilon=1, delta=0.01)


def test_a_saved_file_whose_only_failure_was_a_training_run_opens(tmp_path):
    rows = "0,,boom\n0,,\n1,,\n1,,\n" + "0,1,\n1,2,\n" * 3
    (file := tmp_path / "runs.csv").write_text("member,score,error\n" + rows)
    assert analyze(file, epsilon=1, delta=0.01).to_dict()["runs_in_bound"] == 6


@pytest.mark.parametrize("text", ["My runs,2026-01-31,\n" + CLEAN, CLEAN.replace("A1\n", "A1\n-,-,-\n")])
def test_a_dated_title_and_a_row_of_dashes_are_no_runs(text):
    assert read_runs(text.encode()).runs.score.tolist() == [1234.5, -0.25, 0.002, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("member,score\n1,1.300\n0,950\n", "thousands mark"),
        ("member,score\n" + "1,2\n0,1\n" * 4 + "4,12\n", "Line 10.*row of totals"),
        ("member,score\n" + "1,2\n0,1\n" * 4 + "Summe,12\n", "Line 10.*row of totals"),
        ("member,score\n-,points\n" + "1,2\n0,1\n" * 4, "row of units"),
    ],
)
def test_totals_units_and_thousands_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_runs(text.encode())


def test_a_file_carries_its_budget_through_a_spreadsheet(tmp_path):
    first = audit(engine="simulated", epsilon=3, delta=1e-5, relation="replace", runs=2000)
    first.save_runs(file := tmp_path / "runs.csv")
    sorted_and_saved = pd.read_csv(file).sort_values("score")
    sorted_and_saved.to_csv(file, sep=";", decimal=",", float_format="%.10G", index=False, encoding="utf-8-sig")
    again = analyze(file).to_dict()
    assert (again["verdict"], again["claim"], again["relation"]) == ("none-found", "gdp", "replace")
    assert again["mu_implied"] == pytest.approx(first.mu_implied) and "engine simulated" in again["evidence_about"]
    other = analyze(file, epsilon=1)
    assert other.verdict == "violation" and "but these runs were judged against epsilon = 1" in str(other)
    sorted_and_saved[["member", "score"]].to_csv(file, index=False)
    with pytest.raises(InputError, match="Give --epsilon and --delta"):
        analyze(file)


def test_rounded_runs_say_that_their_low_bits_were_not_tested(tmp_path):
    audit(engine="simulated", options={"fault": "float-addition"}, runs=3000).save_runs(file := tmp_path / "runs.csv")
    assert "low-order bits are gone" not in str(exact := analyze(file, probe="float")) and exact.verdict == "violation"
    pd.read_csv(file).to_csv(file, float_format="%.15g", index=False)
    assert "low-order bits are gone" in str(analyze(file, probe="float"))
