"""Files that releases saved. Each folder was written by one release (v1 by 9e928d1): never write them again.

In 0a541fd/, the folders in paths were replaced by made-up ones, and the survey was cut to two rows.
"""

import json
import shlex
import zlib
from pathlib import Path

import numpy as np
import pytest

from audit_core import analyze, load_result
from audit_core.game.bounds.scores import Scores
from audit_core.questions.kinds import KINDS

STORED = Path(__file__).parent
RESULTS = sorted(f"{path.parent.name}/{path.stem}" for path in STORED.glob("*/*.json") if path.stem != "schema")
STATUS = {None: 0, "none-found": 0, "violation": 3, "overspent": 3, "inconclusive": 4}
KIND_BY_NAME = {name: name for name in KINDS} | {"overspent": "trace"}  # any other file is an audit


def stored(name):
    return json.loads((STORED / f"{name}.json").read_bytes())


def leaves(value, place=()):
    """Each plain value, empty list and empty dict, by its place."""
    if not (isinstance(value, dict | list) and value):
        return {place: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*place, key)).items()}


def test_the_last_release_left_a_result_of_every_kind():
    assert set(KINDS) <= {path.stem for path in STORED.glob("0a541fd/*.json")}


@pytest.mark.parametrize("name", RESULTS)
def test_a_stored_result_opens_whole(here, tmp_path, name):
    old, path, kind = stored(name), STORED / f"{name}.json", KIND_BY_NAME.get(Path(name).name, "audit")
    report = [] if kind in ("bound", "comparison") else ["--report", tmp_path / "report.html"]
    status, output, errors = here("show", path, "--json", *report)
    assert (status, errors) == (STATUS[old.get("verdict")], "")

    expected = {("kind",): kind}
    for place, value in leaves(old).items():
        expected[place] = value
        if place[-1] == "format_version":
            expected[place] = 2
        elif (place[0], place[-1], value) == ("rows", "settings", "safe"):
            expected[place] = "adjusted"
    new = leaves(json.loads(output))
    assert {place: new.get(place, "lost") for place in expected} == expected

    result = load_result(path)
    assert old.get("summary", "μ_emp =" if kind == "bound" else "") in str(result) != ""
    assert not report or "</html>" in report[1].read_text()
    charts = getattr(result, "charts", {})
    assert charts or not any(old.get(key) for key in ("curve", "paths", "running_total", "points"))
    result.save_json(tmp_path / "again.json")
    assert load_result(tmp_path / "again.json").to_dict() == result.to_dict()
    if kind in ("audit", "hunt", "bound"):
        assert here("compare", path, STORED / "v1" / "result.json")[0] == 0


def assert_same_shape(old, new, where="record"):
    """Every key is still there, with a value of the same kind."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{where} lost {key}"
            assert_same_shape(old[key], new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert isinstance(new, list), where
        for first, second in zip(old[:1], new, strict=False):
            assert_same_shape(first, second, f"{where}[0]")
    elif old is not None:
        assert type(new) is type(old) or {type(old), type(new)} == {int, float}, where


def split_by_the_bytes(scores, one_in, rng):
    """The first release's split, which a spreadsheet's rounding changed. The rest of the paper's bound is as then."""
    seeded = [(side, [int(rng.integers(2**63)), zlib.crc32(side + 0.0)]) for side in (scores.outs, scores.ins)]
    parts = [np.split(np.random.default_rng(seed).permutation(side), [len(side) // one_in]) for side, seed in seeded]
    return [Scores.of(*sides) for sides in zip(*parts, strict=True)]


@pytest.mark.parametrize(
    "name",
    [
        *(f"v1/{name}" for name in ("result", "violation", "analyzed", "hunt")),
        *(f"f9cb8ce/{name}" for name in ("result", "adaptive", "sequential", "own_table", "analyzed", "hunt")),
        "0a541fd/own_table",  # which reads that release's schema
    ],
)
def test_a_stored_results_command_gives_its_verdict_and_every_key(here, monkeypatch, name):
    old, is_first_release = stored(name), name.startswith("v1/")
    monkeypatch.chdir((STORED / name).parent)
    if is_first_release:
        monkeypatch.setattr(Scores, "split", split_by_the_bytes)
    status, output, _ = here(*shlex.split(old["command"])[1:], "--json")
    new = json.loads(output)
    assert (status, new["verdict"]) == (STATUS[old["verdict"]], old["verdict"])
    assert is_first_release or new["command"] == old["command"]
    assert_same_shape(old | {"versions": {"tight-audit": "", "python": "", "numpy": ""}}, new)
    assert old["settings"].items() <= new["settings"].items()
    of_runs = ("mu_emp",) if "findings" in old else ("mu_emp", "rho", "runs", "runs_in_bound")
    for figure in ("mu_implied", "mu_direct", *(() if name == "v1/hunt" else of_runs)):
        assert new[figure] == pytest.approx(old[figure], abs=1e-6)


def test_bound(here):
    output = here("bound", "--tp", 1257, "--fn", 743, "--fp", 949, "--tn", 1051, "--json")[1]
    assert json.loads(output) == pytest.approx(stored("v1/bound") | {"format_version": 2, "kind": "bound"})


def test_runs_file_that_states_no_claim_opens_whole(tmp_path):
    result = analyze(STORED / "v1" / "runs.csv", epsilon=3, delta=0.01, claim="gdp")
    assert (result.runs, result.mu_emp) == (200, pytest.approx(stored("v1/result")["mu_emp"]))
    result.save_runs(tmp_path / "again.csv")
    old, new = (path.read_text().splitlines() for path in (STORED / "v1" / "runs.csv", tmp_path / "again.csv"))
    assert len(old) == len(new) and all(line.startswith(start) for start, line in zip(old, new, strict=True))


@pytest.mark.parametrize("name", ["f9cb8ce/result", "0a541fd/audit"])
def test_a_stored_runs_file_opens_whole(tmp_path, name):
    old, path = stored(name), (STORED / name).with_name("runs.csv")
    result = analyze(path)
    assert (result.relation, result.mu_emp) == (old["relation"], pytest.approx(old["mu_emp"]))
    result.save_runs(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == path.read_text()
