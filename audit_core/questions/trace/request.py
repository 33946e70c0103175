"""The options of `trace`."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from audit_core.options.declaration import Differs
from audit_core.options.groups import FITS
from audit_core.questions.hunt.request import SearchRequest


# fmt: off
@dataclass(frozen=True, kw_only=True)
class TraceRequest(SearchRequest):
    """A trace, and the hunt that tries to prove its leads."""

    verb: ClassVar[str] = "trace"

    probe: Annotated[str, Differs()] = "none"
    fits: Annotated[int | None, FITS] = None
    runs: Annotated[int | None, Differs(
        help="The most runs for proving one lead, in the hunt that follows. 0 leaves the leads unproved.",
        limits=None, label="")] = None
    minutes: Annotated[float | None, Differs(
        help="For the trace and that hunt together.", usual_words="10, but the first pair is always finished")] = None
    confirm_minutes: Annotated[float | None, Differs(usual_words="none")] = None
