"""The options of `check` and of `split`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from audit_core.errors import check_probability, refuse
from audit_core.limits import MOST_PLANTED
from audit_core.options.declaration import Declared, Differs, Request, Topic
from audit_core.options.groups import COLUMNS, PERSON, SEED, USUAL_DELTA, ClaimOptions, File, FileOptions, Lines

if TYPE_CHECKING:
    from pandas import DataFrame


# fmt: off
@dataclass(frozen=True)
class CheckRequest(ClaimOptions, FileOptions, Request):
    """One synthetic table, against the rows that its generator was trained on and those held out."""

    verb: ClassVar[str] = "check"

    synthetic: Annotated["File | DataFrame", Declared(
        Topic.TABLES, "The generator's output. Each table is a file or, in Python, a DataFrame.",
        metavar="S.csv", flag_type=Path)]
    data: Annotated["File | DataFrame", Declared(
        Topic.TABLES, "The table that the generator was trained on.", metavar="TRAIN.csv", flag_type=Path)]
    holdout: Annotated["File | DataFrame | None", Declared(
        Topic.TABLES, "Rows that were split off at random before the fit. A verdict needs them.",
        metavar="H.csv", flag_type=Path)] = None
    _: KW_ONLY
    columns: Annotated[Sequence[str] | None, COLUMNS] = None
    person: Annotated[str | None, PERSON] = None
    holdout_keep_lines: Annotated[Lines | None, Declared(
        Topic.TABLES, "As `keep_lines`, for the holdout.", metavar="LINES")] = None
    holdout_drop_lines: Annotated[Lines | None, Declared(
        Topic.TABLES, "As `drop_lines`, for the holdout.", metavar="LINES")] = None
    epsilon: Annotated[float | None, Differs(
        help="The claimed ε.", usual=None, usual_words="none, which gives the bound alone")] = None
    delta: Annotated[float | None, Differs(usual_words=USUAL_DELTA)] = None
    relation: Annotated[str | None, Differs(usual_words="")] = None
    claim: Annotated[str | None, Differs(
        help="Plain (ε, δ), or a Gaussian curve.", usual="approx", usual_words="", always_said=True,
        choices=("approx", "gdp"))] = None
    seed: Annotated[int, replace(
        SEED, help="Breaks ties and steers the search for neighbours. Trying several and keeping the worst voids "
        "the test.")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon is None:
            refuse("without epsilon", claim=self.claim)
        if self.holdout is None:
            lines = {"holdout_keep_lines": self.holdout_keep_lines, "holdout_drop_lines": self.holdout_drop_lines}
            refuse("without a holdout", **lines)


@dataclass(frozen=True)
class SplitRequest(FileOptions, Request):
    """A random split of one table."""

    verb: ClassVar[str] = "split"

    data: Annotated["File | DataFrame", Declared(
        Topic.TABLES, "The whole table: a CSV, Parquet, Excel or Stata file or, in Python, a DataFrame.",
        metavar="TABLE.csv", flag_type=Path)]
    _: KW_ONLY
    person: Annotated[str | None, PERSON] = None
    holdout_share: Annotated[float, Declared(
        Topic.TABLES, "The share of people to hold out. Half gives the best check.", check=check_probability)] = 0.5
    plant: Annotated[int, Declared(
        Topic.TABLES,
        "Made-up records to add first. Each has labels and extreme values of its own, so a leak of rare values shows.",
        limits=(0, MOST_PLANTED), label="Made-up records to plant", stops=(0, 100, 300, 1000, 3000))] = 0
    seed: Annotated[int | None, replace(SEED, help="Repeats a split.", usual_words="a new split each time")] = None
