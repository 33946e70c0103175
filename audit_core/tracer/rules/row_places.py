"""Guessing which of a fit's random numbers are the target's own. A wrong guess only gives a dearer Reading."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from audit_core.privacy.claims import REPLACE
from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import Case
from audit_core.tracer.in_host import terms
from audit_core.tracer.reading import Call, Reading

_MOST_GUESSES, _MOST_PICKS = 8, 64


def _draws(fit: Account) -> dict[int, list[Logged]]:
    by_site = defaultdict(list)
    for event in fit.events:
        if event.kind == terms.DRAW or event.is_bare or (event.kind == terms.CHOICE and event.index in event.draws):
            by_site[event.site].append(event)
    return by_site


def _length(draw: Logged) -> int:
    """How many things it draws for."""
    return draw.population if draw.is_order and draw.population else draw.shape[0] if draw.shape else 1


def _guesses(length: int, own: int, case: Case) -> list[list[int]]:
    """Which `own` of so many places may be the target's, the likeliest first."""
    rows, position = len(case.pair.values), case.pair.position
    if length == own * rows:  # row by row, or column by column
        guesses = [range(position * own, (position + 1) * own), range(position, length, rows)]
        return [list(each) for each in guesses[: 1 + (own > 1)]]
    likeliest = round(position / max(rows - 1, 1) * (length - own))
    starts = [likeliest, length - own, 0, *sorted(range(length - own), key=lambda start: abs(start - likeliest))]
    return [list(range(start, start + own)) for start in list(dict.fromkeys(starts))[:_MOST_GUESSES]]


def _ways(case: Case, draws: Sequence[Logged], others: Sequence[Logged]) -> list[dict[Call, list[int]]]:
    """For one site, whose draws on the other table are `others`. Empty if it does not draw for each row."""
    rows, site, is_replaced = len(case.pair.values), draws[0].site, case.pair.relation == REPLACE

    def own_of(length: int, other: int) -> int:
        return (0 if length % rows else length // rows) if is_replaced else length - other

    is_pick_of_rows = all(draw.population == rows and draw.is_pick and not draw.is_order for draw in draws)
    if is_replaced and is_pick_of_rows and sum(draw.size for draw in draws) <= _MOST_PICKS:  # any may be the target
        return [{(site, draw.turn): [] for draw in draws}]
    # On a small table the number of batches can be a multiple of the rows, as the turns of a loop over them are.
    is_batched = len(draws) == len(others) and rows > 1 and all(_length(draw) == rows for draw in draws)
    if not is_batched and (own := own_of(len(draws), len(others))) > 0:
        return [{(site, turn): [] for turn in turns} for turns in _guesses(len(draws), own, case)]
    guesses = {
        draw.turn: _guesses(_length(draw), own, case)
        for draw, other in zip(draws, others, strict=False)
        if (own := own_of(_length(draw), _length(other))) > 0
    }
    ranks = range(max(map(len, guesses.values()), default=0))
    return [{(site, turn): each[min(rank, len(each) - 1)] for turn, each in guesses.items()} for rank in ranks]


def placings(case: Case, neighbour: Account) -> Iterator[Reading]:
    """For the first site that draws for each row, with all others that plainly do."""
    reading, events, rows = case.reading, case.record.events, len(case.pair.values)
    charged = {events[index].site for move in neighbour.moves for index in events[move.index].draws}
    is_replaced, others = case.pair.relation == REPLACE, _draws(neighbour)
    draws = {site: own for site, own in _draws(case.record).items() if site not in {*reading.roles, *reading.ignored}}
    if is_replaced:
        draws = {site: own for site, own in draws.items() if site not in charged}
    ways = {site: found for site, own in draws.items() if (found := _ways(case, own, others.get(site, ())))}
    # Noise on keys has a Rule of its own. Each would try its outcomes with the other's held where nothing shows.
    noise = {
        events[index].site
        for step in events
        if step.kind == terms.ADDITION and not step.is_bare
        for index in step.draws
    }
    ways = {
        site: own
        for site, own in ways.items()
        if site not in noise or rows in (len(draws[site]), _length(draws[site][0]))
    }
    if not ways or reading.key_names or (is_replaced and case.pair.further):  # then the shapes do not show its places
        return
    first = next(iter(ways))
    parted_at = min((parting.position for parting in case.partings(neighbour)), default=len(events))
    if parted_at < draws[first][0].index - 1:
        return
    plain = [site for site in ways if rows in (len(draws[site]), _length(draws[site][0])) and site != first]
    roles = dict.fromkeys([first, *plain], terms.ROWS)
    for loop in [site for site in roles if len(draws[site]) % rows == 0 and [] in ways[site][0].values()]:
        begin, end = draws[loop][0].index, draws[loop][-1].index
        within = [site for site, own in draws.items() if begin < own[0].index < end and site not in roles]
        roles |= dict.fromkeys(within, terms.WITHIN_ROW)
    places = {call: own for site in plain for call, own in ways[site][0].items()}
    for way in ways[first]:
        yield reading.plus(roles=roles, own_places=places | way)
