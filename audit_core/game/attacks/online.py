"""Features and scores for the sequential test. A score is always learned from runs before those that it scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from audit_core.arrays import Floats
from audit_core.game.attacks import classifiers, known_graph
from audit_core.game.attacks.inputs import Inputs
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.game.observe.features import FINEST_BIT, LEARNED, RAISED, RATIO, RELEASED_NUMBER, kind_of
from audit_core.game.observe.rows import finest_bit
from audit_core.game.observe.runs import Runs
from audit_core.game.scenario import Scenario

_FIRST_FIT, _TREES_FROM = 40, 300  # duels
_MOST_TRAINING_RUNS = 20_000


def enriched(runs: Runs, scenario: Scenario | None, *, probe: bool) -> Runs:
    """With what an attacker works out from each run alone: its exception, its likelihood ratio and its last bits."""
    columns = {
        RAISED.key + kind: np.where(runs.errors == kind, 1.0, np.nan) for kind in np.unique(runs.errors[runs.failed])
    }
    if (
        scenario
        and RATIO.key not in runs.names
        and (ratios := known_graph.log_likelihood_ratio(runs, scenario)) is not None
    ):
        columns[RATIO.key] = ratios
    if probe:
        released = [name for name in runs.names if kind_of(name) is RELEASED_NUMBER]
        bits = finest_bit(runs.columns(released))
        columns |= {FINEST_BIT.key + name: each for name, each in zip(released, bits.T, strict=True)}
    return runs.with_columns(columns)


@dataclass(eq=False)
class OnlineAttack:
    """Feeds a SequentialTest with the features that `sees` accepts, and with scores learned from them."""

    test: SequentialTest
    sees: Callable[[str], bool]
    seed: int = 0
    learns: bool = True
    names: dict[str, None] = field(default_factory=dict)  # the test's columns
    _scorers: dict[str, Callable[[Runs], Floats]] = field(default_factory=dict, repr=False)
    _next_fit: int = _FIRST_FIT

    def feed(self, runs: Runs) -> None:
        """`runs` alternate: out, in, out, in."""
        while len(runs) and not self.test.decided_at:
            count = 2 * (self._next_fit - self.test.duels)
            new, runs = runs.take(slice(count)), runs.take(slice(count, None))
            new = new.with_columns({name: score(new) for name, score in self._scorers.items()})
            self.names |= dict.fromkeys(name for name in new.names if kind_of(name) is LEARNED or self.sees(name))
            values = new.columns(list(self.names))
            self.test.update(values[0::2], values[1::2])
            if self.test.duels == self._next_fit and not self.test.decided_at:
                self._next_fit += int(2.5 * self.test.growth * self._next_fit)
                self._learn()

    def restarted(self, level: float) -> "OnlineAttack":
        """All that it has learned, for a new test on other runs."""
        test, next_fit = self.test.restarted(level), max(self._next_fit, self.test.duels + 1)
        return replace(self, test=test, names=dict(self.names), _scorers=dict(self._scorers), _next_fit=next_fit)

    @property
    def seen(self) -> Runs:
        """The runs so far, with the test's columns."""
        duels = self.test.duels
        values = np.stack([self.test.outs, self.test.ins], axis=1).reshape(2 * duels, -1)
        return Runs(
            member=np.arange(2 * duels) % 2 == 1, names=tuple(self.names), values=values, errors=np.full(2 * duels, "")
        )

    def _learn(self) -> None:
        training = self.seen.take(slice(-_MOST_TRAINING_RUNS, None))
        design = Inputs.learn(training, [name for name in self.names if kind_of(name) is not LEARNED])
        if not self.learns or len(design.amounts) < 2:
            return
        inputs = design.of(training)
        learners: dict[str, Callable[..., classifiers.Trained]] = {"linear": classifiers.linear}
        learners |= {
            f"linear {at}": partial(classifiers.linear_on, columns=c)
            for at, c in enumerate(design.likely)
            if len(c) > 1
        }
        if self.test.duels >= _TREES_FROM:
            learners["trees"] = partial(classifiers.boosted, depth=3, rate=0.2, trees=25)
        for name, train in learners.items():
            self._scorers[LEARNED.key + name] = _standardised(train(inputs, training.member, self.seed), design, inputs)


def _standardised(trained: classifiers.Trained, design: Inputs, inputs: Floats) -> Callable[[Runs], Floats]:
    """On one scale from fit to fit, so that a threshold keeps its meaning."""
    known = trained.score(inputs)
    centre, spread = known.mean(), known.std() or 1.0

    def score(runs: Runs) -> Floats:
        without_errors = replace(runs, errors=np.full(len(runs), ""))
        return (trained.score(design.of(without_errors)) - centre) / spread

    return score
