"""A saved result that lacks a key, or has a wrong value in one, works or gets one message."""

import json
from contextlib import suppress
from copy import deepcopy
from functools import cache

import pytest

from audit_core import InputError, audit, compare, hunt, load_result
from audit_core.present import page
from audit_core.questions.survey.result import recorded_survey
from tests.helpers import ROOT, long_case

ABSENT = object()
WRONG = (None, "text", -1, 0, 0.5, 10**400, True, [], ["text"], {}, {"a": None})
SLOWER = ("sequential", "violation", "beside_paper", "trace", "overspent", "plan", "check", "review")


@cache
def whole(kind):
    if kind == "audit":
        return audit(engine="simulated", graph="adaptive", method="paper", runs=200, jobs=1).to_dict()
    if kind == "sequential":
        return audit(engine="simulated", options={"fault": "little-noise"}, sequential=True, runs=900, jobs=1).to_dict()
    if kind == "hunt":
        return hunt(engine="simulated", options={"fault": "true-row-count"}, pair="paper", runs=400, jobs=1).to_dict()
    if kind == "survey":
        record = recorded_survey().to_dict()
        return record | {"rows": [row for row in record["rows"] if row["findings"]][:1]}
    release = "v1" if kind in ("bound", "violation") else "0a541fd"
    return json.loads((ROOT / "tests" / "release" / release / f"{kind}.json").read_bytes())


def places(value, path=()):
    """Every key at every depth, and the first item of every list."""
    keys = list(value) if isinstance(value, dict) else range(isinstance(value, list) and len(value[:1]))
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def damaged(record, path, value):
    holder = record = deepcopy(record)
    for key in path[:-1]:
        holder = holder[key]
    if value is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return record


@pytest.mark.parametrize("values", [(ABSENT,), long_case(WRONG)], ids=["absent", "wrong"])
@pytest.mark.parametrize("kind", ["audit", "hunt", "bound", "survey", "comparison", *map(long_case, SLOWER)])
def test_each_key_in_turn(kind, values, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "picture", lambda plot: b"<svg/>")  # drawing hundreds would take minutes
    (path := tmp_path / "result.json").write_text(json.dumps(whole(kind)))
    original, crashes = load_result(path), []
    for place in places(whole(kind)):
        for value in values:
            path.write_text(json.dumps(damaged(whole(kind), place, value)))
            try:
                with suppress(InputError):
                    result = load_result(path)
                    assert str(result) and repr(result)
                    if hasattr(result, "save_report"):
                        result.save_report(tmp_path / "report.html")
                    compare(original, result).save_json(tmp_path / "comparison.json")
                    assert str(compare(result, original))
            except Exception as error:
                crashes.append((place, str(value)[:9], repr(error)))
    assert not crashes


@pytest.mark.parametrize(
    ("kind", "place", "value", "message"),
    [
        ("audit", ("mu_direct",), ABSENT, "it lacks 'mu_direct'"),
        ("audit", ("kind",), ABSENT, "it lacks 'kind'"),
        ("audit", ("kind",), "hunt", "it lacks 'findings'"),
        ("audit", ("epsilon",), -1, "ε (epsilon)"),
        ("audit", ("threshold", "tp"), "9", "threshold.tp is not of the right kind"),
        ("audit", ("curve", "fnr"), [0.5], "the lists in curve"),
        ("hunt", ("findings", 0, "aspect"), ABSENT, "it lacks 'findings[0].aspect'"),
        ("hunt", ("findings", 0, "script"), 5, "findings[0].script is not of the right kind"),
        ("survey", ("rows", 0, "verdict"), "fine", "rows[0].verdict is not of the right kind"),
        ("overspent", ("findings", 0, "standing"), "fine", "findings[0].standing is not of the right kind"),
        ("overspent", ("running_total", "share"), [0.5], "the lists in running_total"),
        ("review", ("publish", "files"), ABSENT, "publish is not of the right kind"),
        ("review", ("publish", "rows", "advice"), "publish", "publish.rows.advice is not of the right kind"),
        ("bound", ("mu_emp",), None, "mu_emp is not of the right kind"),
    ],
)
def test_the_commands_name_the_place(here, tmp_path, kind, place, value, message):
    (path := tmp_path / "result.json").write_text(json.dumps(damaged(whole(kind), place, value)))
    for words in (("show", path, "--report", tmp_path / "report.html"), ("compare", path, path)):
        status, output, errors = here(*words)
        assert (status, output) == (2, "") and message in " ".join(errors.split())


def test_two_bounds_are_compared(here):
    path = ROOT / "tests" / "release" / "v1" / "bound.json"
    status, output, _ = here("compare", path, path)
    assert status == 0 and "is a bound without its runs" in output
