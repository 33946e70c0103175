"""What a hunt's runs would have caught, and why finding nothing in them may be no pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit_core.game.bounds import sequential
from audit_core.game.observe.aspects import Channel
from audit_core.game.observe.doubts import Doubt, TooFewRuns, Unread, doubt_about
from audit_core.questions.hunt.trial import Trial


@dataclass(frozen=True)
class Power:
    """What one kind of pair was given, and the least that would probably have been caught on its best-played pair."""

    kind: str
    pairs: int
    planned_pairs: int
    runs: int
    share: float | None
    mu: float | None
    is_unplayable: bool  # next to every run failed, or was empty


def power_of(kind: str, trials: Sequence[Trial], *, planned_pairs: int, has_leaked: bool) -> Power:
    """`trials` are those on this kind of pair."""
    share, mu = None, None
    if trials:
        test = max((trial.attacks[Channel.ROWS].test for trial in trials), key=lambda each: each.duels)
        share = sequential.detectable_share(test.claim, test.duels, test.level)
        mu = sequential.detectable_mu(test.claim, test.duels, test.level)
    if share is None and has_leaked:
        share = 1.0
    played = [trial.play for trial in trials if trial.duels]
    is_unplayable = bool(played) and all(doubt_about(play.runs()) for play in played)
    return Power(kind, len(played), planned_pairs, sum(play.done for play in played), share, mu, is_unplayable)


def doubt_about_hunt(trials: Sequence[Trial], powers: Sequence[Power]) -> Doubt | None:
    """Anything unread, failures on most pairs, or too few runs on a kind of pair; None if there is none of these."""
    played = [trial for trial in trials if trial.duels]
    judged = [trial for trial in played if not trial.pair.outside_domain] or played
    doubts = [doubt for trial in judged if (doubt := doubt_about(trial.play.runs()))]
    if unread := [doubt for doubt in doubts if isinstance(doubt, Unread)]:
        return unread[0]
    if 2 * len(doubts) > len(judged):
        return doubts[0]
    # No smaller release stands in for one of the published size.
    cut_short = {
        trial.pair_kind
        for trial in trials
        if trial.pair.synthetic_rows and trial.duels < min(trial.duels_to_show_a_total_leak, trial.usual_duels)
    }
    weak = tuple(
        each.kind for each in powers if (each.share is None or each.kind in cut_short) and not each.is_unplayable
    )
    return TooFewRuns(weak) if weak else None
