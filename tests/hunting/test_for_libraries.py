"""What a hunt does for a public library, tried on simulated stand-ins."""

import itertools
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from audit_core.game.play.chunks import Game, plan
from audit_core.game.play.play import finish
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.hunt import confirmation
from audit_core.questions.hunt.answer import hunt_for
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.hunt.result import HuntResult
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.subjects.registry import library_subject
from audit_core.subjects.simulated import Simulated
from audit_core.tables.battery import Battery, usual_schema
from tests.helpers import long_case, simulated_hunt


@dataclass(frozen=True, kw_only=True)
class WithShortcut(Simulated, PublicLibrary):
    stock_fault: str
    library = algorithm = prepare = None

    def untouched(self):
        return Simulated(options=(("fault", self.stock_fault),))

    def cause_of(self, kind, pair, pair_kind):
        return None


def finding_of(fault, stock_fault, pair, confirm_seconds=0):
    subject = WithShortcut(options=(("fault", fault),), stock_fault=stock_fault)
    search = Hunt(replace(simulated_hunt(pair=pair).plan, subject=subject))
    if confirm_seconds:
        search.confirming = confirmation.ConfirmationPlan(subject.untouched(), confirm_seconds)
    record = HuntResult.of(finish(search.steps(Workers(1))), scripts=False)
    return record["findings"][0]


@pytest.mark.parametrize(("fault", "pair"), [("true-row-count", "constant"), long_case("unsplit-budget", "paper")])
def test_a_finding_is_confirmed_only_if_the_untouched_library_leaks_too(fault, pair):
    assert finding_of(fault, fault, pair, confirm_seconds=600)["on_stock"].startswith("confirmed")
    assert finding_of(fault, "none", pair, confirm_seconds=600)["on_stock"].startswith("not confirmed")


def test_a_finding_without_time_to_confirm_it_is_marked():
    assert finding_of("true-row-count", "true-row-count", "constant")["on_stock"] == "not tried"


@pytest.mark.long
def test_a_faint_finding_on_a_slow_library_is_given_up_early(monkeypatch):
    ticks = itertools.count(step=100)
    monkeypatch.setattr(confirmation, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    finding = finding_of("little-noise", "little-noise", "paper", confirm_seconds=1800)
    assert finding["on_stock"].startswith("not confirmed for lack of time") and next(ticks) < 900


def test_each_pair_of_a_confirmation_can_go_to_another_worker():
    scenario = Scenario(library_subject("dpart"), Battery(usual_schema(coded=False), "replace", True, 0).ordinary()[0])
    assert {chunk.size for chunk in plan(Game(scenario, stream=Stream.CONFIRM), 40)} == {1}
    assert max(chunk.size for chunk in plan(Game(scenario), 40)) > 1


def test_every_kind_of_pair_can_show_a_total_leak_before_any_but_the_strongest_goes_deep():
    steps = (search := simulated_hunt()).steps(Workers(1))
    while max((trial.duels for trial in next(steps).trials if trial.pair_kind != "paper"), default=0) < 50:
        pass
    steps.close()
    assert all(power.share for power in search.powers)


def test_no_table_is_smaller_than_the_subject_can_take():
    plan = hunt_for(HuntRequest(library="smartnoise:pacsynth")).plan
    sought = [family.pair_at(family.least) for families in plan.families.values() for family in families]
    assert min(len(pair.rows) for pairs in (sought, *plan.pairs.values()) for pair in pairs) == 1000
