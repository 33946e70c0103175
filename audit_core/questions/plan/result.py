"""The result of a plan: the risk of a budget, and the accuracy at each ε that was fitted."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from audit_core.options import repeat_command
from audit_core.present.saved import Count, Part, Plots, Reported, plain_data
from audit_core.present.shared_fields import versions
from audit_core.privacy.risk import Guarantee
from audit_core.questions.plan import charts, words
from audit_core.questions.plan.accuracy import AccuracyCurve, FitsAtEpsilon
from audit_core.questions.plan.errors import GROUP_SIZES
from audit_core.questions.plan.plan import Planning
from audit_core.questions.plan.request import PlanRequest
from audit_core.questions.plan.risks import Risks
from audit_core.tables.shown_bins import shown_cells, shown_levels

_USUAL_PEOPLE = 10_000  # among whom one is singled out, where there is no table
_FALSE_ALARMS = 0.01
_WORST_MARGINALS, _SHOWN_CELLS = 5, 25


class Advertised(Part):
    """The (ε, δ) that is promised for one row and one release."""

    epsilon: float
    delta: float
    accuracy: float
    """How often these two figures, read alone, would let an attacker tell a person's membership."""

    @classmethod
    def of(cls, risks: Risks, epsilon: float) -> Self:
        """At this budget."""
        claim, stakes = replace(risks.claim(epsilon), kind="approx"), risks.stakes
        alone = Guarantee.of(claim, rows_per_person=stakes.rows_each, releases=stakes.releases)
        return cls(epsilon=claim.epsilon, delta=claim.delta, accuracy=alone.accuracy)


class Tolerable(Part):
    """The risk that was said to be tolerable, and the budget for it."""

    accuracy: float | None
    inference: float | None
    epsilon: float | None
    """The largest ε that keeps to both. None if no ε is small enough."""


class MarginalError(Part):
    """How far one marginal is off."""

    columns: list[str]
    error: float
    """The total variation between its real and its synthetic shares."""


class GroupError(Part):
    """How far groups of `least` to `most` rows are off. A group is the rows in one cell of a marginal."""

    least: int = Field(gt=0)
    most: Count | None
    groups: Count
    """How many there are."""
    error: float
    """The mean error of a group's share, relative to that share."""


class PlanPoint(Part):
    """The error and the risk at one ε."""

    epsilon: float = Field(gt=0)
    error: float
    """The share of synthetic rows that would have to move to make a two-way marginal right, on average."""
    error_low: float
    """Its 10th percentile over the fits."""
    error_high: float
    """Its 90th percentile."""
    fits: Count
    synthetic_rows: Count
    accuracy: float | None
    """As the plan's own. None where nothing is promised at this ε."""
    inference: float | None
    measured_accuracy: float | None
    """An estimate of how often the best attack on these fits tells whether the rarest row is in."""
    model_limited: bool
    """Whether the simulation kept AIM's model smaller than dpmm would."""
    worst_marginals: list[MarginalError] = Field(min_length=1)
    groups: list[GroupError]

    @classmethod
    def of(cls, point: FitsAtEpsilon, curve: AccuracyCurve, risks: Risks) -> Self:
        """From the fits at one ε."""
        guarantee, by_marginal = risks.guarantee_if_any(point.epsilon), point.by_marginal
        by_group_size = np.mean([each.by_group_size for each in point.errors], axis=0)
        tops = [*(size - 1 for size in GROUP_SIZES[1:]), None]
        low, high = np.quantile(by_fit := point.by_fit, [0.1, 0.9])
        return cls(
            epsilon=point.epsilon,
            error=by_fit.mean(),
            error_low=low,
            error_high=high,
            fits=len(point.errors),
            synthetic_rows=round(np.median([each.rows for each in point.errors])),
            accuracy=guarantee.accuracy if guarantee else None,
            inference=guarantee.success(risks.stakes.base_rate) if guarantee else None,
            measured_accuracy=point.measured_accuracy,
            model_limited=point.held_back,
            worst_marginals=[
                MarginalError(columns=_columns_of(curve, at), error=by_marginal[at])
                for at in np.argsort(-by_marginal, kind="stable")[:_WORST_MARGINALS]
            ],
            groups=[
                GroupError(least=least, most=most, groups=int(groups), error=error)
                for least, most, groups, error in zip(
                    GROUP_SIZES, tops, curve.yardstick.groups, by_group_size, strict=True
                )
                if groups
            ],
        )


