"""Charts of many audits."""

from typing import Any

import altair as alt
import pandas as pd

from audit_core.report import style
from audit_core.report.style import Chart, tip

_MU_TITLE = "Measured leak, μ_emp"
_METHOD_NAMES = {"tight": "Tight method", "paper": "Paper's recipe and its variants"}


def _rows(order: list[str]) -> alt.Y:
    return alt.Y(
        "variant:N",
        title=None,
        scale=alt.Scale(domain=order),
        axis=alt.Axis(labelLimit=170, labelOverlap=False),
    )


def _mean_and_repeats(rows: pd.DataFrame, **encoding: Any) -> tuple[Chart, Chart]:
    base = alt.Chart(rows).encode(**encoding)
    x: dict[str, Any] = {"title": _MU_TITLE, "axis": alt.Axis(tickCount=6)}
    means = base.mark_bar(opacity=0.35).encode(
        alt.X("mean(mu_emp):Q", **x),
        tooltip=["variant:N", alt.Tooltip("mean(mu_emp):Q", title="Mean", format=".3f")],
    )
    repeats = base.mark_point(filled=True, size=45, opacity=0.9).encode(
        alt.X("mu_emp:Q", **x), tooltip=["variant:N", "repeat:Q", tip("mu_emp", "μ_emp")]
    )
    return means, repeats


def ablation_chart(rows: pd.DataFrame, order: list[str]) -> Chart:
    colours = {_METHOD_NAMES[method]: colour for method, colour in style.METHOD_COLOURS.items()}
    named = rows.assign(method=rows["method"].map(_METHOD_NAMES))
    means, repeats = _mean_and_repeats(named, y=_rows(order), color=style.colours("method", colours, 1))
    return (means + repeats + _implied(rows)).properties(height=440)


def order_chart(rows: pd.DataFrame, order: list[str]) -> Chart:
    threats = ["hybrid", "black-box"]
    means, repeats = _mean_and_repeats(
        rows,
        y=_rows(order),
        yOffset=alt.YOffset("threat:N", scale=alt.Scale(domain=threats)),
        color=alt.value(style.METHOD_COLOURS[rows["method"].iloc[0]]),
    )
    shade = alt.Opacity("threat:N", scale=alt.Scale(domain=threats, range=[0.32, 0.12]), legend=None)
    ink = style.METHOD_COLOURS[rows["method"].iloc[0]]
    shape = alt.Shape("threat:N", scale=alt.Scale(domain=threats, range=["circle", "triangle"]), legend=None)
    labels = (
        alt.Chart(rows.drop_duplicates(["variant", "threat"]))
        .mark_text(align="left", dx=6, color=ink, fontWeight="bold")
        .encode(
            _rows(order),
            alt.YOffset("threat:N", scale=alt.Scale(domain=threats)),
            x=alt.value(0),
            text="threat:N",
        )
    )
    return (means.encode(shade) + repeats.encode(shape) + labels + _implied(rows)).properties(height=440)


def _implied(rows: pd.DataFrame) -> Chart:
    mu = float(rows["mu_implied"].iloc[0])
    return style.marker(mu, f"implied μ = {mu:.3f}", style.PROMISED)


def sweep_chart(rows: pd.DataFrame, title: str, values: list[float]) -> Chart:
    lines = {
        "μ_emp": (style.METHOD_COLOURS[rows["method"].iloc[0]], style.SOLID),
        "Implied μ": (style.PROMISED, style.SOLID),
    }
    long = rows.rename(columns={"mu_emp": "μ_emp", "mu_implied": "Implied μ"}).melt("value", list(lines), "line", "mu")
    scale = alt.Scale(type="log", domain=[min(values), max(values)], nice=False, padding=12)
    form = "~e" if min(values) < 1e-3 else ",~f"
    base = alt.Chart(long).encode(
        alt.X("value:Q", title=title, scale=scale, axis=alt.Axis(values=values, format=form, labelOverlap=True)),
        alt.Y("mu:Q", title="μ"),
        tooltip=[tip("value", title, "~g"), alt.Tooltip("line:N", title="Curve"), tip("mu", "μ")],
    )
    dots = base.transform_filter(alt.datum.line == "μ_emp").mark_circle(size=90, opacity=1, color=lines["μ_emp"][0])
    hover = base.mark_circle(size=120, opacity=0)
    return (base.mark_line().encode(**style.line_styles(lines)) + dots + hover).properties(height=style.HEIGHT)


def calibration_chart(rows: pd.DataFrame, truth: float) -> Chart:
    order = list(rows["variant"].unique())
    method = rows["variant"].eq(order[0]).map({True: "tight", False: "paper"})
    # The golden ratio spreads the dots evenly over their row.
    dots = rows.assign(method=method, spread=rows["repeat"] * 0.618034 % 1)
    chart = (
        alt.Chart(dots[["variant", "repeat", "mu_emp", "method", "spread"]])
        .mark_circle(size=22, opacity=0.7)
        .encode(
            alt.X("mu_emp:Q", title=_MU_TITLE, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=6)),
            _rows(order),
            alt.YOffset("spread:Q", scale=alt.Scale(domain=[-0.3, 1.3])),
            style.colours("method", style.METHOD_COLOURS).legend(None),
            tooltip=["variant:N", "repeat:Q", tip("mu_emp", "μ_emp")],
        )
    )
    return (chart + style.marker(truth, f"true μ = {truth:.3g}", style.PROMISED)).properties(height=250)


def detour_chart(costs: pd.DataFrame, epsilon: float, extra: float) -> Chart:
    encoding = (
        alt.X(
            "epsilon:Q",
            title="ε",
            scale=alt.Scale(type="log", nice=False),
            axis=alt.Axis(values=[0.001, 0.01, 0.1, 1, 10, 100], format="~g"),
        ),
        alt.Y("extra:Q", title="Extra noise for going through zCDP", axis=alt.Axis(format="%")),
    )
    tips = [tip("epsilon", "ε", ".3g"), tip("extra", "Extra noise", ".1%")]
    here = alt.Chart(pd.DataFrame({"epsilon": [epsilon], "extra": [extra]})).mark_circle(
        size=200, color=style.ZCDP, opacity=1
    )
    line = alt.Chart(costs).mark_line(color=style.ZCDP, point=alt.OverlayMarkDef(opacity=0, size=90))
    return (line.encode(*encoding, tooltip=tips) + here.encode(*encoding, tooltip=tips)).properties(height=style.HEIGHT)


def risk_chart(rows: pd.DataFrame) -> Chart:
    """One bar for each pair of target and threat model."""
    bars = (
        alt.Chart(rows)
        .mark_bar(color=style.MEASURED)
        .encode(
            alt.X("mu_emp:Q", title=_MU_TITLE, axis=alt.Axis(tickCount=6)),
            _rows(list(rows["variant"])),
            tooltip=["variant:N", tip("mu_emp", "μ_emp")],
        )
    )
    return (bars + _implied(rows)).properties(height=230)
