"""Report noisy max: Laplace noise on many scores, of which only the place of the greatest is used."""

from collections import Counter, defaultdict

from audit_core.tracer.accounts import Account
from audit_core.tracer.case import Case
from audit_core.tracer.charges.bookings import Booking, booking_of
from audit_core.tracer.in_host import terms


def priced(case: Case, neighbour: Account, bookings: list[Booking]) -> list[Booking]:
    """Where only the place of the greatest noisy value is used, that choice is charged in place of the values."""
    events = case.record.events
    uses = Counter(index for event in events if event.kind == terms.MAXIMUM for index in event.draws)
    by_site = defaultdict(list)
    for move in neighbour.moves:
        sites = {events[index].site for index in move.covers}
        if len(sites) == 1 and move.family == terms.LAPLACE and all(uses[index] == 1 for index in move.covers):
            by_site[sites.pop()].append(move)
    for site, moves in by_site.items():
        covered = {index for move in moves for index in move.covers}
        is_all_covered = all(each.event.index in covered for each in bookings if each.event.site == site)
        if is_all_covered and _ignores_values(case, site):
            bookings = [each for each in bookings if each.event.site != site]
            bookings += [booking_of(events[move.index], move) for move in moves]
    return bookings


def _ignores_values(case: Case, site: int) -> bool:
    replay = case.replay(nudge=terms.VEILED, nudged_sites=[site])
    return case.is_unchanged(replay) and not replay.escapes
