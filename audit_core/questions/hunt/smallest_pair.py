"""The smallest pair on which a finding still shows. It changes no verdict: it makes the leak easy to see."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from audit_core.errors import InputError
from audit_core.game.observe.aspects import Aspect
from audit_core.game.observe.features import LEARNED
from audit_core.game.observe.runs import Runs
from audit_core.questions.hunt.events import FeatureEvent
from audit_core.questions.hunt.findings import Proof
from audit_core.tables import disclosure
from audit_core.tables.battery import STEPPED_KINDS, part_of
from audit_core.tables.pair import Pair

PlayPair = Callable[[Pair, int], Generator[None, None, Runs]]
_MOST_DUELS = 150  # for checking one smaller pair; a fainter leak is left as it is
_MOST_COLUMN_TRIES = 4


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}s" if count > 1 else f"{count} {noun}"


def _part(pair: Pair, rows: int, columns: list[int]) -> Pair:
    return part_of(
        pair, rows, columns, f"{_counted(rows, 'row')} and the target, in {_counted(len(columns), 'column')}"
    )


def _fewer_rows(pair: Pair) -> Iterator[Pair]:
    every = list(range(len(pair.schema)))
    return (_part(pair, rows, every) for rows in (1, 2, 4, 8, 100, 1000) if rows < len(pair.rows))


def _fewer_columns(pair: Pair, event: FeatureEvent) -> Iterator[Pair]:
    """Those that the event names come first."""
    named = event.feature.of.rstrip("0123456789_")
    every = sorted(range(len(pair.schema)), key=lambda at: not named.endswith(pair.schema.names[at]))
    groups = [
        group
        for size in (1, 2)
        if size < len(every)
        for group in list(combinations(every, size))[: _MOST_COLUMN_TRIES // 2]
    ]
    return (_part(pair, len(pair.rows), sorted(group)) for group in groups)


def _parting(event: FeatureEvent, runs: Runs) -> FeatureEvent | None:
    """The same feature with a new threshold, if it still tells the sides apart in every run."""
    values = event.values(runs)
    outs, ins = values[0::2], values[1::2]
    if np.isnan(values).any() or np.ptp(outs) or np.ptp(ins) or outs[0] == ins[0]:
        return None
    if event.low == event.high:
        return replace(event, low=ins[0], high=ins[0])
    return replace(event, low=(outs[0] + ins[0]) / 2, high=math.inf)


def _shows(
    finding: Proof, event: FeatureEvent, pair: Pair, play: PlayPair
) -> Generator[None, None, FeatureEvent | None]:
    gap = (finding.count_in - finding.count_out) / finding.runs_each
    needed, adapted = math.ceil(3 / gap**2), None
    for duels in (math.ceil(needed / 3), needed):
        try:
            runs = yield from play(pair, 2 * duels)
        except InputError:  # the subject does not take so small a table
            return None
        if runs.failed.any() and finding.aspect != Aspect.EXCEPTION:
            return None
        happened = event.happens(runs)
        rates = happened[0::2].mean(), happened[1::2].mean()
        beyond = 1 - max(rates) < finding.trial.claim.least_fnr(min(rates))
        if (rates[1] - rates[0]) / gap >= (0.7 if duels == needed else 0.3) and (beyond or duels < needed):
            adapted = event
            continue
        adapted = _parting(event, runs) if abs(gap) == 1 else None
        if not adapted:
            return None
    return adapted


def shrink(finding: Proof, play: PlayPair) -> Generator[None, None, tuple[Pair, FeatureEvent]]:
    """Fewer columns and then fewer rows, with the event as it shows there. `play` gives runs that no test sees."""
    pair, event, gap = finding.trial.pair, finding.event, (finding.count_in - finding.count_out) / finding.runs_each
    # A step was sought at its very size, and real rows must not be shown at any.
    if (
        event.feature.kind is LEARNED
        or gap**2 < 3 / _MOST_DUELS
        or not disclosure.may_show_rows(pair)
        or finding.trial.pair_kind in STEPPED_KINDS
    ):
        return pair, event
    for smaller_than in (partial(_fewer_columns, event=event), _fewer_rows):
        for smaller in smaller_than(pair):
            if shown := (yield from _shows(finding, event, smaller, play)):
                pair, event = smaller, shown
                break
    return pair, event
