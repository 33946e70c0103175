"""The result of a check. It holds row numbers, and never a value of a table."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from audit_core.arrays import Bools, Floats
from audit_core.game.play.code_versions import library_versions
from audit_core.options import repeat_command
from audit_core.present.plot import rounded
from audit_core.present.saved import Count, Part, Plots, Points
from audit_core.present.shared_fields import Repeatable
from audit_core.privacy.verdict import Verdict
from audit_core.questions.check import charts, text, words
from audit_core.questions.check.check import CONFIDENCE, Check, Obstacle, RowAttack
from audit_core.questions.check.randomness import Sign
from audit_core.questions.check.request import CheckRequest

_MOST_AT_RISK = 20
_POINTS = 60

_Shares = list[Annotated[float, Field(ge=0, le=1)]]


class CopyKind(StrEnum):
    """How closely a real row's best match in the synthetic table resembles it."""

    EXACT = "exact"
    NEAR = "near"
    NONE = "none"


class Refutation(Part):
    """Of the `guesses` rows that an attack scores highest, `hits` were trained on: more than the claim allows."""

    attack: RowAttack
    guesses: Count
    hits: Count
    words: str


class SplitSign(Part):
    """One sign that the holdout was not split off at random."""

    sign: Sign
    column: str | None
    words: str


class Holdout(Part):
    """The rows that the generator never saw, and how many of them have a copy by chance."""

    rows: PositiveInt
    exact_copies: Count
    near_copies: Count
    imbalances: list[SplitSign]

    @classmethod
    def of(cls, check: Check) -> Self:
        """Of a check that has one."""
        return cls(
            rows=check.rows.others,
            exact_copies=int(np.sum(check.copies.is_exact & ~check.is_member)),
            near_copies=int(np.sum(check.copies.is_near & ~check.is_member)),
            imbalances=[
                SplitSign(sign=each.sign, column=each.column, words=words.imbalance_words(each))
                for each in check.imbalances
            ],
        )


class CopiedRows(Part):
    """The training rows that have a copy, counted from 1."""

    exact: list[Count]
    near: list[Count]


class RowAtRisk(Part):
    """A training row that scores high. Rows count from 1."""

    row: Count
    score: float
    copy_kind: CopyKind = Field(alias="copy")
    synthetic_row: Count | None
    """The one that is most like it."""


class ScoreShares(Part):
    """For each `score`, the share of the training rows that reach it, and of those held out if there are any."""

    score: list[float]
    members: _Shares
    others: _Shares

    @model_validator(mode="after")
    def _has_a_share_for_each_score(self) -> Self:
        if not any(self.members) or {len(self.members), len(self.others or self.members)} != {len(self.score)}:
            raise ValueError("it needs a share of rows for each score")
        return self


class GuessShares(Points):
    """For each `count` of the rows that score highest, the share that were trained on."""

    count: list[PositiveInt]
    share_right: _Shares


class AttackOutcome(Part):
    """What one attack achieved."""

    attack: RowAttack
    epsilon_emp: float | None
    scores: ScoreShares
    guesses: GuessShares

    @classmethod
    def of(cls, check: Check, attack: RowAttack) -> Self:
        """With its scores thinned out to a few points."""
        scores, is_member = check.scores[attack], check.is_member
        thresholds = np.linspace(scores.min(), scores.max(), _POINTS)
        counts = np.unique(np.geomspace(min(10, len(scores)), len(scores), _POINTS).round().astype(int))
        hits = np.cumsum(is_member[check.ranking(attack)])[counts - 1]
        members, others = _reaching(scores[is_member], thresholds), _reaching(scores[~is_member], thresholds)
        return cls(
            attack=attack,
            epsilon_emp=check.bounds.get(attack),
            scores=ScoreShares(score=rounded(thresholds), members=members, others=others),
            guesses=GuessShares(count=counts.tolist(), share_right=rounded(hits / counts)),
        )


