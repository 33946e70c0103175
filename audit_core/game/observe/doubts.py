"""Why runs that show no violation may still be no pass."""

from dataclasses import dataclass

import numpy as np

from audit_core.game.observe.features import BLANK, UNREAD, feature_named
from audit_core.game.observe.runs import Runs
from audit_core.privacy.verdict import Gap

_MOST_FAILED = 0.75


@dataclass(frozen=True)
class Unread:
    """Some releases held something that could not be read, and so may hide anything."""

    count: int
    runs: int
    holding: str


@dataclass(frozen=True)
class MostlyBlank:
    """Most releases held no value."""

    count: int
    runs: int


@dataclass(frozen=True)
class MostlyFailed:
    """Most runs raised an exception."""

    count: int
    runs: int
    commonest: str  # as `Runs.errors` has it


@dataclass(frozen=True)
class NothingVisible:
    """The releases hold nothing that an attacker of this threat model sees."""

    threat: str


@dataclass(frozen=True)
class TooFewRuns:
    """On these kinds of pair, a hunt could not have caught even a total leak."""

    pair_kinds: tuple[str, ...]


@dataclass(frozen=True)
class TooWeak:
    """The runs would not have caught the multiple of the claim that was asked for."""

    must_catch: float
    runs_needed: int | None


Doubt = TooWeak | Unread | MostlyBlank | MostlyFailed | NothingVisible | TooFewRuns


def gap_of(doubt: Doubt) -> Gap:
    """What it means for a verdict."""
    match doubt:
        case Unread() | NothingVisible():
            return Gap.UNREAD
        case MostlyBlank() | MostlyFailed():
            return Gap.FAILING
        case TooFewRuns():
            return Gap.TOO_FEW_RUNS
        case TooWeak():
            return Gap.TOO_WEAK


def doubt_about(runs: Runs) -> Doubt | None:
    """Why these runs can be no pass, whatever an attack makes of them; None if they can."""
    for feature in map(feature_named, runs.names):
        if feature.kind is UNREAD and (count := int(np.nansum(runs.columns([feature.name])))):
            return Unread(count, len(runs), feature.of)
    failed, blank = int(runs.failed.sum()), int(np.nansum(runs.columns([BLANK.key])))
    if failed + blank <= _MOST_FAILED * len(runs):
        return None
    if blank > failed:
        return MostlyBlank(blank, len(runs))
    errors, counts = np.unique(runs.errors[runs.failed], return_counts=True)
    return MostlyFailed(failed, len(runs), str(errors[np.argmax(counts)]))
