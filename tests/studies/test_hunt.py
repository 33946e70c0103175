import shlex

import pytest

from audit_core import InputError, hunt
from audit_core.game.play import finish
from audit_core.game.runs import Runs
from audit_core.game.streams import Stream
from audit_core.game.workers import Workers
from audit_core.scenario import Scenario
from audit_core.studies.hunt import search
from audit_core.studies.hunt.screening import screen
from tests.helpers import ROOT, cli_json, mechanism, simulated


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


def test_the_simulated_control_is_clean_and_no_run_is_used_twice(monkeypatch):
    games, real = [], search.Play
    monkeypatch.setattr(search, "Play", lambda game, runs: games.append(game) or real(game, runs))
    result = finish(search.Hunt(subject=simulated()).steps(Workers(1)))
    assert (result.verdict, result.findings, result.pairs_done) == ("none-found", [], 7)
    assert len(set(games)) == len(games)
    assert {game.stream for game in games} == {Stream.SCREEN, Stream.CONFIRM, Stream.BISECT}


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
    assert (finding["count_out"], finding["count_in"]) in ((50, 0), (0, 50))
    assert cli_json(*shlex.split(finding["command"])[1:], status=3)["findings"] == [finding]


@pytest.mark.parametrize("epsilon", [4, 5, 6])
def test_a_total_leak_is_found_at_a_large_epsilon(epsilon):
    assert hunt(mechanism("shows_the_unseen"), pair="unseen", epsilon=epsilon, jobs=1).verdict == "violation"


def test_what_a_refusal_leaves_unreleased_is_no_leak():
    result = hunt(mechanism("blind_but_refuses"), pair="outlier", jobs=1)
    assert (result.verdict, found(result)) == ("none-found", {("outlier", "exception")})


def test_a_missing_value_leaves_the_other_columns_types_alone():
    assert hunt(mechanism("blind_with_the_type_of_b"), pair="missing", jobs=1).findings == []


def test_an_added_column_is_read():
    assert found(hunt(mechanism("adds_a_column"), pair="unseen", jobs=1)) == {("unseen", "values")}


@pytest.mark.parametrize(("bits_leak", "aspects"), [(False, ["graph"]), (True, ["graph", "float bits"])])
def test_a_leak_in_selection_is_not_blamed_on_the_selected_numbers(bits_leak, aspects):
    def side(member):
        records = [{"float bits|the released number A1": -50} for _ in range(400)]
        for run, record in enumerate(records):
            if member or run % 10 == 0:
                record["graph|the marginal AB is selected?"] = 1
                record["float bits|the released number AB01"] = -52 if run % 3 else -50
            if bits_leak and not member and run % 5 == 0:
                record["float bits|the released number A1"] = -55
        return Runs.from_records(member, records, [""] * len(records))

    runs, claim = Runs.joined([side(0), side(1)]), Scenario().claim("gdp")
    candidates = screen(runs, claim, ["graph", "float bits"], weighted_sums=False, seed=0)
    assert [candidate.aspect for candidate in candidates] == aspects
    assert not any("AB01" in candidate.words for candidate in candidates)