class MarginalCell(Part):
    """One cell's share of the real rows and of the synthetic ones."""

    levels: list[str] | None
    """None for the pool of all cells that are too small or too many to show."""
    real: float
    synthetic: float


class WorstMarginal(MarginalError):
    """The real marginal that is furthest off, beside that of one synthetic table."""

    cells: list[MarginalCell] = Field(min_length=1)

    @classmethod
    def of(cls, point: FitsAtEpsilon, curve: AccuracyCurve) -> Self | None:
        """The real marginal that is furthest off on average, beside that of the first synthetic table.

        Only one is ever given: from two that share a column, a hidden cell could be worked out.
        """
        yardstick, at = curve.yardstick, int(np.argmax(point.by_marginal))
        real, synthetic = yardstick.marginal(yardstick.real, at), yardstick.marginal(point.example, at)
        shown = shown_cells(real.ravel(), _SHOWN_CELLS).reshape(real.shape)
        if not shown.any():
            return None
        levels = [shown_levels(curve.binned, column) for column in yardstick.cliques[at]]
        real, synthetic = real / real.sum(), synthetic / synthetic.sum()

        def cell(names: list[str] | None, where: Any) -> MarginalCell:
            return MarginalCell(
                levels=names, real=round(real[where].sum(), 3), synthetic=round(synthetic[where].sum(), 3)
            )

        cells = [
            cell([names[code] for names, code in zip(levels, codes, strict=True)], tuple(codes))
            for codes in np.argwhere(shown)
        ]
        if real[~shown].any() or synthetic[~shown].any():
            cells.append(cell(None, ~shown))
        return cls(columns=_columns_of(curve, at), error=point.errors[0].by_marginal[at], cells=cells)


