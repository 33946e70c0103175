"""How a survey's rows are judged and worded, and what the recorded one must hold."""

import json

import pytest

from audit_core import InputError, load_result
from audit_core.game.play.play import finish
from audit_core.game.play.workers import Workers
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.survey import text as surveys
from audit_core.questions.survey import words as survey_words
from audit_core.questions.survey.overview import overviews
from audit_core.questions.survey.result import RECORDED, recorded_survey
from audit_core.questions.survey.rows import RowHunt, RowSettings, RowTrace, SurveyRow, with_remedies
from audit_core.questions.survey.store import kept_or_measured
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.library import NO_REMEDY
from tests.helpers import ROOT

RECORD = recorded_survey()
OLD = ROOT / "tests" / "release" / "f9cb8ce" / "survey.json"


def row_of(library, algorithm, settings):
    key = library, algorithm, settings
    return next(row for row in RECORD.rows if (row.library, row.algorithm, row.settings) == key)


@pytest.mark.parametrize("standing", ["none-found", "inconclusive", "violation"])
def test_a_remedy_is_stated_only_if_the_adjusted_row_came_out_clean(standing):
    leaking = row_of("dpmm", "mst", "defaults")
    adjusted = row_of("dpmm", "mst", "adjusted").to_dict() | {"standing": standing, "call": "Use public bins"}
    remedy = with_remedies([leaking, SurveyRow(**adjusted)])[0].findings[0].remedy
    assert remedy == ("Use public bins." if standing == "none-found" else "None came out clean in this survey.")


@pytest.mark.parametrize(
    ("kind", "cell"), [("unconfirmed", "1.20 × the budget, unconfirmed"), ("row-draws", "cannot judge")]
)
def test_a_ledger_that_ran_out_of_fits_is_shown_as_unconfirmed(kind, cell):
    recorded = row_of("dpmm", "mst", "defaults").traces[0].to_dict()
    lead = recorded["findings"][0] | {"kind": kind, "is_escape": False}
    trace = RowTrace(**recorded | {"verdict": "inconclusive", "spent": 1.2, "pairs": 1, "findings": [lead]})
    assert survey_words.trace_cell(trace) == cell


def test_an_earlier_releases_survey_gets_the_plain_words_too():
    old = load_result(OLD)
    text = str(old)
    assert "Leaks at its defaults" in text and "not traced" in text and "% of runs" not in text
    assert all(finding.event in text for row in old.rows for finding in row.findings)


def test_the_recorded_survey_is_of_the_pinned_versions_and_in_the_docs():
    record = load_result(RECORDED)
    assert {(row.library, row.algorithm, row.version) for row in record.rows} == {
        (name, algorithm, library.version) for name, library in LIBRARIES.items() for algorithm in library.algorithms
    }
    assert not record.provisional and "site-packages" not in record.to_json()
    manual = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
    assert surveys.markdown(surveys.verdict_rows(record)) in manual
    assert surveys.markdown(surveys.cause_rows(record)) in manual
    assert record.budget == (1, 1e-6) and record.command in manual


def test_each_recorded_row_is_traced_and_says_what_is_known_today():
    for row in RECORD.rows:
        library = LIBRARIES[row.library]
        own = library.algorithms[row.algorithm]
        assert row.traces[0].relation == library.relation
        assert len(row.traces) == 2 or library.promise.relation == library.calibrated_for or own.is_slow
        assert (row.caveat, row.departures) == (own.caveat, library.departures_of(row.algorithm, row.options))
        assert row.promise.quotation == library.promise.quotation
        assert all(finding.cause for finding in row.breaking)
        assert "ε = 1" in row.claim


def test_each_recorded_row_has_its_code_its_scripts_or_what_would_decide_it():
    causes = {cause.line: cause for library in LIBRARIES.values() for cause in library.causes}
    for row in RECORD.rows:
        if row.standing == "none-found":
            code = row_of(row.library, row.algorithm, "adjusted").code
            assert LIBRARIES[row.library].algorithms[row.algorithm].recipe.imports in code
        elif row.standing == "inconclusive":
            assert survey_words.undecided_line(row) in str(RECORD) and row.traces[0].findings
        else:
            assert row.scripts and all(script == causes[line].script != "" for line, script in row.scripts.items())


def test_no_library_is_given_a_remedy_that_the_recorded_survey_does_not_bear_out():
    for name, library in LIBRARIES.items():
        for cause in library.causes if name != "dpmm" else ():  # each of dpmm's has a test of its own
            if cause.remedy != NO_REMEDY:
                algorithms = cause.when.get("algorithm", library.algorithms)
                assert all(row_of(name, each, "adjusted").standing == "none-found" for each in algorithms), cause.line


def test_the_overview_offers_only_calls_in_which_nothing_was_found():
    found = overviews(RECORD)
    assert len(found) == len({row.library for row in RECORD.rows}) and found[0].clean
    for each in found:
        assert all(not row.breaking and row.call in each.advice for row in each.clean)
        assert "safe" not in f"{each.verdict} {each.advice}"


def test_a_survey_from_before_traces_keeps_its_verdicts_through_saving_and_reopening(tmp_path):
    old = load_result(OLD)
    assert [row.settings for row in old.rows] == [RowSettings.DEFAULTS, RowSettings.ADJUSTED]
    assert [row.standing for row in old.rows] == ["violation", "none-found"]
    old.save_json(tmp_path / "again.json")
    assert str(load_result(tmp_path / "again.json")) == str(old) and "would catch" in str(old)


def test_a_traced_row_that_lost_its_standing_is_not_judged_by_its_hunt_alone(tmp_path):
    damaged = RECORD.to_dict()
    del damaged["rows"][0]["standing"]
    (tmp_path / "survey.json").write_text(json.dumps(damaged))
    with pytest.raises(InputError, match="standing"):
        load_result(tmp_path / "survey.json")


@pytest.mark.parametrize("measured", [RECORD.rows[0], RECORD.rows[0].holdings], ids=["row", "holdings"])
def test_what_was_measured_is_recalled_as_its_model_unless_it_had_less_time(measured, tmp_path, monkeypatch):
    monkeypatch.setenv("TIGHT_AUDIT_CACHE", str(tmp_path))
    calls = []

    def recalled(seconds, fresh=False):
        def measure():
            calls.append(seconds)
            return measured

        return kept_or_measured(type(measured), "key", measure, seconds=seconds, fresh=fresh)

    assert recalled(10) == recalled(5) == recalled(20) == recalled(1, fresh=True) == measured
    (file,) = (tmp_path / "survey").iterdir()
    file.write_text('[30, {"verdict": "none-found"}]')
    assert recalled(2) == measured and calls == [10, 20, 1, 2]


def test_a_row_keeps_a_hunts_finding_without_its_tables_and_its_script():
    hunt = hunt_for(HuntRequest(engine="simulated", options={"fault": "true-row-count"}, pair="paper", runs=200))
    finish(hunt.steps(Workers(1)))
    kept = RowHunt.of(hunt)
    assert kept.verdict == "violation" and kept.breaking[0].kind == "row count"
    assert set(kept.to_dict()["findings"][0]) == set(RECORD.to_dict()["rows"][0]["findings"][0])
