"""The fields that the results of several questions share: the verdict, the claim, the scope and what repeats it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from audit_core.game.play.code_versions import library_versions
from audit_core.present.saved import Figure, Reported, plain_data
from audit_core.present.words import VERDICT_TITLES
from audit_core.privacy.claims import Claim, difference
from audit_core.privacy.verdict import Verdict
from audit_core.version import __version__


class Repeatable(Reported):
    """A result that says what it leaves out, and how it was made."""

    notes: list[str]
    """All else that helps to understand the result. Any caveats come first."""
    not_tested: list[str]
    """Where a leak could still hide."""
    settings: Annotated[dict[str, Any], AfterValidator(plain_data)]
    """The keyword arguments that repeat it."""
    command: str
    """The command that repeats it."""
    versions: dict[str, str]
    """Of the packages that made it, by name."""

    @field_validator("command")
    @classmethod
    def _names_a_question(cls, command: str) -> str:
        """No `pattern` of pydantic's: that refuses a file name that is not valid Unicode."""
        if len(command.split()) < 2:
            raise ValueError("the question is missing")
        return command


class ClaimVerdict(Reported):
    """A result with a verdict on one claim. `claim_fields` fills in the claim."""

    verdict: Verdict
    """Never "safe": "none-found" says only that nothing was found."""
    summary: str
    """The result in a few sentences."""
    provisional: bool
    """Whether the work was stopped, or is still under way."""
    claim: Literal["gdp", "zcdp", "approx"]
    """How the advertised (ε, δ) is read: as Gaussian noise, as a budget in ρ, or as it stands."""
    epsilon: float
    """The claimed ε."""
    delta: float
    """The claimed δ."""
    relation: str = "add-remove"
    """How the two tables differ: "add-remove" or "replace"."""
    per_person: bool = False
    """Whether they differ by all of one person's rows, and not by one row."""
    mu_implied: Figure
    """The μ of Gaussian noise that is calibrated to the claim through ρ; None at δ = 0."""
    mu_direct: Figure
    """The μ of Gaussian noise that meets (ε, δ) exactly; None at δ = 0."""
    rho: Figure = None
    """The largest zCDP budget that implies the claim; None at δ = 0."""

    @model_validator(mode="after")
    def _states_a_claim(self) -> Self:
        _ = self.tested_claim  # which checks its own values
        return self

    @property
    def tested_claim(self) -> Claim:
        """The promise that the verdict is about."""
        return Claim(
            kind=self.claim, epsilon=self.epsilon, delta=self.delta, relation=self.relation, per_person=self.per_person
        )

    @property
    def title(self) -> str:
        """The verdict, as a heading."""
        return VERDICT_TITLES[self.verdict]


class CodeVerdict(Repeatable, ClaimVerdict):
    """A verdict on code: the result of an audit, a hunt, a trace or a review."""

    engine: str
    """What ran."""
    evidence_about: str
    """What the result says something about, given its engine."""
    caveats: list[str] = Field(default_factory=list)
    """What must stand right beside the verdict."""

    @property
    def scope(self) -> dict[str, str]:
        """The relation and the engine, which every result must name, by their titles."""
        return {
            "Relation": (
                f"{self.relation} (the tables differ by {difference(self.relation, per_person=self.per_person)})"
            ),
            "Engine": f"{self.engine}, which is evidence about {self.evidence_about}",
        }


def claim_fields(claim: Claim) -> dict[str, Any]:
    """The fields of a ClaimVerdict that state this claim."""
    figures = {"mu_implied": claim.mu_implied, "mu_direct": claim.mu_direct, "rho": claim.rho}
    budget = {"claim": claim.kind, "epsilon": claim.epsilon, "delta": claim.delta}
    return figures | budget | {"relation": claim.relation, "per_person": claim.per_person}


def versions(of_host: Mapping[str, str]) -> dict[str, str]:
    """Of the environment that played the runs."""
    return {"tight-audit": __version__, **of_host} if of_host else dict(library_versions())
