"""Noisy values that are only compared, as in the sparse vector, PrivTree and propose-test-release.

A path is the sides that the comparisons take. The sparse vector's proof covers all paths at once. Where that is too
dear or does not apply, the paths are listed with their exact odds, and together they are one choice. A path on which
the fits part is charged to δ.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from audit_core.arrays import Floats
from audit_core.tracer.accounts import Account, Logged, Move
from audit_core.tracer.case import WITH, Case
from audit_core.tracer.charges import charge as charges
from audit_core.tracer.charges.bookings import Booking, Witness, spent_by
from audit_core.tracer.charges.charge import Charge
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE, RuleName, StepKind
from audit_core.tracer.reading import Call, Reading
from audit_core.tracer.rules.comparison_odds import Star, shifted_epsilons, stars_of
from audit_core.tracer.rules.prices import bookings_of

NAME, ROLE = "comparisons", terms.COMPARED
_MOST_PATHS = 64
_MOST_FORCED = 200  # comparisons at one site, so that a loop which waits for the other side ends
_FEW_CALLS = 4  # each of so few comparisons at a site may guard something, even if the target does not move it


def proposals(case: Case, neighbour: Account) -> Iterator[Reading]:
    """First the sites whose noise is only compared, and then what their comparisons cost."""
    reading = case.reading
    if ROLE not in reading.roles.values():
        if not reading.is_local and (sites := _only_compared(case)):
            yield reading.plus(roles=dict.fromkeys(sites, ROLE), unfinished={NAME})
    elif reading.unfinished == {NAME} and (priced := _priced(case)):
        yield priced


def _noise_sites(record: Account) -> set[int]:
    drawn = [event for event in record.events if event.kind == terms.ADDITION and list(event.draws) == [event.index]]
    return {event.site for event in drawn if not event.grid}


def _extremes(case: Case) -> list[Case]:
    """The fits in which all comparisons come out the same, and one in which they take turns."""
    sites = {event.site for event in case.record.events if event.kind == terms.COMPARISON}
    forced = [dict.fromkeys(sites, (side, _MOST_FORCED)) for side in (0, 1)]
    in_turns = case.reading.plus(sides={(site, turn): turn % 2 == 0 for site in sites for turn in range(_MOST_FORCED)})
    return [*(case.read_as(case.reading, forced=each) for each in forced), case.read_as(in_turns)] if sites else []


def _only_compared(case: Case) -> set[int]:
    """Those whose noise can come out anew with no effect, while the comparisons are held."""
    sites, fits = set[int](), [case]
    for _ in range(2):  # the other paths may have more
        if not (more := set().union(*(_noise_sites(each.record) for each in fits)) - sites):
            break
        sites |= more
        asking = case.read_as(case.reading.plus(roles=dict.fromkeys(sites, ROLE)))
        if not (extremes := _extremes(asking)):
            return set()
        fits = [asking, *extremes]

    def is_unused(fit: Case, site: int) -> bool:
        draws = [event.index for event in fit.at_sites([site])]
        return not draws or fit.is_unchanged(fit.replay(redrawn=draws))

    sites = {site for site in sites if all(is_unused(fit, site) for fit in fits)}
    compared = {
        fit.record.events[index].site
        for fit in fits
        for event in fit.record.events
        if event.kind == terms.COMPARISON
        for index in event.draws
    }
    return sites if sites & compared else set()


@dataclass(frozen=True)
class _Path:
    case: Case
    stars: Sequence[Star]
    log_chances: Floats  # with the target and without it, given the comparisons that are not listed
    rest: Sequence[Booking] | None  # what its other steps cost; None if the fits part

    def epsilon(self, way: int) -> float:
        """The greatest loss on it, with the target against without (0) or the reverse (1)."""
        own, other = float(self.log_chances[way]), float(self.log_chances[1 - way])
        return -math.inf if math.isinf(own) else own - other + self.rest_epsilon(way)

    def rest_epsilon(self, way: int) -> float:
        return math.inf if self.rest is None else sum(each.charge.epsilons[way] for each in self.rest)

    @property
    def rest_rho(self) -> float:
        return math.inf if self.rest is None else sum(each.charge.rho for each in self.rest)


class _Tangled(Exception):
    """The comparisons have no odds that can be worked out."""


def _path(case: Case) -> _Path:
    neighbour = case.neighbour()
    if (stars := stars_of(case.record, neighbour)) is None:
        raise _Tangled
    rest = bookings_of(case, neighbour) if case.stays_together(neighbour) else None
    return _Path(case, stars, np.zeros(2), rest if case.is_settled else None)


def _priced(case: Case) -> Reading | None:
    try:
        probes = [_path(each) for each in (case, *_extremes(case))]
        if reading := _by_the_proof(probes):
            return reading
        paths, is_whole = _listed(probes)
    except _Tangled:
        return None
    return _by_their_odds(paths, is_whole=is_whole and _are_covered(probes, paths))


def _sides_of(case: Case) -> dict[Call, bool]:
    return {(event.site, event.turn): event.side for event in case.record.events if event.kind == terms.COMPARISON}


def _reading(path: _Path, upper: Charge, least: Charge | None = None, *, is_upper_only: bool = False) -> Reading:
    """The rest of the examination is made on this path."""
    case, stars = path.case, sorted(path.stars, key=lambda star: -abs(star.moves).sum())
    witness = Witness.SHOWN if least else Witness.NONE
    bookings = [
        Booking(event, Move(index=event.index), StepKind.COMPARISON, upper, RuleName.COMPARISONS, witness, least)
        for star in stars[:1]
        for event in star.comparisons[-1:]
    ]
    is_upper_only |= case.reading.is_upper_only
    return case.reading.finished(NAME, sides=_sides_of(case), bookings=bookings, is_upper_only=is_upper_only)


def _by_the_proof(probes: Sequence[_Path]) -> Reading | None:
    dearest = max(probes, key=lambda path: path.rest_rho)
    if dearest.rest is None or (epsilons := shifted_epsilons([path.stars for path in probes])) is None:
        return None
    if not math.isfinite(sum(epsilons)):
        return None
    reading = _reading(dearest, charges.pure(epsilons), is_upper_only=True)
    return reading if spent_by([*reading.bookings, *dearest.rest], dearest.case.claim) <= 1 + TOLERANCE else None


def _listed(probes: Sequence[_Path]) -> tuple[list[_Path], bool]:
    """Each path that the target has a say in, the dearest first as far as can be foreseen; and whether that is all."""
    stars = [star for path in probes for star in path.stars]
    shared = {star.centre.site for star in stars if not star.is_single}
    calls: Counter[int] = Counter()
    for path in probes:
        calls |= Counter(event.site for star in path.stars for event in star.comparisons)

    def is_listed(star: Star) -> bool:
        return bool(star.centre.site in shared or star.moves.any() or calls[star.comparisons[0].site] <= _FEW_CALLS)

    found: list[_Path] = []
    waiting: list[tuple[float, int, int, Logged]] = []

    def add(path: _Path, after: int) -> None:
        own = list(filter(is_listed, path.stars))
        chances = [star.log_chances() for star in own]
        total = np.sum([np.zeros(2), *(known for known, _ in chances)], axis=0)
        found.append(replace(path, stars=own, log_chances=total))
        for star, (known, flipped) in zip(own, chances, strict=True):
            with np.errstate(all="ignore"):
                losses = np.nan_to_num(abs(np.diff((total - known)[:, np.newaxis] + flipped, axis=0)[0]), posinf=1e9)
            for event, loss in zip(star.comparisons, losses.round(6).tolist(), strict=True):
                if event.index > after:
                    heapq.heappush(waiting, (-loss, event.index, len(found) - 1, event))

    add(probes[0], -1)
    while waiting and len(found) < _MOST_PATHS:
        *_, parent, event = heapq.heappop(waiting)
        case = found[parent].case
        add(_path(case.replayed_as(case.reading.plus(sides={(event.site, event.turn): not event.side}))), event.index)
    is_whole = not waiting
    # The dearest paths of a sparse vector tell the queries that moved from those that did not.
    longest = max(probes, key=lambda path: sum(len(star.comparisons) for star in path.stars))
    for sign in () if is_whole else (1, -1):
        sides = {
            (event.site, event.turn): bool(sign * (move - star.moves.mean()) > 0)
            for star in longest.stars
            for event, move in zip(star.comparisons, star.moves, strict=True)
            if not star.is_single
        }
        path = _path(found[0].case.replayed_as(found[0].case.reading.plus(sides=sides)))
        if _sides_of(path.case) not in [_sides_of(each.case) for each in found]:
            add(path, len(path.case.record.events))
    return [path for path in found if np.isfinite(path.log_chances).any()], is_whole


def _are_covered(probes: Sequence[_Path], paths: Sequence[_Path]) -> bool:
    """Whether the comparisons that were not listed hide nothing dearer, as far as the probes show."""
    return max(path.rest_rho for path in probes) <= (1 + TOLERANCE) * max(path.rest_rho for path in paths)


def _by_their_odds(paths: Sequence[_Path], *, is_whole: bool) -> Reading | None:
    claim, whole = paths[0].case.claim, [path for path in paths if path.rest is not None]
    if not whole:
        return None
    odds = _odds_that_show(paths, is_whole=is_whole)
    if claim.delta:
        least = charges.choice([(odds[:, 0], odds[:, 1])]) if is_whole and _are_first(paths) else None
        upper, dearest = _with_delta(paths, claim.delta)
        return _reading(dearest, upper if is_whole else charges.UNBOUNDED, least, is_upper_only=True)
    dearest = max(whole, key=lambda path: max(path.epsilon(0), path.epsilon(1)))
    forward, backward = (max(path.epsilon(way) for path in paths) - dearest.rest_epsilon(way) for way in (0, 1))
    upper = charges.UNBOUNDED
    if is_whole and math.isfinite(forward + backward):
        upper = replace(charges.pure([max(forward, backward)]), epsilons=(forward, backward))
    own, other = odds[paths.index(dearest)]
    is_shown = np.isfinite([own, other]).any() and not _has_other_noise(dearest)
    return _reading(dearest, upper, replace(upper, epsilons=(own - other, other - own)) if is_shown else None)


def _odds_that_show(paths: Sequence[_Path], *, is_whole: bool) -> Floats:
    """By path and table. Paths that the rest of the fit cannot tell apart share their odds, and count as one.

    If some paths were not listed, those may belong to any such group, so then nothing is known where two are alike.
    """
    groups = defaultdict(list)
    for at, path in enumerate(paths):
        groups[path.case.record.digests].append(at)
    odds = np.full((len(paths), 2), -math.inf)
    if is_whole or len(groups) == len(paths):
        for members in groups.values():
            dearest = max(members, key=lambda at: (paths[at].rest is not None, max(map(paths[at].epsilon, (0, 1)))))
            odds[dearest] = logsumexp([paths[at].log_chances for at in members], axis=0)
    return odds


def _with_delta(paths: Sequence[_Path], delta: float) -> tuple[Charge, _Path]:
    """The dearest paths give everything away, as long as δ pays for them. The rest of all others is the next one's."""
    ordered, given_up = sorted(paths, key=lambda path: path.rest_rho), list[_Path]()

    def may_go(path: _Path) -> bool:
        chances = np.exp([each.log_chances for each in (*given_up, path)]).sum(axis=0)
        return path.rest is None or bool(path.rest_rho and chances.max() <= delta * (1 + TOLERANCE))

    while len(ordered) > 1 and may_go(ordered[-1]):
        given_up.append(ordered.pop())
    rows = [tuple(path.log_chances) for path in ordered]
    rows += [row for path in given_up for row in ((path.log_chances[0], -math.inf), (-math.inf, path.log_chances[1]))]
    first, second = np.array(rows).T
    return charges.choice([(first, second)]), ordered[-1]


def _earlier_noise(path: _Path) -> list[Logged]:
    events, roles = path.case.record.events, path.case.reading.roles
    last = max((event.index for star in path.stars for event in star.comparisons), default=0)
    return [
        each
        for each in events[:last]
        if each.kind not in (terms.COMPARISON, terms.MIXING) and roles.get(each.site) != ROLE
    ]


def _are_first(paths: Sequence[_Path]) -> bool:
    """Whether no earlier draw can change their odds. δ may pay for odds that only some outcomes of one lead to."""
    return not any(map(_has_other_noise, paths))


def _has_other_noise(path: _Path) -> bool:
    """Whether randomness that was held reaches its comparisons. It may be secret, and hide the target too."""
    if not (earlier := _earlier_noise(path)):
        return False
    steps = [event for event in earlier if event.kind == terms.ADDITION and not event.is_bare]
    nudge = {"nudge": terms.SCATTERED, "nudged_sites": {event.site for event in steps}} if steps else {}
    replay = path.case.replay(WITH, redrawn=[event.index for event in earlier if event not in steps], **nudge)
    last = max(event.index for star in path.stars for event in star.comparisons)
    return any(move.index <= last for move in replay.moves) or any(each.position <= last for each in replay.partings)
