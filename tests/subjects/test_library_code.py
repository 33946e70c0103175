"""The code that the survey hands out. Its environments take gigabytes, so those of the usual cache are used."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from audit_core import review
from audit_core.outputs import cache_root
from audit_core.questions.survey.result import recorded_survey
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.recipe import EXAMPLE

pytestmark = pytest.mark.long

USUAL_CACHE = cache_root()
SHOWN = {cause.line: (name, cause) for name, each in LIBRARIES.items() for cause in each.causes if cause.script}
CLEAN = {f"{row.name}-{row.settings}": row for row in recorded_survey().rows if row.standing == "none-found"}


@pytest.fixture
def python_of(monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_CACHE", str(USUAL_CACHE))
    return lambda name: sys.executable if name == "dpmm" else python_for(LIBRARIES[name])


@pytest.mark.parametrize("line", SHOWN)
def test_each_leaks_script_shows_it_on_the_untouched_library(line, python_of, tmp_path):
    name, cause = SHOWN[line]
    (tmp_path / "leak.py").write_text(cause.script, encoding="utf-8")
    done = subprocess.run([python_of(name), "leak.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-1500:]


@pytest.mark.parametrize("name", CLEAN)
def test_each_clean_call_passes_a_review_and_makes_a_table(name, python_of, tmp_path):
    row, rng = CLEAN[name], np.random.default_rng(0)
    (script := tmp_path / "call.py").write_text(row.code, encoding="utf-8")
    table = {"job": rng.choice(["office", "sales"], 500), "owns_home": rng.choice(["no", "yes"], 500)}
    pd.DataFrame(table).assign(age=rng.integers(18, 90, 500)).to_csv(tmp_path / "real.csv", index=False)

    result = review(
        script=f"{script} {{data}} {{out}}",
        python=python_of(row.library),
        data=tmp_path / "real.csv",
        schema=EXAMPLE.described(),
        pair="ordinary",
        runs=0,
        epsilons=[],
        release=tmp_path / "made.csv",
        jobs=1,
    )

    assert result.verdict == "none-found", result.summary
    assert pd.read_csv(tmp_path / "made.csv").shape == (1000, 3)
