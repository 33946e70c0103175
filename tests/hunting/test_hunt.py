import math
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from audit_core import InputError, hunt
from audit_core.game.play.play import finish
from audit_core.game.play.workers import Workers
from audit_core.tables.battery import PAIR_KINDS, Battery, usual_schema
from audit_core.tables.schema_source import fitted_to, read_schema
from tests.helpers import ROOT, cli_json, long_case, mechanism, simulated_hunt, synthesizer


def found(result):
    return {(finding["pair"], finding["aspect"]) for finding in result.findings}


@pytest.mark.parametrize(
    ("fault", "pair", "aspects"),
    [
        ("little-noise", "paper", {"counts", "measurements"}),
        ("unsplit-budget", "paper", {"counts", "measurements", "values"}),
        ("fixed-seed", "unseen", {"repeated output"}),
        ("true-row-count", "constant", {"row count"}),
        ("domain-from-data", "unseen", {"values"}),
        ("float-addition", "paper", {"float bits"}),
    ],
)
def test_planted_faults_are_found(fault, pair, aspects):
    result = hunt(engine="simulated", options={"fault": fault}, pair=pair, jobs=1)
    assert result.verdict == "violation"
    assert aspects & {aspect for _, aspect in found(result)}


def test_a_table_of_one_repeated_row_is_not_blamed_on_row_order():
    result = hunt(engine="simulated", options={"fault": "domain-from-data"}, pair="paper", jobs=1)
    assert result.findings[0]["aspect"] == "constant column"


def test_the_simulated_control_is_clean_spends_its_false_alarms_once_and_uses_no_run_twice():
    result = finish(simulated_hunt(runs=4000).steps(Workers(1)))
    assert (result.verdict, result.findings) == ("none-found", [])
    assert {trial.pair_kind for trial in result.trials} == set(PAIR_KINDS) - {"exposed", "person"}
    tests = [attack.test for trial in result.trials for attack in trial.attacks.values()]
    assert 0.0005 < sum(math.exp(-test.line) for test in tests) <= 0.001 + 1e-15
    noise = np.concatenate([play.runs().columns(["measured_A0", "measured_B0"]) for play in result.plays.started])
    assert len(np.unique(noise, axis=0)) == len(noise) == result.runs


@pytest.mark.long
def test_the_example_mechanism_is_clean():
    result = hunt(f"{ROOT}/examples/noisy_counts.py:synthesize", claim="gdp", pair="paper", runs=3200, jobs=1)
    assert (result.verdict, result.findings) == ("none-found", [])


@pytest.mark.long
def test_a_refused_record_is_marked_but_breaks_no_claim():
    result = hunt(mechanism("refuses_outside_domain"), runs=100, jobs=1)
    assert found(result) == {("missing", "exception"), ("outlier", "exception")}
    assert result.verdict == "none-found" and all(finding["outside_domain"] for finding in result.findings)


def test_an_accepted_record_outside_the_domain_is_marked_and_does():
    result = hunt(mechanism("passes_missing_on"), pair="missing", jobs=1)
    assert result.verdict == "violation" and "outside the declared domain" in str(result)


def test_the_order_of_rows_is_read():
    assert found(hunt(mechanism("target_last"), pair="unseen", jobs=1)) == {("unseen", "row order")}


def test_bisection_finds_the_one_row_count_that_leaks():
    def doubles_when_large(data, domain, epsilon, delta, rng):
        return data.head(1).loc[[0] * (5 if len(data) <= 777 else 10)] * 0

    (finding,) = hunt(doubles_when_large, pair="boundary", jobs=1).findings
    assert finding["tables"] == "777 rows against 778"


def test_failures_and_hangs_are_no_pass(tmp_path):
    with pytest.raises(InputError, match="every run"):
        hunt(mechanism("always_raises"), runs=100, pair="position", jobs=1)
    options = {"log": str(tmp_path / "log"), "how": "hang", "at": 9}
    assert hunt(mechanism("misbehaves"), options=options, timeout=1, jobs=1).verdict == "inconclusive"
    assert hunt(engine="simulated", epsilon=100, pair="unseen", jobs=1).verdict == "inconclusive"


