"""What tracing one Pair gives: a Ledger of Steps, and Findings. These are typed values, with no sentences.

On a private Pair, a field whose name begins with `raw_` may be somebody's value: a scale can be taken from the table's
maximum, and a sum that is not clipped moves by the target's own amount. A share of the budget is computed from those,
so one that is far above 1 can tell as much.
"""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from audit_core.tables.pair import Pair

Where = tuple[str, ...]  # FILE:LINE in the audited code, innermost first

TOLERANCE = 1e-3  # a Ledger is over the budget if it spends more than 1 plus this


class StepKind(StrEnum):
    GAUSSIAN = "gaussian"
    LAPLACE = "laplace"
    GEOMETRIC = "geometric"
    CHOICE = "choice"  # by weights, or by Gumbel noise and an argmax
    NOISY_MAX = "noisy-max"
    COIN = "coin"  # a random number held against thresholds
    COMPARISON = "comparison"  # of noisy values, which are used for nothing else
    THRESHOLD = "threshold"  # on a key that only one table has
    POINT = "point"  # in an interval that was chosen by weights
    OWN = "own"  # noise that the code makes itself
    LIBRARY = "library"  # a mechanism that says itself what it costs


class RuleName(StrEnum):
    """What priced a step."""

    HELD = "held"
    SAMPLING = "sampling"
    LOCAL = "local"
    COMPARISONS = "comparisons"
    KEYS = "keys"
    INTERVALS = "intervals"
    MIXED = "mixed"
    MEASURED = "measured"
    UNSEEN = "unseen"
    RESCALED = "rescaled"
    NEW_PICKS = "new-picks"
    FIRST_ACCEPTED = "first-accepted"
    MAP = "map"


@dataclass(frozen=True, kw_only=True)
class Step:
    """All that one line did, when reached through the same calls."""

    where: Where
    source: str  # the text of its line
    kind: StepKind
    rule: RuleName
    calls: int
    moved_calls: int  # those whose input the target moved
    raw_scale: tuple[float, float] | None  # the least and the greatest σ or b; None for a choice by weights
    raw_moved: float  # the most in one call: ‖Δ‖₂ for Gaussian noise, ‖Δ‖₁ for other noise, the range η for a choice
    share: float  # of the budget; infinite where no budget would do
    is_doubtful: bool = False  # it may truly cost less, so it accuses nobody


@dataclass(frozen=True, kw_only=True)
class RunningShare:
    """One call that cost something."""

    step: int  # its place among the Ledger's steps
    total: float  # the share of the budget that was spent up to and with it


@dataclass(frozen=True, kw_only=True)
class Ledger:
    pair: Pair = field(repr=False)
    pair_kind: str
    steps: tuple[Step, ...]  # in the order of their first calls
    running_total: tuple[RunningShare, ...]
    spent: float  # at most
    spent_at_least: float = 0.0  # by those steps that a witness has shown
    spent_in_rho: float = math.inf  # the share of the ρ that implies the claim, whatever its kind
    tolerance: float = 1.0  # where a step was measured, it may cost so many times its charge
    is_settled: bool  # both fits stayed together to the end, and nothing casts doubt on `spent`

    @property
    def is_over(self) -> bool:
        """Whether it adds up to more than the budget. That accuses the code only if it is settled."""
        return self.spent > 1 + TOLERANCE


class Standing(StrEnum):
    """What a finding does to the verdict. The gravest is first."""

    VIOLATION = "violation"  # a hunt has proved that it leaks. A trace alone never says this
    FINDING = "finding"  # the proof of the claim is broken
    LEAD = "lead"  # the trace cannot pass the code. Only a game on this Pair can convict it
    NOTE = "note"  # it changes no verdict


