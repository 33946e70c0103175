"""The risk that a budget leaves a person with and, backwards, the budget for a tolerable risk."""

from dataclasses import dataclass, field, replace

from audit_core.checks import InputError, check_probability
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.privacy.risk import Guarantee, largest_epsilon
from audit_core.studies.planning import rounded_down
from audit_core.subjects.base import Subject
from audit_core.subjects.marginals.subject import MarginalSubject

DEFAULT_BASE_RATE = 0.1


@dataclass(frozen=True, kw_only=True)
class Stakes:
    """Who is to be protected, from what, and how much risk is tolerable."""

    rows_per_person: int = 1
    releases: int = 1
    base_rate: float = DEFAULT_BASE_RATE  # how often an attribute is guessed right without the person's rows
    tolerable_accuracy: float | None = None
    tolerable_inference: float | None = None

    def __post_init__(self) -> None:
        check_probability("base-rate", self.base_rate)
        for name, value, least, floor in (
            ("tolerable-accuracy", self.tolerable_accuracy, 0.5, "0.5, which a coin reaches"),
            ("tolerable-inference", self.tolerable_inference, self.base_rate, f"the base rate, {self.base_rate:g}"),
        ):
            if value is not None:
                check_probability(name, value)
                if value <= least:
                    raise InputError(f"{name} must be above {floor}; got {value!r}.")

    @property
    def has_tolerance(self) -> bool:
        """Whether a tolerable risk was given."""
        return self.tolerable_accuracy is not None or self.tolerable_inference is not None

    def tolerates(self, guarantee: Guarantee) -> bool:
        """Whether this guarantee keeps to each tolerable risk."""
        accuracy, inference = self.tolerable_accuracy, self.tolerable_inference
        if accuracy is not None and guarantee.success(1 - accuracy) > accuracy:
            return False
        return inference is None or guarantee.success(self.base_rate) <= inference


@dataclass(frozen=True, kw_only=True)
class Risks:
    """The guarantee at any ε: that of a `subject` or, without one, that of the budget itself.

    `kind` is that of a Claim. By default it is the strongest that the subject's accounting gives, and without a subject
    "zcdp", in which MST and AIM account.
    """

    delta: float
    stakes: Stakes = field(default_factory=Stakes)
    subject: Subject | None = None
    relation: str = ADD_REMOVE
    kind: str = ""

    def claim(self, epsilon: float) -> Claim:
        """What is promised for one row and one release."""
        if self.subject:
            return replace(self.subject, epsilon=epsilon).claim(self.relation, self.kind)
        kind = self.kind or ("zcdp" if self.delta else "approx")
        return Claim(kind=kind, epsilon=epsilon, delta=self.delta, relation=self.relation)

    def composed_rho(self, epsilon: float) -> float | None:
        """The ρ of a pipeline's binning and its model together. None for other subjects, and other kinds of claim."""
        if not isinstance(self.subject, MarginalSubject) or self.kind not in ("", "zcdp"):
            return None
        return replace(self.subject, epsilon=epsilon).composed_rho(self.relation)

    def guarantee(self, epsilon: float) -> Guarantee:
        """What holds for one person over all releases."""
        stakes = self.stakes
        guarantee = Guarantee.of(self.claim(epsilon), rows_per_person=stakes.rows_per_person, releases=stakes.releases)
        if (rho := self.composed_rho(epsilon)) is not None:
            return replace(guarantee, kind="zcdp", row_rho=rho)
        return guarantee

    def guarantee_if_any(self, epsilon: float) -> Guarantee | None:
        """None where the subject takes no such budget, or promises next to nothing at it."""
        try:
            return self.guarantee(epsilon)
        except InputError:
            return None

    def tolerable_epsilon(self) -> float | None:
        """The largest ε that keeps to the tolerable risk, rounded down. None if no ε is small enough."""

        def is_tolerable(epsilon: float) -> bool:
            guarantee = self.guarantee_if_any(epsilon)
            return guarantee is not None and self.stakes.tolerates(guarantee)

        self.guarantee(EPSILON_RANGE[0])  # a bad setting is refused, and not taken for too large a budget
        largest = largest_epsilon(is_tolerable)
        return None if largest is None else rounded_down(largest)
