"""What release 9e928d1 offered and saved. That commit wrote the files in v1/; never write them again."""

import inspect
import json
import shlex
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
import typer

import audit_core
from audit_core import HuntResult, InputError, Result, analyze, audit, hunt, mu_lower_bound
from audit_core.bounds.scores import Scores
from audit_core.cli import cli as commands
from audit_core.ui.settings import CONTROLS
from tests.helpers import ROOT, mechanism

SAVED = Path(__file__).with_name("v1")
SURFACE = json.loads((SAVED / "surface.json").read_text())
STATUS = {"none-found": 0, "violation": 3, "inconclusive": 4}


def saved(name):
    return json.loads((SAVED / f"{name}.json").read_text())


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


def test_exports_arguments_and_flags():
    assert set(SURFACE["exports"]) <= set(audit_core.__all__)
    for name, parameters in SURFACE["functions"].items():
        now = [[each.name, each.kind.name] for each in inspect.signature(getattr(audit_core, name)).parameters.values()]
        positional = [each for each in parameters if each[1] != "KEYWORD_ONLY"]
        assert now[: len(positional)] == positional and all(each in now for each in parameters)
    for name, flags in SURFACE["commands"].items():
        parameters = typer.main.get_command(commands).commands[name].params
        assert set(flags) <= {flag for each in parameters for flag in each.opts}


def test_pages_and_their_links():
    assert set(SURFACE["pages"]) <= {page.stem for page in (ROOT / "pages").glob("*.py")}
    for name, values in SURFACE["links"].items():
        for value in values:
            assert str(CONTROLS[name].parse(value)) == value


def split_by_the_bytes(scores, one_in, rng):
    """That release's split, which a spreadsheet's rounding changed. Nothing else about the paper's bound may differ."""
    seeded = [(side, [int(rng.integers(2**63)), zlib.crc32(side + 0.0)]) for side in (scores.outs, scores.ins)]
    parts = [np.split(np.random.default_rng(seed).permutation(side), [len(side) // one_in]) for side, seed in seeded]
    return [Scores.of(*sides) for sides in zip(*parts, strict=True)]


@pytest.mark.parametrize("name", ["result", "violation", "analyzed", "hunt"])
def test_a_saved_results_command_gives_its_verdict_and_every_key(here, monkeypatch, name):
    monkeypatch.chdir(SAVED)
    monkeypatch.setattr(Scores, "split", split_by_the_bytes)
    old = saved(name)
    status, output, _ = here(*shlex.split(old["command"])[1:], "--json")
    new = json.loads(output)
    assert (status, new["verdict"], new["format_version"]) == (STATUS[old["verdict"]], old["verdict"], 1)
    assert_same_shape(old | {"versions": {"tight-audit": "", "python": "", "numpy": ""}}, new)
    assert old["settings"].items() <= new["settings"].items()
    for figure in ("mu_implied", "mu_direct", *(() if name == "hunt" else ("mu_emp", "rho", "runs", "runs_in_bound"))):
        assert new[figure] == pytest.approx(old[figure], abs=1e-6)


def test_bound(here):
    output = here("bound", "--tp", 1257, "--fn", 743, "--fp", 949, "--tn", 1051, "--json")[1]
    assert json.loads(output) == pytest.approx(saved("bound"))


def test_a_saved_runs_file_opens_whole(tmp_path):
    result = analyze(SAVED / "runs.csv", epsilon=3, delta=0.01, claim="gdp")
    assert (result.runs, result.mu_emp) == (200, pytest.approx(saved("result")["mu_emp"]))
    result.save_runs(tmp_path / "again.csv")
    old, new = (path.read_text().splitlines() for path in (SAVED / "runs.csv", tmp_path / "again.csv"))
    assert len(old) == len(new) and all(line.startswith(start) for start, line in zip(old, new, strict=True))


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("run --runs 200 --report report.html", 0),
        ("run --runs 200 --method paper --threat black-box", 0),
        ("run --engine simulated --generator aim --order 2 --epsilon 2 --json", 0),
        ("run --graph adaptive --generator mst --runs 80 --option compress=true", 0),
        ("run --graph adaptive --generator aim --option rounds=1 --runs 80", 0),
        ("run --engine simulated --data TABLE.csv --threat black-box --runs 200", 0),
        ("run --engine simulated --data TABLE.csv --columns LOAN,JOB --bins 4 --order 2 --target-row 17 --runs 200", 0),
        ("run --engine simulated --save runs.csv", 0),
        ("run --mechanism noisy_counts.py:synthesize --runs 200 --claim gdp", 0),
        ("hunt --mechanism noisy_counts.py:synthesize --claim gdp --pair unseen --runs 200", 0),
        ("hunt --engine simulated --option fault=fixed-seed", 3),
        ("hunt --interface pipeline --pair missing --confirm-minutes 0", 3),
        ("hunt --domain inferred --pair unseen", 3),
    ],
)
def test_the_documented_commands(here, tmp_path, monkeypatch, line, status):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "noisy_counts.py", tmp_path)
    Path("TABLE.csv").write_text("LOAN,JOB\n" + "".join(f"{100 * row},{'abc'[row % 3]}\n" for row in range(30)))
    code, output, errors = here(*line.split(), "--jobs", 1)
    assert code == status and output, errors


def test_the_documented_python(tmp_path):
    result = audit(engine="simulated", epsilon=2, runs=20_000)
    assert isinstance(result, Result) and (result.verdict, result.runs, result.engine) == (
        "none-found",
        20_000,
        "simulated",
    )
    assert result.mu_emp < result.mu_direct > result.mu_implied
    result.save_report(tmp_path / "report.html")
    assert '<meta name="format-version" content="1">' in (tmp_path / "report.html").read_text()
    assert mu_lower_bound(out_scores=range(100), in_scores=range(30, 130), confidence=0.9) == pytest.approx(
        0.78, abs=0.01
    )
    found = hunt(mechanism("true_row_count"), pair="unseen", jobs=1)
    assert isinstance(found, HuntResult) and found.mu_emp == found.findings[0]["mu_at_least"] > 0
    assert found.mu_implied < found.mu_direct and found.runs == found.to_dict()["runs"]
    with pytest.raises(InputError):
        audit(epsilon=0)


@pytest.mark.parametrize("name", ["result", "violation", "analyzed", "hunt", "bound"])
def test_a_saved_result_opens_whole(here, tmp_path, name):
    old, report = saved(name), ["--report", tmp_path / "report.html"] * (name != "bound")
    status, output, errors = here("show", SAVED / f"{name}.json", "--json", *report)
    new = json.loads(output)
    assert (status, errors) == (STATUS.get(old.get("verdict"), 0), "")
    for before, after in zip([old, *old.pop("findings", [])], [new, *new.get("findings", [])], strict=True):
        assert before.items() <= after.items()
    assert old.get("summary", "μ_emp = 0.3405") in here("show", SAVED / f"{name}.json")[1]
    assert here("compare", SAVED / f"{name}.json", SAVED / "result.json")[0] == 0
