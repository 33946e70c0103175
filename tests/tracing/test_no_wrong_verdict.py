"""What must not pass, what must not be accused, and work that is cut short."""

from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import audit_core
from audit_core.game.play.workers import Workers
from audit_core.questions.review.answer import review_for
from audit_core.questions.review.request import ReviewRequest
from audit_core.questions.review.result import ReviewResult
from audit_core.tracer.ledger import Standing
from tests.helpers import long_case
from tests.tracing.corpus import FOLDER, traced
from tests.tracing.small_cases import RARELY

FILE = FOLDER / "small_cases.py"
SCHEMA = {"job": {"labels": ["office", "sales", "trade"]}, "loan": {"min": 0, "max": 9, "missing": True}}


def mechanism(name, delta=0):
    return {"mechanism": f"{FILE}:{name}", "delta": delta}


def synthesizer(name, **settings):
    return audit_core.trace(synthesizer=f"{FILE}:{name}", schema=SCHEMA, delta=0, runs=0, jobs=1, **settings)


def symptoms(trace):
    return {finding.symptom for finding in trace.findings if finding.standing != Standing.NOTE}


@pytest.mark.parametrize(
    "name",
    ["correct_two_steps", "correct_damped_steps", "correct_weighted_mean", "correct_drops_half", "correct_symmetric"],
)
def test_noisy_values_that_nothing_feels_cost_nothing(name):
    assert traced(mechanism(name), pair_kind="paper").verdict == "none-found"


@pytest.mark.parametrize("name", ["correct_redrawn_on_another_line", "correct_stops_after_its_dear_outcome"])
def test_a_ledger_that_overstates_accuses_nobody(name):
    trace = traced(mechanism(name), pair_kind="unseen" if "redrawn" in name else "paper")
    assert trace.verdict == "inconclusive" and symptoms(trace) <= {"doubtful-step", "dear-path"}


@pytest.mark.parametrize("onto", ["contrasts", "margins"])
@pytest.mark.parametrize(("over", "verdict"), [(1, "none-found"), (1.02, "overspent")])
def test_a_projection_is_accused_only_of_what_it_keeps(onto, over, verdict):
    code = mechanism("projected", delta=1e-6) | {"options": {"onto": onto, "over": over}}
    assert traced(code, claim="zcdp", pair_kind="paper").verdict == verdict


def test_every_value_of_a_witness_is_checked_however_many_there_are():
    trace = traced(mechanism("faulty_one_percent_over_many_values"), pair_kind="paper")
    assert (trace.verdict, trace.spent) == ("overspent", pytest.approx(1.01)) and trace.fits > 40


def test_a_dear_path_counts_with_its_chance():
    # One fit in five is dear, so among these pairs some recorded fit is.
    within = traced(mechanism("correct_dear_within_delta", delta=0.2))
    assert within.verdict == "inconclusive" and "dear-path" in symptoms(within)
    assert any(ledger.is_over for ledger in within.ledgers)
    nearly = traced(mechanism("correct_mostly_a_little_over", delta=1e-6), most_fits=150)
    assert nearly.verdict == "inconclusive" and nearly.spent > 1.001
    assert traced(mechanism("faulty_dear_beyond_delta", delta=1e-6), most_fits=150).verdict == "overspent"


@pytest.mark.parametrize(
    ("name", "symptom"),
    [
        ("faulty_sorted_noise", "dependent-noise"),
        ("faulty_noise_sorted_by_size", "dependent-noise"),
        ("faulty_remainder", "overspent"),
    ],
)
def test_a_draw_is_charged_only_as_what_it_is(name, symptom):
    assert symptoms(traced(mechanism(name), pair_kind="paper")) == {symptom}


@pytest.mark.parametrize("when", RARELY)
def test_a_rare_branch_that_gives_rows_away_is_no_pass(when):
    result = synthesizer("rarely", pair="position", options={"when": when, "then": "dump"})
    assert result.verdict == "inconclusive" and result.findings[0]["on_rare_path"]


def test_a_rare_branch_that_cannot_be_forced_is_no_pass():
    assert [finding["kind"] for finding in synthesizer("lottery", pair="paper").findings] == ["untried-branch"]


@pytest.mark.parametrize(("then", "verdict"), [("less noise", "inconclusive"), ("more noise", "none-found")])
def test_a_rare_branch_is_charged_too(then, verdict):
    assert synthesizer("rarely", pair="paper", options={"when": "coin", "then": then}).verdict == verdict


@pytest.mark.parametrize(
    ("name", "options", "found"),
    [
        ("faulty_keeps_one_count", {}, ["kept-state"]),
        ("faulty_saves_its_generator", {}, ["saved-generator"]),
        ("seeded", {"by": "few"}, ["guessable-seed"]),
        ("seeded", {"by": "time"}, ["guessable-seed"]),
        ("seeded", {"by": "many"}, []),
    ],
)
def test_noise_must_be_secret_and_each_fit_its_own(name, options, found):
    assert [finding["kind"] for finding in synthesizer(name, pair="paper", options=options).findings] == found


