"""A Trial: one pair of tables, and a sequential test on each channel of its releases."""

from dataclasses import dataclass, field
from functools import cached_property, partial

from audit_core.game.attacks.online import OnlineAttack, enriched
from audit_core.game.bounds.reach import Reach
from audit_core.game.bounds.sequential import SequentialTest, duels_for_total_leak
from audit_core.game.observe.aspects import Channel
from audit_core.game.observe.features import kind_of
from audit_core.game.play.play import Play
from audit_core.privacy.claims import Claim
from audit_core.questions.hunt.false_alarms import CHANNEL_SHARES
from audit_core.tables.pair import Pair
from audit_core.threads import one_thread

_LEAST_PROMISE = 1.5
_MOST_FOR_BREADTH = 100  # duels
# A run this quick costs less than choosing bets on it does, so they are chosen anew less often.
_QUICK_RUN_SECONDS, _QUICK_GROWTH = 7e-4, 0.8
_PROMISE_AT_LAST = 12.0  # what a leak must gain over all the runs that a pair may have, to be caught in them


def _is_in(channel: Channel, name: str) -> bool:
    return kind_of(name).aspect.channel == channel


@dataclass(eq=False, kw_only=True)
class Trial:
    """Its runs are counted in duels: one run without the target, and one with it."""

    pair_kind: str
    play: Play
    claim: Claim
    share: float  # of the hunt's false alarms
    false_alarm_rate: float  # of the whole hunt
    weight: float  # its share of the runs, beside other trials that look no more promising
    first_of_kind: bool
    usual_duels: int
    most_duels: int
    probe: bool
    attacks: dict[Channel, OnlineAttack] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        is_quick = self.play.game.scenario.player.is_quicker_than(_QUICK_RUN_SECONDS)
        growth = _QUICK_GROWTH if is_quick else SequentialTest.growth
        self.attacks = {
            channel: OnlineAttack(
                SequentialTest(self.claim, self.false_alarm_rate * self.share * CHANNEL_SHARES[channel], growth),
                partial(_is_in, channel),
                self.play.game.seed,
                learns=channel in (Channel.ROWS, Channel.MEASUREMENTS, Channel.FLOAT_BITS),
            )
            for channel in Channel
            if self.probe or channel != Channel.FLOAT_BITS
        }

    @cached_property
    def least_duels(self) -> int:
        """What it gets before any trial gets more: enough to catch a total leak, unless the claim is too loose."""
        needed = self.duels_to_show_a_total_leak
        return needed if (self.first_of_kind or self.pair.synthetic_rows) and needed <= _MOST_FOR_BREADTH else 0

    @cached_property
    def duels_to_show_a_total_leak(self) -> int:
        """With fewer, finding nothing on this pair says nothing."""
        return duels_for_total_leak(self.claim, self.attacks[Channel.ROWS].test.level)

    @property
    def reach(self) -> Reach:
        """What its tests would catch. That of the rows stands for all."""
        return Reach(self.claim, self.attacks[Channel.ROWS].test.level, is_sequential=True)

    @property
    def pair(self) -> Pair:
        """Its two tables."""
        return self.play.game.scenario.pair

    @property
    def duels(self) -> int:
        """How many have been played."""
        return self.play.done // 2

    def catch_up(self, channels: list[Channel]) -> None:
        """Let the tests of these channels bet on the runs that they have not seen yet."""
        attacks = [self.attacks[channel] for channel in channels]
        for seen in {attack.test.duels for attack in attacks}:
            if new := self.play.next_runs(2 * seen):
                runs = enriched(new, self.play.game.scenario, probe=self.probe)
                with one_thread():
                    for attack in [each for each in attacks if each.test.duels == seen]:
                        attack.feed(runs)

    def seen_in(self, channel: Channel) -> list[str]:
        """The features that the releases so far have had in this part."""
        return [name for name in self.attacks[channel].names.copy() if _is_in(channel, name)]

    def is_hot(self, channel: Channel) -> bool:
        """Whether a verdict looks near. A stake that luck has raised stays up, so hindsight must agree."""
        test = self.attacks[channel].test
        return test.separated or (test.log_stake > test.line / 4 and self.is_promising(channel))

    def is_promising(self, channel: Channel) -> bool:
        """Whether the runs so far suggest a leak that would be caught within the runs that it may still have."""
        test = self.attacks[channel].test
        return test.separated or test.promise > _LEAST_PROMISE + _PROMISE_AT_LAST * test.duels / self.most_duels
