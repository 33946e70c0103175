"""Poisson sampling on tensors. A step costs less if it sees the target only through one batch, which may lack it.

The recorded fit has the target in every batch. Two replays each leave it out of half of them, and so show which steps
see it through their own batch alone.
"""

import math
from bisect import bisect
from dataclasses import replace

from audit_core.tracer.accounts import Account, Move
from audit_core.tracer.case import Case
from audit_core.tracer.charges.bookings import Booking
from audit_core.tracer.ledger import RuleName, StepKind, Symptom

_FLOAT32_ERROR = 1e-3


def _distance(move: Move | None) -> float:
    if not move:
        return 0.0
    return math.hypot(*move.distances) if move.distances else math.inf


def _moves_by_index(replay: Account) -> dict[int, Move]:
    return {move.index: move for move in replay.moves}


def priced(case: Case, bookings: list[Booking]) -> list[Booking]:
    """Give each step the rate of its batch. Where that cannot be justified, the Ledger is put in doubt."""
    batches = [event for event in case.record.events if event.is_batch]
    if not batches or not bookings:
        return bookings
    # By the parity of each one's bits, which has no period: a step that also sees an earlier batch shows at any lag.
    halves = [turn.bit_count() % 2 for turn in range(len(batches))]
    replays = [
        case.replay(left_out=[batch.index for batch, own in zip(batches, halves, strict=True) if own == half])
        for half in (0, 1)
    ]
    if not all(map(case.stays_together, replays)):
        case.find(Symptom.ROW_DRAWS, case.where(batches[0]))
        return bookings
    moves, starts, sampled = list(map(_moves_by_index, replays)), [batch.index for batch in batches], []
    for booking in bookings:
        index, turn = booking.event.index, bisect(starts, booking.event.index) - 1
        if not any(index in each for each in moves):  # it reads the table itself, and pays in full
            sampled.append(booking)
            continue
        batch, half = batches[turn], halves[turn]
        when_left_out, when_in = _distance(moves[half].get(index)), _distance(moves[1 - half].get(index))
        is_through_batch = not when_in and math.isclose(when_left_out, _distance(booking.move), rel_tol=_FLOAT32_ERROR)
        if turn < 0 or booking.kind != StepKind.GAUSSIAN or batch.rate is None or not is_through_batch:
            case.find(Symptom.ROW_DRAWS, case.where(batch))
            return bookings
        charge = replace(booking.charge, batch=batch.index, rate=min(batch.rate, 1.0))
        sampled.append(replace(booking, charge=charge, rule=RuleName.SAMPLING))
    return sampled
