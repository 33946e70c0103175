"""A Proof: what a hunt has found, and which of its findings are one and the same leak."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from audit_core.game.observe.aspects import Aspect, Channel
from audit_core.questions.hunt.events import FeatureEvent
from audit_core.questions.hunt.false_alarms import DEEP
from audit_core.questions.hunt.trial import Trial
from audit_core.subjects.leaks import LeakKind
from audit_core.tables.battery import STEPPED_KINDS, TRAITS
from audit_core.tables.pair import Pair
from audit_core.tracer import ledger

WHEREVER = (LeakKind.REPEATED_OUTPUT, LeakKind.ROW_COUNT)  # these show on any pair, in any channel
# These say nothing about what is special in the pair on which they showed.
UNSPECIFIC = (LeakKind.SAVED_VALUES, LeakKind.FLOAT_BITS, LeakKind.TOO_LITTLE_NOISE)


@dataclass(frozen=True)
class OnStock:
    """What the untouched library showed of a finding's event."""

    confirmed: bool = False
    count_out: int = 0
    count_in: int = 0
    runs_each: int = 0
    out_of_time: bool = False


@dataclass(eq=False, kw_only=True)
class Proof:
    """A test that has decided, with the plainest event that shows its leak."""

    trial: Trial = field(repr=False)
    channel: Channel
    aspect: Aspect
    kind: LeakKind
    event: FeatureEvent
    count_out: int
    count_in: int
    runs_each: int
    mu_at_least: float
    epsilon_at_least: float
    found_after: int  # runs of the whole hunt
    breaks_claim: bool  # a generator that refuses a record outside its domain has promised nothing about that record
    needs_other_size: bool
    echoes_size: bool = False  # low-order bits that tell no more than the size of their number does
    smallest: tuple[Pair, FeatureEvent] | None = None
    on_stock: OnStock | None = None
    traced: ledger.Finding | None = None  # what a trace of the same pair saw of it, with its line

    @property
    def visible_in(self) -> Channel:
        """What must be published for it to matter."""
        return Channel.MEASUREMENTS if self.channel == Channel.FLOAT_BITS else self.channel

    @property
    def may_show_in_rows(self) -> bool:
        """Whether it is worth asking if the synthetic rows show this leak too."""
        is_beneath_rows = self.channel in (Channel.MODEL, Channel.MEASUREMENTS)
        return self.breaks_claim and is_beneath_rows and self.kind != LeakKind.TOO_LITTLE_NOISE

    def explains(self, trial: Trial, channel: Channel, kind: LeakKind | None = None) -> bool:
        """Whether a leak there, of that kind if it is known yet, would be taken for this one again."""
        same_pair = trial is self.trial
        if not self.breaks_claim:
            return trial.pair_kind == self.trial.pair_kind and (same_pair or kind == LeakKind.EXCEPTION)
        if self.kind in (LeakKind.SAVED_VALUES, LeakKind.FLOAT_BITS):
            return channel == self.channel
        if kind == LeakKind.SAVED_VALUES or (channel == Channel.FILES and not kind):
            return False
        if self.kind == LeakKind.TOO_LITTLE_NOISE:
            may_be_new = channel == Channel.FLOAT_BITS or (channel == Channel.ROWS and not kind)
            return kind == LeakKind.TOO_LITTLE_NOISE or (same_pair and not may_be_new)
        if self.kind in WHEREVER and self.trial.pair_kind not in STEPPED_KINDS:
            return True

        traits = TRAITS[self.trial.pair_kind]
        if channel == Channel.FLOAT_BITS and not same_pair and kind in (None, LeakKind.FLOAT_BITS):
            return not traits  # only a leak that needs nothing special shows in the bits of other pairs too
        return traits <= TRAITS[trial.pair_kind] and _depth(self.channel) <= _depth(channel)

    def accounts_for(self, other: "Proof") -> bool:
        """Whether the other is this leak again, or only its echo in the low-order bits."""
        if other.echoes_size and self.kind == LeakKind.TOO_LITTLE_NOISE:
            return True
        return self.explains(other.trial, other.channel, other.kind)


def _depth(channel: Channel) -> int:
    return list(Channel).index(channel)


def distinct(findings: Iterable[Proof]) -> list[Proof]:
    """One for each leak: that on the least special pair, in the most visible channel."""

    def rank(finding: Proof) -> tuple[object, ...]:
        trial, is_faint = finding.trial, finding.kind in (LeakKind.TOO_LITTLE_NOISE, LeakKind.FLOAT_BITS)
        traits = -1 if is_faint and trial.pair_kind == DEEP else len(TRAITS[trial.pair_kind])
        return is_faint, finding.echoes_size, trial.pair.outside_domain, traits, _depth(finding.channel)

    kept: list[Proof] = []
    for finding in sorted(findings, key=rank):
        if not any(other.accounts_for(finding) for other in kept):
            kept.append(finding)
    return sorted(kept, key=lambda finding: (not finding.breaks_claim, _depth(finding.channel)))
