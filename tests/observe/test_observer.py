"""Nothing passes unread: whatever form a leak takes, and whatever cannot be read."""

import tempfile

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, audit, hunt
from tests import synthesizers
from tests.helpers import ROOT, mechanism, synthesizer

TABLE = pd.DataFrame(
    {
        "job": ["clerk", "cook", "nurse"] * 6 + ["astronaut"],
        "income": [*np.linspace(20_000.5, 29_000.5, 17), np.nan, 987_654.25],
        "born": pd.date_range("1960-01-31", periods=19, freq="700D"),
    }
)


def audited(name, **settings):
    return audit(synthesizer=synthesizer(name), **{"data": TABLE, "target_row": 19, "runs": 160, "jobs": 1} | settings)


@pytest.mark.parametrize(
    "name",
    [
        "Resampler",
        "shouts",
        "jitters",
        "in_lists",
        "in_the_index",
        "in_an_extra_column",
        "saves_the_table",
        "saves_it_packed",
    ],
)
def test_a_leak_is_read_in_any_form(name):
    assert audited(name, synthetic_rows=60).verdict == "violation"


def test_an_exceptions_text_is_evidence_but_is_never_kept(tmp_path, cache):
    result = audited("in_an_error", runs=600)
    result.save_runs(tmp_path / "runs.csv")
    result.save_report(tmp_path / "report.html")
    assert result.verdict == "violation" and not cache.exists()
    assert not any(
        "astronaut" in text for text in (str(result.to_dict()), *(path.read_text() for path in tmp_path.glob("r*.*")))
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nothing", "no value at all"),
        ("only_gaps", "no value at all"),
        ("opaque", "could not be read"),
        ("saves_it_sealed", "the file model.bin, which is encrypted"),
        ("nearly_always_fails", "runs failed (most raised KeyError)"),
    ],
)
def test_what_cannot_be_read_is_no_pass(name, cause):
    result = audited(name)
    assert result.verdict == "inconclusive" and cause in str(result) and "clerk" not in str(result)


def test_a_saved_random_state_is_not_taken_for_encryption_but_is_pointed_out():
    result = audited("saves_its_random_state")
    assert result.verdict == "none-found" and "state of a random generator" in str(result)


def test_nor_is_it_in_a_hunt():
    result = hunt(synthesizer=synthesizer("nothing"), pair="position", runs=100, jobs=1)
    assert result.verdict == "inconclusive" and "no value at all" in str(result)


def test_an_oversize_release_names_the_limit():
    with pytest.raises(InputError, match="the limit is 6,000,000"):
        audited("too_large")


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_a_synthesizer_gets_the_table_as_the_user_holds_it(tmp_path, monkeypatch, form):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    data = TABLE.set_axis(range(100, 119)) if form == "frame" else tmp_path / f"table.{form}"
    if form != "frame":
        getattr(TABLE, f"to_{form}")(data, index=False)
    expected = {"rows": len(TABLE), "description": synthesizers.described(TABLE)}
    result = audited("expects_its_table", data=data, options=expected)  # any other table would fail on one side
    assert result.verdict == "none-found" and "assumed public" in str(result)
    assert not [path for path in scratch.rglob("*") if path.is_file()]


@pytest.mark.parametrize("given", [synthesizers.Resampler, synthesizers.shouts])
def test_a_class_or_a_function_can_be_passed_itself(given):
    assert audit(synthesizer=given, data=TABLE, synthetic_rows=60, runs=160, jobs=1).verdict == "violation"


@pytest.mark.parametrize("given", [synthesizers.Resampler, synthesizer("Resampler")], ids=["class", "file"])
def test_a_class_is_refused_as_a_mechanism(given):
    with pytest.raises(InputError, match="give it as the synthesizer"):
        audit(given, runs=20, jobs=1)


def test_a_declared_schema_is_not_called_assumed_and_must_fit():
    schema = {
        "job": {"labels": ["clerk", "cook", "nurse", "astronaut"]},
        "income": {"min": 0, "max": 1e6, "missing": True},
    }
    assert "assumed public" not in str(audited("blind", schema=schema))
    with pytest.raises(InputError, match="Row 19, column 'income': the value is undeclared"):
        audited("blind", schema=schema | {"income": {"min": 0, "max": 1e5, "missing": True}})


def test_a_public_row_count_is_a_leak_under_one_relation_only():
    accused, cleared = (audited("as_many_rows", relation=relation, delta=0) for relation in ("add-remove", "replace"))
    assert (accused.verdict, cleared.verdict, cleared.relation) == ("violation", "none-found", "replace")
    assert "--relation replace" in str(accused) and cleared.to_dict()["mu_implied"] is None


def test_under_an_approx_claim_the_headline_is_an_epsilon_that_assumes_no_curve():
    result = audit(mechanism("laplace_count"), delta=1e-9, runs=2000, jobs=1)
    assert result.verdict == "none-found" and 0.4 < result.epsilon_emp < 1.1
    assert (
        "ε is at least" in result.to_dict()["summary"] and "mplied" not in str(result) and "Gaussian" not in str(result)
    )


@pytest.mark.long
def test_the_example_class_is_audited_and_hunted_on_a_table_and_its_rows_stay_private():
    settings = {"synthesizer": f"{ROOT}/examples/histograms.py:Histograms", "data": TABLE, "delta": 0, "jobs": 1}
    assert audit(**settings, runs=200).verdict == hunt(**settings, pair="exposed", runs=200).verdict == "none-found"
    leaky = hunt(**settings | {"synthesizer": synthesizer("Resampler")}, synthetic_rows=60, runs=200)
    assert leaky.verdict == "violation" and not any(
        secret in str(leaky.to_dict()) for secret in ("astronaut", "987654")
    )


def test_time_cuts_the_runs_and_the_result_says_what_they_could_catch(tmp_path):
    result = audit(mechanism("slow"), options={"log": str(tmp_path / "log")}, minutes=0.05, jobs=1)
    assert 0 < result.runs < 200 and f"Time allowed {result.runs} of the 10,000 runs" in str(result)


@pytest.mark.parametrize(
    ("name", "settings", "verdict"),
    [
        ("rows_as_text", {}, "violation"),
        ("rows_with_jitter", {}, "violation"),
        ("public_row_count", {"relation": "replace", "delta": 0}, "none-found"),
    ],
)
def test_the_shared_cases(shared_data, name, settings, verdict):
    assert audit(f"{shared_data.parent}/cases/mechanisms.py:{name}", runs=400, jobs=1, **settings).verdict == verdict


def test_an_attacker_who_sees_nothing_gives_no_pass():
    result = audit(mechanism("copies_and_sometimes_fails"), threat="white-box", runs=200, jobs=1)
    assert result.verdict == "inconclusive" and "nothing that a white-box attacker sees" in str(result)
