"""Shared by the tests."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from audit_core.game.scenario import Scenario
from audit_core.options.groups import SubjectOptions
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from audit_core.subjects.registry import build_subject
from audit_core.tables.pair import worst_case

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "audit_core"]
MECHANISMS = Path(__file__).with_name("mechanisms.py")


def long_case(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def scenario(pair=None, options=(), **settings):
    return Scenario(build_subject(SubjectOptions(options=dict(options), **settings)), pair or worst_case())


def simulated(**settings):
    return scenario(engine="simulated", **settings)


def simulated_hunt(fault="none", **settings):
    return hunt_for(HuntRequest(engine="simulated", options={"fault": fault}, **settings))


def mechanism(name):
    return f"{MECHANISMS}:{name}"


def cli(*words, timeout=300, **settings):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=timeout, **settings)


def cli_json(*words, status=0, **settings):
    done = cli(*words, "--json", **settings)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def synthesizer(name):
    return f"{MECHANISMS.with_name('synthesizers.py')}:{name}"