class Symptom(StrEnum):
    OVERSPENT = "overspent"
    # Escapes: something other than the input of a noisy step differs between the two fits.
    SCALE = "scale"
    SHAPE = "shape"
    PARAMETERS = "parameters"  # of a draw that has no rule, or an input that its noise cannot hide
    BRANCH = "branch"  # one fit draws where the other does not
    EXCEPTION = "exception"
    ROW_COUNT = "row-count"
    RELEASE = "release"
    FILE = "file"
    SAMPLING_WEIGHTS = "sampling-weights"  # many rows are drawn by weights that the target moved
    # Faults of the randomness.
    REUSED_NOISE = "reused-noise"  # added to two values, or drawn twice from the same stream
    EXPOSED_NOISE = "exposed-noise"  # the noise itself matters, apart from its sum with the value
    DEPENDENT_NOISE = "dependent-noise"  # the noise itself decides which value gets which part of it
    FIXED_SEED = "fixed-seed"
    GUESSABLE_SEED = "guessable-seed"
    SAVED_GENERATOR = "saved-generator"
    # What the trace cannot judge.
    DOUBTFUL_STEP = "doubtful-step"  # over the budget, but a cheaper analysis may apply
    DEAR_PATH = "dear-path"  # over the budget on some paths, whose chance is not known to be beyond δ
    UNTRIED_BRANCH = "untried-branch"  # it waits for an outcome of a draw that could not be forced
    ROW_DRAWS = "row-draws"  # randomness picks or changes single rows, as subsampling does
    UNFOLLOWED_NOISE = "unfollowed-noise"  # random numbers meet the data in a way that has no rule
    SYSTEM_RANDOMNESS = "system-randomness"
    COMPILED_RANDOMNESS = "compiled-randomness"
    CHILD_PROCESS = "child-process"
    THREAD = "thread"
    CONTROL_FAILED = "control-failed"  # replayed on its own table, the fit came out differently
    KEPT_STATE = "kept-state"  # loaded anew, the code made something else of the same table
    UNMOVED = "unmoved"  # no Pair moved any noisy step, as if the fits did not read their tables
    UNREADABLE = "unreadable"  # the release holds objects that cannot be compared
    UNCONFIRMED = "unconfirmed"  # time ran out before an overspend could be checked
    # Notes.
    FLOATING_POINT = "floating-point"
    REFUSAL = "refusal"  # it raises an exception for a record outside the domain

    @property
    def standing(self) -> Standing:
        """What a Finding with this symptom does to the verdict."""
        if self is Symptom.OVERSPENT:
            return Standing.FINDING
        return Standing.NOTE if self in (Symptom.FLOATING_POINT, Symptom.REFUSAL) else Standing.LEAD


ESCAPES = (
    *(Symptom.SCALE, Symptom.SHAPE, Symptom.PARAMETERS, Symptom.BRANCH, Symptom.EXCEPTION),
    *(Symptom.ROW_COUNT, Symptom.RELEASE, Symptom.FILE, Symptom.SAMPLING_WEIGHTS),
)
# These point to a fault. Any other lead only shows code that a trace cannot judge.
SUSPICIONS = (
    *(*ESCAPES, Symptom.REUSED_NOISE, Symptom.EXPOSED_NOISE, Symptom.DEPENDENT_NOISE),
    *(Symptom.FIXED_SEED, Symptom.GUESSABLE_SEED, Symptom.SAVED_GENERATOR, Symptom.KEPT_STATE),
)


@dataclass(frozen=True, kw_only=True)
class Finding:
    symptom: Symptom
    where: Where
    source: str  # the text of the first line in `where`
    pair: Pair = field(repr=False)
    pair_kind: str
    also_at: Where = ()  # the other use of reused or exposed noise
    at_branch: bool = False  # `where` begins with the branch that only one fit took, and goes on with where that showed
    on_rare_path: bool = False  # it showed only when a draw was forced to a rare outcome
    is_in_files: bool = False  # and nowhere else, so it does not count against the rows
    spent: float | None = None  # by its Ledger, where that is the point
    raw_scales: tuple[float, float] | None = None  # with the target and without it, for an escaped scale
    found_after: int = 0  # fits, in the whole trace

    @property
    def calls(self) -> Where:
        """Its line, and those that are known to have called it."""
        return self.where[:1] if self.at_branch else self.where

    @property
    def standing(self) -> Standing:
        """Whether it is a finding, a lead or a note."""
        return self.symptom.standing

    @property
    def outside_domain(self) -> bool:
        """Whether it needs a record that the Schema rules out."""
        return self.pair.outside_domain
