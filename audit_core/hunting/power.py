"""What a hunt's runs would have caught."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit_core.bounds import sequential
from audit_core.hunting.aspects import ROWS
from audit_core.hunting.trial import Trial


@dataclass(frozen=True)
class Power:
    """What one kind of pair was given, and the least that would probably have been caught on its best-played pair."""

    kind: str
    pairs: int
    planned_pairs: int
    runs: int
    share: float | None
    mu: float | None


def power_of(kind: str, trials: Sequence[Trial], *, planned_pairs: int, has_leaked: bool) -> Power:
    test = max((trial.attacks[ROWS].test for trial in trials), key=lambda each: each.pairs, default=None)
    share, mu = (
        detectable(test.claim, test.pairs, test.level) if test else None
        for detectable in (sequential.detectable_share, sequential.detectable_mu)
    )
    played = [trial.play.done for trial in trials if trial.pairs]
    return Power(kind, len(played), planned_pairs, sum(played), 1.0 if share is None and has_leaked else share, mu)
