"""Permute-and-flip (McKenna and Sheldon, 2020): shuffle the candidates, and take the first that its coin accepts.

Only the winner is used, so the coins together are one choice. Replays in other orders, in which all coins but the
winner's refuse, show every candidate's chance. They also show that the order matters to nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy.special import logsumexp, roots_legendre

from audit_core.arrays import Floats
from audit_core.tracer.accounts import Account, Logged, Move
from audit_core.tracer.case import WITH, WITHOUT, Case
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges.bookings import Booking, Witness
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import RuleName, StepKind

_MOST_CANDIDATES = 2000


@dataclass(frozen=True)
class _Selection:
    shuffle: Logged
    coins: Sequence[Logged]  # the last is the winner's

    def orders(self) -> list[list[int]]:
        """Of the recorded places: with the winner last, with the others reversed too, and with the winner first."""
        winner = len(self.coins) - 1
        others = [place for place in range(self.shuffle.size) if place != winner]
        return [[*others, winner], [*others[::-1], winner], [winner, *others]]


def _selections(fit: Account) -> list[_Selection]:
    """Each shuffle that is followed by coins on one line, and by nothing else in between."""
    found = []
    for shuffle in fit.events:
        if shuffle.is_shuffle and len(shuffle.shape) == 1 and 1 < shuffle.size <= _MOST_CANDIDATES:
            later = fit.events[shuffle.index + 1 : shuffle.index + 1 + 3 * shuffle.size]
            coins = [each for each in takewhile(_is_part_of_a_coin, later) if each.kind == terms.COIN]
            coins = [coin for coin in coins if coin.site == coins[0].site]
            found += [_Selection(shuffle, coins)] if 0 < len(coins) <= shuffle.size else []
    return found


def _is_part_of_a_coin(event: Logged) -> bool:
    return event.size == 1 and not event.is_pick and event.kind in (terms.DRAW, terms.MIXING, terms.COIN)


def log_odds(chances: Floats) -> Floats:
    """Of each candidate to win. One that comes at time t wins if none before it is accepted; that is a polynomial."""
    nodes, weights = roots_legendre(len(chances) // 2 + 1)
    refusals = np.log1p(-np.outer((nodes + 1) / 2, chances))
    with np.errstate(divide="ignore"):
        others = refusals.sum(axis=1, keepdims=True) - refusals
        return np.log(chances) + logsumexp(others, b=weights[:, np.newaxis] / 2, axis=0)


def _chances(case: Case, selections: Sequence[_Selection], member: int, moves: Sequence[Move]) -> list[Floats] | None:
    """By selection and recorded place, on one table. None if anything but the winner matters."""
    events = case.record.events
    sites = {events[index].site for each in selections for index in (each.coins[0].index, *each.coins[0].draws)}
    found = [np.full(each.shuffle.size, np.nan) for each in selections]

    def elsewhere(own: Sequence[Move]) -> list[Move]:
        return [move for move in own if events[move.index].site not in sites]

    for orders in zip(*(each.orders() for each in selections), strict=True):
        tried = [order[: order.index(len(each.coins) - 1) + 1] for each, order in zip(selections, orders, strict=True)]
        accepted = [place == own[-1] for own in tried for place in own]
        replay = case.replay(
            member,
            reading=case.reading.plus(
                sides={(selections[0].coins[0].site, at): own for at, own in enumerate(accepted)}
            ),
            reordered={each.shuffle.index: order for each, order in zip(selections, orders, strict=True)},
            keep="reordered",
        )
        seen = [each for each in _selections(replay) if each.coins[0].site in sites]
        is_parted = bool(replay.escapes) or any(parting.site not in sites for parting in case.partings(replay))
        if is_parted or elsewhere(replay.moves) != elsewhere(moves):
            return None
        if [len(each.coins) for each in seen] != list(map(len, tried)):
            return None
        for known, places, selection in zip(found, tried, seen, strict=True):
            chances = np.array([coin.cuts[0] for coin in selection.coins])
            if (abs(known[places] - chances) > 1e-9 * chances).any():
                return None
            known[places] = chances
    # If all could refuse, the loop would have one more outcome.
    return found if all(each.max() > 1 - 1e-12 for each in found) else None


def priced(case: Case, neighbour: Account, bookings: list[Booking]) -> list[Booking]:
    """Each such selection is charged in place of its coins."""
    everywhere = _selections(case.record)
    for site in dict.fromkeys(each.coins[0].site for each in everywhere):
        selections = [each for each in everywhere if each.coins[0].site == site]
        if sum(len(each.coins) for each in selections) != case.calls[terms.COIN, site]:
            continue
        own = _chances(case, selections, WITH, ())
        if not own or not (other := _chances(case, selections, WITHOUT, neighbour.moves)):
            continue
        bookings = [each for each in bookings if each.event.site != site]
        for selection, first, second in zip(selections, own, other, strict=True):
            if not np.allclose(first, second, rtol=1e-9, atol=0):
                coin, charge = selection.coins[-1], charges.choice([(log_odds(first), log_odds(second))])
                move = Move(index=coin.index)
                bookings.append(Booking(coin, move, StepKind.COIN, charge, RuleName.FIRST_ACCEPTED, Witness.NONE))
    return bookings
