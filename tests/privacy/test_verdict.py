"""The one function that gives a verdict."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit_core.privacy import verdict
from audit_core.privacy.verdict import Evidence, Gap, Verdict, verdict_of

WHOLE_TRACE, WHOLE_HUNT = verdict.Tested(would_catch=1.001), verdict.Tested(would_catch=2.6)
outcomes = st.builds(
    verdict.Tested,
    found_fault=st.sampled_from([False, False, True]),
    gaps=st.frozensets(st.sampled_from(Gap), max_size=2),
    would_catch=st.sampled_from([None, 1.001, 2.6]),
)
evidences = st.builds(
    Evidence,
    attack=st.none() | outcomes,
    trace=st.none() | outcomes,
    must_catch=st.sampled_from([None, 1.5, 3]),
    is_stopped=st.booleans(),
    schema_is_private=st.booleans(),
)


def lacking(tested, gap):
    return replace(tested, gaps=frozenset([gap]))


@settings(max_examples=300)
@given(evidences)
def test_only_a_fault_accuses_and_only_finished_work_passes(evidence):
    parts = [part for part in (evidence.attack, evidence.trace) if part]
    found = verdict_of(evidence)
    assert (found in (Verdict.VIOLATION, Verdict.OVERSPENT)) == any(part.found_fault for part in parts)
    if found is Verdict.NONE_FOUND:
        assert parts and not evidence.is_stopped and not evidence.schema_is_private
        assert any(not part.gaps for part in parts)


@pytest.mark.parametrize("gap", Gap)
def test_any_gap_bars_a_pass_but_few_runs_beside_a_whole_trace(gap):
    assert verdict_of(Evidence(attack=lacking(WHOLE_HUNT, gap))) == "inconclusive"
    assert verdict_of(Evidence(trace=lacking(WHOLE_TRACE, gap), attack=WHOLE_HUNT)) == "inconclusive"
    beside = verdict_of(Evidence(trace=WHOLE_TRACE, attack=lacking(WHOLE_HUNT, gap)))
    assert beside == ("none-found" if gap is Gap.TOO_FEW_RUNS else "inconclusive")


@pytest.mark.parametrize("gap", Gap)
@pytest.mark.parametrize("must_catch", [None, 1.5, 3])
def test_a_hunt_stands_in_only_for_unfollowed_code_and_at_a_stated_strength(gap, must_catch):
    evidence = Evidence(trace=lacking(WHOLE_TRACE, gap), attack=WHOLE_HUNT, must_catch=must_catch)
    assert verdict_of(evidence) == ("none-found" if (gap, must_catch) == (Gap.UNFOLLOWED, 3) else "inconclusive")


def test_a_whole_trace_passes_unless_more_was_asked_of_it():
    assert verdict_of(Evidence(trace=WHOLE_TRACE, must_catch=1.01)) == "none-found"
    for more in ({"must_catch": 1.0001}, {"is_stopped": True}, {"schema_is_private": True}):
        assert verdict_of(Evidence(trace=WHOLE_TRACE, **more)) == "inconclusive"