def test_a_findings_command_repeats_it():
    (finding,) = hunt(engine="simulated", options={"fault": "true-row-count"}, pair="unseen", jobs=1).findings
    assert (finding["count_out"], finding["count_in"]) in ((finding["runs_each"], 0), (0, finding["runs_each"]))
    assert cli_json(*shlex.split(finding["command"])[1:], status=3)["findings"] == [finding]


@pytest.mark.parametrize("epsilon", [4, long_case(5), long_case(6)])
def test_a_total_leak_is_found_at_a_large_epsilon(epsilon):
    assert hunt(mechanism("shows_the_unseen"), pair="unseen", epsilon=epsilon, jobs=1).verdict == "violation"


def test_what_a_refusal_leaves_unreleased_is_no_leak():
    result = hunt(mechanism("blind_but_refuses"), pair="outlier", jobs=1)
    assert (result.verdict, found(result)) == ("none-found", {("outlier", "exception")})


def test_a_missing_value_leaves_the_other_columns_types_alone():
    pairs = Battery(usual_schema(coded=True), "add-remove").missing()
    assert [pair.table(1).dtypes.eq("int64").tolist() for pair in pairs] == (np.eye(3) == 0).tolist()
    (finding,) = hunt(mechanism("blind_with_the_type_of_b"), pair="missing", jobs=1).findings
    assert finding["tables"].endswith("only missing value in B")


def test_an_added_column_is_read():
    assert found(hunt(mechanism("adds_a_column"), pair="unseen", jobs=1)) == {("unseen", "values")}


@pytest.mark.long
def test_opendp_noise_on_the_count_itself_is_clean():
    result = hunt(mechanism("opendp_counts"), claim="gdp", pair="paper", runs=2000, jobs=1)
    assert (result.verdict, result.findings) == ("none-found", [])
    assert "would have been caught" in str(result) and result.to_dict()["powers"][0]["share"] < 0.2


@pytest.mark.parametrize(
    ("name", "settings", "aspect"),
    [
        ("middle_row_seen", {"pair": "position"}, "measurements"),
        ("last_column_unclipped", {"pair": "outlier"}, "measurements"),
        ("flags_a_count_of_seven", {"pair": "threshold"}, "measurements"),
        ("noise_scale_follows_size", {"pair": "boundary"}, "measurements"),
    ],
)
def test_the_search_varies_position_columns_counts_and_size(name, settings, aspect):
    (finding,) = hunt(mechanism(name), jobs=1, **settings).findings
    assert finding["aspect"] == aspect and finding["breaks_claim"]


def test_one_cause_gives_one_finding():
    (finding,) = hunt(engine="simulated", options={"fault": "fixed-seed"}, jobs=1).findings
    assert "Do not fix the seed" in finding["remedy"]


def test_a_number_that_only_one_table_has_is_said_to_exist():
    (finding,) = hunt(mechanism("cell_for_each_value_seen"), pair="unseen", jobs=1).findings
    assert "-" not in finding["event"] and finding["aspect"] == "measurement shape"


def test_a_stopped_hunt_keeps_its_findings_and_without_any_is_no_pass():
    for fault, verdict in (("none", "inconclusive"), ("true-row-count", "violation")):
        steps = (search := simulated_hunt(fault)).steps(Workers(1))
        while next(steps).runs < 100 and not search.findings:
            pass
        steps.close()
        assert (search.verdict, search.complete) == (verdict, False)


