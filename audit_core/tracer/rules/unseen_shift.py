"""Noisy values that are dropped, summed or corrected later need not be held. Only what the fit goes on to use must be.

A shift of the outcomes that nothing shows is taken off the target's move. It is the same shift for every outcome, so it
lines the two fits up one to one. Linear algebra only proposes it: replays must show that no multiple of it is felt.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from audit_core.arrays import Floats
from audit_core.tracer.accounts import Account, Logged, Move, signed_moves
from audit_core.tracer.case import WITHOUT, Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Reading
from audit_core.tracer.rules.least_shift import shortest, unseen_mixtures

_MOST_VALUES = 200
_MULTIPLES = (1, -7, 2000, -2000)  # the greatest cross any threshold


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """The cheapest such shift, if it saves anything."""
    reading = case.reading
    if reading.unseen or reading.unfinished or reading.sampling or not case.stays_together(neighbour):
        return
    if not (steps := _steps(case, neighbour)) or not (move := signed_moves(steps, neighbour.moves)).any():
        return
    unseen, reactions = _effects(case, steps)
    scales = np.repeat([step.scale for step in steps], [step.size for step in steps])
    is_laplace = all(step.family == terms.LAPLACE for step in steps) and case.claim.kind == "approx"
    directions = (reactions - np.eye(len(move))) @ unseen / scales[:, np.newaxis]
    shift = unseen @ shortest(move / scales, directions, norm=1 if is_laplace else 2)
    if any(step.grid for step in steps):
        shift = np.round(shift)
    if abs(shift / scales).max() > 1e-6 and _is_never_felt(case, steps, shift):
        yield _shifted(reading, steps, shift).plus(is_upper_only=True)


def _steps(case: Case, neighbour: Account) -> list[Logged]:
    """The steps of the lines that the target moved, and of as many others as can be asked about."""
    events = [each for each in case.record.events if each.kind == terms.ADDITION and not each.is_bare]
    events = [each for each in events if not each.is_compared and each.family != terms.OWN and each.scale]
    moved = {case.record.events[move.index].site for move in neighbour.moves if move.places}
    chosen: list[Logged] = []
    for site in sorted(dict.fromkeys(each.site for each in events), key=lambda site: site not in moved):
        own = [each for each in events if each.site == site]
        if sum(each.size for each in (*chosen, *own)) <= _MOST_VALUES:
            chosen += own
    return sorted(chosen, key=lambda step: step.index)


def _elsewhere(case: Case, steps: Sequence[Logged], nudge: str) -> Case:
    return case.replayed_as(case.reading, nudge=nudge, nudged_sites={step.site for step in steps})


def _effects(case: Case, steps: Sequence[Logged]) -> tuple[Floats, Floats]:
    """The mixtures of their values that nothing shows, and how far each value moves the inputs of the others.

    They are asked from two outcomes that lie high, where nothing is clipped, and kept for later Pairs.
    """
    key = repr([(step.site, step.shape) for step in steps])
    if key not in case.learnt.effects:
        values, effects = [(step, place) for step in steps for place in range(step.size)], []
        for nudge in (terms.SCATTERED, terms.SCATTERED):
            other = _elsewhere(case, steps, nudge)
            replays = [other.replay(nudged_value=(step.index, place, 1.0)) for step, place in values]
            effects.append(np.column_stack([replay.echo.change for replay in replays if replay.echo]))
        amounts = [round(step.scale) or 1 if step.grid else step.scale for step, _ in values]
        reactions = np.column_stack([signed_moves(steps, replay.moves) for replay in replays]) / amounts
        case.learnt.effects[key] = unseen_mixtures(np.vstack(effects) / amounts, 1e-7), reactions
    return case.learnt.effects[key]


def _shifted(reading: Reading, steps: Sequence[Logged], shift: Floats) -> Reading:
    parts = np.split(shift, np.cumsum([step.size for step in steps])[:-1])
    return reading.plus(
        unseen={(each.site, each.turn): own.tolist() for each, own in zip(steps, parts, strict=True) if own.any()}
    )


def _is_never_felt(case: Case, steps: Sequence[Logged], shift: Floats) -> bool:
    def others(moves: Sequence[Move]) -> list[int]:
        return [move.index for move in moves if not move.distances]

    for other in (case, *(_elsewhere(case, steps, nudge) for nudge in (terms.SCATTERED, terms.VEILED))):
        unshifted = others(other.replay(WITHOUT).moves)
        for multiple in _MULTIPLES:
            replay = other.replay(WITHOUT, reading=_shifted(case.reading, steps, multiple * shift))
            if not other.stays_together(replay) or others(replay.moves) != unshifted:
                return False
    return True