class PlanResult(Reported):
    """The risk of a budget and, with a table, the accuracy that it buys. Print it for the whole story."""

    kind: Literal["plan"] = "plan"
    summary: str
    epsilon: float = Field(gt=0)
    """The ε that the figures are for."""
    delta: float
    claim: Literal["gdp", "zcdp", "approx"]
    relation: Literal["add-remove", "replace"]
    rows_per_person: Count
    per_person: bool = False
    """Whether the code promises its budget for all of a person's rows together."""
    releases: Count
    mu: float | None
    """μ for one person over all releases; None unless the claim is "gdp"."""
    rho: float | None
    composed: bool
    """Whether ρ is that of a pipeline's binning and its model together."""
    accuracy: float
    """How often any attacker can tell at most whether a person is in the table."""
    false_alarms: float
    members_found: float
    """The most members that are found by an attacker who accuses `false_alarms` of the others."""
    base_rate: float
    inference: float
    """The most that an attacker can reach who would otherwise be right at the base rate."""
    singling_out_base_rate: float = Field(gt=0)
    singling_out: float
    """The same for a base rate of one over the table's rows, or of 1 in 10,000 without a table."""
    advertised: Advertised
    tolerable: Tolerable | None

    engine: str | None
    generator: str | None
    evidence_about: str | None
    table_rows: Count | None
    """None without a table."""
    columns: list[str]
    """The names of the table's columns."""
    epsilons: list[float]
    """Those that were to be fitted."""
    points: list[PlanPoint]
    """One for each ε that was fitted."""
    marginal: WorstMarginal | None
    independent_error: float | None
    """The error of a table with each column exact and no relation between any two."""
    fits: Count
    fits_planned: Count
    fits_failed: Count
    failures: list[str]
    """The types of their exceptions. A message may quote the table, and is not kept."""
    fits_unreadable: Count
    out_of_time: bool
    halt: str | None
    provisional: bool
    """Whether some ε has no figure."""

    notes: list[str]
    settings: dict[str, Any]
    """The keyword arguments of `plan` that repeat it."""
    command: str
    versions: dict[str, str]

    @classmethod
    def of(cls, planning: Planning) -> Self:
        """All that is ever shown or saved of a plan, as far as it has got."""
        risks, stakes, epsilon, curve = planning.risks, planning.risks.stakes, planning.epsilon, planning.curve
        subject = replace(risks.subject, epsilon=epsilon) if risks.subject else None
        scope = subject.scope(risks.relation) if subject else None
        guarantee, settings = risks.guarantee(epsilon), _settings(planning)
        fitted, points = (curve.fitted, curve.points) if curve else ([], [])
        own = next((point for point in points if point.epsilon == epsilon), None)
        by_chance = 1 / (curve.yardstick.rows if curve else _USUAL_PEOPLE)
        tolerable = Tolerable(
            accuracy=stakes.tolerable_accuracy, inference=stakes.tolerable_inference, epsilon=planning.tolerable_epsilon
        )
        promise: dict[str, Any] = {"claim": guarantee.kind, "relation": risks.relation}
        plan = cls(
            epsilon=epsilon,
            delta=risks.delta,
            **promise,
            rows_per_person=stakes.rows_each,
            per_person=bool(subject and subject.per_person),
            releases=stakes.releases,
            mu=guarantee.mu,
            rho=guarantee.rho,
            composed=risks.composed_rho(epsilon) is not None,
            accuracy=guarantee.accuracy,
            false_alarms=_FALSE_ALARMS,
            members_found=guarantee.success(_FALSE_ALARMS),
            base_rate=stakes.base_rate,
            inference=guarantee.success(stakes.base_rate),
            singling_out_base_rate=by_chance,
            singling_out=guarantee.success(by_chance),
            advertised=Advertised.of(risks, epsilon),
            tolerable=tolerable if stakes.has_tolerance else None,
            engine=subject.engine if subject else None,
            generator=settings.get("generator"),
            evidence_about=scope.evidence_about if scope else None,
            table_rows=curve.yardstick.rows if curve else None,
            columns=list(curve.binned.levels) if curve else [],
            epsilons=sorted(curve.epsilons) if curve else [],
            points=[PlanPoint.of(point, curve, risks) for point in points] if curve else [],
            marginal=WorstMarginal.of(own, curve) if curve and own else None,
            independent_error=curve.yardstick.independent_error if curve and points else None,
            fits=planning.done,
            fits_planned=planning.planned,
            fits_failed=sum(len(each.failures) for each in fitted),
            failures=sorted({failure for each in fitted for failure in each.failures}),
            fits_unreadable=sum(each.unreadable for each in fitted),
            out_of_time=bool(curve and curve.out_of_time),
            halt=curve.halt if curve and curve.halt else None,
            provisional=bool(curve and len(points) < len(curve.epsilons)),
            settings=settings,
            command=repeat_command.command(PlanRequest, settings),
            versions=versions({name: version for each in fitted for name, version in each.provenance.versions.items()}),
            summary="",  # this and the notes are said of the figures above
            notes=[],
        )
        notes = [*words.notes(plan), *(scope.caveats if scope and not plan.composed else ()), *planning.warnings]
        return plan.model_copy(update={"summary": words.summary(plan), "notes": notes})

    def __repr__(self) -> str:
        figures = f"accuracy={self.accuracy:.4f}, inference={self.inference:.4f}, points={len(self.points)}"
        return f"PlanResult(epsilon={self.epsilon:g}, delta={self.delta:g}, {figures})"

    @property
    def tolerable_epsilon(self) -> float | None:
        """The largest ε for the tolerable risk; None if none was given or no ε is small enough."""
        return self.tolerable.epsilon if self.tolerable else None

    @property
    def own_point(self) -> PlanPoint | None:
        """The point at the plan's own ε, if a fit has reached it."""
        return next((point for point in self.points if point.epsilon == self.epsilon), None)

    @property
    def curve(self) -> pd.DataFrame:
        """One row for each ε that was fitted, with its error and its risk."""
        names = ["epsilon", "error", "error_low", "error_high", "accuracy", "inference", "fits"]
        return pd.DataFrame(map(dict, self.points), columns=names)

    def _text(self) -> str:
        return words.plan_text(self)

    def plots(self) -> Plots:
        """Of "error", "trade_off" and "groups", those that it has figures for."""
        return charts.plots_of(self)

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives the risk and the accuracy, to stand in another page."""
        from audit_core.present.page import pictures, render  # Matplotlib is slow to load

        template = "questions/plan/sections.html.j2" if brief else "questions/plan/report.html.j2"
        return render(template, result=self, title="a plan", words=words, pictures=pictures(self.plots()))


def _settings(planning: Planning) -> dict[str, Any]:
    """The keyword arguments of `plan`."""
    risks = planning.risks
    settings = risks.subject.settings() if risks.subject else {}
    if not planning.curve:
        settings.pop("synthetic_rows", None)
    settings |= {"epsilon": planning.epsilon, "delta": risks.delta, "relation": risks.relation}
    settings |= risks.stakes.beyond()
    if risks.kind:
        settings["claim"] = risks.kind
    return plain_data(settings | dict(planning.origin))


def _columns_of(curve: AccuracyCurve, marginal: int) -> list[str]:
    names = list(curve.binned.levels)
    return [names[column] for column in curve.yardstick.cliques[marginal]]
