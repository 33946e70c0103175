"""The options of `plan`, and those that it shares with `review`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from audit_core.errors import InputError, check_between, check_probability
from audit_core.limits import EPSILON_RANGE, MOST_RELEASES, MOST_ROWS_PER_PERSON
from audit_core.options.declaration import Declared, Differs, Options, Topic
from audit_core.options.groups import USUAL_DELTA, FitRequest
from audit_core.subjects.option_text import read_option


def _check_epsilons(name: str, epsilons: Any) -> None:
    if isinstance(epsilons, str) or not hasattr(epsilons, "__len__"):
        raise InputError(f"{name} must be a list of numbers; got {epsilons!r}.")
    for value in epsilons:
        check_between(f"Each of {name}", value, *EPSILON_RANGE)


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Stakes(Options):
    """Who is to be protected, from what, and how much risk is tolerable."""

    rows_per_person: Annotated[int | None, Declared(
        Topic.RISK, "The most rows that one person has, where the budget is for one row. Each weakens the guarantee.",
        usual=1, always_said=True, limits=(1, MOST_ROWS_PER_PERSON), metavar="K", label="Rows a person")] = None
    releases: Annotated[int, Declared(
        Topic.RISK, "How many tables are made from the same people, each with this budget.",
        limits=(1, MOST_RELEASES), metavar="M", label="Releases")] = 1
    base_rate: Annotated[float, Declared(
        Topic.RISK, "How often an attacker would guess a person's attribute right without that person's rows.",
        check=check_probability, metavar="B")] = 0.1
    tolerable_accuracy: Annotated[float | None, Declared(
        Topic.RISK, "Find the largest ε at which membership is told at most this often, such as 0.6.",
        check=check_probability)] = None
    tolerable_inference: Annotated[float | None, Declared(
        Topic.RISK, "Find the largest ε at which that attribute is guessed right at most this often.",
        check=check_probability)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value, least, floor in (
            ("tolerable-accuracy", self.tolerable_accuracy, 0.5, "0.5, which a coin reaches"),
            ("tolerable-inference", self.tolerable_inference, self.base_rate, f"the base rate, {self.base_rate:g}"),
        ):
            if value is not None and value <= least:
                raise InputError(f"{name} must be above {floor}; got {value!r}.")

    @property
    def rows_each(self) -> int:
        """Of a person, as far as the budget does not cover them."""
        return self.rows_per_person or 1

    @property
    def has_tolerance(self) -> bool:
        """Whether a tolerable risk was given."""
        return self.tolerable_accuracy is not None or self.tolerable_inference is not None


@dataclass(frozen=True, kw_only=True)
class ReleaseRequest(Stakes, FitRequest):
    """A question about a real release, whose ε may follow from a tolerable risk."""

    epsilon: Annotated[float | None, Differs(usual_words="the largest for the tolerable risk, or 1")] = None
    delta: Annotated[float | None, Differs(usual_words=USUAL_DELTA)] = None
    epsilons: Annotated[Sequence[float] | None, Declared(
        Topic.WORK, "The values of ε to fit besides `epsilon`.",
        usual_words="eight, from 0.01 to 10", check=_check_epsilons, metavar="0.5,1,2",
        read=lambda text, _: [read_option(each) for each in text.split(",")])] = None


@dataclass(frozen=True, kw_only=True)
class PlanRequest(ReleaseRequest):
    """The risk of a budget and, with `data`, the accuracy that it buys."""

    verb: ClassVar[str] = "plan"

    engine: Annotated[str | None, Differs(usual="simulated", usual_words="simulated, unless dpmm is needed")] = None
    graph: Annotated[str | None, Differs(usual="adaptive", usual_words="adaptive; fixed with an `order`")] = None
    synthetic_rows: Annotated[int | None, Differs(
        help="Rows in each release.", usual=None, usual_words="those of `data`")] = None
    bins: Annotated[int | None, Differs(help="Levels in each column, in which the error is measured.")] = None
    claim: Annotated[str | None, Differs(usual_words="the generator's strongest, or zcdp")] = None
    minutes: Annotated[float | None, Differs(usual_words="10")] = None
