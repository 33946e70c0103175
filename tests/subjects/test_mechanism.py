import random
import site
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from audit_core import InputError, audit
from tests import mechanisms
from tests.helpers import COMMAND, ROOT, mechanism, wait_until


def misbehaving(tmp_path, how, at=41, **settings):
    options = {"log": str(tmp_path / "log"), "how": how, "at": at}
    return audit(mechanism("misbehaves"), options=options, **{"runs": 200, "jobs": 1} | settings)


def test_three_lines_in_pytest():
    result = audit(mechanisms.honest, epsilon=1, delta=1e-6, runs=600, jobs=1)
    assert result.verdict == "none-found", result
    assert (result.engine, result.to_dict()["claim"]) == ("mechanism", "approx")


def test_a_closure_with_too_little_noise_is_caught():
    shrink = 0.1
    assert audit(lambda *arguments: mechanisms.honest(*arguments, shrink), runs=600, jobs=1).verdict == "violation"


@pytest.mark.parametrize("held", [np.random.default_rng(), np.random.RandomState(), random.Random()])
def test_workers_do_not_repeat_the_noise_of_a_random_generator_that_the_function_holds(held, tmp_path):
    audit(lambda data, *_: (data.head(1), [held.random()]), runs=40, jobs=2).save_runs(tmp_path / "runs.csv")
    audit(lambda data, *_: (data.head(1), [held.random()]), runs=40, jobs=1).save_runs(tmp_path / "again.csv")
    assert pd.concat(map(pd.read_csv, tmp_path.glob("*.csv")))["measured_0"].nunique() == 80


@pytest.mark.parametrize("name", ["true_row_count", "adds_a_column"])
def test_the_row_count_and_added_columns_are_evidence(name):
    assert audit(mechanism(name), runs=200, threat="black-box", jobs=1).verdict == "violation"


def test_an_exception_is_an_outcome_and_stays_text(tmp_path):
    result = audit(mechanism("raises_on_target"), runs=200, jobs=1)
    result.save_runs(tmp_path / "runs.csv")
    assert (result.verdict, result.runs) == ("violation", 200)
    assert pd.read_csv(tmp_path / "runs.csv")["error"].value_counts().to_dict() == {"raised =cmd": 100}
    assert "secret" not in str(result.to_dict())


def test_failing_on_every_run_is_an_error():
    with pytest.raises(InputError, match=r"every run.*KeyError.*no such column"):
        audit(mechanism("always_raises"), runs=40, jobs=1)


def test_a_wrong_signature_is_answered_with_the_right_one():
    with pytest.raises(InputError, match=r"must take \(data, domain, epsilon, delta, rng\)"):
        audit(lambda data, epsilon: data, runs=40, jobs=1)


def test_printing_changes_nothing_and_is_mentioned(capfd):
    result = audit(mechanism("chatty"), runs=40, jobs=1)
    assert result.runs == 40 and "printed text" in str(result)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("how", "words"), [("hang", "hung"), ("crash", "exit status 7"), ("wrong", "returned list")])
def test_a_halt_is_inconclusive_and_loses_no_finished_run(tmp_path, how, words):
    halted = misbehaving(tmp_path, how, timeout=2)
    assert (halted.verdict, halted.runs) == ("inconclusive", 40) and words in str(halted)
    resumed = misbehaving(tmp_path, how, timeout=2)
    assert (resumed.runs, resumed.to_dict()["runs_cached"]) == (200, 40)
    first_host = int((tmp_path / "log").read_text().split()[0])
    wait_until(lambda: not psutil.pid_exists(first_host))


@pytest.mark.parametrize("how", ["crash", "wrong"])
def test_no_finished_run_is_an_error(tmp_path, how):
    with pytest.raises(InputError, match="without the target"):
        misbehaving(tmp_path, how, at=1)


def test_a_lost_host_is_replayed_not_counted(tmp_path):
    result = misbehaving(tmp_path, "killed")
    assert (result.verdict, result.runs) == ("none-found", 200)
    assert "raised an exception" not in str(result)


