"""From the moves of a replay to charges, and from those to a Ledger."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Floats
from audit_core.privacy.claims import Claim
from audit_core.tables.pair import Pair
from audit_core.tracer.accounts import Account, Logged, Move
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges import composition
from audit_core.tracer.charges.charge import Charge
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import Ledger, RunningShare, Step, StepKind, Where


@dataclass(frozen=True)
class Booking:
    """One call that the target moved."""

    event: Logged
    move: Move
    kind: StepKind
    charge: Charge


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
        if event.family == terms.GAUSSIAN:
            return StepKind.GAUSSIAN
        return StepKind.GEOMETRIC if event.grid == 1 else StepKind.LAPLACE
    if event.kind == terms.MAXIMUM:
        return StepKind.CHOICE if event.family == terms.GUMBEL else StepKind.NOISY_MAX
    return {terms.CHOICE: StepKind.CHOICE, terms.COIN: StepKind.COIN}.get(event.kind)


def booking_of(event: Logged, move: Move) -> Booking:
    """Charge the move by the rule for its kind."""
    kind = kind_of(event)
    assert kind
    if event.kind != terms.ADDITION:
        return Booking(event, move, kind, charges.choice(odds_of(move), move.times))
    rule = charges.gaussian if kind == StepKind.GAUSSIAN else charges.laplace
    return Booking(event, move, kind, rule(np.array(move.distances), np.array(move.scales), is_whole=move.is_whole))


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
        is_settled=is_settled,
    )
