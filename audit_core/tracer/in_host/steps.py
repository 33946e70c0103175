"""The moments at which randomness meets data. In a replay, each takes the outcome that it had in the record."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import filled_noise, intervals, keys, rare_outcomes, sites, terms
from .containers import labels_of, numbers_in, refilled
from .events import Addition, Choice, Coin, Maximum, Mixing, summarised
from .fit import Fit
from .parts import CELL, GRID, SCALE, SHIFT, Tracked, new_parts


def settle(fit: Fit, event: Addition, result: Any) -> Any:
    """Record the outcome of a noisy step, after holding it to its twin's."""
    natural = numbers_in(result)
    values = natural
    if twin := fit.held_to(event):
        values = event.aligned(twin.outcome)
        if event.is_rescaled:
            values = values * event.unit * (1 if event.is_bare else fit.plan.units[event.site])
        if fit.plan.holds_noise:
            values = values + event.moved()
        if unseen := fit.plan.unseen.get((event.site, event.turn)):
            event.unseen, event.is_unmoved = event.aligned(np.resize(unseen, natural.shape)), False
            values = values + event.unseen
    if event.twin and not event.mismatch and event.twin.index in fit.plan.offsets:
        values = values + event.aligned(fit.plan.offsets[event.twin.index])
    if values is not natural:
        if not event.parts[..., SCALE].all():  # a value that gets no noise cannot be held
            values = np.where(event.parts[..., SCALE] != 0, values, natural)
        result = refilled(result, values)
    event.outcome = values if twin and values is twin.outcome else np.array(values)
    return result


def addition(fit: Fit, noisy: Tracked, result: Any) -> Any:
    """`result` is a finished sum of data and noise."""
    event = Addition(family=noisy.family, parts=noisy.parts, labels=labels_of(result), draws=noisy.events)
    fit.tracker.spend(noisy)
    if fit.is_at(fit.plan.key_names):
        return by_key(fit, event, result)
    if filled_noise.is_filled(fit, result):
        return to_be_filled(fit, event, result)
    result = settle(fit, fit.log(event), result)
    is_whole = np.asarray(result).dtype.kind != "f"
    return fit.tracker.track(result, terms.HELD, new_parts(event.index, noisy.parts.shape[:-1], grid=float(is_whole)))


def by_key(fit: Fit, event: Addition, result: Any) -> Any:
    """Log and settle such a step, as far as both tables have its keys."""
    shared, places, result = keys.matched(fit, event, result)
    fit.tracker.by_identity.pop(id(result), None)
    if shared:
        fit.log(shared)
        shared.draws |= set() if shared.draws else {shared.index}
        values = np.array(numbers_in(result))
        values[places] = settle(fit, shared, np.array(values[places]))
        result = refilled(result, values)
    return result


def to_be_filled(fit: Fit, event: Addition, array: Any) -> Any:
    """Log and settle a step whose data will only be added later, in place."""
    addend = filled_noise.announce(fit, event, sites.here())
    fit.log(event)
    event.draws = event.draws or {event.index}
    outcome = settle(fit, event, array + addend)
    array[...] = outcome - addend
    fit.filled.append((event, array, array.copy()))
    for each in (outcome, array):  # where nothing is added, either has the bare noise's value
        fit.tracker.track(each, terms.HELD, new_parts(event.index, array.shape))
    return array


def mixing(fit: Fit, random: Tracked, others: list[Any], family: str = terms.OPAQUE) -> None:
    """Note the numbers that met the random ones. `family` is that of the result."""
    if others:
        fit.log(Mixing(summary=summarised(others), family=family, draws=random.events))


def blind_comparison(fit: Fit, random: Tracked, thresholds: Any, result: Any) -> Any:
    """`result` says on which side of the thresholds some random numbers lie, whose distribution is not known."""
    event = Mixing(summary=summarised([thresholds]), family=terms.OPAQUE, draws=random.events, is_comparison=True)
    return rare_outcomes.comparison(fit, fit.log(event), result)


def _standard_below(family: str, points: Any) -> Any:
    """The distribution function of each family."""
    if family == terms.UNIFORM:
        return np.clip(points, 0, 1)
    if family == terms.EXPONENTIAL:
        return -np.expm1(-np.maximum(points, 0))
    if family == terms.GUMBEL:
        return np.exp(-np.exp(-points))
    if family == terms.LAPLACE:
        return 0.5 - np.sign(points) * np.expm1(-abs(points)) / 2
    return np.vectorize(math.erfc, otypes=[float])(-points / math.sqrt(2)) / 2


