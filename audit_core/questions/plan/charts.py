"""The plots of a plan, made from its result alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from audit_core.present import style
from audit_core.present.plot import Axis, Band, Line, Marker, Plot
from audit_core.present.saved import Plots

if TYPE_CHECKING:
    from audit_core.questions.plan.result import PlanPoint, PlanResult

_ERROR = "Error of the marginals (%)"
_EPSILON_TICKS = (0.001, 0.01, 0.1, 1, 10, 100)


def plots_of(plan: PlanResult) -> Plots:
    """Each plot that the plan has figures for, by name and with its caption: "error", "trade_off" and "groups"."""
    plots, points, own = {}, plan.points, plan.own_point
    if points:
        caption = "The error as ε grows. The band runs from the 10th to the 90th percentile of the fits."
        plots["error"] = caption, _error_plot(plan)
    if sum(point.accuracy is not None for point in points) > 1:
        caption = "The error against the risk. Each dot is one ε, and ε grows to the right."
        plots["trade_off"] = caption, _trade_off_plot(plan)
    if own and len(own.groups) > 1:
        caption = "How far the share of a group is off, by its size. A group is the rows in one cell of a marginal."
        plots["groups"] = caption, _groups_plot(own, points)
    return {name: (caption, replace(plot, source=source_of(plan))) for name, (caption, plot) in plots.items()}


def source_of(plan: PlanResult) -> str:
    """What a plan's charts name. Its fits are those at every ε, of which the plan's own is one."""
    budget = f"ε = {plan.epsilon:g}, δ = {plan.delta:.4g}"
    return f"Engine: {plan.engine} · planned for {budget} · {plan.fits:,} fits in all"


def _percent(shares: Iterable[float | None]) -> list[float]:
    return [100 * share for share in shares if share is not None]


def _spread(x: list[float], points: list[PlanPoint]) -> Band:
    low, high = _percent(point.error_low for point in points), _percent(point.error_high for point in points)
    return Band(x, low, high, style.MEASURED)


def _unrelated(plan: PlanResult, span: tuple[float, float]) -> Line:
    return Line("Unrelated columns", span, _percent([plan.independent_error] * 2), style.NEUTRAL, style.DOTTED)


def _error_plot(plan: PlanResult) -> Plot:
    points = plan.points
    epsilons = [point.epsilon for point in points]
    span = min(*epsilons, plan.epsilon) / 1.5, max(*epsilons, plan.epsilon) * 1.5
    average = _percent(point.error for point in points)
    worst = _percent(point.worst_marginals[0].error for point in points)
    lines = [
        Line("Average marginal", epsilons, average, style.MEASURED, width=2.5, dot_size=60),
        Line("Worst marginal", epsilons, worst, style.MEMBER, style.DASHED, dot_size=25),
        _unrelated(plan, span),
    ]
    band = _spread(epsilons, points)
    ticks = [tick for tick in _EPSILON_TICKS if span[0] <= tick <= span[1]]
    x = Axis("ε", span, log=True, ticks=ticks if len(ticks) > 2 else epsilons, form="~g")
    marker = Marker(plan.epsilon, f"ε = {plan.epsilon:g}", style.PROMISED)
    return Plot(x, Axis(_ERROR), lines, [band], [marker], legend_columns=2)


def _trade_off_plot(plan: PlanResult) -> Plot:
    points = [point for point in plan.points if point.accuracy is not None]
    allowed, error = _percent(point.accuracy for point in points), _percent(point.error for point in points)
    lines = [Line("Guaranteed", allowed, error, style.MEASURED, width=2.5, dot_size=60)]
    lines.append(_unrelated(plan, (50, 100)))
    is_for_one_row = plan.rows_per_person == plan.releases == 1  # as the attack on the fits is
    if is_for_one_row and all(point.measured_accuracy is not None for point in points):
        reached = _percent(point.measured_accuracy for point in points)
        lines.append(Line("Estimated, on the rarest row", reached, error, style.MEASURED, style.DASHED))
    band = _spread(allowed, points)
    marker = Marker(100 * plan.accuracy, f"ε = {plan.epsilon:g}", style.PROMISED)
    x = Axis("How often the best attacker is right (%)", (50, 100))
    return Plot(x, Axis(_ERROR), lines, [band], [marker], legend_columns=1)


def _groups_plot(own: PlanPoint, points: list[PlanPoint]) -> Plot:
    """Beside the plan's own ε stands the largest other, which shows how much of the error is due to the noise."""
    sizes, others = [band.least for band in own.groups], [point for point in points if point is not own]
    lines = []
    for point, (colour, dash) in zip([own, *others[-1:]], style.SERIES, strict=False):
        errors = _percent(band.error for band in point.groups)
        lines.append(Line(f"At ε = {point.epsilon:g}", sizes, errors, colour, dash, dot_size=50))
    x = Axis("Rows in the group, at least", (sizes[0] / 1.3, sizes[-1] * 1.3), log=True, ticks=sizes)
    return Plot(x, Axis("Relative error of its share (%)"), lines)
