"""Noise on shares, whose scale follows the table's size, where the code goes on to use only their proportions.

Dividing a step's input and its noise by one number leaves the same step in another unit. So the outcome is held in
units of the noise, which lines the fits up one to one. Replays must show that nothing feels the unit.
"""

from collections.abc import Iterator

from audit_core.tracer.accounts import Account
from audit_core.tracer.case import Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Reading

NAME = "rescaled"
_UNITS = (1000.0, 0.001)


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """First the lines whose scale differs, and then, if the fits stay together and no unit is felt, the end of it."""
    reading, partings = case.reading, case.partings(neighbour)
    sites = {each.site for each in partings if each.how == terms.SCALE and each.kind == terms.ADDITION}
    if partings and partings[0].site in sites - set(reading.units):
        yield reading.plus(units=dict.fromkeys(sites, 1.0), unfinished={NAME}, is_upper_only=True)
    elif NAME in reading.unfinished and case.stays_together(neighbour) and _feels_no_unit(case):
        yield reading.finished(NAME)


def _feels_no_unit(case: Case) -> bool:
    sites = set(case.reading.units)
    for other in (case, case.replayed_as(case.reading, nudge=terms.SCATTERED, nudged_sites=sites)):
        for unit in _UNITS:
            if not other.is_unchanged(other.replay(reading=case.reading.plus(units=dict.fromkeys(sites, unit)))):
                return False
    return True
