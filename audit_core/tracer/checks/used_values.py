"""Before an accusation: is each value that was charged really used, as a value and by itself?

Correct code may compute noisy values that it drops, holds against a threshold, releases only in sums, or corrects in a
later step. So they are nudged one at a time, the dearest first, until those that pass are over the budget alone.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import Claim
from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import WITH, Case
from audit_core.tracer.charges import composition
from audit_core.tracer.charges.bookings import Booking, Witness, booking_of, odds_of, spent_by
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE
from audit_core.tracer.rules.least_shift import share_that_shows

_TINY = 1e-4  # in units of the noise, as are the strides
_STRIDES = (4.0, 8.0, -4.0, -8.0)
_MOST_IN_A_STEP = terms.EFFECT_SIZE // 2  # values. The effects of more could not be told apart
_ELSEWHERE = "other outcome"
SAMPLE_FROM = 10  # so many draws by the same weights, or around the same value, are a sample of rows


@dataclass(frozen=True)
class _Value:
    """One noisy value that the target moved or, with no `at`, a whole step."""

    booking: Booking
    at: int | None  # among those of its move
    share: float = 1.0  # of its move that counts

    @property
    def rho(self) -> float:
        move = self.booking.move
        return self.booking.charge.rho if self.at is None else (move.distances[self.at] / move.scales[self.at]) ** 2 / 2


def is_surely_over(bookings: Sequence[Booking], claim: Claim) -> bool:
    """Whether even the lower end of what they spend is over the budget."""
    is_over = spent_by(bookings, claim) > 1 + TOLERANCE
    return is_over and not composition.may_be_within([booking.charge for booking in bookings], claim)


def used_part(case: Case, bookings: Sequence[Booking]) -> tuple[list[Booking], Logged | None]:
    """The values that are over the budget by themselves; or else a step with one that may cost less than its charge."""
    values = [_Value(each, at) for each in bookings for at in _places_to_ask(each) or [None]]
    values.sort(key=lambda each: -float(f"{each.rho:.6g}"))
    questions, used, doubted, next_sum = _Questions(case, bookings), list[_Value](), list[_Value](), 1
    for asked, value in enumerate(values, 1):
        if (share := questions.share_used(value)) < 1:
            doubted.append(value)
        if share:
            used.append(replace(value, share=share))
        if asked in (next_sum, len(values)):  # adding up can take longer than a fit
            next_sum += 1 + asked // 8
            if is_surely_over(_rebooked(used), case.claim):
                return _rebooked(used), None
            if doubted and not is_surely_over(_rebooked([*used, *values[asked:]]), case.claim):
                break
    return [], (doubted or values)[0].booking.event


def _places_to_ask(booking: Booking) -> range:
    return range(len(booking.move.places) if booking.witness == Witness.TO_ASK else 0)


def _rebooked(values: Sequence[_Value]) -> list[Booking]:
    whole = [value.booking for value in values if value.at is None]
    parts: dict[int, list[_Value]] = defaultdict(list)
    for value in values:
        if value.at is not None:
            parts[value.booking.event.index].append(value)
    for own in parts.values():
        booking, chosen, shares = own[0].booking, [each.at for each in own], np.array([each.share for each in own])
        if shares.sum() == len(booking.move.places):
            whole.append(booking)
            continue
        distances, scales = (np.array(each)[chosen] for each in (booking.move.distances, booking.move.scales))
        distances = np.floor(distances * shares) if booking.move.is_whole else distances * shares
        part = booking_of(booking.event, replace(booking.move, distances=list(distances), scales=list(scales)))
        whole.append(replace(part, charge=replace(part.charge, batch=booking.charge.batch, rate=booking.charge.rate)))
    return whole


def is_felt(case: Case, replay: Account) -> bool:
    """Whether a nudge reached the release, the path or the odds of a later choice."""
    if replay.escapes or any(parting.kind != terms.MIXING for parting in case.partings(replay)):
        return True
    for move in replay.moves:
        event = case.record.events[move.index]
        is_choice = event.kind not in (terms.ADDITION, terms.COMPARISON) and (
            event.kind != terms.COIN or event.family == terms.UNIFORM
        )
        if is_choice and not move.covers:
            return True
    return False


class _Questions:
    """Each is put to the code by a replay. One nudge may answer several, so its replay is kept."""

    def __init__(self, case: Case, bookings: Sequence[Booking]) -> None:
        self._case, self._bookings = case, bookings
        self._nudged = cache(lambda index, place, size: case.replay(nudged_value=(index, place, size)))
        self._shown: dict[tuple[int, float], float] = {}
        self._moved = {
            (each.event.index, place): (distance if is_up else -distance, scale)
            for each in bookings
            for place, is_up, distance, scale in zip(
                each.move.places, each.move.are_up, each.move.distances, each.move.scales, strict=False
            )
        }

    def share_used(self, value: _Value) -> float:
        """How much of its move surely counts, from 0 to 1."""
        event = value.booking.event
        if value.booking.witness == Witness.SHOWN:
            return 1.0
        if event.kind != terms.ADDITION:
            return float(self._is_heeded(value.booking))
        if value.at is None:  # a gradient's numbers were nudged together, with their line
            return 1.0
        place = value.booking.move.places[value.at]
        size = self._felt_nudge(event, place)
        if size is None or not (share := self._share_in_sums(event, place, size)):
            return 0.0
        return share * self._share_that_lasts(event, place, size) * self._share_that_shows(value.booking, size)

    def _is_heeded(self, booking: Booking) -> bool:
        """Whether anything follows from a choice's outcome, other than drawing again by the same weights."""
        case, move = self._case, booking.move
        weights = move.odds, move.scores
        alike = {each.event.index for each in self._bookings if (each.move.odds, each.move.scores) == weights}
        first, second = odds_of(move)[0]
        with np.errstate(invalid="ignore"):
            ratios = np.nan_to_num(first - second)
        # One of two different outcomes is not the recorded one.
        for outcome in (int(ratios.argmax()), int(ratios.argmin())):
            replay = case.replay(steered={booking.event.index: move.outcome(outcome)})
            if any(parting.is_recorded and parting.position in alike for parting in replay.partings):
                return False
            if replay.escapes or not case.is_unchanged(replay):
                return True
        return False

    def _felt_nudge(self, event: Logged, place: int) -> float | None:
        """One that the fit feels, if this value can give it three outcomes or more. A threshold gives only two."""
        case, tiny = self._case, self._nudged(event.index, place, _TINY)
        if is_felt(case, tiny) or sum(len(move.distances) for move in tiny.moves) >= SAMPLE_FROM:
            return _TINY
        felt: dict[float, Account] = {}
        for stride in _STRIDES:
            replay = self._nudged(event.index, place, stride)
            if not is_felt(case, replay) or self._loses_a_step(replay):
                continue
            if any(_end_otherwise(case, replay, earlier) for earlier in felt.values()):
                return next(iter(felt))
            felt[stride] = replay
        return None

    def _loses_a_step(self, replay: Account) -> bool:
        """A value that is kept only in place of a later one, as when it is drawn again, cannot count beside that."""
        charged = {each.event.index for each in self._bookings}
        return any(parting.position in charged for parting in self._case.partings(replay))

    def _change(self, index: int, place: int, size: float) -> Floats:
        echo = self._nudged(index, place, size).echo
        assert echo
        return np.array(echo.change)

    def _share_in_sums(self, event: Logged, place: int, size: float) -> float:
        """A neighbouring value may have a like effect, or just the opposite one, so that its noise hides too.

        If it is moved as far, to the same effect, it adds as much to their sum as it hides. That holds for Gaussian
        noise, and for any noise under pure ε. Otherwise each counts with the lesser move, and less for unlike weights.
        """
        change, share = self._change(event.index, place, size), 1.0
        move, scale = self._moved[event.index, place]
        adds_up = event.family == terms.GAUSSIAN or not self._case.claim.delta
        for neighbour in _neighbours(self._case, event, place) if change.any() else ():
            other = self._change(*neighbour, size)
            weight = float(change @ other / (change @ change))
            is_opposite = np.allclose(change, -other, atol=1e-6 * abs(change).max())
            if not is_opposite and change @ other <= (1 - 1e-6) * np.linalg.norm(change) * np.linalg.norm(other):
                continue
            its_move, its_scale = self._moved.get(neighbour, (0.0, scale))
            if not adds_up or not math.isclose(scale, its_scale, rel_tol=1e-5):
                return 0.0
            weight, ratio = abs(weight), min(max(math.copysign(1, weight) * its_move / move, 0), 1)
            if event.family == terms.GAUSSIAN:
                share = min(share, ratio * (1 + weight) / math.sqrt(2 * (1 + weight**2)))
            else:
                share = min(share, ratio * (1 + weight) / (2 * max(weight, 1)))
        return 1.0 if share > 1 - 1e-5 else share

    def _share_that_shows(self, booking: Booking, size: float) -> float:
        """Of the whole step's move. The code may use only a projection of its values, as when it centres them."""
        event, move = booking.event, booking.move
        if event.size > _MOST_IN_A_STEP:
            return 0.0
        if (event.index, size) not in self._shown:
            shift = np.zeros(event.size)
            shift[list(move.places)] = np.where(move.are_up, 1, -1) * np.divide(move.distances, move.scales)
            norm = 1 if event.family == terms.LAPLACE and self._case.claim.kind == "approx" else 2
            # Where only a stride is felt, the release is rounded, and so are the effects.
            share_of = partial(share_that_shows, move=shift, norm=norm, precision=1e-3 if size == _TINY else 0.05)
            effects = np.column_stack([self._change(event.index, place, size) for place in range(event.size)])
            if effects.any() and share_of(effects) < 1 - TOLERANCE:
                effects = np.vstack([effects, self._effects_elsewhere(event, size)])
            share = share_of(effects) if effects.any() else 1.0
            self._shown[event.index, size] = 1.0 if share > 1 - TOLERANCE else share
        return self._shown[event.index, size]

    def _effects_elsewhere(self, event: Logged, size: float) -> Floats:
        """From another outcome of the step. What only one outcome hides, as in dividing by their sum, is no saving."""
        self._case.replay(keep=_ELSEWHERE, nudge=terms.SCATTERED, nudged_sites=[event.site])
        fit = partial(self._case.fit, WITH, against=_ELSEWHERE)
        echoes = [fit(nudged_value=(event.index, place, size)).echo for place in range(event.size)]
        return np.column_stack([echo.change for echo in echoes if echo])

    def _share_that_lasts(self, event: Logged, place: int, size: float) -> float:
        """Later noisy steps that read a value may correct it, as in gradient descent, and then forget its noise.

        If the shares r of several values' effects last, and only their sum is released, that costs at least as much
        as each value alone would with r times its move.
        """
        held = self._nudged(event.index, place, size)
        if not any(move.distances for move in held.moves):
            return 1.0
        followed = self._case.replay(nudged_value=(event.index, place, size), holds_noise=True)
        assert held.echo and followed.echo
        if not is_felt(self._case, followed):
            return 0.0
        share = followed.echo.length / held.echo.length if held.echo.length else 1.0
        return 1.0 if share > 1 - 1e-6 else share


def _end_otherwise(case: Case, first: Account, second: Account) -> bool:
    assert first.echo and second.echo
    if first.echo.growth != second.echo.growth:
        return True
    # Once a fit has left the recorded path, its later draws are not held, and may differ by themselves.
    has_left = any(parting.how == terms.BRANCH for each in (first, second) for parting in case.partings(each))
    return not has_left and not np.allclose(first.echo.change, second.echo.change, rtol=1e-9, atol=0)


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
