"""Noise that the code makes itself: by a sampler of its own, or by mixing ordinary noise.

Where it meets the data, one operand of a sum follows the draws and not the table, and the other follows the table. That
sum is held as a step. `mixed_noise.py` or `measured_noise.py` then finds the law of its noise.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from audit_core.tracer.accounts import Account, Sum
from audit_core.tracer.case import WITH, WITHOUT, Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Call, Reading
from audit_core.tracer.rules import measured_noise, mixed_noise

NAME = "own noise"
_REDRAWS = 4  # a sign comes out the same in half of them
_MOST_SITES = 24


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """First the sums, one after the other, and then the law."""
    reading = case.reading
    is_shared = bool(neighbour.reused or neighbour.exposed)
    if any(parting.is_loose for parting in case.partings(neighbour)[:1]):
        return
    if not case.stays_together(neighbour) or is_shared or not reading.noise_sides:
        yield from _next_sum(
            case, is_shared=is_shared or case.learnt.has_exposed_noise, is_parted=not case.stays_together(neighbour)
        )
    elif NAME in reading.unfinished:
        is_moved = any(case.record.events[move.index].family == terms.OWN for move in neighbour.moves)
        law = mixed_noise.reading(case) or (measured_noise.reading(case) if is_moved else reading)
        if law:
            yield law.finished(NAME)


def _by_call(sums: Sequence[Sum]) -> dict[Call, Sum]:
    turns, found = Counter[int](), {}
    for each in sums:
        found[each.site, turns[each.site]] = each
        turns[each.site] += 1
    return found


def _sites_to_ask(case: Case, *, with_steps: bool) -> list[int]:
    """Those of the draws that may be the makings of noise. The noise of an ordinary step is so only `with_steps`."""
    events, roles = case.record.events, case.reading.roles
    steps = [event for event in events if event.kind == terms.ADDITION and not event.is_bare]
    in_steps = {events[index].site for step in steps for index in step.draws if not with_steps}
    draws = [each for each in events if each.kind == terms.DRAW or each.is_bare or each.kind == terms.CHOICE]
    sites = dict.fromkeys(each.site for each in draws if each.site not in in_steps or each.site in roles)
    return [site for site in sites if roles.get(site) in (None, terms.PUBLIC, terms.SAMPLER)][:_MOST_SITES]


def _next_sum(case: Case, *, is_shared: bool, is_parted: bool) -> Iterator[Reading]:
    for with_steps in dict.fromkeys((is_shared, is_shared or is_parted)):
        if not (sites := _sites_to_ask(case, with_steps=with_steps)):
            continue
        untracked = {site: terms.PUBLIC for site in sites if site not in case.reading.roles}
        watching = case.read_as(case.reading.plus(roles=untracked), watches_sums=True)
        for sides, continued, samplers in _sums_of_noise_and_data(watching, sites):
            # A sampler's rarer draws may not have been made yet, but they lie beneath the same call.
            stacks, site = watching.record.stacks, next(iter(sides))
            depth, roles = len(stacks[site]), dict.fromkeys(samplers, terms.SAMPLER)
            calls = {stacks[each][-depth:]: site for each in samplers if len(stacks[each]) > depth}
            more = {"noise_sides": sides, "continued": continued, "sampler_calls": calls}
            yield case.reading.plus(roles=roles, unfinished={NAME}, **more)


def _sums_of_noise_and_data(
    case: Case, sites: Sequence[int]
) -> Iterator[tuple[dict[int, int], dict[Call, bool], list[int]]]:
    """Which operand is the noise, by site; the sums that later statements add to; and the sites that make the noise.

    They are for the first such sum: with all the noise that is added to its result, and then with its statement alone.
    """
    sums, other_table = _by_call(case.record.sums), _by_call(case.replay(WITHOUT).sums)

    def redrawn(own: Sequence[int], turn: int) -> dict[Call, Sum]:
        draws = [event.index for event in case.at_sites(own)]
        return _by_call(case.replay(WITH, redrawn=draws, seed=[*case.fitter.seed, 6, turn]).sums)

    def changes(others: dict[Call, Sum], call: Call, side: int) -> bool:
        return call in others and others[call].operands[side] != sums[call].operands[side]

    moved = [call for call, own in sums.items() if call in other_table and other_table[call].size == own.size]
    moved = [call for call in moved if changes(other_table, call, 0) != changes(other_table, call, 1)]
    if not moved:
        return
    anew = [redrawn(sites, turn) for turn in range(_REDRAWS)]
    sides = {call: int(changes(other_table, call, 0)) for call in moved}
    sides = {call: side for call, side in sides.items() if any(changes(each, call, side) for each in anew)}
    if not sides:
        return
    calls = list(sums)
    earlier = {call: calls[own.follows] for call, own in sums.items() if own.follows is not None}
    chains: list[list[Call]] = [[next(iter(sides))], [next(iter(sides))]]
    for call, before in earlier.items():
        for chain, goes_on in zip(
            chains, (call in sides or sums[before].is_partial, sums[before].is_partial), strict=True
        ):
            chain += [call] if goes_on and before in chain else []

    def makes(site: int, watched: Sequence[tuple[Call, int]]) -> bool:
        if not any(event.index < max(sums[call].after for call, _ in watched) for event in case.at_sites([site])):
            return False
        tries = (redrawn([site], turn) for turn in range(_REDRAWS))
        return any(changes(each, call, side) for each in tries for call, side in watched)

    for chain in chains[chains[0] == chains[1] :]:
        by_site = {call[0]: sides[call] for call in chain if call in sides}
        watched = [(call, by_site[call[0]]) for call in sums if call[0] in by_site]
        continued = {before: True for call, before in earlier.items() if {call[0], before[0]} <= by_site.keys()}
        yield by_site, continued if chain is chains[0] else {}, [site for site in sites if makes(site, watched)]
