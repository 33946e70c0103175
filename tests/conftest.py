import math
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from audit_core.cli import main
from audit_core.questions.trace import sweep
from audit_core.tables import battery

NO_SHARED = "it needs the outside data in ../shared/, which is absent"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def short_sweep(monkeypatch, request):
    """A trace's random search is short, and as long on a slow machine as on a quick one."""
    monkeypatch.setattr(sweep, "PAIRS_BY_SECONDS", ((math.inf, 20),))
    if not request.node.get_closest_marker("long"):
        monkeypatch.setattr(battery, "_MOST_FOR_TOTALS", dict.fromkeys(battery._MOST_FOR_TOTALS, 384))


@pytest.fixture
def here(monkeypatch, capsys):
    """The command in this process: its exit status, output and errors."""

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["tight-audit", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_SHARED)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skipped test has failed, unless it needs outside data, which a bare clone lacks."""
    report = yield
    if report.skipped and os.environ.get("TIGHT_AUDIT_NO_SKIPS") and NO_SHARED not in str(report.longrepr):
        report.outcome = "failed"
    return report
