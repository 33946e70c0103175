"""The one function that gives a verdict, and the evidence that it takes.

What was not read, followed or finished is never a pass, and never an accusation. So each test reports a fault only
once it has checked its witness, and names every Gap in what it did.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Verdict(StrEnum):
    """The gravest is first."""

    VIOLATION = "violation"
    OVERSPENT = "overspent"
    INCONCLUSIVE = "inconclusive"
    NONE_FOUND = "none-found"


class Gap(Enum):
    """Why finding nothing is no pass. The one that explains most is first."""

    HALTED = auto()  # the code hung, crashed, returned no table, or went round its argument
    SUSPICION = auto()  # the target was seen to escape the noise, or the steps to add up to too much
    UNFOLLOWED = auto()  # the trace met randomness that it has no rule for
    FAILING = auto()  # the code raised an exception, or released nothing, on most tables
    UNREAD = auto()  # part of a release could not be read or compared
    NOT_RANDOM = auto()  # a check has no holdout that was split off at random
    STOPPED = auto()  # the work is under way, or was stopped
    UNFINISHED = auto()  # time or fits ran out before every pair was traced and every check had ended
    TOO_FEW_RUNS = auto()  # the attack could not have caught even a total leak
    TOO_WEAK = auto()  # it would not have caught the multiple of the claim that was asked for
    PRIVATE_SCHEMA = auto()  # the code was handed labels, ranges or bins that were read from the private table
    UNIT_UNSAID = auto()  # a column looks like a repeated identifier, and nobody said what a person is


@dataclass(frozen=True, kw_only=True)
class Tested:
    """What came of one way of testing a claim."""

    found_fault: bool = False
    gaps: frozenset[Gap] = frozenset()
    would_catch: float | None = None  # the least multiple of the claim


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that a verdict rests on. At least one of `attack` and `trace` is given."""

    attack: Tested | None = None  # a game, a hunt, or the check of one table
    trace: Tested | None = None
    must_catch: float | None = None
    is_stopped: bool = False
    schema_is_private: bool = False
    unit_is_unsaid: bool = False

    @property
    def attack_stands_in(self) -> bool:
        """Code that a trace cannot follow may pass by an attack alone, if the user said how strong that must be."""
        is_only_unfollowed = bool(self.trace and self.trace.gaps == {Gap.UNFOLLOWED})
        return bool(is_only_unfollowed and self.must_catch and self.attack and not self.attack.gaps)

    @property
    def would_catch(self) -> float | None:
        """The least multiple of the claim that would have been caught: by a whole trace, or else by the attack."""
        if self.trace and not self.trace.gaps and not self.trace.found_fault:
            return self.trace.would_catch
        return self.attack.would_catch if self.attack else None

    @property
    def gaps(self) -> list[Gap]:
        """All that stands in the way of a pass, in the order of `Gap`."""
        found = set(self.attack.gaps if self.attack else ())
        if self.trace and not self.attack_stands_in:
            found.discard(Gap.TOO_FEW_RUNS)  # a trace needs no runs
            found |= self.trace.gaps
        if not (self.attack or self.trace) or self.is_stopped:
            found |= {Gap.STOPPED}
        if self.must_catch and (self.would_catch or math.inf) > self.must_catch:
            found |= {Gap.TOO_WEAK}
        if self.schema_is_private:
            found |= {Gap.PRIVATE_SCHEMA}
        if self.unit_is_unsaid:
            found |= {Gap.UNIT_UNSAID}
        return [gap for gap in Gap if gap in found]


def verdict_of(evidence: Evidence) -> Verdict:
    """A fault stands whatever was left undone. Finding none counts only if nothing was."""
    if evidence.attack and evidence.attack.found_fault:
        return Verdict.VIOLATION
    if evidence.trace and evidence.trace.found_fault:
        return Verdict.OVERSPENT
    return Verdict.INCONCLUSIVE if evidence.gaps else Verdict.NONE_FOUND


def gaps_that_hold(holds: Mapping[Gap, object]) -> frozenset[Gap]:
    """Those whose condition is true."""
    return frozenset(gap for gap, condition in holds.items() if condition)
