import json
import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

import audit_core
from audit_core.options.repeat_command import command
from audit_core.questions.audit.request import AuditRequest
from tests.helpers import COMMAND, cli, cli_json, long_case, mechanism, wait_until

PAPER = ["--tp", 1257, "--fn", 743, "--fp", 949, "--tn", 1051]


def test_the_public_api():
    assert set(audit_core.__all__) == {
        *("CheckResult", "Comparison", "HuntResult", "PlanResult", "Result", "ReviewResult", "Split", "Survey"),
        *("TraceResult", "InputError", "__version__", "analyze", "audit", "check", "compare", "hunt", "libraries"),
        *("load_result", "mu_lower_bound", "plan", "review", "split", "survey", "trace"),
    }
    assert all(getattr(audit_core, name) for name in audit_core.__all__)


@pytest.mark.parametrize("words", [["--help"], ["bound", *PAPER]])
def test_quick_commands_load_nothing_heavy(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, words)], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in loaded
    assert not loaded & {"streamlit", "xgboost", "dpmm", "pandas", "sklearn"}
    assert words != ["--help"] or "numpy" not in loaded


def test_bound(here):
    assert json.loads(here("bound", *PAPER, "--json")[1])["mu_emp"] == pytest.approx(0.3405, abs=5e-5)
    assert "0.2796" in here("bound", *PAPER, "--estimator", "clopper-pearson", "--confidence", 0.95)[1]


@pytest.mark.parametrize(
    ("words", "status", "verdict"),
    [([], 0, "none-found"), (["--option", "fault=little-noise"], 3, "violation"), (["--runs", 20], 4, "inconclusive")],
)
def test_run_follows_the_contract(here, tmp_path, words, status, verdict):
    code, output, _ = here("run", "--engine", "simulated", *words, "--json", "--save", tmp_path / "runs.csv")
    record = json.loads(output)
    assert (code, record["verdict"], record["engine"], record["format_version"]) == (status, verdict, "simulated", 2)
    assert {"mu_emp", "mu_implied", "mu_direct", "runs"} <= set(record)
    assert here("analyze", tmp_path / "runs.csv", "--epsilon", 1, "--delta", 0.01, "--claim", "gdp")[0] == status


def test_the_fault_none_is_the_game_without_a_fault(here):
    words = ["run", "--engine", "simulated", "--json", "--fresh"]
    status, output, _ = here(*words, "--option", "fault=none")
    assert status == 0 and json.loads(output)["mu_emp"] == json.loads(here(*words)[1])["mu_emp"]


@pytest.mark.parametrize("value", [None, True, 7, 1e-9, "none", "True", "01234", "1e3", "", " a", '"a"', "a=b c"])
def test_a_repeating_command_keeps_each_options_type(value):
    *_, pair = shlex.split(command(AuditRequest, {"options": {"key": value}}))
    assert repr(AuditRequest.declared()["options"].read([pair], {})) == repr({"key": value})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --epsilon 0", "from 0.001 to 100"),
        ("run --epsilon nan", "from 0.001 to 100"),
        ("run --delta 1", "between 0 and 1"),
        ("run --runs 2", "from 20 to 2,000,000"),
        ("run --runs 1000000000", "from 20 to 2,000,000"),
        ("run --runs 101", "must be even"),
        ("run --order 4", "from 1 to 3"),
        ("run --out-size 0", "from 1 to 100,000"),
        ("run --seed -1", "seed must be"),
        ("run --jobs 0", "jobs must be"),
        ("run --engine other", "engine must be one of"),
        ("run --option rounds", "KEY=VALUE"),
        ("run --python python", "without a mechanism"),
        ("run --mechanism absent.py:f", "Cannot read"),
        ("run --mechanism absent.py", "FILE.py:FUNCTION"),
        ("run --save absent/runs.csv", "Cannot write"),
        ("run --data a.csv --save a.csv", "also an input"),
        ("run --estimator chi-squared --threat black-box", "cannot be black-box"),
        ("run --estimator chi-squared --graph adaptive", "needs a fixed graph"),
        ("hunt --pair other", "pair must be one of"),
        ("analyze absent.csv --epsilon 1 --delta 0.1", "Cannot read"),
        ("bound --tp -1 --fn 1 --fp 1 --tn 1", "tp must be"),
        ("bound --tp 0 --fn 0 --fp 1 --tn 1", "Both sides"),
    ],
)
def test_bad_input_gets_one_line(here, words, message):
    status, output, errors = here(*words.split())
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


@pytest.mark.parametrize("how", [signal.SIGINT, long_case(signal.SIGKILL)])
def test_an_interrupted_audit_resumes_and_no_run_counts_twice(tmp_path, cache, how):
    words = ["run", "--mechanism", mechanism("slow"), "--option", f"log={os.devnull}", "--runs", "200", "--jobs", "2"]
    with subprocess.Popen([*COMMAND, *words, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(lambda: len(list(cache.rglob("*[0-9].npz"))) > 8)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        output, errors = process.communicate(timeout=60)
    if how == signal.SIGINT:
        assert (process.returncode, json.loads(output)["provisional"]) == (4, True) and b"Traceback" not in errors
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    resumed = cli_json(*words, "--save", tmp_path / "resumed.csv")
    assert 0 < resumed["runs_cached"] < resumed["runs"] == 200
    assert cli(*words, "--save", tmp_path / "whole.csv").returncode == 0
    assert (tmp_path / "resumed.csv").read_text() == (tmp_path / "whole.csv").read_text()


def test_a_long_game_starts_with_an_estimate():
    with subprocess.Popen(
        [*COMMAND, "run", "--engine", "dpmm-stock", "--jobs", "1"], stderr=subprocess.PIPE, text=True
    ) as process:
        line = process.stderr.readline()
        process.kill()
    assert (
        line
        == "Playing 10,000 runs will take about 3 days. The game ends after 10 minutes; --minutes sets that time.\n"
    )
