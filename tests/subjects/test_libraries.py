"""The adapters' contract, on the smallest library. The others are played by the survey."""

import ast
import io
import json
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, audit, libraries, load_result, survey
from audit_core.game.play.cache import ChunkCache
from audit_core.game.play.chunks import Game
from audit_core.game.scenario import Scenario
from audit_core.subjects.libraries import consent
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.environments import python_for
from audit_core.subjects.libraries.in_host import model_contents
from audit_core.subjects.registry import library_subject
from audit_core.tables.pair import worst_case
from tests.helpers import long_case


def test_the_registry(here):
    listed = json.loads(here("libraries", "--json")[1])["libraries"]
    assert len(listed) >= 8 and sum(len(each["algorithms"]) for each in listed) >= 18
    for each in listed:
        assert each["installed"] == (each["name"] == "dpmm")  # which this environment has
        assert LIBRARIES[each["name"]].folder.name == each["name"]
        assert all("==" in pin for pin in each["requirements"]) and each["claim_quotation"]
        for algorithm in each["algorithms"]:
            has_torch = any(pin.startswith("torch==") for pin in LIBRARIES[each["name"]].for_algorithm(algorithm).pins)
            assert has_torch == (algorithm in each["needs_consent"])
        script = library_subject(each["name"]).script(worst_case())
        assert ast.parse(script) and "audit_core" not in script and "import " + "shortcuts" not in script


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"library": "other"}, "library must be one of"),
        ({"library": "opendp:gan"}, "mst, aim"),
        ({"library": "opendp", "delta": 0}, "δ = 0"),
        ({"library": "opendp", "options": {"x": 1}}, "takes public_schema, stock"),
        ({"library": "opendp", "order": 2}, "with a library"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_installed(cache, settings, message):
    with pytest.raises(InputError, match=message):
        audit(**settings)
    assert not cache.exists()


def test_an_engines_name_says_whether_it_has_a_shortcut():
    assert library_subject("opendp").engine == "opendp:mst"
    assert library_subject("opendp", {"stock": True}).engine == "opendp:mst-stock"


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
    assert (result["engine"], result["claim"], result["runs"]) == ("privsyn:privsyn-stock", "approx", 20)
    assert "raised an exception" not in str(result) and [each["name"] for each in libraries() if each["installed"]] == [
        "dpmm",
        "privsyn",
    ]
    first = survey(["privsyn"], minutes=0.05, jobs=1)
    assert "Installing" not in capsys.readouterr().err and first.rows[0]["runs"] > 0
    assert [trace["relation"] for trace in first.rows[0]["traces"]] == ["add-remove", "replace"]
    assert first.rows[0]["holdings"]["model_has_rows"] and first.rows[0]["holdings"]["files"] == 2
    assert survey(["privsyn"], minutes=0.05, jobs=1).rows == first.rows
    first.save_json(tmp_path / "survey.json")
    load_result(tmp_path / "survey.json").save_report(tmp_path / "survey.html")
    assert "privsyn:privsyn" in (tmp_path / "survey.html").read_text()


def test_a_failed_install_leaves_nothing_and_keeps_its_row(cache, tmp_path, monkeypatch):
    (tmp_path / "pins.txt").write_text("privsyn-core==0.1.1\n==")
    (tmp_path / "adapter.py").touch()
    monkeypatch.setitem(LIBRARIES, "privsyn", replace(LIBRARIES["privsyn"], folder=tmp_path))
    rows = survey(["privsyn"], jobs=1).rows
    assert [row["verdict"] for row in rows] == ["inconclusive"] * 2
    assert all(row["reason"].startswith("Cannot install privsyn") for row in rows)


def test_a_large_download_is_announced_and_refused_without_consent(cache, capsys, monkeypatch):
    monkeypatch.delenv(consent.VARIABLE, raising=False)
    with pytest.raises(InputError, match=f"Nothing was downloaded.*{consent.VARIABLE}=yes"):
        audit(library="smartnoise:dpctgan")
    assert "torch==" in capsys.readouterr().err and not (cache / "environments").exists()
    (row,) = survey(["mostlyai"], jobs=1).rows
    assert row["standing"] == "inconclusive" and "consent" in row["reason"] and not row["traces"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("variable", "typed", "agrees"), [("yes", "", True), ("", "y\n", True), ("", "\n", False), ("no", "y\n", False)]
)
def test_consent_is_given_by_a_variable_or_at_a_prompt(monkeypatch, variable, typed, agrees):
    consent._agrees_at_prompt.cache_clear()
    monkeypatch.setenv(consent.VARIABLE, variable)
    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    monkeypatch.setattr(sys, "stderr", Terminal())
    for _ in range(2):  # the second time, the answer is remembered
        with nullcontext() if agrees else pytest.raises(InputError, match="consent"):
            consent.require_consent(LIBRARIES["synthcity"])
    assert sys.stderr.getvalue().count("GB") == (0 if variable else 1)


class Reduced:
    def __init__(self, *recipe, unsaved=None):
        self.recipe, self.unsaved = recipe, unsaved

    def __reduce__(self):
        return self.recipe


def test_rows_are_found_in_a_model_in_any_encoding_and_only_there():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"label": rng.choice(list("abc"), 200), "amount": rng.random(200)})
    one_hot = pd.get_dummies(table["label"]).to_numpy(dtype=float)

    def holds_rows(model):
        return model_contents.holds_rows(model_contents.pickled(model)[1], table)

    assert holds_rows(SimpleNamespace(parts={"sampler": [SimpleNamespace(data=one_hot)]}))
    assert holds_rows(lambda: one_hot)
    assert holds_rows(Reduced(int, (one_hot,)))  # which cannot be loaded again
    assert not holds_rows(Reduced(list, (), unsaved=one_hot))
    assert not holds_rows(SimpleNamespace(shuffled=rng.permutation(one_hot), zeros=np.zeros(200), sums=one_hot.sum(0)))
    amounts = table["amount"].tolist()
    kept, _ = model_contents.pickled([min(amounts), np.array(amounts[:5]), str(max(amounts))])
    assert model_contents.raw_values_in(kept, amounts) == len({min(amounts), max(amounts), *amounts[:5]})


@pytest.mark.parametrize(
    "name", ["dpmm", *map(long_case, ("smartnoise", "datasynthesizer", "dpart"))]
)  # synthcity's environment is too large for a test
def test_each_cause_names_its_line_of_the_pinned_source(name):
    library = LIBRARIES[name]
    if name == "dpmm":
        installed = Path(find_spec("dpmm").origin).parents[1]
    else:
        (installed,) = python_for(library).parents[1].glob("lib/*/site-packages")
    for cause in library.causes:
        file, _, number = cause.line.partition(":")
        assert cause.code in (installed / file).read_text(encoding="utf-8").splitlines()[int(number) - 1], cause.line
