"""What release f9cb8ce offered and saved. That commit wrote the files in f9cb8ce/; never write them again."""

import inspect
import json
import shlex
from pathlib import Path

import pytest
import typer

import audit_core
from audit_core import analyze, compare, libraries, load_result
from audit_core.cli import cli as commands
from audit_core.ui.settings import CONTROLS
from tests.helpers import ROOT
from tests.release.test_promises import STATUS, assert_same_shape

SAVED = Path(__file__).with_name("f9cb8ce")
RESULTS = ["result", "adaptive", "sequential", "own_table", "analyzed", "hunt"]


def saved(name):
    return json.loads((SAVED / f"{name}.json").read_text())


SURFACE = saved("surface")


def test_exports_arguments_and_defaults():
    assert set(SURFACE["exports"]) <= set(audit_core.__all__)
    for name, parameters in SURFACE["functions"].items():
        signature = inspect.signature(getattr(audit_core, name)).parameters
        now = [[each.name, each.kind.name] for each in signature.values()]
        positional = [each for each in parameters if each[1] != "KEYWORD_ONLY"]
        assert now[: len(positional)] == positional and all(each in now for each in parameters)
        assert {key: signature[key].default for key in SURFACE["defaults"][name]} == SURFACE["defaults"][name]


def test_commands_and_flags():
    for name, flags in SURFACE["commands"].items():
        parameters = typer.main.get_command(commands).commands[name].params
        assert set(flags) <= {flag for each in parameters for flag in each.opts}


def test_results_keep_their_attributes():
    results = [load_result(SAVED / f"{name}.json") for name in ("result", "hunt", "survey")]
    comparison = compare(SAVED / "result.json", SAVED / "adaptive.json")
    for result in (*results, comparison):
        assert set(SURFACE["attributes"][type(result).__name__]) <= set(dir(result))
    assert set(SURFACE["comparison"]) <= set(comparison.to_dict())


def test_every_library_and_algorithm_is_still_offered():
    listed = {each["name"]: each for each in libraries()}
    for name, algorithms in SURFACE["libraries"].items():
        assert set(algorithms) <= set(listed[name]["algorithms"]) and set(SURFACE["library"]) <= set(listed[name])


def test_pages_and_their_links():
    assert set(SURFACE["pages"]) <= {page.stem for page in (ROOT / "pages").glob("*.py")}
    for name, values in SURFACE["links"].items():
        for value in values:
            assert str(CONTROLS[name].parse(value)) == value


@pytest.mark.parametrize("name", RESULTS)
def test_a_saved_results_command_gives_its_verdict_and_every_key(here, monkeypatch, name):
    monkeypatch.chdir(SAVED)
    old = saved(name)
    status, output, _ = here(*shlex.split(old["command"])[1:], "--json")
    new = json.loads(output)
    assert (status, new["verdict"], new["command"]) == (STATUS[old["verdict"]], old["verdict"], old["command"])
    assert_same_shape(old | {"versions": {"tight-audit": "", "python": "", "numpy": ""}}, new)
    assert new["mu_emp"] == pytest.approx(old["mu_emp"], abs=1e-6)


@pytest.mark.parametrize("name", [*RESULTS, "survey"])
def test_a_saved_result_opens_whole(here, tmp_path, name):
    old = saved(name)
    status, output, errors = here("show", SAVED / f"{name}.json", "--json", "--report", tmp_path / "report.html")
    assert (status, errors) == (STATUS.get(old.get("verdict"), 0), "")
    assert old.items() <= json.loads(output).items()


def test_a_saved_runs_file_opens_whole(tmp_path):
    result = analyze(SAVED / "runs.csv")
    assert (result.relation, result.mu_emp) == ("replace", pytest.approx(saved("result")["mu_emp"]))
    result.save_runs(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (SAVED / "runs.csv").read_text()
