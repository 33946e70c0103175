"""The risk that a budget leaves a person with and, backwards, the budget for a tolerable risk."""

from dataclasses import dataclass, field, replace

from audit_core.errors import InputError
from audit_core.limits import EPSILON_RANGE
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.privacy.risk import Guarantee, largest_epsilon
from audit_core.questions.plan.budgets import rounded_down
from audit_core.questions.plan.request import Stakes
from audit_core.subjects.base import Subject
from audit_core.subjects.marginals.subject import MarginalSubject


def _is_tolerable(guarantee: Guarantee, stakes: Stakes) -> bool:
    accuracy, inference = stakes.tolerable_accuracy, stakes.tolerable_inference
    if accuracy is not None and guarantee.success(1 - accuracy) > accuracy:
        return False
    return inference is None or guarantee.success(stakes.base_rate) <= inference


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
        guarantee = Guarantee.of(self.claim(epsilon), rows_per_person=stakes.rows_each, releases=stakes.releases)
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
            return guarantee is not None and _is_tolerable(guarantee, self.stakes)

        self.guarantee(EPSILON_RANGE[0])  # a bad setting is refused, and not taken for too large a budget
        largest = largest_epsilon(is_tolerable)
        return None if largest is None else rounded_down(largest)
