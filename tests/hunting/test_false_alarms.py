"""The shares of the false alarms, and of the bounds' confidence, add up over everything that a hunt tries."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_core.game.bounds.sequential import SequentialTest
from audit_core.game.observe.aspects import Channel
from audit_core.game.play.play import finish
from audit_core.game.play.workers import Workers
from audit_core.questions.hunt.false_alarms import level_of_bounds, share_of_false_alarms
from audit_core.tables.battery import PAIR_KINDS
from tests.helpers import simulated_hunt


@given(st.dictionaries(st.sampled_from(PAIR_KINDS), st.integers(1, 30), min_size=1))
def test_the_shares_add_up(pairs_by_kind):
    shares = [share_of_false_alarms(kind, pairs_by_kind, n) for kind, n in pairs_by_kind.items() for _ in range(n)]
    assert sum(shares) == pytest.approx(1)
    assert sum(level_of_bounds(share, channel) for share in shares for channel in Channel) == pytest.approx(0.1)


def test_each_finding_takes_the_same_share_of_the_confidence_as_of_the_false_alarms(monkeypatch):
    ratios, real = [], SequentialTest.bounds

    def recorded(test, level):
        ratios.append(level / test.level)
        return real(test, level)

    monkeypatch.setattr(SequentialTest, "bounds", recorded)
    assert finish(simulated_hunt("fixed-seed").steps(Workers(1))).findings
    assert max(ratios) == pytest.approx(0.1 / 0.001)
