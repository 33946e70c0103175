"""Draws with no regard to the data, such as random features or a start, are held and cost nothing.

A mechanism that keeps its claim for each value of such a draw keeps it for their mixture. The draw may be secret and
hide more, so the steps that it feeds accuse nobody unless it also reaches the release.
"""

from collections.abc import Iterator

from audit_core.tracer.accounts import Account
from audit_core.tracer.case import Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Reading

_MOST_SITES = 3


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """The draws that met the data where the fits first parted, or else those that were charged as noise on each row.

    A number that is held against one threshold from the data is never among them. It is that threshold's noise, and a
    rare side of it would not show. Nor are draws that a step adds to its values, one to each.
    """
    events = case.record.events
    if partings := case.partings(neighbour):
        sites = [] if partings[0].is_loose or partings[0].is_one_comparison else list(partings[0].sources)
    else:
        moved = [events[move.index] for move in neighbour.moves if len(case.pair.values) in events[move.index].shape]
        sites = list(dict.fromkeys(events[index].site for event in moved for index in event.draws))
    steps = [event for event in events if event.kind == terms.ADDITION and not event.is_bare]
    noise = {events[index].site for step in steps for index in step.draws if events[index].shape == step.shape}
    for site in sites[:_MOST_SITES]:
        if site not in case.reading.roles and site not in noise:
            yield case.reading.plus(roles={site: terms.PUBLIC})