def test_a_lost_worker_is_replayed_not_counted(tmp_path):
    log = tmp_path / "log"
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(audit, mechanism("slow"), options={"log": str(log)}, runs=400, jobs=2)
        wait_until(lambda: playing.done() or (log.exists() and len(log.read_text().split()) > 40))
        worker = psutil.Process(int(log.read_text().split()[0])).parent()
        assert worker in psutil.Process().children() and not playing.done()
        worker.kill()
        result = playing.result(timeout=120)
    assert (result.verdict, result.runs) == ("none-found", 400)
    assert "raised an exception" not in str(result)


def test_a_finished_audit_is_not_reused_and_the_host_starts_once(tmp_path):
    for _ in range(2):
        assert misbehaving(tmp_path, "never").to_dict()["runs_cached"] == 0
    hosts = (tmp_path / "log").read_text().split()
    assert (len(hosts), len(set(hosts))) == (400, 2)


def test_an_edited_file_does_not_resume(tmp_path):
    file = tmp_path / "own.py"
    options = {"log": str(tmp_path / "log"), "how": "crash", "at": 41}
    for edit, runs in (("", 40), ("# edited", 200)):
        file.write_text((ROOT / "tests" / "mechanisms.py").read_text() + edit)
        result = audit(f"{file}:misbehaves", options=options, runs=200, jobs=1)
        assert (result.runs, result.to_dict()["runs_cached"]) == (runs, 0)


def test_another_interpreter_needs_only_numpy_and_pandas(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "other"], check=True)
    python = tmp_path / "other" / "bin" / "python"
    (tmp_path / "own.py").write_text(
        "import importlib.util, sys\nfrom helper import blank\n"
        "assert 'other' in sys.prefix and not importlib.util.find_spec('audit_core')\n"
    )
    (tmp_path / "helper.py").write_text("def blank(data, *rest):\n    return data.head(3) * 0\n")
    with pytest.raises(InputError, match="No module named 'numpy'"):
        audit(f"{tmp_path}/own.py:blank", python=python, runs=20, jobs=1)
    packages = next((tmp_path / "other").glob("lib/*/site-packages"))
    for path in Path(site.getsitepackages()[0]).iterdir():
        if path.name.startswith(("numpy", "pandas", "dateutil", "pytz", "six")):
            (packages / path.name).symlink_to(path)
    for style in ("mechanism", "synthesizer"):
        result = audit(**{style: f"{tmp_path}/own.py:blank"}, python=python, runs=200, jobs=1)
        versions = result.to_dict()["versions"]
        assert result.verdict == "none-found" and versions["numpy"] == np.__version__ and "dpmm" not in versions


@pytest.mark.parametrize(
    ("source", "message"),
    [("def other(): pass", "no function 'own'"), ("def own(:", "SyntaxError"), ("import absent_one", "absent_one")],
)
def test_a_file_that_does_not_load_says_why(tmp_path, source, message):
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(InputError, match=message):
        audit(f"{tmp_path}/own.py:own", runs=20, jobs=1)


def test_an_edited_helper_does_not_resume(tmp_path):
    (tmp_path / "own.py").write_text("from helper import misbehaves\n")
    options = {"log": str(tmp_path / "log"), "how": "crash", "at": 41}
    for edit, runs in (("", 40), ("# edited", 200)):
        (tmp_path / "helper.py").write_text((ROOT / "tests" / "mechanisms.py").read_text() + edit)
        result = audit(f"{tmp_path}/own.py:misbehaves", options=options, runs=200, jobs=1)
        assert (result.runs, result.to_dict()["runs_cached"]) == (runs, 0)


def test_a_killed_audit_leaves_no_host_and_no_child_of_one(tmp_path):
    words = ["run", "--mechanism", mechanism("leaves_children"), "--option", f"log={tmp_path / 'log'}", "--jobs", "1"]
    with subprocess.Popen([*COMMAND, *words]) as process:
        left = [
            psutil.Process(int(pid))
            for pid in wait_until(lambda: (tmp_path / "log").exists() and (tmp_path / "log").read_text().split())
        ]
        process.kill()
    assert wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in left), 20)