class CheckResult(Repeatable):
    """What one synthetic table gives away. Print it for the whole story. It holds row numbers, and no values."""

    kind: Literal["check"] = "check"
    verdict: Verdict | None
    """None if there is a bound but no ε was claimed."""
    obstacle: Obstacle | None
    """Why the verdict is "inconclusive"."""
    verdict_reason: str
    summary: str
    scope: str
    epsilon_emp: float | None
    """A 90% lower bound on ε at δ; None without a holdout, or with one that is not random."""
    mu_emp: float | None
    """The same for μ, under the claim "gdp"."""
    mu_implied: float | None
    confidence: float
    claim: Literal["gdp", "approx"] | None
    epsilon: float | None
    delta: float
    relation: Literal["add-remove", "replace"]
    evidence: list[Refutation]
    catchable_copies: Count | None
    """How many copied training rows would probably have been a violation. None if no number would."""
    power: str | None

    training_rows: PositiveInt
    synthetic_rows: Count
    columns: list[str]
    holdout: Holdout | None
    copies: CopiedRows
    lead_attack: RowAttack
    """That with the highest bound, among those that refute the claim if any does."""
    rows_at_risk: list[RowAtRisk] = Field(alias="at_risk")
    """The training rows that it scores highest."""
    attacks: list[AttackOutcome]

    @classmethod
    def of(cls, check: Check, settings: Mapping[str, Any], *, added_columns: int = 0) -> Self:
        """All that is ever shown or saved of a check. `settings` are the arguments that repeat it."""
        claim, copies = check.question.claim, check.copies
        lead = max(check.evidence or RowAttack, key=lambda attack: check.bounds.get(attack, 0))
        promise: dict[str, Any] = {"claim": claim.kind if claim else None, "relation": check.question.relation}
        return cls(
            verdict=check.verdict,
            obstacle=check.obstacle,
            verdict_reason=words.reason(check),
            summary=words.summary(check),
            scope=words.WHAT_IT_IS,
            epsilon_emp=check.epsilon_emp,
            mu_emp=check.mu_emp,
            mu_implied=claim.mu_implied if claim and claim.kind == "gdp" else None,
            confidence=CONFIDENCE,
            **promise,
            epsilon=claim.epsilon if claim else None,
            delta=check.question.delta,
            evidence=[
                Refutation(
                    attack=attack, guesses=test.count, hits=test.hits, words=words.evidence_words(check, attack, test)
                )
                for attack, test in check.evidence.items()
            ],
            catchable_copies=check.catchable_copies,
            power=words.power(check),
            training_rows=check.rows.members,
            synthetic_rows=check.synthetic_rows,
            columns=check.columns,
            holdout=Holdout.of(check) if check.sizes.others else None,
            copies=CopiedRows(exact=_training_rows(check, copies.is_exact), near=_training_rows(check, copies.is_near)),
            lead_attack=lead,
            at_risk=_at_risk(check, lead),
            attacks=[AttackOutcome.of(check, attack) for attack in RowAttack],
            notes=words.notes(check, delta_assumed="delta" not in settings, added_columns=added_columns),
            not_tested=words.not_tested(check),
            settings=dict(settings),
            command=repeat_command.command(CheckRequest, settings),
            versions=dict(library_versions()),
        )

    @model_validator(mode="after")
    def _has_its_lead_attack(self) -> Self:
        if self.lead_attack not in (each.attack for each in self.attacks):
            raise ValueError("its attacks lack the lead_attack")
        return self

    def __repr__(self) -> str:
        bound = None if self.epsilon_emp is None else round(self.epsilon_emp, 4)
        return f"CheckResult(verdict={self.verdict and self.verdict.value!r}, epsilon_emp={bound})"

    @property
    def at_risk(self) -> pd.DataFrame:
        """The training rows most at risk: `row`, `score`, `copy` and `synthetic_row`. Rows count from 1."""
        rows = [each.to_dict() for each in self.rows_at_risk]
        return pd.DataFrame(rows, columns=["row", "score", "copy", "synthetic_row"])

    def _text(self) -> str:
        return text.check_text(self)

    def plots(self) -> Plots:
        """The leading attack's "scores" and, with a holdout, its "guesses"."""
        return charts.plots_of(self, self.lead_attack)

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. It is short, so `brief` leaves nothing out."""
        from audit_core.present.page import pictures, render  # Matplotlib is slow to load

        drawn = pictures(self.plots())
        return render("questions/check/report.html.j2", result=self, title=text.title(self), pictures=drawn, text=text)


def _reaching(scores: Floats, thresholds: Floats) -> list[float]:
    if not len(scores):
        return []
    return rounded(1 - np.searchsorted(np.sort(scores), thresholds) / len(scores))


def _at_risk(check: Check, attack: RowAttack) -> list[RowAtRisk]:
    ranking, scores, copies = check.ranking(attack), check.scores[attack], check.copies
    top = ranking[check.is_member[ranking] & (scores[ranking] > 0)][:_MOST_AT_RISK]
    return [
        RowAtRisk(
            row=check.places[at] + 1,
            score=score,
            copy=CopyKind.EXACT if copies.is_exact[at] else CopyKind.NEAR if copies.is_near[at] else CopyKind.NONE,
            synthetic_row=copies.source_of[at] + 1 if copies.source_of[at] >= 0 else None,
        )
        for at, score in zip(top, rounded(scores[top]), strict=True)
    ]


def _training_rows(check: Check, marked: Bools) -> list[int]:
    return np.sort(check.places[marked & check.is_member] + 1).tolist()
