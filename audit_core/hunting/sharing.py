"""Which trial of a hunt is played next, and how far. This changes how soon a leak is found, but no false alarm."""

from collections.abc import Sequence
from typing import NamedTuple

from audit_core.hunting.aspects import FILES, FLOAT_BITS, NOISE, ROWS
from audit_core.hunting.findings import Finding
from audit_core.hunting.trial import Trial

FIRST_LOOK = 6  # pairs of runs
DEEP = "paper"  # the worst case for noisy counts, where faint leaks are sought
_PAIRS_FOR_ROWS = 36  # for asking whether the rows show a leak that was found in the model
_HEAD_START = 8


class Urgency(NamedTuple):
    """Lowest first."""

    is_cold: bool  # no verdict looks near
    served: float


def _eager_channels(trial: Trial, channels: list[str], found: Sequence[Finding]) -> list[str]:
    """Too little noise makes every pair look promising. After that finding, only another kind of leak is."""
    if not any(each.cause == NOISE and not each.trial.pair.outside_domain for each in found):
        return channels
    tests = {channel: trial.attacks[channel].test for channel in channels}
    return [channel for channel, test in tests.items() if channel == FLOAT_BITS or test.one_sided or test.separated]


def _is_answered(trial: Trial, findings: Sequence[Finding], only_kind: str) -> bool:
    """With one kind of pair asked for, the hunt is over once that kind has shown its leak, or its refusal."""
    return any(
        (each.trial is trial or only_kind) and (each.channel not in (FILES, FLOAT_BITS) or only_kind == DEEP)
        if each.breaks_claim
        else only_kind and each.trial.kind == trial.kind and trial.pairs >= 100
        for each in findings
    )


def urgency(trial: Trial, channels: list[str], findings: Sequence[Finding], only_kind: str) -> Urgency | None:
    """None for a trial that has had enough. `channels` are those that no finding accounts for."""
    found = [each for each in findings if each.breaks_claim]
    is_empty = found and trial.pairs and not any(trial.attacks[channel].names for channel in channels)
    if trial.pairs >= trial.most_pairs or not channels or is_empty:
        return None
    shown_in_model = any(each.trial is trial and each.may_show_in_rows for each in found)
    if shown_in_model and ROWS in channels and trial.pairs < _PAIRS_FOR_ROWS:
        return Urgency(False, 0)
    eager = _eager_channels(trial, channels, found)
    promising = any(map(trial.is_promising, eager))
    if not promising and (_is_answered(trial, findings, only_kind) or trial.pairs >= trial.usual_pairs):
        return None
    # Breadth before depth: where time is short, no kind of pair is left unable to show even a total leak.
    served = 0 if trial.pairs < trial.least_pairs else trial.pairs / trial.weight
    return Urgency(not any(map(trial.is_hot, eager)), served / (_HEAD_START if promising else 1))


def pairs_wanted(trial: Trial, *, is_cold: bool) -> int:
    """Small steps near a verdict, so that few runs are played beyond it."""
    more = max(3, trial.pairs // 8) if not is_cold else trial.pairs if trial.pairs < 400 else trial.pairs // 3
    stops = (trial.least_pairs * is_cold, trial.usual_pairs, trial.most_pairs)
    return max(FIRST_LOOK, min(trial.pairs + more, *(stop for stop in stops if stop > trial.pairs)))
