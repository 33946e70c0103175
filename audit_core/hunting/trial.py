"""A Trial: one pair of tables, and a sequential test on each channel of its releases."""

from dataclasses import dataclass, field
from functools import cached_property, partial

from audit_core.attacks.online import OnlineAttack, enriched
from audit_core.bounds.sequential import SequentialTest, pairs_for_total_leak
from audit_core.game.play import Play
from audit_core.hunting.aspects import CHANNELS, FLOAT_BITS, MEASUREMENTS, ROWS, channel_of
from audit_core.privacy.claims import Claim
from audit_core.tables.pair import Pair
from audit_core.threads import one_thread

_LEAST_PROMISE = 1.5
_MOST_FOR_BREADTH = 100  # pairs
_QUICK_GROWTH = 0.8  # simulated runs cost less than choosing bets on them does
_PROMISE_AT_LAST = 12.0  # what a leak must gain over all the runs that a pair may have, to be caught in them


def _is_in(channel: str, name: str) -> bool:
    return channel_of(name) == channel


@dataclass(eq=False, kw_only=True)
class Trial:
    kind: str
    play: Play
    claim: Claim
    level: float
    weight: float  # its share of the runs, beside other trials that look no more promising
    first_of_kind: bool
    usual_pairs: int
    most_pairs: int
    probe: bool
    attacks: dict[str, OnlineAttack] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        growth = _QUICK_GROWTH if self.play.game.scenario.subject.is_quick_to_start else SequentialTest.growth
        self.attacks = {
            channel: OnlineAttack(
                SequentialTest(self.claim, self.level * share, growth),
                partial(_is_in, channel),
                self.play.game.seed,
                learns=channel in (ROWS, MEASUREMENTS, FLOAT_BITS),
            )
            for channel, share in CHANNELS.items()
            if self.probe or channel != FLOAT_BITS
        }

    @cached_property
    def least_pairs(self) -> int:
        """What it gets before any trial gets more: enough to catch a total leak, unless the claim is too loose."""
        needed = pairs_for_total_leak(self.claim, self.attacks[ROWS].test.level)
        return needed if self.first_of_kind and needed <= _MOST_FOR_BREADTH else 0

    @property
    def pair(self) -> Pair:
        return self.play.game.scenario.pair

    @property
    def pairs(self) -> int:
        return self.play.done // 2

    def catch_up(self, channels: list[str]) -> None:
        for seen in {self.attacks[channel].test.pairs for channel in channels}:
            if new := self.play.next_runs(2 * seen):
                runs = enriched(new, self.play.game.scenario, probe=self.probe)
                with one_thread():
                    for attack in [each for each in map(self.attacks.__getitem__, channels) if each.test.pairs == seen]:
                        attack.feed(runs)

    def is_hot(self, channel: str) -> bool:
        """Whether a verdict looks near. A stake that luck has raised stays up, so hindsight must agree."""
        test = self.attacks[channel].test
        return test.separated or (test.log_stake > test.line / 4 and self.is_promising(channel))

    def is_promising(self, channel: str) -> bool:
        test = self.attacks[channel].test
        return test.separated or test.promise > _LEAST_PROMISE + _PROMISE_AT_LAST * test.pairs / self.most_pairs
