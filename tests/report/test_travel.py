"""Results that are saved, reopened, compared and shown elsewhere."""

import errno
import inspect
import json
import os
import pydoc
import subprocess
import sys

import pandas as pd
import pytest

from audit_core import InputError, Result, analyze, audit, compare, hunt, load_result
from audit_core.options.repeat_command import quoted
from tests.helpers import COMMAND, cli

QUICK = ["run", "--engine", "simulated", "--runs", "400"]


def simulated(**settings):
    return audit(engine="simulated", **settings)


@pytest.mark.parametrize(
    "make",
    [
        simulated,
        lambda: simulated(graph="adaptive", runs=400),
        lambda: hunt(engine="simulated", options={"fault": "fixed-seed"}),
    ],
)
def test_a_reopened_result_is_the_same(tmp_path, make):
    (first := make()).save_json(tmp_path / "a.json")
    (tmp_path / "b.json").write_text((tmp_path / "a.json").read_text(), encoding="utf-16")  # as PowerShell redirects
    again = load_result(tmp_path / "b.json")
    assert (type(again), again.to_dict(), str(again)) == (type(first), first.to_dict(), str(first))
    assert "<svg" in again._repr_html_() and all(chart.to_dict() for chart in again.charts.values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[1]", "not a result"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "has format 3"),
        (lambda text: text.replace('"notes"', '"other"'), "lacks 'notes'"),
        (lambda text: text.replace('"none-found"', "7"), "not a whole result"),
    ],
)
def test_a_damaged_result_is_refused(tmp_path, change, message):
    simulated(runs=200).save_json(file := tmp_path / "a.json")
    file.write_text(change(file.read_text()))
    with pytest.raises(InputError, match=message):
        load_result(file)


def test_compare_tells_luck_from_a_difference():
    first = simulated()
    assert [
        compare(first, other).beyond_luck for other in (simulated(seed=1), simulated(epsilon=2), simulated(runs=400))
    ] == [False, True, False]
    assert compare(first, simulated(epsilon=2, method="paper")).to_dict()["settings_that_differ"]["epsilon"] == [1, 2]


def test_a_notebook_gets_frames_and_help():
    result = simulated(runs=400)
    assert (list(result.scores), len(result.scores), list(result.curve)[:2]) == (
        ["member", "score"],
        400,
        ["fpr", "fnr"],
    )
    assert all(f"{name}:" in audit.__doc__ for name in inspect.signature(audit).parameters)
    for function in (analyze, hunt):
        assert all(f"{name}:" in function.__doc__ + audit.__doc__ for name in inspect.signature(function).parameters)


@pytest.mark.parametrize(
    ("name", "start"), [("x.PNG", b"\x89PNG"), ("x.svg", b"<?xml"), ("x.pdf", b"%PDF"), ("x.htm", b"<!doctype")]
)
def test_the_ending_decides_the_format(tmp_path, name, start):
    simulated(runs=400).save_report(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_report_has_the_papers_bound_and_is_made_under_a_cap_on_memory(tmp_path):
    capped = ["sh", "-c", 'ulimit -v 6000000 && exec "$@"', "-"]
    words = [*capped, *COMMAND, *QUICK, "--epsilon", "5", "--report", tmp_path / "r.html"]
    assert subprocess.run(words, capture_output=True).returncode == 0
    report = (tmp_path / "r.html").read_text()
    bound = simulated(runs=400, epsilon=5, method="paper").mu_emp
    assert report.count("<svg") == 3 and bound > 0 and f"{bound:.4f}" in report


def test_a_failed_save_keeps_the_old_file_and_costs_nothing_else(here, tmp_path, monkeypatch):
    def torn(self, file, **settings):
        file.write(b"member,sc")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", torn)
    (tmp_path / "runs.csv").write_text("precious")
    status, output, errors = here(*QUICK, "--save", tmp_path / "runs.csv", "--report", tmp_path / "r.html", "--json")
    assert (status, errors.count("\n"), json.loads(output)["runs"]) == (2, 1, 400) and "No space left" in errors
    assert (tmp_path / "runs.csv").read_text() == "precious"
    assert {path.name for path in tmp_path.iterdir()} == {"runs.csv", "r.html", "cache"}


@pytest.mark.parametrize(
    ("option", "name", "message"), [("--save", "x" * 300, "too long"), ("--report", "x.jpg", ".png")]
)
def test_a_bad_name_is_refused_before_the_game(here, tmp_path, option, name, message):
    status, output, errors = here(*QUICK, option, tmp_path / name)
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


def test_files_are_saved_when_nobody_reads_the_text(tmp_path):
    with subprocess.Popen(
        [*COMMAND, *QUICK, "--save", tmp_path / "runs.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert len((tmp_path / "runs.csv").read_text().splitlines()) == 401


def test_a_console_without_greek_letters():
    settings = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    code = "from audit_core import audit; print(audit(engine='simulated', runs=400))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, **settings).stdout
    assert (
        "mu_emp" in printed
        and "Claimed epsilon" in printed
        and "epsilon" in cli("run", "--epsilon", 0, **settings).stderr
    )


@pytest.mark.parametrize(
    ("word", "windows"), [("a b,c", '"a b,c"'), (r"C:\my data\t.csv", r'"C:\my data\t.csv"'), ('k="1"&', r'"k=\"1\"&"')]
)
def test_commands_are_quoted_for_their_platform(word, windows):
    assert quoted(word, "nt") == windows
    assert (
        subprocess.run(["sh", "-c", f"printf %s {quoted(word, 'posix')}"], capture_output=True, text=True).stdout
        == word
    )


def test_a_result_keeps_a_file_name_that_is_not_unicode(tmp_path):
    simulated(runs=60).save_runs(runs := tmp_path / os.fsdecode(b"runs\xff.csv"))
    result = analyze(runs)
    result.save_json(tmp_path / "a.json")
    result.save_report(tmp_path / "a.html")
    assert load_result(tmp_path / "a.json").settings["path"] == str(runs)


def test_help_explains_a_results_attributes():
    shown = pydoc.render_doc(Result)
    assert "mu_emp: A lower bound on μ" in shown and "mu_implied: The μ of" in shown
