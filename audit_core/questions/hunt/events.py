"""A FeatureEvent, and the plainest one that shows a leak."""

import math
from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.game.bounds.events import Interval, events_in
from audit_core.game.bounds.sequential import hindsight
from audit_core.game.observe.aspects import Aspect
from audit_core.game.observe.features import FINEST_BIT, LEARNED, RAISED, Feature, Form, feature_named
from audit_core.game.observe.runs import Runs
from audit_core.privacy.claims import Claim

_NEARLY_AS_GOOD = 0.6


@dataclass(frozen=True)
class FeatureEvent:
    """A feature lies from `low` to `high`."""

    feature: Feature
    low: float
    high: float

    @property
    def is_mere_existence(self) -> bool:
        """Whether it happens in every run that has the feature at all."""
        return math.isinf(self.low) and math.isinf(self.high)

    def values(self, runs: Runs) -> Floats:
        """Its feature, by run."""
        return runs.columns([self.feature.name])[:, 0]

    def happens(self, runs: Runs) -> Bools:
        """By run."""
        values = self.values(runs)
        return (values >= self.low) & (values <= self.high)


def plainest_event(runs: Runs, claim: Claim, names: list[str]) -> FeatureEvent:
    """Of those on the named features that are nearly as telling as the best. `runs` alternate: out, in, out, in."""
    values, features = runs.columns(names), list(map(feature_named, names))
    _, gains, found = hindsight(events_in(values[0::2], values[1::2]), len(runs) // 2, claim, most=10**5)
    best = gains.max(axis=1)

    def preference(at: int) -> tuple[object, ...]:
        feature = features[found.column[at]]
        # If a number is released on one side only, that is the event, whatever its value.
        is_by_value = feature.kind is LEARNED or found.kind[at] != Interval.EXISTS
        return list(Aspect).index(feature.kind.aspect), feature.plainness, is_by_value, -best[at]

    def can_be_told(at: int) -> bool:
        """A fingerprint has no order, so it shows something only by repeating."""
        if features[found.column[at]].kind.form != Form.FINGERPRINT:
            return True
        column = values[:, found.column[at]]
        return bool(found.kind[at] != Interval.EXISTS and not np.isnan(column).any() and len(np.unique(column)) <= 2)

    telling = np.flatnonzero(best >= min(best.max(), _NEARLY_AS_GOOD * best.max()))
    at = min(list(filter(can_be_told, telling)) or telling, key=preference)
    event = FeatureEvent(features[found.column[at]], float(found.low[at]), float(found.high[at]))
    return event if found.kind[at] == Interval.EXISTS else _simplified(event, runs)


def _simplified(event: FeatureEvent, runs: Runs) -> FeatureEvent:
    """The same event or its complement, in the form that suits its feature."""
    feature = event.feature
    if feature.kind is RAISED:
        return event
    if feature.kind.form == Form.STATEMENT:
        return FeatureEvent(feature, 1, 1)
    if feature.kind.form == Form.FINGERPRINT:
        repeated = event.values(runs)[event.happens(runs)][0]
        return FeatureEvent(feature, repeated, repeated)
    if feature.kind is FINEST_BIT:
        return FeatureEvent(feature, -math.inf, event.low if math.isinf(event.high) else event.high)
    return event
