"""The charts that teach the game, and those that set several audits side by side."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from audit_core.game.bounds import empirical
from audit_core.game.bounds.estimators import Cut
from audit_core.game.bounds.scores import Scores
from audit_core.present import style
from audit_core.present.plot import BOLD, Axis, Line, Marker, Plot
from audit_core.present.style import Chart, tip
from audit_core.privacy.claims import Claim
from audit_core.questions.audit import charts
from audit_core.questions.audit.audit import Audit
from audit_core.questions.audit.result import TradeoffCurve


def with_marker(chart: Chart, marker: Marker) -> Chart:
    """An Altair chart with a labelled vertical line laid over it."""
    return alt.layer(chart, *(alt.Chart.from_dict(layer) for layer in marker.layers()))


def theory_plot(claim: Claim) -> Plot:
    """The tradeoff curve of one guarantee in each notation, with no measurement."""
    return charts.curves_plot(charts.theory_lines(claim, mark_claim=False))


def overlay_plot(curves: Mapping[int, tuple[str, TradeoffCurve]]) -> Plot:
    """Several measured tradeoff curves. `curves` maps a place in `style.SERIES` to a label and a result's curve."""
    lines = [
        Line(label, curve.fpr, curve.fnr, style.SERIES[place][0], style.SERIES[place][1], width=2.5)
        for place, (label, curve) in curves.items()
    ]
    return charts.curves_plot(lines, legend_columns=2)


def threshold_rules_plot(by_advantage: Cut, by_mu: Cut) -> Plot:
    """The advantage and μ̂ by threshold, with the threshold that each picks. Both cuts share their validation runs."""
    curve = empirical.threshold_curve(by_advantage.validation, by_advantage.threshold, by_mu.threshold)
    lines = [
        Line("μ̂", curve["threshold"], curve["mu_hat"], style.NEUTRAL, style.DASHED),
        Line("Advantage", curve["threshold"], curve["advantage"], style.PAPER),
    ]
    markers = [
        Marker(by_advantage.threshold, "τ*", style.PAPER),
        Marker(by_mu.threshold, "greatest μ̂", style.NEUTRAL, style.DASHED, row=1),
    ]
    return Plot(Axis("Threshold on the score"), Axis("Value on validation runs"), lines, markers=markers)


def histogram_chart(scores: Scores, threshold: float) -> Chart:
    """The two sides' scores as overlapping histograms, with the threshold that parts "out" from "in"."""
    frame = empirical.histograms(scores).rename(columns={"out": style.WITHOUT, "in": style.WITH})
    bars = (
        alt.Chart(frame.melt(["start", "stop"], var_name="side", value_name="runs"))
        .mark_bar(opacity=0.6, binSpacing=0)
        .encode(
            alt.X(
                "start:Q",
                title="The attacker's score, in standard deviations",
                bin="binned",
                axis=alt.Axis(tickCount=6, format=".2~f", labelOverlap=True, labelSeparation=6),
            ),
            alt.X2("stop:Q"),
            alt.Y("runs:Q", title="Runs", stack=None),
            color=style.colours("side", style.SIDE_COLOURS),
            tooltip=[alt.Tooltip("side:N", title="Table"), tip("start", "From"), tip("runs", "Runs", ",")],
        )
    )
    return with_marker(bars, Marker(threshold, "“out” ◂ ▸ “in”", style.MEASURED)).properties(height=style.HEIGHT)


def traced_plot(audit: Audit, *, fpr: float, fnr: float) -> Plot:
    """The measured curve beside the promise, with one threshold's point on it."""
    assert audit.scores
    curve = empirical.tradeoff_curve(audit.scores, audit.analysis.confidence)
    measured = Line("Measured", curve.fpr, curve.fnr, style.MEASURED, width=BOLD)
    point = Line("Your threshold", [fpr], [fnr], style.MEMBER, dot_size=260)
    return charts.curves_plot([measured, charts.theory_lines(audit.claim)[0], point], legend_columns=2)


def noisy_counts_chart(counts: pd.DataFrame) -> Chart:
    """A bar for each `cell`'s `noisy` count, with ticks at its true counts `out` and `in`.

    Each tick has half of the row, so that equal counts do not hide each other.
    """
    cell = alt.Y("cell:N", title=None, sort=None, axis=alt.Axis(labelOverlap=False))
    colours = style.colours("side", {"Released": style.MEASURED, **style.SIDE_COLOURS})
    shared = {"color": colours, "tooltip": [alt.Tooltip("side:N", title="Count"), tip("value", "Value", ".2f")]}
    x = alt.X("value:Q", title="Count", axis=alt.Axis(tickCount=6))
    layers = [
        alt.Chart(counts.assign(side="Released", value=counts["noisy"])).mark_bar(height={"band": 0.5}, opacity=0.6)
    ]
    for side, column, offset in ((style.WITHOUT, "out", -6), (style.WITH, "in", 6)):
        true = alt.Chart(counts.assign(side=side, value=counts[column]))
        layers.append(true.mark_tick(thickness=4, size=11, opacity=1, yOffset=offset))
    return alt.layer(*(layer.encode(x, cell, **shared) for layer in layers)).properties(height=100 + 24 * len(counts))


def sides_chart(rows: pd.DataFrame, title: str, form: str = "%") -> Chart:
    """Two bars for each `name`: its rate `without` and `with` the target. `form` is the axis's d3 format."""
    long = rows.rename(columns={"without": style.WITHOUT, "with": style.WITH}).melt(
        "name", list(style.SIDE_COLOURS), "side", "rate"
    )
    scale = alt.Scale(domain=[0, 1]) if form == "%" else alt.Scale()
    return (
        alt.Chart(long)
        .mark_bar()
        .encode(
            alt.X("rate:Q", title=title, scale=scale, axis=alt.Axis(format=form, tickCount=5)),
            alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelOverlap=False, labelLimit=200)),
            alt.YOffset("side:N", scale=alt.Scale(domain=list(style.SIDE_COLOURS))),
            color=style.colours("side", style.SIDE_COLOURS),
            tooltip=["name:N", "side:N", tip("rate", title, ".1%" if form == "%" else ".3f")],
        )
        .properties(height=110 + 44 * len(rows))
    )
