"""Charts of many audits."""

from typing import Any

import altair as alt
import pandas as pd

from audit_core.present import style
from audit_core.present.plot import Axis, Band, Line, Marker, Plot
from audit_core.present.style import Chart, tip
from audit_core.questions.audit.studies.lesson_charts import with_marker

_TICKS = alt.Axis(tickCount=5, labelOverlap=True, labelSeparation=6)
_MU_TITLE = "Measured leak, μ_emp"
_METHOD_NAMES = {"tight": "Tight method", "paper": "Paper's recipe and its variants"}


def _rows(order: list[str]) -> alt.Y:
    return alt.Y(
        "variant:N",
        title=None,
        scale=alt.Scale(domain=order),
        axis=alt.Axis(labelLimit=170, labelOverlap=False, labelExpr="split(datum.label, ', ')"),
    )


def _mean_and_repeats(rows: pd.DataFrame, **encoding: Any) -> tuple[Chart, Chart]:
    base = alt.Chart(rows).encode(**encoding)
    x: dict[str, Any] = {"title": _MU_TITLE, "axis": _TICKS}
    means = base.mark_bar(opacity=0.5).encode(
        alt.X("mean(mu_emp):Q", **x),
        tooltip=["variant:N", alt.Tooltip("mean(mu_emp):Q", title="Mean", format=".3f")],
    )
    repeats = base.mark_point(filled=True, size=45, opacity=0.9).encode(
        alt.X("mu_emp:Q", **x), tooltip=["variant:N", "repeat:Q", tip("mu_emp", "μ_emp")]
    )
    return means, repeats


def ablation_chart(rows: pd.DataFrame, order: list[str]) -> Chart:
    """The paper's Figure 3: each variant's mean μ_emp as a bar, and its repeats as dots. `order` lists the variants."""
    colours = {_METHOD_NAMES[method]: colour for method, colour in style.METHOD_COLOURS.items()}
    named = rows.assign(method=rows["method"].map(_METHOD_NAMES))
    means, repeats = _mean_and_repeats(named, y=_rows(order), color=style.colours("method", colours))
    return _beside_implied(means + repeats, rows).properties(height=440)


def order_chart(rows: pd.DataFrame, order: list[str]) -> Chart:
    """The paper's Figure 4: μ_emp by graph and threat model. `order` lists the graphs from the top down."""
    threats = {"hybrid": style.METHOD_COLOURS[rows["method"].iloc[0]], "black-box": style.MEMBER}
    offset = alt.YOffset("threat:N", scale=alt.Scale(domain=list(threats)))
    means, repeats = _mean_and_repeats(rows, y=_rows(order), yOffset=offset, color=style.colours("threat", threats))
    shape = alt.Shape("threat:N", scale=alt.Scale(domain=list(threats), range=["circle", "triangle"]), legend=None)
    return _beside_implied(means + repeats.encode(shape), rows).properties(height=440)


def _beside_implied(chart: Chart, rows: pd.DataFrame) -> Chart:
    mu = float(rows["mu_implied"].iloc[0])
    return with_marker(chart, Marker(mu, f"implied μ = {mu:.3f}", style.PROMISED))


def sweep_plot(rows: pd.DataFrame, title: str, values: list[float]) -> Plot:
    """μ_emp and the implied μ against one setting, which `title` names and which takes these `values`.

    A dot is the mean of the repeats, and the band runs from the lowest of them to the highest.
    """
    colour, by_value = style.METHOD_COLOURS[rows["method"].iloc[0]], rows.groupby("value")
    found = by_value["mu_emp"].agg(["mean", "min", "max"])
    lines = [
        Line("μ_emp: mean and range", found.index, found["mean"], colour, dot_size=70),
        Line("Implied μ", found.index, by_value["mu_implied"].first(), style.PROMISED),
    ]
    x = Axis(
        title,
        (min(values) / 1.2, max(values) * 1.2),
        log=True,
        ticks=values,
        form="~e" if min(values) < 1e-3 else ",~f",
    )
    return Plot(x, Axis("μ"), lines, [Band(found.index, found["min"], found["max"], colour)])


def exposure_plot(rows: pd.DataFrame, mu_implied: float) -> Plot:
    """Each row's exposure from `exposure.exposures`, in falling order, in a band of two standard errors."""
    first_ranks = (rows["twins"] + 1).cumsum() - rows["twins"]  # a row's twins take the ranks after it
    stride = len(rows) // 300 + 1
    shown = rows.assign(rank=first_ranks).iloc[::stride]
    lines = [
        Line("Exposure, with its luck", shown["rank"], shown["mu"], style.MEASURED, width=2.5),
        Line("With the noisy counts in view", [1, shown["rank"].max()], [mu_implied] * 2, style.PROMISED, style.DASHED),
    ]
    band = Band(shown["rank"], shown["mu"] - 2 * shown["error"], shown["mu"] + 2 * shown["error"], style.MEASURED)
    return Plot(Axis("Rows, the most exposed first"), Axis("μ"), lines, [band], legend_columns=1)


def calibration_chart(rows: pd.DataFrame, truth: float) -> Chart:
    """A dot for each bound from `calibration.calibrate`, in a row for each estimator, around the true μ."""
    order = list(rows["variant"].unique())
    method = rows["variant"].eq(order[0]).map({True: "tight", False: "paper"})
    # The golden ratio spreads the dots evenly over their row.
    dots = rows.assign(method=method, spread=rows["repeat"] * 0.618034 % 1)
    chart = (
        alt.Chart(dots[["variant", "repeat", "mu_emp", "method", "spread"]])
        .mark_circle(size=22, opacity=0.7)
        .encode(
            alt.X("mu_emp:Q", title=_MU_TITLE, scale=alt.Scale(zero=False), axis=_TICKS),
            _rows(order),
            alt.YOffset("spread:Q", scale=alt.Scale(domain=[-0.3, 1.3])),
            color=style.colours("method", style.METHOD_COLOURS) | {"legend": None},
            tooltip=["variant:N", "repeat:Q", tip("mu_emp", "μ_emp")],
        )
    )
    return with_marker(chart, Marker(truth, f"true μ = {truth:.3g}", style.PROMISED)).properties(height=300)


def detour_plot(costs: pd.DataFrame, epsilon: float, extra: float) -> Plot:
    """The curve from `planning.detour_costs`, with a dot at the visitor's own `epsilon` and its `extra` noise."""
    lines = [
        Line("At this δ", costs["epsilon"], costs["extra"], style.WEAKER),
        Line("Your ε", [epsilon], [extra], style.PROMISED, dot_size=200),
    ]
    x = Axis("ε", log=True, ticks=[0.001, 0.01, 0.1, 1, 10, 100], form="~g")
    return Plot(x, Axis("Extra noise for going through zCDP", form=".0%"), lines)


def risk_chart(rows: pd.DataFrame) -> Chart:
    """One bar of μ_emp for each combination of target and threat model, beside the implied μ."""
    bars = (
        alt.Chart(rows)
        .mark_bar(color=style.MEASURED)
        .encode(
            alt.X("mu_emp:Q", title=_MU_TITLE, axis=_TICKS),
            _rows(list(rows["variant"])),
            tooltip=["variant:N", tip("mu_emp", "μ_emp")],
        )
    )
    return _beside_implied(bars, rows).properties(height=230)
