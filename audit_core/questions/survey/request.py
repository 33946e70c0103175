"""The options of `survey`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, ClassVar

from audit_core.options.declaration import Declared, Differs, Request, Topic
from audit_core.options.groups import CONFIRM_MINUTES, FITS, BudgetOptions, GameOptions


# fmt: off
@dataclass(frozen=True)
class SurveyRequest(GameOptions, BudgetOptions, Request):
    """A trace and a hunt in each algorithm of some public libraries."""

    verb: ClassVar[str] = "survey"

    libraries: Annotated[Sequence[str], Declared(
        Topic.SUBJECT, "Only these, such as smartnoise or smartnoise:mst.", usual_words="all",
        flag="--library", metavar="NAME[:ALGORITHM]", flag_type=list[str], write=list)] = ()
    _: KW_ONLY
    epsilon: Annotated[float, Differs()] = 1.0
    delta: Annotated[float | None, Differs(usual_words="1e-6")] = None
    minutes: Annotated[float, Differs(
        help="About the most for all traces and hunts together. A slower algorithm gets more.", usual_words="")] = 240.0
    confirm_minutes: Annotated[float, CONFIRM_MINUTES] = 30.0
    fits: Annotated[int | None, FITS] = None
    runs: Annotated[int | None, Differs(
        help="The most runs in a row's hunt. One that the trace has cleared gets a sixteenth of them.",
        usual=None, usual_words="", limits=(100, 10**6))] = None
