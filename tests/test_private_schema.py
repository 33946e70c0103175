"""A review of code that was handed what we read from the private table, and the draft that it offers."""

import json
from html import unescape

import pandas as pd
import pytest

from audit_core import InputError, load_result, review, trace
from audit_core.questions.review.answer import review_for
from audit_core.questions.review.request import ReviewRequest
from audit_core.tables.schema_draft import draft_of
from audit_core.tables.schema_source import read_schema, schema_of_table
from audit_core.ui.files.uploads import Upload
from tests import reviewed
from tests.helpers import ROOT, mechanism
from tests.ui.test_pages import button, opened, settled

TABLE = pd.DataFrame({"job": ["clerk"] * 150 + ["cook"] * 100 + ["nurse"] * 50, "age": [20, 30, 40] * 100})
SCHEMA = {"job": {"labels": ["clerk", "cook", "nurse"]}, "age": {"min": 0, "max": 99}}
SIGNATURES = """
import functools

def raw(table, epsilon): ...
def anything(table, **keywords): ...
def named(table, schema): ...

@functools.wraps(named)
def wrapped(*arguments, **keywords): ...

class Base:
    def __init__(self, schema): ...
    def fit(self, table): ...
    def sample(self, rows): ...

class Inherits(Base): ...
"""


def is_private(**settings):
    return review_for(ReviewRequest(data=TABLE, **settings)).schema_is_private


@pytest.mark.parametrize(
    ("settings", "is_handed"),
    [
        ({"mechanism": mechanism("honest")}, True),
        ({"engine": "simulated"}, True),
        ({"domain": "inferred"}, True),  # it still gets our bins
        ({"interface": "pipeline"}, True),
        ({"interface": "pipeline", "domain": "inferred"}, False),
        ({"library": "smartnoise"}, True),  # it is told whether there are gaps
        ({"library": "dpart"}, False),
        ({"library": "dpart", "options": {"public_schema": True}}, True),
    ],
)
def test_which_subjects_are_handed_it(settings, is_handed):
    assert is_private(**settings) == is_handed
    assert not is_private(**settings, schema=SCHEMA)


@pytest.mark.parametrize(
    ("name", "is_handed"), [("raw", False), ("anything", False), ("wrapped", True), ("Inherits", True)]
)
def test_a_synthesizer_is_handed_it_if_its_signature_names_it(tmp_path, name, is_handed):
    (tmp_path / "own.py").write_text(SIGNATURES)
    assert is_private(synthesizer=f"{tmp_path / 'own.py'}:{name}") == is_handed


def test_a_draft_depends_on_the_kinds_alone():
    first = pd.DataFrame({"a": ["x", None], "b": [1, 2], "c": pd.to_datetime(["2020-01-01", None])})
    second = pd.DataFrame({"a": ["y", "z"], "b": [-7.5, None], "c": pd.to_datetime(["1999-01-01", "2001-02-03"])})
    assert draft_of(schema_of_table(first)) == draft_of(schema_of_table(second))
    draft = draft_of(schema_of_table(first))
    draft["b"]["min"] = 0
    with pytest.raises(InputError, match="Fill in the labels of 'a', the max of 'b', the min and max of 'c'"):
        read_schema(draft)


def test_correct_code_is_cleared_only_once_the_draft_is_filled_in(tmp_path):
    quick = {"synthesizer": f"{reviewed.__file__}:correct", "data": TABLE[["job"]], "pair": "paper", "jobs": 1}
    assert trace(**quick).verdict == "none-found"
    result = review(**quick, runs=100, epsilons=[])
    assert (result.verdict, result.publish["rows"]) == ("inconclusive", "not-cleared")
    assert result.draft_schema == {"job": {"type": "category", "labels": []}}
    result.save_json(tmp_path / "review.json")
    load_result(tmp_path / "review.json").save_report(tmp_path / "review.html")
    for text in (str(result), unescape((tmp_path / "review.html").read_text(encoding="utf-8"))):
        assert '"job": {"type": "category", "labels": []}' in text

    result.draft_schema["job"]["labels"] += SCHEMA["job"]["labels"]
    cleared = review(**quick, schema=result.draft_schema, runs=100, epsilons=[])
    assert (cleared.verdict, cleared.publish["rows"], cleared.draft_schema) == ("none-found", "nothing-found", None)


def test_a_leak_in_the_files_alone_does_not_clear_the_rows():
    code = f"{reviewed.__file__}:saves_the_table"
    result = review(synthesizer=code, data=TABLE[["job"]], pair="paper", runs=200, epsilons=[], jobs=1)
    assert (result.verdict, result.publish["rows"]) == ("violation", "not-cleared")


def test_the_readmes_table_lies_within_its_schema():
    examples = ROOT / "examples"
    request = ReviewRequest(engine="simulated", data=examples / "loans.csv", schema=examples / "loans.schema.json")
    assert not review_for(request).schema_is_private


def test_the_form_starts_empty_and_keeps_only_a_schema_that_fits():
    app = opened("review")
    assert "Its schema is declared" in [box.label for box in app.expander]
    app.session_state["upload:table"] = Upload("t.csv", "1", TABLE.to_csv(index=False).encode())
    settled(app.run())

    def submit(**texts):
        for field in (*app.text_area, *app.text_input):
            if field.key.startswith("schema:") and (end := field.key.rpartition(":")[2]) in texts:
                field.set_value(texts[end])
        settled(button(app, "Use this schema").click().run())
        return " ".join(error.value for error in app.error)

    assert "Fill in the labels" in submit()
    assert "undeclared" in submit(labels="clerk\ncook", min="0", max="99")
    assert not submit(labels="clerk\ncook\n nurse \n")
    held = json.loads(app.session_state["upload:schema"].data)
    assert (held["job"]["labels"], held["age"]["max"]) == (SCHEMA["job"]["labels"], 99)
    assert "Its schema is declared" in [box.label for box in app.expander]
