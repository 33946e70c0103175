import math
import shlex

import numpy as np
import pytest

from audit_core import InputError, hunt
from audit_core.game.play import finish
from audit_core.game.workers import Workers
from audit_core.hunting.search import KINDS, Hunt
from audit_core.subjects.simulated import Simulated
from audit_core.tables.battery import Battery, usual_schema
from tests.helpers import ROOT, cli_json, mechanism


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
    result = finish(Hunt(subject=Simulated(), most_runs=4000).steps(Workers(1)))
    assert (result.verdict, result.findings) == ("none-found", [])
    assert {trial.kind for trial in result.trials} == set(KINDS) - {"exposed"}
    tests = [attack.test for trial in result.trials for attack in trial.attacks.values()]
    assert 0.0005 < sum(math.exp(-test.line) for test in tests) <= 0.001 + 1e-15
    noise = np.concatenate([play.runs().columns(["measured_A0", "measured_B0"]) for play in result._plays])
    assert len(np.unique(noise, axis=0)) == len(noise) == result.runs


def test_opendp_noise_on_the_count_itself_is_clean():
    result = hunt(f"{ROOT}/examples/noisy_counts.py:synthesize", claim="gdp", pair="paper", runs=3200, jobs=1)
    assert (result.verdict, result.findings) == ("none-found", [])


def test_a_refused_record_is_marked_but_breaks_no_claim():
    result = hunt(mechanism("refuses_outside_domain"), runs=400, jobs=1)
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
        hunt(mechanism("always_raises"), runs=100, jobs=1)
    options = {"log": str(tmp_path / "log"), "how": "hang", "at": 9}
    assert hunt(mechanism("misbehaves"), options=options, timeout=1, jobs=1).verdict == "inconclusive"
    assert hunt(engine="simulated", epsilon=100, pair="unseen", jobs=1).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("settings", "aspect"),
    [
        ({"interface": "pipeline", "pair": "missing"}, "missing values"),
        ({"domain": "inferred", "pair": "unseen", "generator": "privbayes"}, "values"),
    ],
)
def test_real_leaks_in_dpmm(settings, aspect):
    result = hunt(**settings, runs=400, jobs=1)
    finding = next(finding for finding in result.findings if finding["aspect"] == aspect)
    assert finding["visible_in"] == "rows" and not finding["outside_domain"]


def test_a_findings_command_repeats_it():
    (finding,) = hunt(engine="simulated", options={"fault": "true-row-count"}, pair="unseen", jobs=1).findings
    assert (finding["count_out"], finding["count_in"]) in ((finding["runs_each"], 0), (0, finding["runs_each"]))
    assert cli_json(*shlex.split(finding["command"])[1:], status=3)["findings"] == [finding]


@pytest.mark.parametrize("epsilon", [4, 5, 6])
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
