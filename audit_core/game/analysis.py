"""An Analysis: all that decides how releases are judged. Changing one never replays a game."""

from dataclasses import asdict, dataclass
from typing import Any

from audit_core.errors import InputError, check_between, check_choice
from audit_core.limits import CLAIMS

THREATS = ("hybrid", "black-box", "white-box")
METHODS = {"tight": ("best", "rank"), "paper": ("xgboost", "bayes")}  # attack and estimator
ATTACKS = ("best", "learned", "xgboost", "random-forest")
ESTIMATORS = ("rank", "bayes", "clopper-pearson", "chi-squared")
THRESHOLD_RULES = ("advantage", "mu")
PROBES = ("none", "float")
FALSE_ALARMS = 0.001


def check_confidence(confidence: float) -> None:
    """Raise an InputError unless this is a usable level for a lower bound: from 0.5 to 0.999999."""
    check_between("confidence", confidence, 0.5, 0.999999)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """How to get from runs to a bound and a verdict. Choices that contradict each other raise an InputError.

    `threat` is what the attacker sees, and `probe` whether that includes the last bits of floats. `method` fills in
    `attack` and `estimator` where they are empty. `threshold` is the rule that picks a threshold, for the estimators
    that need one. An empty `claim` is the one that applies. `confidence` belongs to the lower bounds, and
    `false_alarm_rate` to the verdict. With `sequential`, the verdict comes from the test that may stop at any moment.
    """

    threat: str = "hybrid"
    method: str = "tight"
    attack: str = ""
    estimator: str = ""
    threshold: str = "advantage"
    confidence: float = 0.9
    claim: str = ""
    probe: str = "none"
    sequential: bool = False
    false_alarm_rate: float = FALSE_ALARMS
    must_catch: float | None = None  # a multiple of the claim; runs that could not catch it give no pass

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if self.threshold == "mu" and self.method == "tight":
            # The rank bound has no threshold to choose, so this is the paper's way to a bound, with the tight attack.
            object.__setattr__(self, "attack", self.attack or METHODS["tight"][0])
            object.__setattr__(self, "method", "paper")
        attack, estimator = METHODS[self.method]
        object.__setattr__(self, "attack", self.attack or attack)
        object.__setattr__(self, "estimator", self.estimator or estimator)
        check_choice("threat", self.threat, THREATS)
        check_choice("attack", self.attack, ATTACKS)
        check_choice("estimator", self.estimator, ESTIMATORS)
        check_choice("threshold", self.threshold, THRESHOLD_RULES)
        check_choice("probe", self.probe, PROBES)
        check_confidence(self.confidence)
        check_between("false-alarm rate", self.false_alarm_rate, 1e-12, 0.5)
        if self.sequential and (self.estimator != "rank" or self.attack not in ("best", "learned")):
            raise InputError(
                "The sequential test brings its own attack and bounds. Leave out the paper's alternatives."
            )
        if self.claim:
            check_choice("claim", self.claim, CLAIMS)
        if self.threshold == "mu" and self.estimator in ("rank", "chi-squared"):
            raise InputError(f"The {self.estimator} estimator has no threshold. Use bayes or clopper-pearson.")
        if self.estimator == "chi-squared" and (self.threat == "black-box" or self.probe != "none"):
            raise InputError("The χ² baseline reads one noisy count: it cannot be black-box or use a probe.")

    @property
    def departures(self) -> dict[str, Any]:
        """The fewest keyword arguments that make it anew."""
        usual = asdict(Analysis(method=self.method)) | {"method": Analysis.method}
        return {name: value for name, value in asdict(self).items() if value != usual[name]}
