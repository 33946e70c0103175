"""Which trial of a hunt is played next, and how far. This changes how soon a leak is found, but no false alarm."""

from collections.abc import Sequence
from typing import NamedTuple

from audit_core.game.observe.aspects import Channel
from audit_core.questions.hunt.decisions import Decisions
from audit_core.questions.hunt.false_alarms import DEEP
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.trial import Trial
from audit_core.subjects.leaks import LeakKind

# All in duels.
_FIRST_LOOK = 6
_FOR_ROWS = 36  # for asking whether the rows show a leak that was found in the model
_FOR_A_REFUSAL = 100
_DOUBLED_UP_TO = 400
_LONGEST_BEFORE_OTHERS = 30

_HEAD_START = 8  # a promising trial gets this many times its share of the runs


class _Urgency(NamedTuple):
    """Lowest first."""

    is_cold: bool  # no verdict looks near
    served: float


def next_turn(
    trials: Sequence[Trial], decisions: Decisions, only_kind: str, *, briefly: bool
) -> tuple[Trial, int] | None:
    """The trial to play and the duels to bring it to, or None once all have had enough.

    `briefly`, a trial on which no verdict looks near gets only the duels that would show a total leak. The strongest
    pair goes first even then, and gets as many duels as all the others together.
    """
    urgencies, strongest = {}, next((trial for trial in trials if trial.pair_kind == DEEP), None)
    all_duels = sum(trial.duels for trial in trials)
    for trial in trials:
        urgency = _urgency(trial, decisions.open_channels(trial), decisions.findings, only_kind)
        has_had_a_look = trial.duels >= max(_FIRST_LOOK, trial.least_duels)
        if not urgency:
            continue
        if trial is strongest and urgency.is_cold and 2 * trial.duels <= all_duels:
            urgencies[trial] = _Urgency(True, -1)
        elif not (briefly and urgency.is_cold and has_had_a_look):
            urgencies[trial] = urgency
    if not urgencies:
        return None
    trial = min(urgencies, key=lambda each: (urgencies[each], each.duels))
    # A verdict that has looked near for long must not starve the pairs that have had no look at all.
    unseen = [each for each in urgencies if each.first_of_kind and not each.duels]
    if unseen and trial.duels >= _LONGEST_BEFORE_OTHERS:
        trial = unseen[0]
    return trial, _duels_wanted(trial, is_cold=urgencies[trial].is_cold)


def _eager_channels(trial: Trial, channels: list[Channel], found: Sequence[Proof]) -> list[Channel]:
    """Too little noise makes every pair look promising. After that finding, only another kind of leak is."""
    if not any(each.kind == LeakKind.TOO_LITTLE_NOISE and not each.trial.pair.outside_domain for each in found):
        return channels
    tests = {channel: trial.attacks[channel].test for channel in channels}
    return [
        channel for channel, test in tests.items() if channel == Channel.FLOAT_BITS or test.one_sided or test.separated
    ]


def _answers(finding: Proof, trial: Trial, only_kind: str) -> bool:
    """With one kind of pair asked for, the hunt is over once that kind has shown its leak, or its refusal."""
    if not finding.breaks_claim:
        return bool(only_kind) and finding.trial.pair_kind == trial.pair_kind and trial.duels >= _FOR_A_REFUSAL
    if finding.channel in (Channel.FILES, Channel.FLOAT_BITS) and only_kind != DEEP:
        return False
    return finding.trial is trial or bool(only_kind)


def _urgency(trial: Trial, channels: list[Channel], findings: Sequence[Proof], only_kind: str) -> _Urgency | None:
    """None for a trial that has had enough. `channels` are those that no finding accounts for."""
    found = [each for each in findings if each.breaks_claim]
    is_empty = found and trial.duels and not any(trial.attacks[channel].names for channel in channels)
    if trial.duels >= trial.most_duels or not channels or is_empty:
        return None
    shown_in_model = any(each.trial is trial and each.may_show_in_rows for each in found)
    if shown_in_model and Channel.ROWS in channels and trial.duels < _FOR_ROWS:
        return _Urgency(False, 0)
    eager = _eager_channels(trial, channels, found)
    promising = any(map(trial.is_promising, eager))
    is_answered = any(_answers(finding, trial, only_kind) for finding in findings)
    if not promising and (is_answered or trial.duels >= trial.usual_duels):
        return None
    # Breadth before depth: where time is short, no kind of pair is left unable to show even a total leak.
    served = 0 if trial.duels < trial.least_duels else trial.duels / trial.weight
    return _Urgency(not any(map(trial.is_hot, eager)), served / (_HEAD_START if promising else 1))


def _duels_wanted(trial: Trial, *, is_cold: bool) -> int:
    """Small steps near a verdict, so that few runs are played beyond it."""
    stops = [trial.usual_duels, trial.most_duels]
    if is_cold:
        more = trial.duels if trial.duels < _DOUBLED_UP_TO else trial.duels // 3
        stops.append(trial.least_duels)
    else:
        more = max(3, trial.duels // 8)
    return max(_FIRST_LOOK, min(trial.duels + more, *(stop for stop in stops if stop > trial.duels)))
