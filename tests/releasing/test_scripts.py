"""A user's script or notebook, as it is."""

import json
import subprocess
import sys

import pytest

from audit_core import InputError, hunt, trace

SCRIPT = """import numpy as np
import pandas as pd
table = pd.read_csv({source})
rng = np.random.default_rng()
counts = table["job"].value_counts().reindex(["a", "b"], fill_value=0).to_numpy()
weights = np.maximum(counts + rng.laplace(0, {scale}, 2), 0) + 1e-9
pd.DataFrame(dict(job=rng.choice(["a", "b"], 30, p=weights / weights.sum()))).to_csv({out}, index=False)
"""
QUICK = {"jobs": 1, "delta": 0, "runs": 0}


def test_paths_that_are_written_into_a_script_are_followed_and_its_files_stay_as_they_were(tmp_path, jobs_table):
    (out := tmp_path / "earlier.csv").write_text("an earlier release")
    script = tmp_path / "make.py"
    script.write_text(SCRIPT.format(source=repr(str(jobs_table["data"])), scale=0.5, out=repr(str(out))))
    before = {path: path.read_bytes() for path in (out, script, jobs_table["data"])}

    result = trace(script=script, **jobs_table, **QUICK, fits=40)

    assert result.verdict == "overspent" and result.spent == pytest.approx(2, rel=0.05)
    assert result.findings[0].where[0].endswith("make.py:6")
    assert {path: path.read_bytes() for path in before} == before


def test_a_notebooks_finding_names_its_cell_and_line(tmp_path, jobs_table):
    lines = SCRIPT.format(source=repr(str(jobs_table["data"])), scale=0.5, out="'made.csv'").splitlines(keepends=True)
    cells = [
        {"cell_type": "markdown", "source": ["# Jobs"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", *lines[:4]]},
        {"cell_type": "code", "source": lines[4:]},
    ]
    (notebook := tmp_path / "make.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))

    result = trace(script=notebook, **jobs_table, **QUICK, fits=40)

    assert result.verdict == "overspent" and "make.ipynb cell 3, line 2" in result.summary
    assert not (tmp_path / "made.csv").exists()


def test_a_leak_in_a_script_is_proved_and_shown_without_this_package(tmp_path, jobs_table):
    script = tmp_path / "copy.py"
    script.write_text("import sys\nimport pandas as pd\npd.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)\n")

    result = hunt(script=f"{script} {{data}} {{out}}", schema=jobs_table["schema"], pair="paper", runs=200, jobs=1)

    assert result.verdict == "violation"
    shown = subprocess.run([sys.executable, result.save_scripts(tmp_path / "shown")[0]], capture_output=True, text=True)
    assert shown.returncode == 0 and "without" in shown.stdout, shown.stderr


def test_a_missing_script_is_named(tmp_path, jobs_table):
    with pytest.raises(InputError, match=r"absent\.py"):
        trace(script=tmp_path / "absent.py", **jobs_table)


@pytest.mark.parametrize("name", ["copies", pytest.param("true_edges", marks=pytest.mark.long)])
def test_a_function_that_reads_the_file_by_its_path_gets_the_audits_table(name, cases, hmeq):
    result = trace(synthesizer=f"{cases / 'reads_the_file.py'}:{name}", **hmeq, minutes=2, jobs=1, fits=30)
    assert result.verdict == "violation"


@pytest.mark.long
def test_code_that_calls_dpmm_passes_by_the_shortcut_and_says_so(cases, hmeq):
    result = trace(synthesizer=f"{cases / 'own_mst.py'}:Release", **hmeq)
    assert result.verdict == "none-found" and "traced again with the library's own" in " ".join(result.notes)