@pytest.mark.parametrize(
    ("fault", "pair"), [("wraps", "threshold"), ("cuts", "position"), ("ranks", "position"), ("imputes", "missing")]
)
def test_a_record_that_moves_others_is_found(fault, pair):
    assert synthesizer("extreme", pair=pair, options={"fault": fault}).verdict == "overspent"


def test_a_trace_that_is_short_of_fits_says_how_many_it_needs():
    options = {"when": "coin", "then": "more noise"}
    whole, short = synthesizer("rarely", options=options), synthesizer("rarely", options=options, fits=60)
    needed = int(short.to_dict()["summary"].partition("It needs about ")[2].split()[0].replace(",", ""))
    assert (whole.verdict, short.verdict) == ("none-found", "inconclusive")
    assert 0.5 < needed / (whole.fits - short.fits) < 4


def test_a_fit_with_too_many_random_numbers_is_refused_and_not_blamed(tmp_path):
    (tmp_path / "big.py").write_text("def fit(table, rng):\n    return table[:0], rng.normal(size=20_000_000)[:1]")
    result = audit_core.trace(synthesizer=f"{tmp_path / 'big.py'}:fit", runs=0, jobs=1)
    assert (result.verdict, result.fits) == ("inconclusive", 0)
    assert "6,000,000 random numbers that a trace can keep" in result.to_dict()["summary"]


CUT_SHORT = {
    "faulty_room_for_gaps": {"synthesizer": f"{FILE}:faulty_room_for_gaps", "schema": SCHEMA},
    "faulty_rare_dump": {"synthesizer": f"{FILE}:faulty_rare_dump", "schema": SCHEMA},
    "correct": {"synthesizer": f"{FILE}:_jobs", "schema": SCHEMA},
    **{name: {"mechanism": f"{FILE}:{name}"} for name in ("correct_symmetric", "faulty_remainder")},
}


def reviewed(name, fits=None, steps=10**6):
    """A review whose trace gets so many fits, and which is stopped after so many steps."""
    review = review_for(ReviewRequest(**CUT_SHORT[name], delta=0, runs=100))
    review.inquiry.trace.most_fits, review.inquiry.hunts_everywhere = fits, False
    review.inquiry.follows_leads = False
    with closing(review.steps(Workers(1))) as work:
        for _ in zip(range(steps), work, strict=False):
            pass
    return review


whole_review = cache(reviewed)


@pytest.mark.parametrize(
    "name",
    ["correct", "faulty_remainder", *map(long_case, ("faulty_room_for_gaps", "faulty_rare_dump", "correct_symmetric"))],
)
@settings(max_examples=5, phases=[Phase.generate])
@given(fits=st.integers(3, 12) | st.integers(3, 200), steps=st.just(10**6) | st.integers(1, 40))
def test_work_that_is_cut_short_gives_the_whole_verdict_or_none(name, fits, steps):
    whole, short = whole_review(name), reviewed(name, fits, steps)
    for part, same in ((short, whole), (short.inquiry.trace, whole.inquiry.trace)):
        assert part.verdict in ("inconclusive", same.verdict)
    is_whole = short.complete and short.inquiry.trace.fits == whole.inquiry.trace.fits
    if not is_whole:
        assert short.verdict != "none-found" and ReviewResult.of(short).publish["rows"] != "nothing-found"
    assert (whole.verdict == "none-found") == name.startswith("correct")


@pytest.mark.parametrize(("scale", "pair", "wrong"), [(1, "paper", "none-found"), (2, "position", "overspent")])
@pytest.mark.parametrize("seed", [0, 5, *map(long_case, range(1, 5))])
def test_counts_that_are_drawn_again_while_negative(scale, pair, wrong, seed):
    """The true loss is 1.49 at scale 1, and 0.83 at scale 2 (Holohan and others, 2018)."""

    def redraws(table, rng):
        counts = table["job"].value_counts().reindex(list("abcdef"), fill_value=0).to_numpy()
        noisy = counts + rng.laplace(0, scale, 6)
        while (negative := noisy < 0).any():
            noisy[negative] = counts[negative] + rng.laplace(0, scale, negative.sum())
        return pd.DataFrame({"job": rng.choice(6, 20, p=noisy / noisy.sum())}), noisy

    schema = {"job": {"labels": list("abcdef")}}
    result = audit_core.trace(synthesizer=redraws, schema=schema, pair=pair, delta=0, runs=0, jobs=1, seed=seed)
    assert result.verdict != wrong and "tracer failed" not in result.summary


def test_a_noisy_value_less_its_true_value_by_chance_is_no_use_of_the_noise():
    def fit(table, rng):
        sums = len(table) + rng.laplace(0, 1e4, 3)  # so wide that taking the count off again is mostly exact
        above = np.concatenate([np.clip(sums - count, 0, 9) for count in (24, 25)])
        return pd.DataFrame({"above": above}), len(table) + rng.laplace(0, 6, 3)

    result = audit_core.trace(synthesizer=fit, schema=SCHEMA, pair="ordinary", delta=0, runs=0, jobs=1)
    assert result.verdict == "none-found" and result.fits < 20  # so no Rule had to read it otherwise
