"""Before an accusation: is each value that was charged really used, as a value and by itself?

Correct code may compute noisy values that it drops, hold each against a threshold, or release only their sums. So the
dearest are nudged one at a time, until those that pass are over the budget by themselves.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit_core.tracing.accounts import Account, Logged
from audit_core.tracing.booking import Booking, booking_of, odds_of, spent_by
from audit_core.tracing.case import Case
from audit_core.tracing.in_host import terms
from audit_core.tracing.ledger import TOLERANCE

_TINY = 1e-4  # in units of the noise, as are the strides
_STRIDES = (4.0, 8.0, -4.0, -8.0)
_MOST_ASKED = 16  # if so many are used, the rest are taken to be
_FITS_OF_A_QUESTION = 1 + len(_STRIDES)
SAMPLE_FROM = 10  # so many draws by the same weights, or around the same value, are a sample of rows


@dataclass(frozen=True)
class _Value:
    """One noisy value that the target moved or, with no `at`, a whole step."""

    booking: Booking
    at: int | None  # among those of its move

    @property
    def rho(self) -> float:
        move = self.booking.move
        return self.booking.charge.rho if self.at is None else (move.distances[self.at] / move.scales[self.at]) ** 2 / 2


def unused_step(case: Case, bookings: Sequence[Booking]) -> Logged | None:
    """A step with a value that may cost less than its charge, unless the other values are over the budget anyway."""
    values = [_Value(each, at) for each in bookings for at in range(len(each.move.places)) or [None]]
    # Among equals in no pattern, since the dropped ones may lie in one.
    values = [values[at] for at in np.random.default_rng(0).permutation(len(values))]
    used, doubted = list[_Value](), list[_Value]()
    for value in sorted(values, key=lambda each: -float(f"{each.rho:.6g}"))[:_MOST_ASKED]:
        if not case.may_ask(_FITS_OF_A_QUESTION):
            break
        if not _is_used(case, value, bookings, is_first=not used):
            doubted.append(value)
            continue
        used.append(value)
        if spent_by(_rebooked(used), case.claim) > 1 + TOLERANCE:
            return None
    return doubted[0].booking.event if doubted else None


def _rebooked(values: Sequence[_Value]) -> list[Booking]:
    whole = [value.booking for value in values if value.at is None]
    parts: dict[int, list[_Value]] = defaultdict(list)
    for value in values:
        if value.at is not None:
            parts[value.booking.event.index].append(value)
    for own in parts.values():
        booking, chosen = own[0].booking, [value.at for value in own]
        distances, scales = (np.array(each)[chosen].tolist() for each in (booking.move.distances, booking.move.scales))
        whole.append(booking_of(booking.event, replace(booking.move, distances=distances, scales=scales)))
    return whole


def _is_used(case: Case, value: _Value, bookings: Sequence[Booking], *, is_first: bool) -> bool:
    event, move = value.booking.event, value.booking.move
    if event.kind != terms.ADDITION:
        return _is_heeded(case, value.booking)
    if value.at is None:  # a gradient has too many numbers to ask about
        return True
    place = move.places[value.at]
    answer = _as_a_value(case, event, place)
    if not answer:
        return False
    return not is_first or not _is_only_summed(case, value, bookings, *answer)


def _is_heeded(case: Case, booking: Booking) -> bool:
    """Whether anything follows from a choice's outcome. One of two different outcomes is not the recorded one."""
    if booking.move.covers:  # the greatest of some noisy values cannot be steered
        return True
    first, second = odds_of(booking.move)[0]
    with np.errstate(invalid="ignore"):
        ratios = np.nan_to_num(first - second)
    for outcome in (int(ratios.argmax()), int(ratios.argmin())):
        replay = case.replay(steered={booking.event.index: outcome})
        if replay.escapes or not case.is_unchanged(replay):
            return True
    return False


def is_felt(case: Case, replay: Account) -> bool:
    """Whether a nudge reached the release, the path or the odds of a later choice."""
    if replay.escapes or any(parting.kind != terms.MIXING for parting in case.partings(replay)):
        return True
    for move in replay.moves:
        event = case.record.events[move.index]
        is_choice = event.kind != terms.ADDITION and (event.kind != terms.COIN or event.family == terms.UNIFORM)
        if is_choice and not move.covers:
            return True
    return False


def _as_a_value(case: Case, event: Logged, place: int) -> tuple[float, Account] | None:
    """A nudge that the fit feels, if this value can give it three outcomes or more. A threshold gives only two."""
    tiny = case.replay(nudged_value=(event.index, place, _TINY))
    if is_felt(case, tiny) or sum(len(move.distances) for move in tiny.moves) >= SAMPLE_FROM:
        return _TINY, tiny
    felt: list[tuple[float, Account]] = []
    for stride in _STRIDES:
        replay = case.replay(nudged_value=(event.index, place, stride))
        if not is_felt(case, replay):
            continue
        if any(_end_otherwise(case, replay, earlier) for _, earlier in felt):
            return felt[0]
        felt.append((stride, replay))
    return None


def _end_otherwise(case: Case, first: Account, second: Account) -> bool:
    assert first.echo and second.echo
    if first.echo.growth != second.echo.growth:
        return True
    # Once a fit has left the recorded path, its later draws are not held, and may differ by themselves.
    has_left = any(parting.how == terms.BRANCH for each in (first, second) for parting in case.partings(each))
    return not has_left and not np.allclose(first.echo.change, second.echo.change, rtol=1e-9, atol=0)


def _is_only_summed(case: Case, value: _Value, bookings: Sequence[Booking], size: float, own: Account) -> bool:
    """Whether a neighbouring value has just the same effect, so that its noise hides the target too."""
    assert value.at is not None and own.echo
    event, move = value.booking.event, value.booking.move
    # A value that the target moves in the same way adds as much to their sum as it hides.
    moved_alike = {
        (each.event.index, place)
        for each in bookings
        for place, is_up in zip(each.move.places, each.move.are_up, strict=True)
        if is_up == move.are_up[value.at]
    }
    change = np.array(own.echo.change)
    for index, place in _neighbours(case, event, move.places[value.at]):
        if (index, place) in moved_alike or not change.any() or not case.may_ask(1):
            continue
        echo = case.replay(nudged_value=(index, place, size)).echo
        assert echo
        other = np.array(echo.change)
        if change @ other > (1 - 1e-6) * np.linalg.norm(change) * np.linalg.norm(other):
            return True
    return False


def _neighbours(case: Case, event: Logged, place: int) -> Iterator[tuple[int, int]]:
    """The next value each way along each axis, and the same place in the like steps just before and after."""
    position = np.unravel_index(place, event.shape)
    for axis, length in enumerate(event.shape):
        for step in (1, -1):
            if 0 <= position[axis] + step < length:
                yield event.index, place + step * math.prod(event.shape[axis + 1 :])
    alike = [
        each.index
        for each in case.record.events
        if each.kind == terms.ADDITION and not each.is_bare and each.shape == event.shape
    ]
    turn = alike.index(event.index)
    for index in (*alike[max(turn - 1, 0) : turn], *alike[turn + 1 : turn + 2]):
        yield index, place
