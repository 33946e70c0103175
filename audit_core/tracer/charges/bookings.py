"""From the moves of a replay to charges, and from those to a Ledger."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import Claim
from audit_core.tables.pair import Pair
from audit_core.tracer.accounts import Account, Logged, Move
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges import composition
from audit_core.tracer.charges.charge import Charge
from audit_core.tracer.charges.losses import ENDLESS
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import Ledger, RuleName, RunningShare, Step, StepKind, Where

_KINDS = {
    terms.CHOICE: StepKind.CHOICE,
    terms.COIN: StepKind.COIN,
    terms.POINT: StepKind.POINT,
    terms.COMPARISON: StepKind.COMPARISON,
    terms.PROMISE: StepKind.LIBRARY,
}


class Witness(Enum):
    """Whether a step may stand in an accusation."""

    TO_ASK = auto()  # if replays show that its outcome is used
    SHOWN = auto()  # its Rule has seen to that
    NONE = auto()  # its charge is only an upper end


@dataclass(frozen=True, eq=False)
class Booking:
    """One call that the target moved, or all that one Rule prices together."""

    event: Logged
    move: Move
    kind: StepKind
    charge: Charge  # at most
    rule: RuleName = RuleName.HELD
    witness: Witness = Witness.TO_ASK
    least: Charge | None = None  # if that is less


def odds_of(move: Move) -> list[tuple[Floats, Floats]]:
    """The log-probabilities of each choice that a move stands for, on both tables."""
    if move.scores:
        return [
            (
                charges.odds_of_maximum(move.family, np.array(first)),
                charges.odds_of_maximum(move.family, np.array(second)),
            )
            for first, second in move.scores
        ]
    return [(np.array(first), np.array(second)) for first, second in move.odds]


def kind_of(event: Logged) -> StepKind | None:
    """None for an event that is no step."""
    if event.kind == terms.ADDITION:
        if event.family in (terms.GAUSSIAN, terms.OWN):
            return StepKind.GAUSSIAN if event.family == terms.GAUSSIAN else StepKind.OWN
        return StepKind.GEOMETRIC if event.grid == 1 else StepKind.LAPLACE
    if event.kind == terms.MAXIMUM:
        return StepKind.CHOICE if event.family == terms.GUMBEL else StepKind.NOISY_MAX
    return _KINDS.get(event.kind)


def booking_of(event: Logged, move: Move) -> Booking:
    """Charge the move by the rule for its kind."""
    kind = kind_of(event)
    assert kind
    if move.promise:
        measure, cost, delta = move.promise
        is_bounded = cost < ENDLESS and delta < 1
        charge = (
            charges.concentrated(cost, delta)
            if measure == terms.ZCDP
            else charges.pure([min(cost, ENDLESS)], min(delta, 1))
        )
        return Booking(event, move, kind, charge if is_bounded else charges.UNBOUNDED, RuleName.MAP, Witness.NONE)
    if kind == StepKind.OWN:  # until a Rule has found its law
        return Booking(event, move, kind, charges.UNBOUNDED, witness=Witness.NONE)
    if event.kind != terms.ADDITION:
        name = RuleName.INTERVALS if kind == StepKind.POINT else RuleName.HELD
        return Booking(event, move, kind, charges.choice(odds_of(move), move.times), name)
    rule = charges.gaussian if kind == StepKind.GAUSSIAN else charges.laplace
    return Booking(event, move, kind, rule(np.array(move.distances), np.array(move.scales), is_whole=move.is_whole))


def moved_steps(record: Account, moves: Sequence[Move]) -> list[Booking]:
    """Each with its plain charge. Comparisons have none of their own."""
    moves = [move for move in moves if not move.covers and record.events[move.index].kind != terms.COMPARISON]
    return [booking_of(record.events[move.index], move) for move in moves]


def spent_by(bookings: Sequence[Booking], claim: Claim) -> float:
    """Their share of the budget together."""
    return composition.spent([booking.charge for booking in bookings], claim)


def ledger_of(
    bookings: Sequence[Booking],
    record: Account,
    *,
    claim: Claim,
    pair: Pair,
    pair_kind: str,
    is_settled: bool,
    doubtful_sites: Collection[int],
    source_of: Callable[[Where], str],
) -> Ledger:
    """A line that the target did not move is listed too, unless it only comes after all that it did move."""
    covered = {record.events[index].site for booking in bookings for index in booking.move.covers}
    booked = {booking.event.site for booking in bookings}
    last = max((booking.event.index for booking in bookings), default=-1)
    calls: dict[tuple[Where, StepKind], list[Logged]] = defaultdict(list)
    for event in record.events:
        is_listed = event.index <= last and not (event.is_bare or event.family == terms.HELD or event.site in covered)
        if (kind := kind_of(event)) and (event.site in booked or is_listed):
            calls[record.stacks[event.site], kind].append(event)
    for booking in bookings:
        calls[record.stacks[booking.event.site], booking.kind] = calls[
            record.stacks[booking.event.site], booking.kind
        ] or [booking.event]

    shares = composition.shares([booking.charge for booking in bookings], claim)
    places = {key: place for place, key in enumerate(calls)}
    steps_of = np.array([places[record.stacks[booking.event.site], booking.kind] for booking in bookings], dtype=int)
    steps = []
    for (where, kind), place in places.items():
        own = [bookings[at] for at in np.flatnonzero(steps_of == place)]
        noisy = [record.events[index] for booking in own for index in booking.move.covers] or calls[where, kind]
        scales = [event.scale for event in noisy if event.scale]
        steps.append(
            Step(
                where=where,
                source=source_of(where),
                kind=kind,
                rule=own[0].rule if own else RuleName.HELD,
                calls=len(calls[where, kind]),
                moved_calls=len(own),
                raw_scale=(min(scales), max(scales)) if scales else None,
                raw_moved=max((booking.charge.distance for booking in own), default=0.0),
                share=float(shares[steps_of == place].sum()),
                is_doubtful=any(booking.event.site in doubtful_sites for booking in own),
            )
        )
    totals = np.cumsum(shares).tolist()
    return Ledger(
        pair=pair,
        pair_kind=pair_kind,
        steps=tuple(steps),
        running_total=tuple(
            RunningShare(step=step, total=total) for step, total in zip(steps_of.tolist(), totals, strict=True)
        ),
        spent=totals[-1] if totals else 0.0,
        spent_in_rho=sum(map(_rho_of, bookings)) / claim.rho if claim.delta else math.inf,
        is_settled=is_settled,
    )


def _rho_of(booking: Booking) -> float:
    return math.inf if booking.charge.promised_delta else booking.charge.rho
