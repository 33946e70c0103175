"""A lower bound on μ from one attack's confusion matrix."""

from typing import Literal, Self

from audit_core.errors import check_choice
from audit_core.game.analysis import check_confidence
from audit_core.game.bounds.at_threshold import COUNT_BOUNDS
from audit_core.game.bounds.scores import Counts
from audit_core.present.saved import Saved
from audit_core.present.text import printable


class BoundResult(Saved):
    """What `tight-audit bound` gives."""

    kind: Literal["bound"] = "bound"
    mu_emp: float
    """The lower bound on μ."""
    mu_hat: float
    """The point estimate of μ."""
    estimator: str
    """The method of the bound: "bayes" or "clopper-pearson"."""
    confidence: float
    """The level of the bound."""

    @classmethod
    def of(cls, *, tp: int, fn: int, fp: int, tn: int, estimator: str, confidence: float) -> Self:
        """For an attack whose threshold was fixed before these runs were counted."""
        check_choice("estimator", estimator, COUNT_BOUNDS)
        check_confidence(confidence)
        counts = Counts(tp=tp, fn=fn, fp=fp, tn=tn)
        mu = COUNT_BOUNDS[estimator](counts, confidence)
        return cls(mu_emp=mu, mu_hat=counts.mu_hat, estimator=estimator, confidence=confidence)

    def _text(self) -> str:
        bound = f"{100 * self.confidence:.6g}% {self.estimator} lower bound"
        return printable([f"μ_emp = {self.mu_emp:.4f} ({bound}); point estimate {self.mu_hat:.4f}"])
