"""A Review: a trace, a plan and a hunt of one generator on one table, which share one time limit."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import date

from audit_core.game.play.deadline import Deadline
from audit_core.game.play.workers import Workers
from audit_core.options.setup import Setup
from audit_core.privacy.verdict import Evidence, Verdict, verdict_of
from audit_core.questions.plan.plan import Planning
from audit_core.questions.review.advice import Advice, ReleasePart, ruling_on
from audit_core.questions.review.release import Releasing
from audit_core.questions.review.remedy import Remedy
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.subjects.code_hash import CodeHash

TRACE_SHARE, PLAN_SHARE = 0.75, 0.2  # of the time, at most. The hunt gets what they leave
_TRACE_SHARE_WITH_A_LEAD = 0.4  # only a whole trace can pass the code, but only the hunt can prove a lead


@dataclass(eq=False, kw_only=True)
class Review:
    """One thread advances it with `steps`; any thread may read it."""

    inquiry: Inquiry
    planning: Planning
    code: CodeHash
    seconds: float
    must_catch: float | None = None
    schema_is_private: bool = False  # the code was handed labels, ranges or bins that we read from the table
    suspects: Sequence[str] = ()  # columns that look like repeated identifiers, where no unit of privacy was given
    setup: Setup
    remedy: Remedy | None = None  # to offer if the rows may not be published
    releasing: Releasing | None = None
    rehash: Callable[[], CodeHash]
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that neither part knows of
    day: date = field(default_factory=date.today)
    is_planning: bool = False
    is_releasing: bool = False
    complete: bool = False  # but for the release

    @property
    def evidence(self) -> Evidence:
        """What the trace and the hunt have found so far, and left undone."""
        return replace(
            self.inquiry.evidence,
            must_catch=self.must_catch,
            is_stopped=not self.complete,
            schema_is_private=self.schema_is_private,
            unit_is_unsaid=bool(self.suspects),
        )

    @property
    def verdict(self) -> Verdict:
        """Of all parts."""
        return verdict_of(self.evidence)

    @property
    def is_traced(self) -> bool:
        """Whether the trace followed the code everywhere, and found it within its budget."""
        return self.inquiry.trace.verdict is Verdict.NONE_FOUND

    @property
    def progress(self) -> float:
        """From 0 to 1, roughly."""
        inquiry, planning = self.inquiry, self.planning
        if inquiry.hunt:
            return TRACE_SHARE + PLAN_SHARE + (1 - TRACE_SHARE - PLAN_SHARE) * inquiry.hunt.progress
        return TRACE_SHARE * inquiry.trace.progress + PLAN_SHARE * planning.done / max(1, planning.planned)

    def steps(self, workers: Workers, *, fresh: bool = False) -> Generator["Review", None, None]:
        """The trace goes first, since it tells most from the fewest fits. It may be closed at any step."""
        end = time.monotonic() + self.seconds
        self.inquiry.trace.seconds = TRACE_SHARE * self.seconds
        self.inquiry.trace.seconds_with_a_lead = _TRACE_SHARE_WITH_A_LEAD * self.seconds
        yield from self._during(self.inquiry.trace.steps(workers))
        if not self.inquiry.trace.halt:
            self.is_planning = True
            deadline = Deadline.after(min(PLAN_SHARE * self.seconds, end - time.monotonic()))
            yield from self._during(self.planning.steps(workers, deadline=deadline))
            self.is_planning = False
        yield from self._during(self.inquiry.hunt_steps(workers, end - time.monotonic(), fresh=fresh))
        self.complete = True
        yield from self.release_steps()

    def release_steps(self) -> Generator["Review", None, None]:
        """The last of `steps`. The app asks for a release only once its visitor has read the review."""
        if self.releasing:
            yield from self._release(self.releasing)
        yield self

    def _release(self, releasing: Releasing) -> Generator["Review", None, None]:
        if ruling_on(ReleasePart.ROWS, self).advice != Advice.NOTHING_FOUND:
            releasing.problem = "The synthetic rows were not cleared for publication."
        elif self.rehash() != self.code:
            releasing.problem = "The code was changed while it was reviewed."
        else:
            self.is_releasing = True
            try:
                yield from self._during(releasing.steps())
            finally:
                self.is_releasing = False

    def _during(self, steps: Generator[object, None, None]) -> Generator["Review", None, None]:
        with closing(steps):
            for _ in steps:
                yield self
