"""Is there a cheaper reading? A Ledger counts every noisy value as released, and correct code can cost less.

Each question is put to the code itself, by a replay, so that the answer does not depend on how it is written.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import WITHOUT, Case
from audit_core.tracer.charges.bookings import Booking, booking_of, odds_of, spent_by
from audit_core.tracer.checks import batches, used_values
from audit_core.tracer.checks.randomness import changes_before
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE, Symptom

_FEW_PICKS = 64  # more random whole numbers than this, from one line, may be the makings of noise
_STEERED = "steered"


def moved_steps(case: Case, neighbour: Account) -> list[Booking]:
    """Each with its plain charge. Once the fits have parted, their steps are no longer the same ones."""
    parted_at = min((parting.position for parting in case.partings(neighbour)), default=math.inf)
    moves = [move for move in neighbour.moves if move.index < parted_at and not move.covers]
    return [booking_of(case.record.events[move.index], move) for move in moves]


def bookings_of(case: Case, neighbour: Account) -> list[Booking]:
    """The same, with credit for sampling and for noisy values of which only the greatest is used."""
    bookings = batches.with_sampling(case, moved_steps(case, neighbour))
    return _with_noisy_maxima(case, neighbour, bookings) if case.is_settled else bookings


def _with_noisy_maxima(case: Case, neighbour: Account, bookings: list[Booking]) -> list[Booking]:
    """Where only the place of the greatest noisy value is used, that choice is charged in place of the values."""
    events = case.record.events
    uses = Counter(index for event in events if event.kind == terms.MAXIMUM for index in event.draws)
    by_site = defaultdict(list)
    for move in neighbour.moves:
        sites = {events[index].site for index in move.covers}
        if len(sites) == 1 and move.family == terms.LAPLACE and all(uses[index] == 1 for index in move.covers):
            by_site[sites.pop()].append(move)
    for site, moves in by_site.items():
        covered = {index for move in moves for index in move.covers}
        is_all_covered = all(each.event.index in covered for each in bookings if each.event.site == site)
        if is_all_covered and _ignores_values(case, site):
            bookings = [each for each in bookings if each.event.site != site]
            bookings += [booking_of(events[move.index], move) for move in moves]
    return sorted(bookings, key=lambda booking: booking.event.index)


def _ignores_values(case: Case, site: int) -> bool:
    replay = case.replay(nudge=terms.VEILED, nudged_sites=[site])
    return case.is_unchanged(replay) and not replay.escapes


@dataclass
class Hearing:
    """Whether the steps that surely cost what they were charged are over the budget by themselves."""

    witness: Sequence[Booking] = ()  # those steps, if they are
    doubts: dict[int, Symptom] = field(default_factory=dict)  # by site, the dearest first


def hear(case: Case, bookings: Sequence[Booking]) -> Hearing:
    """Test the dearest lines first, and no more of them than the answer needs."""
    by_site = defaultdict(list)
    for booking in bookings:
        by_site[booking.event.site].append(booking)
    hearing, sure = Hearing(), list[Booking]()
    for site, own in sorted(by_site.items(), key=lambda item: -sum(each.charge.rho for each in item[1])):
        is_noise = own[0].event.kind == terms.ADDITION
        if is_noise and case.record.stacks[site] in case.learnt.sure:
            doubt = None
        else:
            doubt = _doubt_about_noise(case, site) if is_noise else _doubt_about_choices(case, own)
        if doubt:
            hearing.doubts[site] = doubt
        else:
            sure += own
        if spent_by(sure, case.claim) > 1 + TOLERANCE:
            return _last_doubt(case, sure, hearing)
        if spent_by([each for each in bookings if each.event.site not in hearing.doubts], case.claim) <= 1 + TOLERANCE:
            break
    return hearing


def _last_doubt(case: Case, sure: Sequence[Booking], hearing: Hearing) -> Hearing:
    """These lines are over the budget, and each has passed as a whole."""
    if not used_values.is_surely_over(sure, case.claim):
        return Hearing(doubts={sure[0].event.site: Symptom.DOUBTFUL_STEP})
    if loose := _other_noise(case, sure):
        return Hearing(doubts={loose.site: Symptom.UNFOLLOWED_NOISE})
    is_known = {case.where(each.event) for each in sure} <= case.learnt.sure
    if not is_known and (unused := used_values.unused_step(case, sure)):
        return Hearing(doubts={unused.site: Symptom.DOUBTFUL_STEP})
    return Hearing(witness=sure, doubts=hearing.doubts)


def _doubt_about_noise(case: Case, site: int) -> Symptom | None:
    """None if the noisy values themselves are used, not just their order, their sum or their side of a threshold."""
    events = [event for event in case.at_sites([site]) if event.kind == terms.ADDITION]

    def shows(nudge: str) -> bool:
        return _is_felt(case, events, case.replay(nudge=nudge, nudged_sites=[site]))

    is_compared = any(event.is_compared for event in events)
    if any(event.is_raced for event in events):
        return Symptom.DOUBTFUL_STEP
    if shows(terms.TINY):
        # The gaps between the greatest values can be released for nothing, and those ignore a common shift.
        is_sure = not is_compared or shows(terms.TINY_COMMON)
    else:  # a small change is also lost in rounding, which only the finer questions tell from a threshold
        is_sure = not is_compared and shows(terms.LARGE) and shows(terms.COMMON)
    return None if is_sure else Symptom.DOUBTFUL_STEP


def _is_felt(case: Case, nudged: Sequence[Logged], replay: Account) -> bool:
    # Values that only get more noise are better hidden. If many values are drawn around each, they are not.
    noisier = sum(len(move.distances) for move in replay.moves)
    return used_values.is_felt(case, replay) or noisier > 2 * sum(event.size for event in nudged)


def _doubt_about_choices(case: Case, bookings: Sequence[Booking]) -> Symptom | None:
    """None if the outcomes mean the same on both tables, even the one whose odds differ most."""
    if any(each.event.kind == terms.COIN for each in bookings):
        return Symptom.DOUBTFUL_STEP  # one of many coins may make up a selection, as in permute-and-flip
    draws = Counter[str]()
    for booking in bookings:
        draws[repr(booking.move.odds or booking.move.scores)] += booking.move.times
    if max(draws.values()) >= used_values.SAMPLE_FROM:
        return Symptom.SAMPLING_WEIGHTS
    dearest = max(bookings, key=lambda booking: booking.charge.epsilon)
    first, second = odds_of(dearest.move)[0]
    with np.errstate(invalid="ignore"):
        outcome = int(np.argmax(np.nan_to_num(abs(first - second))))
    steered = {dearest.event.index: outcome}
    case.replay(keep=_STEERED, steered=steered, held_until=dearest.event.index)
    neighbour = case.fitter.fit(case.pair, WITHOUT, against=_STEERED, steered=steered)
    return None if case.stays_together(neighbour) else Symptom.DOUBTFUL_STEP


def _other_noise(case: Case, sure: Sequence[Booking]) -> Logged | None:
    """A draw that was not charged, and yet changes the inputs of these steps. It may be noise that was not followed."""
    steps = {booking.event.index for booking in sure}
    events = case.record.events[: max(steps)]
    adding = (terms.ADDITION, terms.MAXIMUM)
    used = {
        index for event in case.record.events if event.kind in adding and not event.is_bare for index in event.draws
    }
    used |= {index for booking in sure for index in booking.event.draws} | steps
    picks = Counter[int]()
    for event in events:
        picks[event.site] += 1 if event.is_shuffle else event.size
    loose = [
        event
        for event in events
        if event.index not in used
        and (event.kind in (terms.DRAW, terms.CHOICE, terms.COIN) or event.is_bare)
        and not (event.is_pick and picks[event.site] <= _FEW_PICKS)
    ]
    if loose and changes_before(case, case.replay(redrawn=[event.index for event in loose]), steps):
        return loose[0]
    return None
