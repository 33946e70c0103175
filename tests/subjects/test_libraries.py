"""The adapters' contract, on the smallest library. The others are played by the survey."""

import ast
import json
import tempfile
from dataclasses import replace

import pandas as pd
import pytest

from audit_core import InputError, audit, libraries, load_result, survey
from audit_core.game.cache import ChunkCache
from audit_core.game.chunks import Game
from audit_core.report import surveys
from audit_core.scenario import Scenario
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.registry import library_subject
from tests.helpers import ROOT


def test_the_registry(here):
    listed = json.loads(here("libraries", "--json")[1])["libraries"]
    assert len(listed) >= 6 and sum(len(each["algorithms"]) for each in listed) >= 12
    for each in listed:
        assert each["installed"] == (each["name"] == "dpmm")  # which this environment has
        assert all("==" in pin and "torch" not in pin for pin in each["requirements"])
        script = library_subject(each["name"]).script(None)
        assert ast.parse(script) and "audit_core" not in script and "import " + "shortcuts" not in script


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"library": "other"}, "library must be one of"),
        ({"library": "opendp:gan"}, "mst, aim"),
        ({"library": "opendp", "delta": 0}, "δ = 0"),
        ({"library": "opendp", "options": {"x": 1}}, "takes stock"),
        ({"library": "opendp", "order": 2}, "with a library"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_installed(cache, settings, message):
    with pytest.raises(InputError, match=message):
        audit(**settings)
    assert not cache.exists()


def test_a_librarys_options_key_its_cached_runs():
    def key(name, options):
        return ChunkCache(Game(Scenario(library_subject(name, options))), 10, take=1)._folder

    for name, option in (
        ("dpart", "public_schema"),
        ("smartnoise", "stock"),
        ("dpmm", "public_schema"),
        ("dpmm", "stock"),
    ):
        assert key(name, {}) == key(name, {}) != key(name, {option: True})


def test_a_library_is_installed_once_played_and_surveyed(capsys, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    table = pd.DataFrame({"a": list("xy") * 10, "b": list("uvvv") * 5})
    result = audit(library="privsyn", data=table, runs=20, jobs=1).to_dict()
    assert not [path for path in scratch.rglob("*") if path.is_file() and path.suffix != ".lock"]  # uv's own
    assert (
        "privsyn-core==" in capsys.readouterr().err
        and result["versions"]["privsyn-core"] == LIBRARIES["privsyn"].version
    )
    assert (result["engine"], result["claim"], result["runs"]) == ("privsyn:privsyn-stock", "zcdp", 20)
    assert "raised an exception" not in str(result) and [each["name"] for each in libraries() if each["installed"]] == [
        "dpmm",
        "privsyn",
    ]
    first = survey(["privsyn"], minutes=0.05, jobs=1)
    assert "Installing" not in capsys.readouterr().err and first.rows[0]["runs"] > 0
    assert survey(["privsyn"], minutes=0.05, jobs=1).rows == first.rows
    first.save_json(tmp_path / "survey.json")
    load_result(tmp_path / "survey.json").save_report(tmp_path / "survey.html")
    assert "privsyn:privsyn" in (tmp_path / "survey.html").read_text()


def test_a_failed_install_leaves_nothing_and_keeps_its_row(cache, tmp_path, monkeypatch):
    (tmp_path / "pins.txt").write_text("privsyn-core==0.1.1\n==")
    (tmp_path / "adapter.py").touch()
    monkeypatch.setitem(LIBRARIES, "privsyn", replace(LIBRARIES["privsyn"], folder=tmp_path))
    (row,) = survey(["privsyn"], jobs=1).rows
    assert row["verdict"] == "inconclusive" and row["reason"].startswith("Cannot install privsyn")


def test_the_recorded_survey_is_whole_traced_and_in_the_docs():
    record = load_result(surveys.RECORDED).to_dict()
    assert {(row["library"], row["algorithm"], row["version"]) for row in record["rows"]} == {
        (name, algorithm, library.version) for name, library in LIBRARIES.items() for algorithm in library.algorithms
    }
    assert all(finding["cause"] for row in record["rows"] for finding in row["findings"] if finding["breaks_claim"])
    assert surveys.markdown(record) in (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")


def test_the_recorded_survey_says_what_is_known_beyond_its_verdicts():
    for row in surveys.recorded_survey()["rows"]:
        caveat = LIBRARIES[row["library"]].algorithms[row["algorithm"]].caveat
        assert row["caveat"] == caveat and (not caveat or caveat in surveys.row_lines(row))
