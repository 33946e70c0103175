"""No correct generator is accused, and no faulty one passes."""

from operator import attrgetter

import pytest

from audit_core.options.groups import SubjectOptions
from audit_core.privacy.claims import Claim
from audit_core.subjects.registry import build_subject
from audit_core.tables.battery import Battery
from audit_core.tables.schema import Schema
from audit_core.tracer.examination import Task, examine
from audit_core.tracer.ledger import Standing
from audit_core.tracer.traceable import Traceable
from tests.helpers import long_case
from tests.tracing.corpus import CORPUS, FOLDER

# Their faults lie on kinds of pair that only a whole trace tries.
NEED_A_SEARCH = {
    *("sum_not_clipped", "dearer_for_the_first_label", "flags_a_count_of_seventy"),
    *("less_noise_for_large_tables", "sometimes_shows_a_gap", "selection_not_paid_for"),
    *("resampled_until_nonnegative", "structure_from_true_data", "one_coin_for_everyone"),
}
# Their noise must be measured, or many paths listed, which `test_rules.py` covers.
SLOW = {
    *("laplace_as_signed_exponential", "laplace_by_its_inverse_and_then_a_choice", "whole_noise_in_a_column"),
    *("large_noise_rejected", "noise_capped_by_mask", "noise_clipped", "noise_redrawn_until_small"),
    *("whole_noise_on_halves", "noise_cut_towards_zero", "seed_in_the_release"),
    *("sparse_vector_that_never_stops", "svt_margin_named_threshold", "uniform_noise_and_an_argmax"),
}
name_of = attrgetter("name")


@pytest.fixture(scope="module")
def dispatcher():
    return Traceable.of(build_subject(SubjectOptions(mechanism=f"{FOLDER / 'dispatcher.py'}:dispatch")))


@pytest.mark.xdist_group("corpus")
@pytest.mark.parametrize(
    "known",
    [long_case(each) if each.name in SLOW else each for each in CORPUS if each.name not in NEED_A_SEARCH],
    ids=name_of,
)
def test_on_two_pairs(known, dispatcher):
    truth = known.truth
    claim = Claim(kind=truth.claim, epsilon=1, delta=truth.delta, relation=truth.relation)
    battery = Battery(
        Schema.of_codes({f"{known.file.stem} {known.name} {truth.delta}": 3, "B": 2, "C": 4}), truth.relation
    )
    results = [
        examine(Task(code=dispatcher, claim=claim, pair=pair, pair_kind="", seed=[0], tries_rare_paths=True))
        for pair in (*battery.paper(), *battery.ordinary())
    ]
    assert all(result.is_judged and result.failure is None for result in results)
    found = [each for result in results for each in result.findings if each.standing != Standing.NOTE]
    assert all(each.where and each.source for each in found)
    symptoms = {each.symptom for each in found}
    if truth.is_correct:
        assert "overspent" not in symptoms if truth.symptom else not symptoms
    assert truth.is_correct or truth.symptom in symptoms
    if truth.spent is not None:
        assert max(result.ledger.spent for result in results) == pytest.approx(truth.spent, abs=1e-3)


@pytest.mark.parametrize(
    "known", [each if each.name in NEED_A_SEARCH else long_case(each) for each in CORPUS], ids=name_of
)
def test_a_whole_trace(known):
    trace, truth = known.traced(), known.truth
    assert known.score(trace) != "wrong"
    if truth.symptom:
        assert truth.symptom in {finding.symptom for finding in trace.findings}
    else:
        assert trace.verdict == "none-found"
    if truth.spent is not None:
        assert trace.spent == pytest.approx(truth.spent, abs=1e-3)
