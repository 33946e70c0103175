import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client

from audit_core import InputError, audit
from audit_core.game.play import workers
from benchmarks.browser import free_port
from tests.helpers import COMMAND, MECHANISMS, cli_json, wait_until


def dask(*words, folder):
    return subprocess.Popen(
        [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"],
        cwd=folder,
        stderr=subprocess.DEVNULL,
    )


@pytest.fixture
def cluster(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    listening = ["--dashboard-address", "127.0.0.1:0"]
    processes = [dask("scheduler", "--port", str(port), *listening, folder=tmp_path)]
    processes += [
        dask("worker", address, "--nthreads", "1", "--no-nanny", *listening, folder=tmp_path) for _ in range(2)
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.long
def test_a_cluster_plays_the_same_runs_and_survives_a_killed_worker(cluster, tmp_path):
    address, nodes, _ = cluster
    words = ["run", "--engine", "simulated", "--runs", 30_000, "--order", 2, "--seed", 7, "--fresh"]
    assert cli_json(*words, "--scheduler", address) == cli_json(*words)

    file, marks = tmp_path / "only_here.py", tmp_path / "marks"
    settings = {"options": {"marks": str(marks)}, "runs": 400}
    shutil.copy(MECHANISMS, file)
    with ThreadPoolExecutor(1) as thread:
        remote = thread.submit(audit, f"{file}:slow_and_marked", scheduler=address, **settings)
        wait_until(lambda: remote.done() or len(list(marks.glob("*"))) == 2)
        file.unlink()  # the workers have the code, not the path
        assert not remote.done()
        nodes[0].kill()
        remote.result(timeout=120).save_runs(tmp_path / "remote.csv")
    shutil.copy(MECHANISMS, file)
    audit(f"{file}:slow_and_marked", jobs=1, **settings).save_runs(tmp_path / "local.csv")
    assert (tmp_path / "remote.csv").read_text() == (tmp_path / "local.csv").read_text()


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 1)
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        audit(engine="simulated", scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.long
def test_a_lost_scheduler_is_inconclusive_with_the_figures_so_far(cluster, tmp_path):
    address, _, scheduler = cluster
    log = tmp_path / "log"
    words = ["run", "--mechanism", f"{MECHANISMS}:slow", "--option", f"log={log}", "--scheduler", address, "--json"]
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: log.exists() and len(log.read_text().split()) > 100)
        scheduler.kill()
        output, errors = process.communicate(timeout=120)
    record = json.loads(output)
    assert (process.returncode, record["verdict"]) == (4, "inconclusive") and record["runs_in_bound"] > 0
    assert "scheduler was lost" in errors and "Traceback" not in errors
