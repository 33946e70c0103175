"""How a survey's rows are judged and worded, and what the recorded one must hold."""

import json

import pytest

from audit_core import load_result
from audit_core.report import survey_words, surveys
from audit_core.report.survey_overview import overviews
from audit_core.report.survey_records import standing_of, with_remedies
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.library import NO_REMEDY
from tests.helpers import ROOT

RECORD = surveys.recorded_survey()


def row_of(library, algorithm, settings):
    key = library, algorithm, settings
    return next(row for row in RECORD["rows"] if (row["library"], row["algorithm"], row["settings"]) == key)


@pytest.mark.parametrize(
    ("hunted", "traced", "is_escape", "standing"),
    [
        ("violation", "none-found", False, "violation"),
        ("none-found", "overspent", False, "overspent"),
        ("inconclusive", "none-found", False, "none-found"),
        ("none-found", "inconclusive", True, "inconclusive"),
        ("none-found", "inconclusive", False, "none-found"),
        ("inconclusive", "inconclusive", False, "inconclusive"),
    ],
)
def test_a_rows_standing_joins_its_hunt_and_its_own_relations_trace(hunted, traced, is_escape, standing):
    traces = [{"verdict": traced, "findings": [{"is_escape": is_escape}]}, {"verdict": "overspent", "findings": []}]
    assert standing_of({"verdict": hunted, "traces": traces}) == standing


@pytest.mark.parametrize("standing", ["none-found", "inconclusive", "violation"])
def test_a_remedy_is_stated_only_if_the_adjusted_row_came_out_clean(standing):
    both = {"library": "a", "algorithm": "b"}
    leaking = both | {"settings": "defaults", "standing": "violation", "findings": [{"remedy": "A guess."}]}
    adjusted = both | {"settings": "safe", "standing": standing, "findings": [], "call": "Use public bins"}
    remedy = with_remedies([leaking, adjusted])[0]["findings"][0]["remedy"]
    assert remedy == ("Use public bins." if standing == "none-found" else "None came out clean in this survey.")


@pytest.mark.parametrize(
    ("kind", "cell"), [("unconfirmed", "1.20 × the budget, unconfirmed"), ("row-draws", "cannot judge")]
)
def test_a_ledger_that_ran_out_of_fits_is_shown_as_unconfirmed(kind, cell):
    trace = {"verdict": "inconclusive", "spent": 1.2, "pairs": 1, "findings": [{"kind": kind, "is_escape": False}]}
    assert survey_words.trace_cell(trace) == cell


def test_an_earlier_releases_survey_gets_the_plain_words_too():
    old = json.loads((ROOT / "tests" / "release" / "f9cb8ce" / "survey.json").read_bytes())
    text = surveys.survey_text(old)
    assert "Leaks at its defaults" in text and "not traced" in text and "% of runs" not in text
    assert all(finding["event"] in text for row in old["rows"] for finding in row["findings"])


def test_the_recorded_survey_is_of_the_pinned_versions_and_in_the_docs():
    record = load_result(surveys.RECORDED).to_dict()
    assert {(row["library"], row["algorithm"], row["version"]) for row in record["rows"]} == {
        (name, algorithm, library.version) for name, library in LIBRARIES.items() for algorithm in library.algorithms
    }
    assert not record["provisional"] and "site-packages" not in json.dumps(record)
    manual = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
    assert surveys.markdown(surveys.table_rows(record)) in manual
    assert surveys.markdown(surveys.publishing_rows(record)) in manual


def test_each_recorded_row_is_traced_and_says_what_is_known_today():
    for row in RECORD["rows"]:
        library = LIBRARIES[row["library"]]
        own = library.algorithms[row["algorithm"]]
        assert row["traces"][0]["relation"] == library.relation and row["standing"] == standing_of(row)
        assert len(row["traces"]) == 2 or library.promise.relation == library.calibrated_for
        assert (row["caveat"], row["departures"]) == (own.caveat, [*library.departures, *own.departures])
        assert row["promise"]["quotation"] == library.promise.quotation
        assert all(finding["cause"] for finding in survey_words.breaking(row))


def test_no_library_is_given_a_remedy_that_the_recorded_survey_does_not_bear_out():
    for name, library in LIBRARIES.items():
        for cause in library.causes if name != "dpmm" else ():  # each of dpmm's has a test of its own
            if cause.remedy != NO_REMEDY:
                algorithms = cause.when.get("algorithm", library.algorithms)
                assert all(row_of(name, each, "safe")["standing"] == "none-found" for each in algorithms), cause.line


def test_the_overview_offers_only_calls_in_which_nothing_was_found():
    found = overviews(RECORD)
    assert len(found) == len({row["library"] for row in RECORD["rows"]}) and found[0].clean
    for each in found:
        assert all(not survey_words.breaking(row) and row["call"] in each.advice for row in each.clean)
        assert "safe" not in f"{each.verdict} {each.advice}"
