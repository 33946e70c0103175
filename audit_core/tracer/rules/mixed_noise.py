"""Own noise that is linear in Gaussian or Laplace draws: mixed by a matrix, made symmetric, summed or used twice.

It costs the least shift of those draws that undoes the target's move. If no shift does, part of the move has no noise.
"""

from dataclasses import replace

import numpy as np

from audit_core.arrays import Floats
from audit_core.tracer.accounts import Account, Logged, signed_moves
from audit_core.tracer.case import WITH, Case
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges.bookings import Booking, Witness, spent_by
from audit_core.tracer.charges.charge import Charge
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE, RuleName
from audit_core.tracer.reading import Mixture, Reading
from audit_core.tracer.rules.least_shift import least_shift, unseen_mixtures

_MOST_DRAWS, _MOST_NUDGED = 1000, 256
_SPARE_FITS = 6
_TINY = 1e-4  # in scales


def _numbers(fit: Account) -> tuple[Floats, Floats]:
    """The standard numbers that it drew, and the noise that it made."""
    drawn = np.concatenate([[], *(numbers for _, numbers in fit.standard)])
    return drawn, np.concatenate([[], *(step.values for step in fit.own_noise)])


def _explains(mixture: Mixture, fit: Account) -> bool:
    drawn, noise = _numbers(fit)
    if mixture.matrix.shape != (len(noise), len(drawn)):
        return False
    return bool(np.allclose(mixture.matrix @ drawn, noise, rtol=0, atol=1e-6 * abs(noise).max(initial=0)))


def _regressed(case: Case, family: str) -> Mixture | None:
    """From fits that draw anew. The last draw far out, where noise that is clipped or rejected shows itself."""
    draws = [event.index for event in case.record.events if case.reading.roles.get(event.site) == terms.SAMPLER]
    drawn, noise = _numbers(case.record)
    fits = []
    for turn in range(len(drawn) + _SPARE_FITS):
        fits.append(case.replay(WITH, redrawn=draws, seed=[*case.fitter.seed, 7, turn]))
        if tuple(map(len, _numbers(fits[-1]))) != (len(drawn), len(noise)):
            return None
    inputs, outputs = (np.array(each) for each in zip(*map(_numbers, fits), strict=True))
    matrix = np.linalg.lstsq(inputs, outputs, rcond=None)[0].T
    mixture = Mixture(family=family, matrix=np.where(abs(matrix) > 1e-9 * abs(matrix).max(), matrix, 0))
    far = [case.replay(WITH, redrawn=draws, draws_far=upwards) for upwards in (0, 0.5, 1)]
    return mixture if all(_explains(mixture, fit) for fit in (case.record, *fits, *far)) else None


def reading(case: Case) -> Reading | None:
    """With the matrix, if the noise has one."""
    record, families = case.record, {family for family, _ in case.record.standard}
    samplers = [event for event in record.events if case.reading.roles.get(event.site) == terms.SAMPLER]
    if len(families) != 1 or len(samplers) != len(record.standard) or len(_numbers(record)[0]) > _MOST_DRAWS:
        return None
    known = (each for each in case.learnt.mixtures if each.family in families and _explains(each, record))
    if not (mixture := next(known, None)):
        if not (mixture := _regressed(case, families.pop())):
            return None
        case.learnt.mixtures.append(mixture)
    steps = [event for event in record.events if event.family == terms.OWN]
    scales = np.split(np.linalg.norm(mixture.matrix, axis=1), np.cumsum([step.size for step in steps])[:-1])
    is_unmixed = all(np.count_nonzero(mixture.matrix, axis=axis).max() == 1 for axis in (0, 1))
    if is_unmixed and all(np.allclose(own, own[0]) and own[0] for own in scales):  # it had only gone out of sight
        laws = {(step.site, step.turn): (mixture.family, own[0], 0.0) for step, own in zip(steps, scales, strict=True)}
        return case.reading.plus(laws=laws)
    scale = float(max(own.max() for own in scales))
    return case.reading.plus(mixture=mixture, laws={(step.site, None): (terms.OWN, scale, 0.0) for step in steps})


def _charge(case: Case, family: str, matrix: Floats, move: Floats, precision: float) -> Charge:
    norm = 1 if family == terms.LAPLACE and case.claim.kind == "approx" else 2
    if (shift := least_shift(matrix, move, norm=norm, precision=precision)) is None:
        return charges.UNBOUNDED
    distances = abs(shift[shift != 0])
    return (charges.laplace if family == terms.LAPLACE else charges.gaussian)(distances, np.ones(len(distances)))


def priced(case: Case, bookings: list[Booking]) -> list[Booking]:
    """One booking for all steps of such noise, at the line of the one that moved most."""
    own = [booking for booking in bookings if booking.event.family == terms.OWN]
    if not own or not (mixture := case.reading.mixture) or not _explains(mixture, case.record):
        return bookings
    steps = [event for event in case.record.events if event.family == terms.OWN]
    move = signed_moves(steps, [booking.move for booking in own])
    charge = _charge(case, mixture.family, mixture.matrix, move, 1e-7)
    merged = max(own, key=lambda booking: sum(booking.move.distances))
    merged = replace(merged, charge=replace(charge, distance=float(np.linalg.norm(move))), rule=RuleName.MIXED)
    others = [booking for booking in bookings if booking not in own]
    if spent_by([*others, merged], case.claim) > 1 + TOLERANCE and (least := _least(case, mixture, steps, move)):
        merged = replace(merged, least=least, witness=Witness.SHOWN)
    return [*others, merged]


def _least(case: Case, mixture: Mixture, steps: list[Logged], move: Floats) -> Charge | None:
    """For only those mixtures of the noisy values that the fit goes on to use.

    For Gaussian noise that is the very cost. For Laplace noise it is the loss far out in the tails, which is all that
    pure ε asks about.
    """
    if len(move) > _MOST_NUDGED:
        return None
    values, effects = [(step.index, place, _TINY) for step in steps for place in range(step.size)], []
    high = case.replayed_as(case.reading, nudge=terms.SCATTERED, nudged_sites={step.site for step in steps})
    for other in (case, high):
        replays = [other.replay(nudged_value=value) for value in values]
        if any(case.record.events[each.index].family == terms.OWN for replay in replays for each in replay.moves):
            return None  # a later step may correct an earlier one
        effects.append(np.column_stack([replay.echo.change for replay in replays if replay.echo]))
    unseen = unseen_mixtures(np.vstack(effects), 1e-3)
    used = np.eye(len(move)) - unseen @ unseen.T
    if np.linalg.norm(used @ move) < 0.1 * np.linalg.norm(move):
        return None
    least = _charge(case, mixture.family, used @ mixture.matrix, used @ move, 1e-3)
    is_one_to_one = (
        np.linalg.matrix_rank(used @ mixture.matrix, 1e-3 * abs(mixture.matrix).max())
        == mixture.matrix.any(axis=0).sum()
    )
    is_exact = mixture.family == terms.GAUSSIAN or not case.claim.delta or is_one_to_one
    return least if is_exact or least is charges.UNBOUNDED else None
