"""Seeking the size or count at which some released value steps. It proves nothing; it only suggests a pair."""

import heapq
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from audit_core.game.observe.aspects import Aspect
from audit_core.game.observe.features import KEYED_BY_PAIR, Form, kind_of
from audit_core.game.observe.runs import Runs
from audit_core.tables.battery import Family
from audit_core.tables.pair import Pair

_PROBE_RUNS = 4
_MOST_PROBES = 30
_CLEAR = 6.0  # a jump counts if it is this many times the values' own spread
_SHAPES = (Aspect.ROW_COUNT, Aspect.EXCEPTION, Aspect.MODEL_SHAPE, Aspect.MEASUREMENT_SHAPE)
_ABSENT = -1e300


@dataclass(frozen=True)
class _Probe:
    """A few runs of the pair at one point. Their out runs are at that point, and their in runs at the next."""

    values: dict[str, list[float]]

    @classmethod
    def of(cls, runs: Runs) -> "_Probe":
        usable = map(_can_step, runs.names)
        columns = np.nan_to_num(runs.values, nan=_ABSENT).T.tolist()
        return cls({name: column for name, column, keep in zip(runs.names, columns, usable, strict=True) if keep})

    def of_feature(self, name: str) -> list[float]:
        return self.values.get(name, [_ABSENT] * _PROBE_RUNS)

    def centre(self, name: str) -> float:
        return sorted(self.of_feature(name))[_PROBE_RUNS // 2]

    def spread(self, name: str) -> float:
        """Of all values but the oddest."""
        ordered = sorted(self.of_feature(name))
        return min(ordered[-2] - ordered[0], ordered[-1] - ordered[1])


def _can_step(name: str) -> bool:
    kind = kind_of(name)
    return kind.form != Form.FINGERPRINT and kind.aspect != Aspect.FILES and kind not in KEYED_BY_PAIR


def _is_shape(name: str) -> bool:
    return kind_of(name).aspect in _SHAPES


def _jump(name: str, low: _Probe, high: _Probe) -> float:
    jump = abs(high.centre(name) - low.centre(name))
    spreads = low.spread(name), high.spread(name)
    # A shape is a count, which may waver on one side and still step.
    return jump if jump > (min(spreads) if _is_shape(name) else _CLEAR * sum(spreads)) else 0.0


def _steps_here(name: str, low: _Probe, probe: _Probe, high: _Probe) -> bool:
    outs, ins = probe.of_feature(name)[0::2], probe.of_feature(name)[1::2]
    rising = np.sign(high.centre(name) - low.centre(name))
    gap = min(rising * (within - without) for within in ins for without in outs)
    return bool(gap > _CLEAR * (np.ptp(outs) + np.ptp(ins)) and gap >= _jump(name, low, high) / 2)


def find_step(
    family: Family, play: Callable[[Pair, int], Generator[None, None, Runs]]
) -> Generator[None, None, int | None]:
    """A point n such that a released value differs between n and n + 1, by bisecting on every feature at once.

    A noisy feature that changes in both halves is taken for a trend, and dropped.
    """
    least, most, probes = family.least, family.most, {}
    for end in (least, most):
        probes[end] = _Probe.of((yield from play(family.pair_at(end), _PROBE_RUNS)))
    queue: list[tuple[bool, int, int, int, list[str]]] = []

    def consider(low: int, high: int, names: list[str]) -> None:
        if names := [name for name in names if _jump(name, probes[low], probes[high])]:
            is_shape = any(map(_is_shape, names))
            heapq.heappush(queue, (not is_shape, (high - low).bit_length(), -low, high, names))

    consider(least, most, list(probes[least].values | probes[most].values))
    while queue and len(probes) < _MOST_PROBES:
        _, _, negated, high, names = heapq.heappop(queue)
        low, middle = -negated, (high - negated) // 2
        if high - low <= 1:
            # The step lies in one of these two probes, whose runs straddle it.
            ends = [end for end in (low, high) if any(_differs(probes[end], name) for name in names)]
            if ends:
                return ends[0]
            continue
        here = probes[middle] = _Probe.of((yield from play(family.pair_at(middle), _PROBE_RUNS)))
        if any(_steps_here(name, probes[low], here, probes[high]) for name in names):
            return middle
        names = [name for name in names if not _is_trend(name, probes[low], here, probes[high])]
        consider(low, middle, names)
        consider(middle, high, names)
    return None


def _differs(probe: _Probe, name: str) -> bool:
    outs, ins = probe.of_feature(name)[0::2], probe.of_feature(name)[1::2]
    return abs(np.mean(ins) - np.mean(outs)) > (np.ptp(outs) + np.ptp(ins)) * (0.4 if _is_shape(name) else 2)


def _is_trend(name: str, low: _Probe, middle: _Probe, high: _Probe) -> bool:
    changes = [abs(middle.centre(name) - end.centre(name)) for end in (low, high)]
    is_noisy = not _is_shape(name) and any(each.spread(name) for each in (low, middle, high))
    return is_noisy and min(changes) > max(changes) / 4
