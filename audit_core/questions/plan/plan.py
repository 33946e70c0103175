"""A Planning: the risk of one budget and, with a table, the accuracy at that budget and at others."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from audit_core.game.play.deadline import Deadline
from audit_core.game.play.workers import Workers
from audit_core.questions.plan.accuracy import AccuracyCurve
from audit_core.questions.plan.risks import Risks


@dataclass(eq=False, kw_only=True)
class Planning:
    """The work of `plan`. The risk takes no fit, so it is known before the first step."""

    risks: Risks
    epsilon: float
    curve: AccuracyCurve | None = None  # None without a table
    origin: Mapping[str, Any] = field(default_factory=dict)  # the arguments that repeat it, beyond the subject's
    warnings: Sequence[str] = ()  # about how the table was read

    def __post_init__(self) -> None:
        self.risks.guarantee(self.epsilon)  # refuses a bad setting before any fit

    @cached_property
    def tolerable_epsilon(self) -> float | None:
        """The largest ε for the tolerable risk. None if no risk was given, or no ε is small enough."""
        return self.risks.tolerable_epsilon() if self.risks.stakes.has_tolerance else None

    @property
    def done(self) -> int:
        """How many fits have ended."""
        return self.curve.done if self.curve else 0

    @property
    def planned(self) -> int:
        """How many fits it makes if there is time."""
        return self.curve.planned if self.curve else 0

    def steps(self, workers: Workers, *, deadline: Deadline | None = None) -> Generator["Planning", None, None]:
        """Yields itself at once and after each task of the curve. It may be closed at any step.

        A `deadline` that is shared with other work takes the place of the curve's own limit.
        """
        yield self
        if self.curve:
            with closing(self.curve.steps(workers, deadline=deadline)) as steps:
                for _ in steps:
                    yield self
