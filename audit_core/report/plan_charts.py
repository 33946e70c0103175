"""The plots of a plan, made from its record alone."""

from dataclasses import replace

from audit_core.report import style
from audit_core.report.plan_words import own_point
from audit_core.report.plot import Axis, Band, Line, Marker, Plot
from audit_core.report.records import Record

_ERROR = "Error of the marginals (%)"
_EPSILON_TICKS = (0.001, 0.01, 0.1, 1, 10, 100)


def plots_of(record: Record) -> dict[str, tuple[str, Plot]]:
    """Each plot that the record has figures for, by name and with its caption: "error", "trade_off" and "groups"."""
    plots, points, own = {}, record["points"], own_point(record)
    if points:
        caption = "The error as ε grows. The band runs from the 10th to the 90th percentile of the fits."
        plots["error"] = caption, _error_plot(record)
    if sum(point["accuracy"] is not None for point in points) > 1:
        caption = "The error against the risk. Each dot is one ε, and ε grows to the right."
        plots["trade_off"] = caption, _trade_off_plot(record)
    if own and len(own["groups"]) > 1:
        caption = "How far the share of a group is off, by its size. A group is the rows in one cell of a marginal."
        plots["groups"] = caption, _groups_plot(own, points)
    return {name: (caption, replace(plot, source=source_of(record))) for name, (caption, plot) in plots.items()}


def source_of(record: Record) -> str:
    """What a plan's charts name. Its fits are those at every ε, of which the plan's own is one."""
    budget = f"ε = {record['epsilon']:g}, δ = {record['delta']:.4g}"
    return f"Engine: {record['engine']} · planned for {budget} · {record['fits']:,} fits in all"


def _percent(points: list[Record], key: str) -> list[float]:
    return [100 * point[key] for point in points]


def _unrelated(record: Record, span: tuple[float, float]) -> Line:
    return Line("Unrelated columns", span, [100 * record["independent_error"]] * 2, style.NEUTRAL, style.DOTTED)


def _error_plot(record: Record) -> Plot:
    points = record["points"]
    epsilons = [point["epsilon"] for point in points]
    span = min(*epsilons, record["epsilon"]) / 1.5, max(*epsilons, record["epsilon"]) * 1.5
    worst = _percent([point["worst_marginals"][0] for point in points], "error")
    lines = [
        Line("Average marginal", epsilons, _percent(points, "error"), style.MEASURED, width=2.5, dot_size=60),
        Line("Worst marginal", epsilons, worst, style.MEMBER, style.DASHED, dot_size=25),
        _unrelated(record, span),
    ]
    band = Band(epsilons, _percent(points, "error_low"), _percent(points, "error_high"), style.MEASURED)
    ticks = [tick for tick in _EPSILON_TICKS if span[0] <= tick <= span[1]]
    x = Axis("ε", span, log=True, ticks=ticks if len(ticks) > 2 else epsilons, form="~g")
    marker = Marker(record["epsilon"], f"ε = {record['epsilon']:g}", style.PROMISED)
    return Plot(x, Axis(_ERROR), lines, [band], [marker], legend_columns=2)


def _trade_off_plot(record: Record) -> Plot:
    points = [point for point in record["points"] if point["accuracy"] is not None]
    allowed, error = _percent(points, "accuracy"), _percent(points, "error")
    lines = [Line("Guaranteed", allowed, error, style.MEASURED, width=2.5, dot_size=60)]
    lines.append(_unrelated(record, (50, 100)))
    is_for_one_row = record["rows_per_person"] == record["releases"] == 1  # as the attack on the fits is
    if is_for_one_row and all(point["measured_accuracy"] is not None for point in points):
        reached = _percent(points, "measured_accuracy")
        lines.append(Line("Estimated, on the rarest row", reached, error, style.MEASURED, style.DASHED))
    band = Band(allowed, _percent(points, "error_low"), _percent(points, "error_high"), style.MEASURED)
    marker = Marker(100 * record["accuracy"], f"ε = {record['epsilon']:g}", style.PROMISED)
    x = Axis("How often the best attacker is right (%)", (50, 100))
    return Plot(x, Axis(_ERROR), lines, [band], [marker], legend_columns=1)


def _groups_plot(own: Record, points: list[Record]) -> Plot:
    """Beside the plan's own ε stands the largest other, which shows how much of the error is due to the noise."""
    sizes, others = [band["least"] for band in own["groups"]], [point for point in points if point is not own]
    lines = [
        Line(f"At ε = {point['epsilon']:g}", sizes, _percent(point["groups"], "error"), colour, dash, dot_size=50)
        for point, (colour, dash) in zip([own, *others[-1:]], style.SERIES, strict=False)
    ]
    x = Axis("Rows in the group, at least", (sizes[0] / 1.3, sizes[-1] * 1.3), log=True, ticks=sizes)
    return Plot(x, Axis("Relative error of its share (%)"), lines)
