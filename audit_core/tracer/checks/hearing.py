"""The lower end of a Ledger. Its upper end counts every noisy value as released, and correct code can cost less.

Each question is put to the code itself, by a replay, so that the answer does not depend on how it is written.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import WITHOUT, Case
from audit_core.tracer.charges.bookings import Booking, Witness, odds_of, spent_by
from audit_core.tracer.checks import used_values
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE, Symptom

_FEW_PICKS = 64  # more random whole numbers than this, from one line, may be the makings of noise
_STEERED = "steered"
_TRIES_OF_OTHER_DRAWS = 16


@dataclass
class Hearing:
    """Whether the steps that surely cost what they were charged are over the budget by themselves."""

    witness: Sequence[Booking] = ()  # those steps, if they are
    checked: Sequence[Booking] = ()  # as many of their values as were asked about, which are enough
    doubts: dict[int, Symptom] = field(default_factory=dict)  # by site, the dearest first


def at_their_least(case: Case, bookings: Sequence[Booking]) -> list[Booking]:
    """Those that may serve as a witness, each with the lower end of its charge."""
    kinds = (Witness.SHOWN,) if case.reading.is_upper_only else (Witness.SHOWN, Witness.TO_ASK)
    return [replace(each, charge=each.least or each.charge) for each in bookings if each.witness in kinds]


def hear(case: Case, bookings: Sequence[Booking]) -> Hearing:
    """Test the dearest lines first, and no more of them than the answer needs."""
    hearing, sure, by_site = Hearing(), list[Booking](), defaultdict(list)
    for booking in sorted(bookings, key=lambda each: -each.charge.rho):
        if booking.witness == Witness.NONE or (booking.witness == Witness.TO_ASK and case.reading.is_upper_only):
            hearing.doubts.setdefault(booking.event.site, Symptom.DOUBTFUL_STEP)
    bookings = at_their_least(case, bookings)
    for booking in bookings:
        by_site[booking.event.site].append(booking)
    for site, own in sorted(by_site.items(), key=lambda item: -sum(each.charge.rho for each in item[1])):
        is_noise = own[0].event.kind == terms.ADDITION
        own, shown = ([each for each in own if each.witness == kind] for kind in (Witness.TO_ASK, Witness.SHOWN))
        sure += shown
        if not own or (is_noise and case.record.stacks[site] in case.learnt.sure):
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
    if not hearing.doubts:  # the two ends lie on either side of the budget
        hearing.doubts[max(bookings, key=lambda each: each.charge.rho).event.site] = Symptom.DOUBTFUL_STEP
    return hearing


def _last_doubt(case: Case, sure: Sequence[Booking], hearing: Hearing) -> Hearing:
    """These lines are over the budget, and each has passed as a whole."""
    if not used_values.is_surely_over(sure, case.claim):
        return Hearing(doubts={sure[0].event.site: Symptom.DOUBTFUL_STEP})
    if loose := _other_draws(case, sure):
        sure = _unchanged_by(case, loose, sure)
        if not used_values.is_surely_over(sure, case.claim):
            return Hearing(doubts={loose[0].site: Symptom.UNFOLLOWED_NOISE})
    if {case.where(each.event) for each in sure} <= case.learnt.sure:
        return Hearing(witness=sure, doubts=hearing.doubts)
    used, unused = used_values.used_part(case, sure)
    if unused:
        return Hearing(doubts={unused.site: Symptom.DOUBTFUL_STEP})
    return Hearing(witness=sure, checked=used, doubts=hearing.doubts)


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
    steered = {dearest.event.index: dearest.move.outcome(outcome)}
    case.replay(keep=_STEERED, steered=steered, held_until=dearest.event.index)
    neighbour = case.fit(WITHOUT, against=_STEERED, steered=steered)
    return None if case.stays_together(neighbour) else Symptom.DOUBTFUL_STEP


def _other_draws(case: Case, sure: Sequence[Booking]) -> list[Logged]:
    """The earlier draws that were not charged, and may be secret. They may be noise that was not followed."""
    steps = {booking.event.index for booking in sure}
    events = case.record.events[: max(steps)]
    adding = (terms.ADDITION, terms.MAXIMUM, terms.POINT, terms.COMPARISON)
    used = {
        index for event in case.record.events if event.kind in adding and not event.is_bare for index in event.draws
    }
    used |= {index for booking in sure for index in booking.event.draws} | steps
    roles, picks = case.reading.roles, Counter[int]()
    # Rows that were lined up wrongly move a step too, and then it changes with their draws.
    for_rows = {site for site, role in roles.items() if role in (terms.ROWS, terms.WITHIN_ROW)}
    for event in events:
        picks[event.site] += 1 if event.is_shuffle else event.size
    loose = [
        event
        for event in events
        if event.index not in used
        and (event.kind in (terms.DRAW, terms.CHOICE, terms.COIN) or event.is_bare)
        and (event.site in for_rows or not (event.is_pick and picks[event.site] <= _FEW_PICKS))
    ]
    public = {event.site for event in loose if roles.get(event.site) == terms.PUBLIC or event.is_pick}
    # A proof must hold for any draws of the other rows, and for any draw that is released.
    known = {site for site in public - for_rows if _is_released(case, site)}
    known |= for_rows if case.reading.sampling or case.reading.is_local else set()
    return [event for event in loose if event.site not in known]


def _is_released(case: Case, site: int) -> bool:
    """Whether the release changes with these draws while every step is held."""
    replay = case.replay(redrawn=[event.index for event in case.at_sites([site])], seed=[*case.fitter.seed, 11])
    steps = {event.index for event in case.record.events if event.kind == terms.ADDITION and not event.is_bare}
    return bool(case.escapes(replay)) and steps.isdisjoint(parting.position for parting in replay.partings)


def _unchanged_by(case: Case, draws: Sequence[Logged], bookings: Sequence[Booking]) -> list[Booking]:
    """Those whose steps get the same input when these draws come out anew.

    A draw that leaves one input as it was by chance would pass for harmless. So more tries are made if any changes,
    and for draws for each row.
    """
    steps, changed = {booking.event.index for booking in bookings}, set[float]()
    for turn in range(_TRIES_OF_OTHER_DRAWS):
        replay = case.replay(redrawn=[event.index for event in draws], seed=[*case.fitter.seed, *[9] * turn])
        changed |= {move.index for move in replay.moves} | {parting.position for parting in case.partings(replay)}
        if steps <= changed or not (changed & steps or case.reading.own_places):
            break
    return [booking for booking in bookings if booking.event.index not in changed]
