"""A Review: a trace, a plan and a hunt of one generator on one table, which share one time limit."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date

from audit_core.bounds.verdict import INCONCLUSIVE, NONE_FOUND, VIOLATION
from audit_core.game.deadline import Deadline
from audit_core.game.workers import Workers
from audit_core.hunting import locating
from audit_core.hunting.inquiry import Inquiry
from audit_core.observe.doubts import TooFewRuns, TooWeak
from audit_core.studies.plans import Planning
from audit_core.subjects.hashing import CodeHash
from audit_core.tracing.ledger import TOLERANCE
from audit_core.tracing.pairs import CLIMBED
from audit_core.tracing.search import OVERSPENT, Doubt

TRACE_SHARE, PLAN_SHARE = 0.4, 0.25  # of the time, at most. The hunt gets what they leave


@dataclass(eq=False, kw_only=True)
class Review:
    """One thread advances it with `steps`; any thread may read it."""

    inquiry: Inquiry
    planning: Planning
    code: CodeHash
    seconds: float
    must_catch: float | None = None
    origin: dict[str, object] = field(default_factory=dict)  # the arguments that neither part knows of
    day: date = field(default_factory=date.today)
    is_planning: bool = False
    complete: bool = False

    @property
    def is_traced(self) -> bool:
        """Whether the trace followed the code everywhere, and found it within its budget."""
        return self.inquiry.trace.verdict == NONE_FOUND

    @property
    def unreached(self) -> list[str]:
        """The kinds of pair that were neither traced nor played enough. Each stands for leaks that no other shows."""
        trace, hunt = self.inquiry.trace, self.inquiry.hunt
        played = {power.kind for power in hunt.powers if power.share is not None} if hunt else set()
        return [each.kind for each in trace.summaries if not each.traced and each.kind not in {CLIMBED, *played}]

    @property
    def would_catch(self) -> float | None:
        """The least multiple of the claim that would have been caught: by the trace if it could, else by the hunt."""
        if self.is_traced:
            return 1 + TOLERANCE
        return self.inquiry.hunt.would_catch if self.inquiry.hunt else None

    @property
    def is_strong_enough(self) -> bool:
        """Whether it would have caught what it must."""
        return not self.must_catch or (self.would_catch is not None and self.would_catch <= self.must_catch)

    @property
    def hunt_objects(self) -> bool:
        """Whether the hunt met something that rules out a pass. Few runs do not, since the trace needs none."""
        hunt = self.inquiry.hunt
        return bool(hunt and (hunt.plays.halt or not isinstance(hunt.doubt, TooFewRuns | TooWeak | None)))

    @property
    def passes_by_hunt(self) -> bool:
        """Code that a trace cannot follow passes only if the user said how strong a hunt must be, and it was."""
        trace, hunt = self.inquiry.trace, self.inquiry.hunt
        is_unfollowed = trace.doubts == [Doubt.LEADS] and not any(map(locating.is_suspicion, trace.leads))
        return bool(is_unfollowed and self.must_catch and hunt and hunt.verdict == NONE_FOUND)

    @property
    def verdict(self) -> str:
        """A fault stands at any moment. Finding nothing counts only at the end."""
        if self.inquiry.verdict in (VIOLATION, OVERSPENT):
            return self.inquiry.verdict
        is_tested = (self.is_traced or self.passes_by_hunt) and not self.unreached
        is_clean = self.complete and is_tested and self.is_strong_enough and not self.hunt_objects
        return NONE_FOUND if is_clean else INCONCLUSIVE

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
        yield from self._during(self.inquiry.trace.steps(workers))
        if not self.inquiry.trace.halt:
            self.is_planning = True
            deadline = Deadline.after(min(PLAN_SHARE * self.seconds, end - time.monotonic()))
            yield from self._during(self.planning.steps(workers, deadline=deadline))
            self.is_planning = False
        yield from self._during(self.inquiry.hunt_steps(workers, end - time.monotonic(), fresh=fresh))
        self.complete = True
        yield self

    def _during(self, steps: Generator[object, None, None]) -> Generator["Review", None, None]:
        with closing(steps):
            for _ in steps:
                yield self
