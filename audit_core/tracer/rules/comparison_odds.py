"""The chance of the sides that some comparisons of noisy values took, on either table.

Comparisons that share one random number, as a noisy threshold, form a Star. Given that number they are independent, so
one integral over it gives their joint chance.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, logsumexp, roots_legendre

from audit_core.arrays import Floats
from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.in_host import terms

_NODES, _WEIGHTS = roots_legendre(8)
_AROUND = np.r_[0, 2.0 ** np.arange(-2, 8), -(2.0 ** np.arange(-2, 8))]  # each kink, in scales


def _log_above(points: Floats, is_gaussian: Floats) -> Floats:
    laplace = np.where(points > 0, -points - math.log(2), np.log1p(-np.exp(-abs(points)) / 2))
    return np.where(is_gaussian, log_ndtr(-points), laplace) if is_gaussian.any() else laplace


@dataclass(frozen=True, kw_only=True)
class Star:
    """Comparison i says whether offsets[table, i] + shared[i] × X + own[i] × Y_i is above zero. WITH is table 0."""

    comparisons: Sequence[Logged]
    centre: Logged  # the draw of X
    offsets: Floats
    shared: Floats
    own: Floats  # never negative, since the noise is symmetric
    is_gaussian: Floats  # of each Y

    @property
    def sides(self) -> Floats:
        """1 for above, and -1 for below."""
        return np.array([1.0 if each.side else -1.0 for each in self.comparisons])

    @property
    def moves(self) -> Floats:
        """Of each offset, in units of X."""
        return (self.offsets[1] - self.offsets[0]) / abs(self.shared)

    @property
    def is_single(self) -> bool:
        """Whether it is one noisy value against a constant."""
        return len(self.comparisons) == 1 and not self.own.any()

    def log_chances(self) -> tuple[Floats, Floats]:
        """On each table; and by table and comparison, what they would be if only that one took its other side."""
        is_gaussian = np.array(self.centre.family == terms.GAUSSIAN)
        if self.is_single:
            margins = self.sides * self.offsets / abs(self.shared)
            return _log_above(-margins, is_gaussian)[:, 0], _log_above(margins, is_gaussian)
        # Both tables get the same nodes, so that most of the error leaves their ratio.
        kinks = np.unique(np.r_[0, (-self.offsets / self.shared).ravel()])
        ends = np.unique(np.r_[kinks, np.round(kinks[:, np.newaxis] + _AROUND, 1).ravel()])
        halves = np.diff(ends)[:, np.newaxis] / 2
        nodes = (ends[:-1, np.newaxis] + halves * (1 + _NODES)).ravel()
        density = -(nodes**2) / 2 - math.log(2 * math.pi) / 2 if is_gaussian else -abs(nodes) - math.log(2)
        margins = self.sides * (self.offsets[:, np.newaxis] + nodes[:, np.newaxis] * self.shared)
        with np.errstate(all="ignore"):
            taken, other = (
                np.where(self.own > 0, _log_above(-each / self.own, self.is_gaussian), np.log(each > 0))
                for each in (margins, -margins)
            )
            joint = taken.sum(axis=2) + density + np.log(halves * _WEIGHTS).ravel()
            flipped = np.nan_to_num(joint[..., np.newaxis] - taken + other, nan=-np.inf)
            return logsumexp(joint, axis=1), logsumexp(flipped, axis=1)


def stars_of(record: Account, neighbour: Account) -> list[Star] | None:
    """None where comparisons are tied in another way, as when noisy values race each other."""
    comparisons = [event for event in record.events if event.kind == terms.COMPARISON]
    uses = Counter((index, place) for event in comparisons for index, place, _ in event.factors)
    moved = {move.index: move.offset for move in neighbour.moves}
    by_centre = defaultdict(list)
    for event in comparisons:
        cells = sorted(event.factors, key=lambda factor: (-uses[factor[0], factor[1]], factor[0]))
        if len(cells) > 2 or any(uses[index, place] > 1 for index, place, _ in cells[1:]):
            return None
        by_centre[cells[0][0], cells[0][1]].append((event, cells[0][2], cells[1] if len(cells) > 1 else None))
    return [_star(record, record.events[index], members, moved) for (index, _), members in by_centre.items()]


def _star(
    record: Account,
    centre: Logged,
    members: Sequence[tuple[Logged, float, tuple[int, int, float] | None]],
    moved: Mapping[int, float],
) -> Star:
    events = [event for event, _, _ in members]
    return Star(
        comparisons=events,
        centre=centre,
        offsets=np.array([(event.offset, moved.get(event.index, event.offset)) for event in events]).T,
        shared=np.array([shared for _, shared, _ in members]),
        own=np.array([abs(own[2]) if own else 0.0 for _, _, own in members]),
        is_gaussian=np.array([bool(own and record.events[own[0]].family == terms.GAUSSIAN) for _, _, own in members]),
    )


def shifted_epsilons(paths: Sequence[Sequence[Star]]) -> list[float] | None:
    """The ε of each Star on the dearest path, by the sparse vector's own proof (Lyu, Su and Li, 2017).

    The threshold is shifted so far that every comparison on one side keeps it, and each on the other side is shifted
    back. That holds for any sides, given the range of the moves and the most comparisons on the dear side. So `paths`
    must include those on which all come out the same. None unless all the noise is Laplace.
    """
    stars = [star for path in paths for star in path]
    shared = [star for star in stars if not star.is_single]
    if not shared or any(star.centre.family == terms.GAUSSIAN or star.is_gaussian.any() for star in stars):
        return None
    if len({sign for star in shared for sign in np.sign(star.shared).tolist()}) > 1:
        return None
    moves = np.concatenate([star.moves for star in shared])

    def epsilon(star: Star, dear_side: int, shift: float, back: float) -> float:
        if star.is_single:
            return float(abs(star.moves[0]))
        with np.errstate(divide="ignore"):
            steps = (abs(star.shared) / star.own)[star.sides == dear_side]
        return abs(shift) + (float(back * steps.sum()) if back > 1e-12 else 0.0)

    def dearest(dear_side: int, shift: float, least: float) -> list[float]:
        return max(([epsilon(star, dear_side, shift, shift - least) for star in path] for path in paths), key=sum)

    def one_way(own: Floats) -> list[float]:
        ways = [(side, shift, (side * own).min()) for side in (1, -1) for shift in _shifts((side * own).max())]
        return min((dearest(*way) for way in ways), key=sum)

    return max(one_way(moves), one_way(-moves), key=sum)


def _shifts(least: float) -> list[float]:
    return [least, max(least, 0.0)]
