"""The options of `review`: those of a hunt and of a plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from audit_core.options.declaration import Declared, Differs, Topic
from audit_core.options.groups import File
from audit_core.questions.hunt.request import HuntRequest
from audit_core.questions.plan.request import ReleaseRequest


# fmt: off
@dataclass(frozen=True, kw_only=True)
class ReviewRequest(ReleaseRequest, HuntRequest):
    """A trace, a plan and a hunt for one generator, table and budget."""

    verb: ClassVar[str] = "review"

    epsilons: Annotated[Sequence[float] | None, Differs(usual_words="half and twice ε")] = None
    must_catch: Annotated[float | None, Differs(
        help="No pass unless this multiple of the claim would have been caught. Code that the trace cannot follow "
        "can pass only with this, by the hunt.")] = None
    runs: Annotated[int | None, Differs(
        limits=None, help="The most runs on one pair in the hunt; 0 plays none.")] = None
    minutes: Annotated[float | None, Differs(help="For all three parts together.", usual_words="10")] = None
    release: Annotated[File | None, Declared(
        Topic.WORK,
        "If the rows may be published, fit once more with the system's randomness, and write the synthetic table to "
        "this new file, as CSV or Parquet. That fit spends the budget.", metavar="FILE.csv", flag_type=Path)] = None
    confirm_minutes: Annotated[float | None, Differs(usual_words="none")] = None
