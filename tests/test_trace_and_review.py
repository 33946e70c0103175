"""`trace` and `review` as a user calls them, on generators whose faults are known."""

import hashlib
import inspect
from pathlib import Path

import pandas as pd
import pytest

from audit_core import InputError, compare, hunt, load_result, review, trace
from audit_core.tracer.ledger import Standing
from tests import reviewed
from tests.helpers import cli_json

FILE = Path(reviewed.__file__)
SCHEMA = {"job": {"type": "category", "labels": ["clerk", "cook", "nurse"]}}
TABLE = pd.DataFrame({"job": ["clerk"] * 150 + ["cook"] * 100 + ["nurse"] * 50})
QUICK = {"schema": SCHEMA, "pair": "paper", "delta": 0, "jobs": 1}


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return f"{FILE}:{first + next(at for at, line in enumerate(lines) if text in line)}"


def reviewing(name, **settings):
    return review(synthesizer=f"{FILE}:{name}", **{**QUICK, "runs": 200, **settings})


def test_the_command_names_the_line_that_overspends(tmp_path):
    words = ["--synthesizer", f"{FILE}:overspends", "--delta", 0, "--pair", "paper", "--report", tmp_path / "r.html"]
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    record = cli_json("trace", *words, "--data", tmp_path / "table.csv", status=3)
    line = line_of(reviewed.overspends, "laplace")
    assert (record["verdict"], record["spent"]) == ("overspent", pytest.approx(1.2))
    assert record["findings"][0]["where"][0] == record["steps"][0]["where"][0] == line
    assert "1 / (1.2 * epsilon)" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_first_pair_outlasts_the_usual_time(monkeypatch):
    monkeypatch.setattr("audit_core.questions.trace.answer.seconds_allowed", lambda runs, minutes: 0.0)
    result = trace(synthesizer=f"{FILE}:overspends", **{**QUICK, "pair": None})
    assert result.verdict == "overspent" and sum(kind["traced"] for kind in result.to_dict()["pairs"]) == 1


def test_ledgers_save_reopen_and_compare(tmp_path):
    right, wrong = (trace(synthesizer=f"{FILE}:{name}", **QUICK) for name in ("correct", "overspends"))
    assert (right.verdict, right.spent) == ("none-found", pytest.approx(1))
    assert pd.DataFrame(right.steps).to_dict("records") == right.to_dict()["steps"] == list(map(dict, right.steps))
    right.save_json(tmp_path / "right.json")
    assert str(load_result(tmp_path / "right.json")) == str(right)
    assert compare(tmp_path / "right.json", wrong).to_dict()["difference"] == pytest.approx(0.2)


def test_only_the_hunt_makes_a_lead_a_violation():
    code = f"{FILE}:scale_from_the_data"
    unproved = trace(synthesizer=code, **QUICK, runs=0)
    assert unproved.verdict == "inconclusive" and unproved.findings[0].standing is Standing.LEAD
    result = trace(synthesizer=code, **QUICK)
    assert result.verdict == "violation" and result.findings[0]["proof"]
    assert result.findings[0].standing is Standing.VIOLATION
    assert result.findings[0]["where"][0] == line_of(reviewed.scale_from_the_data, "laplace")


def test_a_hunts_finding_gains_the_line():
    found = hunt(synthesizer=f"{FILE}:scale_from_the_data", **QUICK, runs=1000).findings
    assert line_of(reviewed.scale_from_the_data, "laplace") in [each["where"][0] for each in found if each["where"]]


def test_a_review_of_correct_code(tmp_path):
    result = reviewing("correct", data=TABLE, delta=None, releases=2, must_catch=1.2)
    record = result.to_dict()
    assert (result.verdict, result.would_catch, result.findings) == ("none-found", 1.001, [])
    assert result.publish == {"rows": "nothing-found", "model": "not-tested", "files": "not-tested"}
    assert 0 < record["delta"] <= 0.1 / len(TABLE) and record["conditions"] == []
    assert [point["epsilon"] for point in record["plan"]["points"]] == [0.5, 1, 2]
    assert record["hashes"]["code"] == hashlib.sha256(FILE.read_bytes()).hexdigest()
    assert "--releases 2" in record["command"] and "--must-catch 1.2" in record["command"]

    result.save_json(tmp_path / "review.json")
    load_result(tmp_path / "review.json").save_report(tmp_path / "review.html")
    for text in (str(result), (tmp_path / "review.html").read_text(encoding="utf-8")):
        assert "not for publication" in text and "certif" not in text.lower()
        assert text.index("What may be published") < text.index("would have been caught") < text.index("The ledger")
    with pytest.raises(InputError, match="review cannot be compared"):
        compare(result, result)


@pytest.mark.parametrize(
    ("name", "verdict", "rows", "files"),
    [
        ("overspends", "overspent", "do-not-publish", "do-not-publish"),
        ("true_row_count", "violation", "do-not-publish", "do-not-publish"),
        ("saves_the_table", "violation", "nothing-found", "do-not-publish"),
        ("saves_its_generator", "none-found", "nothing-found", "not-cleared"),
        ("from_the_system", "inconclusive", "not-cleared", "not-cleared"),
    ],
)
def test_each_part_gets_its_own_advice(name, verdict, rows, files):
    result = reviewing(name)
    assert (result.verdict, result.publish["rows"], result.publish["files"]) == (verdict, rows, files)
    assert bool(result.findings) == (verdict != "none-found")


@pytest.mark.parametrize(("must_catch", "verdict"), [(1.05, "inconclusive"), (20, "none-found")])
def test_code_that_cannot_be_traced_passes_only_by_a_hunt_that_is_strong_enough(must_catch, verdict):
    assert reviewing("from_the_system", must_catch=must_catch, runs=400).verdict == verdict


def test_a_review_that_had_time_for_one_pair_is_no_pass(monkeypatch):
    monkeypatch.setattr("audit_core.questions.trace.answer.seconds_allowed", lambda runs, minutes: 0.0)
    result = reviewing("correct", pair=None)
    assert result.to_dict()["trace"]["verdict"] == "inconclusive" and "more minute" in result.to_dict()["summary"]
    assert (result.verdict, result.publish["rows"]) == ("inconclusive", "not-cleared")


def test_the_hash_covers_the_modules_beside_the_file(tmp_path):
    (tmp_path / "own.py").write_text("from parts import correct\n")
    hashes = []
    for ending in ("", "# edited\n"):
        (tmp_path / "parts.py").write_text(FILE.read_text() + ending)
        hashes.append(review(synthesizer=f"{tmp_path}/own.py:correct", **QUICK, runs=100).to_dict()["hashes"])
    assert hashes[0]["code"] != hashes[1]["code"] and hashes[0]["schema"] == hashes[1]["schema"]
    assert hashes[0]["code_covers"] == "own.py, parts.py"


def test_every_command_warns_of_a_large_delta():
    settings = {**QUICK, "synthesizer": f"{FILE}:correct", "data": TABLE, "delta": 0.01}
    for result in (trace(**settings), hunt(**settings, runs=100), review(**settings, runs=100, epsilons=[])):
        assert "too large for a table of 300 rows" in str(result)
