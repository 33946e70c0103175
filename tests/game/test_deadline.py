"""Time limits, judged by what was played and never by a clock."""

import time

import pytest

from audit_core import audit
from audit_core.game.play import deadline
from audit_core.game.play.deadline import Deadline, OutOfTime


def test_a_fit_that_outlasts_the_deadline_is_interrupted_even_if_it_catches_exceptions():
    with pytest.raises(OutOfTime), Deadline(0, time.time() + 0.1).enforced():
        while True:
            try:
                time.sleep(0.01)
            except Exception:
                continue


def test_a_fit_that_ends_in_time_is_not_interrupted_later():
    with Deadline(0, time.time() + 0.2).enforced():
        pass
    time.sleep(0.4)
    assert Deadline().seconds_left > 1e9


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_generator_that_never_finishes_a_fit_ends_with_the_minutes(monkeypatch, jobs):
    monkeypatch.setattr(deadline, "_LEAST_GRACE_SECONDS", 1.0)
    result = audit(lambda *_: time.sleep(3600), minutes=0.02, timeout=120, jobs=jobs)
    assert (result.verdict, result.runs) == ("inconclusive", 0) and "Time allowed 0 of" in str(result)