@pytest.mark.parametrize(
    "settings",
    [
        {"mechanism": mechanism("true_row_count"), "pair": "ordinary"},
        {"synthesizer": synthesizer("saves_the_table"), "pair": "ordinary", "runs": 100},
        {"engine": "simulated", "options": {"fault": "domain-from-data"}, "pair": "unseen"},
    ],
)
def test_a_findings_script_shows_it_without_this_package(tmp_path, settings):
    result = hunt(**settings, jobs=1)
    script = result.save_scripts(tmp_path / "scripts")[0]
    assert "audit_core" not in script.read_text() and len(result.findings[0]["smallest"]["rows"]) <= 6
    output = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, check=True, encoding="utf-8"
    ).stdout
    (first, runs), (second, _) = (map(int, found) for found in re.findall(r"happened in (\d+) of (\d+)", output))
    assert abs(first - second) > 0.25 * runs
    result.save_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert all(part in report for part in ("<svg", "<meter", 'class="marked"', "Likely remedy", "add-remove"))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("rows_as_text", {}),
        long_case("public_row_count", {}),
        ("first_label_seen", {"pair": "position"}),
        ("bound_never_applied", {"pair": "outlier"}),
        long_case("sometimes_shows_a_gap", {"pair": "missing", "epsilon": 3, "delta": 1e-6}),
    ],
)
def test_the_shared_cases(shared_data, name, settings):
    (finding,) = hunt(f"{shared_data.parent}/cases/mechanisms.py:{name}", jobs=1, **settings).findings
    assert finding["breaks_claim"] and finding["outside_domain"] == (settings.get("pair") in ("outlier", "missing"))
    assert finding["rests_on_row_count"] == (name == "public_row_count")


@pytest.mark.parametrize(
    ("name", "breaks"), [("shows_the_largest_and_sometimes_fails", True), ("refuses_and_often_fails", False)]
)
def test_only_a_steady_refusal_is_excused(name, breaks):
    findings = hunt(mechanism(name), pair="outlier", runs=600, jobs=1).findings
    assert {finding["breaks_claim"] for finding in findings} == {breaks}


@pytest.mark.parametrize("relation", ["add-remove", "replace"])
def test_every_pair_is_a_pair_of_neighbours_whose_other_rows_keep_to_the_schema(relation):
    declared = {
        "x": {"min": 1 / 3, "max": 2 / 3},
        "n": {"min": -3, "max": 4, "whole": True},
        "k": {"labels": ["a", "b", "c"]},
    }
    battery = Battery(schema := read_schema(declared | {"day": {"min": "2020-01-01", "max": "2020-03-01"}}), relation)
    pairs = [
        pair for kind in set(PAIR_KINDS) - {"exposed", "threshold", "boundary"} for pair in getattr(battery, kind)()
    ]
    for pair in (
        *pairs,
        battery.of_size(50),
        battery.of_identical_rows(50),
        battery.of_count(3),
        battery.of_variety(5),
    ):
        without, within = pair.table(0), pair.table(1)
        assert fitted_to(schema, without)
        shared = without.drop(index=pair.position) if relation == "replace" else without
        assert shared.to_numpy().tolist() == within.drop(index=pair.position).to_numpy().tolist()


def test_a_step_in_the_number_of_identical_rows_is_found():
    (finding,) = hunt(mechanism("fails_on_many_equal_rows"), pair="boundary", jobs=1).findings
    assert finding["tables"] == "640 identical rows against 641"


@pytest.mark.parametrize(
    ("name", "kinds"), [("small_noise_rounded", ["noise"]), ("small_noise_unrounded", ["noise", "float bits"])]
)
def test_low_order_bits_are_a_finding_only_if_they_tell_more_than_the_numbers_size(name, kinds):
    findings = hunt(mechanism(name), pair="paper", delta=0, runs=3000, jobs=1).findings
    assert [finding["kind"] for finding in findings] == kinds


@pytest.mark.long
def test_the_later_shared_cases(shared_data):
    cases = shared_data.parent / "cases"
    (finding,) = hunt(f"{cases}/more_mechanisms.py:median_underflows", pair="boundary", jobs=1).findings
    assert finding["event"] == "the run raises ValueError"
    settings = {"data": cases / "tables" / "one_outlier.csv", "delta": 0, "pair": "paper", "jobs": 1}
    (finding,) = hunt(synthesizer=f"{cases}/more_mechanisms.py:counts_the_top", **settings).findings
    assert not re.search(r"\b(97|950000)\b", finding["script"] + str(finding["smallest"]))