def has_distribution(random: Tracked) -> bool:
    """Whether the chance that it lies below a threshold is known."""
    return random.family not in (terms.OPAQUE, terms.HELD) and not random.parts[..., GRID].any()


def coin(fit: Fit, random: Tracked, thresholds: Any, result: Any) -> Any:
    """`result` says on which side of the thresholds the random numbers lie."""
    with np.errstate(all="ignore"):
        below = _standard_below(random.family, (thresholds - random.parts[..., SHIFT]) / random.parts[..., SCALE])
    below = np.asarray(below)
    cells = np.broadcast_to(random.parts[..., CELL], below.shape)
    event = fit.log(Coin(family=random.family, cells=cells, below=below, draws=random.events))
    fit.tracker.spend(random)
    # Its random numbers are redrawn for one of two reasons: to test that only the outcome matters, or to change it.
    if (is_below := fit.plan.sides.get((event.site, event.turn))) is not None:
        result = refilled(result, np.asarray(result) ^ (is_below != (random.values < thresholds)))
    elif (twin := fit.held_to(event)) and not fit.is_redrawn(event):
        result = refilled(result, twin.outcome)
    else:
        result = rare_outcomes.comparison(fit, event, result, (below > 0) & (below < 1))
    event.outcome = np.array(result)
    return result


def search(fit: Fit, uniform: Tracked, running_sums: Any, result: Any) -> Any:
    """`result` says where each of the uniform numbers falls among the running sums of some weights."""
    scale, shift = (uniform.parts[..., at].flat[0] for at in (SCALE, SHIFT))
    weights = np.diff(np.clip((running_sums - shift) / scale, 0, 1), prepend=0, append=1)
    # Each weight is a difference of sums, so a small one has few good digits.
    least = 1e-2 if running_sums.dtype == np.float32 else 1e-9
    if fit.is_at(fit.plan.bounds) and uniform.values.size == 1:
        return refilled(result, intervals.chosen(fit, weights[:-1], int(np.sum(result)), least, uniform.events))
    event = Choice(weights=weights[np.newaxis], times=uniform.values.size, least=least, draws=uniform.events)
    fit.log(event).cells = uniform.parts[..., CELL]
    if (twin := fit.held_to(event)) and not fit.is_redrawn(event):
        positions = np.array(twin.outcome)
        positions.flat[0] = fit.plan.steered.get(twin.index, positions.flat[0])
        result = refilled(result, positions)
    elif (forced := rare_outcomes.candidate(fit, event, weights, np.asarray(result))) is not None:
        result = refilled(result, np.full(np.shape(result), forced))
    event.outcome = np.array(result)
    return result


def maximum(fit: Fit, family: str, parts: Any, places: Any) -> Any:
    """`places` has the position of the greatest in each row of the scores, whose `parts` are by row and candidate."""
    scores = Tracked(family, parts, None)
    if fit.is_at(fit.plan.bounds) and family == terms.GUMBEL and len(places) == 1:
        logits = parts[0, :, SHIFT] / parts[0, :, SCALE]
        return np.array([intervals.chosen(fit, np.exp(logits - logits.max()), places[0], 1e-250, scores.events)])
    event = fit.log(Maximum(family=family, parts=parts, draws=scores.events))
    twin = fit.held_to(event)
    is_held = twin and (family != terms.HELD or fit.plan.holds_maxima or twin.index in fit.plan.steered)
    if twin and is_held and not fit.is_redrawn(event):
        places = twin.outcome.copy()
        places[0] = fit.plan.steered.get(twin.index, places[0])
    elif family != terms.HELD:
        logits = parts[0, :, SHIFT] / parts[0, :, SCALE]
        if (forced := rare_outcomes.candidate(fit, event, np.exp(logits - logits.max()), places[:1])) is not None:
            places[0] = forced
    event.outcome = places
    return places


def compared(fit: Fit, outcomes: Tracked, *, is_race: bool) -> None:
    """The outcomes of noisy steps decided something, and perhaps nothing else is done with them."""
    for index in outcomes.events:
        if isinstance(event := fit.events[index], Addition):
            event.is_compared = True
            event.is_raced |= is_race
