"""A choice among intervals and then a point in it, as in a private quantile, costs the ratio of the two densities.

The host cuts the range at the ends of both tables' intervals. Each piece is then one outcome of an ordinary choice.
"""

from collections.abc import Iterator

from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import WITH, WITHOUT, Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Reading

_MOST_WAYS = 4


def _is_one_choice(event: Logged) -> bool:
    return (event.kind, event.size) == (terms.CHOICE, 1) or (event.kind, event.family) == (terms.MAXIMUM, terms.GUMBEL)


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """For the last single choice up to where the fits parted: each way to find its intervals in the variables."""
    if case.stays_together(neighbour):
        return
    single = [event for event in case.record.events if _is_one_choice(event)]
    parted_at = [each.position for each in case.partings(neighbour) if not each.is_loose]
    if parted_at:
        choices = [event for event in single if event.index <= parted_at[0]][-1:]
    else:
        choices = [event for event in single if event.index in {move.index for move in neighbour.moves}][:1]
    for choice in choices:
        # The line may be reached by other calls too, on which this Pair shows nothing.
        alike = [event for event in single if case.where(event)[:1] == case.where(choice)[:1]]
        sites = {event.site for event in alike}
        drawn_at = frozenset(case.record.events[index].site for event in alike for index in event.draws) - sites
        asking = case.reading.plus(bounds=dict.fromkeys(sites, ""), ignored=drawn_at)
        # Those of the other table tell a variable that only happens to be as long.
        fits = [case.fit(member, reading=asking, keep="asked") for member in (WITH, WITHOUT)]
        ways = [each.ways for fit in fits for each in fit.events if each.site in sites and each.kind == terms.POINT]
        for way in [way for way in (ways[0] if ways else ()) if all(way in each for each in ways)][:_MOST_WAYS]:
            yield asking.plus(bounds=dict.fromkeys(sites, way))
