"""The charts of one audit: the paper's Figures 1 and 2, and the scores behind them."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from audit_core.auditing import Audit
from audit_core.bounds import empirical
from audit_core.bounds.estimators import Cut
from audit_core.bounds.scores import Scores
from audit_core.privacy import curves
from audit_core.privacy.claims import Claim
from audit_core.report import style
from audit_core.report.style import Chart, tip

_FPR_TITLE = "False-positive rate (FPR)"
_FNR_TITLE = "False-negative rate (FNR)"
_CURVE_TIPS = [alt.Tooltip("line:N", title="Curve"), tip("fpr", "FPR", ".3~g"), tip("fnr", "FNR", ".3~g")]


def _theory(claim: Claim) -> tuple[pd.DataFrame, style.Lines]:
    shown = (curves.FPR_NODES > 1e-7) & (curves.FPR_NODES < 0.9999) & (np.arange(len(curves.FPR_NODES)) % 2 == 0)
    fpr, budget = curves.FPR_NODES[shown], {"epsilon": claim.epsilon, "delta": claim.delta}
    gdp, zcdp, approx = (Claim(kind=kind, **budget).fnr_at_nodes[shown] for kind in ("gdp", "zcdp", "approx"))

    def name(label: str, kind: str = "") -> str:
        return f"{label} (claim)" if kind == claim.kind else label

    lines = {
        name("Implied μ", "gdp"): (gdp, style.PROMISED, style.SOLID),
        name("Direct μ"): (curves.gdp_fnr(fpr, mu=claim.mu_direct), style.PROMISED, style.DASHED),
        name("ρ-zCDP", "zcdp"): (zcdp, style.ZCDP, style.DASH_DOT),
        name("(ε, δ)-DP", "approx"): (approx, style.APPROX, style.DASHED),
        name("Chance"): (1 - fpr, style.NEUTRAL, style.DOTTED),
    }
    frame = pd.concat(pd.DataFrame({"line": label, "fpr": fpr, "fnr": line[0]}) for label, line in lines.items())
    return frame, {label: line[1:] for label, line in lines.items()}


def _axes(least_rate: float | None) -> tuple[alt.X, alt.Y]:
    if least_rate is None:
        scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(tickCount=5)
        return alt.X("fpr:Q", title=_FPR_TITLE, scale=scale, axis=axis), alt.Y(
            "y:Q", title=_FNR_TITLE, scale=scale, axis=axis
        )
    decades = [10.0**power for power in range(int(np.floor(np.log10(least_rate))), 1)]
    scale, axis = (
        alt.Scale(type="log", domain=[least_rate, 1], nice=False),
        alt.Axis(values=decades, format="~g"),
    )
    return (
        alt.X("fpr:Q", title=_FPR_TITLE, scale=scale, axis=axis),
        alt.Y("y:Q", title="True-positive rate (1 − FNR)", scale=scale, axis=axis),
    )


def _curves(frame: pd.DataFrame, lines: style.Lines, least_rate: float | None, bold: tuple[str, ...] = ()) -> Chart:
    if least_rate:
        frame = frame[frame["fpr"] > 0]
    frame = frame.assign(y=np.maximum(1 - frame["fnr"], least_rate / 10) if least_rate else frame["fnr"])
    width = (
        alt.when(alt.FieldOneOfPredicate(field="line", oneOf=list(bold))).then(alt.value(4)).otherwise(alt.value(1.8))
    )
    return (
        alt.Chart(frame)
        .mark_line(clip=True)
        .encode(*_axes(least_rate), **style.line_styles(lines, 3), tooltip=_CURVE_TIPS, strokeWidth=width)
    ) + alt.Chart(frame).mark_circle(opacity=0, size=90, clip=True).encode(*_axes(least_rate), tooltip=_CURVE_TIPS)


def tradeoff_chart(audit: Audit, *, log_axes: bool = False) -> Chart:
    assert audit.scores
    measured = empirical.tradeoff_curve(audit.scores, audit.analysis.confidence)
    least_rate = 1 / max(audit.scores.sizes[0], 10) if log_axes else None
    theory, lines = _theory(audit.claim)
    colour = style.METHOD_COLOURS[audit.analysis.method]
    # Between two rates the band is as wide as both ends allow.
    band = measured.assign(y=measured["fnr_low"].shift(-1, fill_value=0), y2=measured["fnr_high"])
    if least_rate:
        band = band[band["fpr"] > 0]
        band = band.assign(y=1 - band["y"], y2=np.maximum(1 - band["y2"], least_rate))
    area = alt.Chart(band).mark_area(color=colour, opacity=0.2, interpolate="step-after", clip=True)
    frame = pd.concat([measured[["fpr", "fnr"]].assign(line="Measured"), theory])
    drawn = _curves(frame, {"Measured": (colour, style.SOLID), **lines}, least_rate, ("Measured",))
    return (area.encode(*_axes(least_rate), y2="y2:Q") + drawn).properties(height=style.HEIGHT)


def theory_chart(claim: Claim) -> Chart:
    frame, lines = _theory(claim)
    plain = {label.removesuffix(" (claim)"): line for label, line in lines.items()}
    frame["line"] = frame["line"].str.removesuffix(" (claim)")
    return _curves(frame, plain, None).properties(height=style.HEIGHT)


def overlay_chart(measured: Mapping[str, pd.DataFrame]) -> Chart:
    """Several measured curves. They keep the colour of a measurement, and differ in dashes and number."""
    dashes = [style.SOLID, style.DASHED, style.DOTTED, style.DASH_DOT, [14, 4], [14, 3, 2, 3, 2, 3]]
    lines = {name: (style.MEASURED, dash) for name, dash in zip(measured, dashes, strict=False)}
    frame = pd.concat(curve[["fpr", "fnr"]].assign(line=name) for name, curve in measured.items())
    chance = pd.DataFrame({"fpr": [0, 1], "fnr": [1, 0], "line": "Chance"})
    drawn = _curves(pd.concat([frame, chance]), lines | {"Chance": (style.NEUTRAL, style.DOTTED)}, None)
    return drawn.properties(height=style.HEIGHT)


def _by_threshold(frame: pd.DataFrame, lines: style.Lines, title: str) -> Chart:
    long = frame[["threshold", *lines]].melt("threshold", var_name="line")
    tips = [alt.Tooltip("line:N", title="Curve"), tip("threshold", "Threshold"), tip("value", "Value")]
    base = alt.Chart(long).encode(
        alt.X(
            "threshold:Q",
            title="Threshold on the score",
            scale=alt.Scale(zero=False, nice=False),
            axis=alt.Axis(tickCount=5),
        ),
        alt.Y("value:Q", title=title, axis=alt.Axis(tickCount=5)),
        tooltip=tips,
    )
    return base.mark_line().encode(**style.line_styles(lines, 3)) + base.mark_circle(opacity=0, size=90)


def threshold_chart(cut: Cut, colour: str = style.PAPER) -> Chart:
    frame = empirical.threshold_curve(cut.validation, cut.threshold)
    frame = frame.rename(columns={"fpr": "FPR", "fnr": "FNR", "advantage": "Advantage"})
    lines = {
        "FPR": (style.NEUTRAL, style.DASHED),
        "FNR": (style.MEMBER, style.DASH_DOT),
        "Advantage": (colour, style.SOLID),
    }
    chart = _by_threshold(frame, lines, "Rate on validation runs")
    return (chart + style.marker(cut.threshold, f"τ* = {cut.threshold:.3g}", colour)).properties(height=style.HEIGHT)


def threshold_rules_chart(by_advantage: Cut, by_mu: Cut) -> Chart:
    frame = empirical.threshold_curve(by_advantage.validation, by_advantage.threshold, by_mu.threshold)
    frame = frame.rename(columns={"mu_hat": "μ̂", "advantage": "Advantage"})
    lines = {"μ̂": (style.NEUTRAL, style.DASHED), "Advantage": (style.PAPER, style.SOLID)}
    return (
        _by_threshold(frame, lines, "Value on validation runs")
        + style.marker(by_advantage.threshold, "τ*", style.PAPER)
        + style.marker(by_mu.threshold, "greatest μ̂", style.NEUTRAL, style.DASHED)
    ).properties(height=style.HEIGHT)


def histogram_chart(scores: Scores, threshold: float) -> Chart:
    frame = empirical.histograms(scores).rename(columns={"out": style.WITHOUT, "in": style.WITH})
    bars = (
        alt.Chart(frame.melt(["start", "stop"], var_name="side", value_name="runs"))
        .mark_bar(opacity=0.6, binSpacing=0)
        .encode(
            alt.X(
                "start:Q",
                title="The attacker's score, in standard deviations",
                bin="binned",
                axis=alt.Axis(tickCount=6, format="~g"),
            ),
            alt.X2("stop:Q"),
            alt.Y("runs:Q", title="Runs", stack=None),
            style.colours("side", style.SIDE_COLOURS),
            tooltip=[alt.Tooltip("side:N", title="Table"), tip("start", "From"), tip("runs", "Runs", ",")],
        )
    )
    return (bars + style.marker(threshold, "“out” ◂ ▸ “in”", style.MEASURED)).properties(height=style.HEIGHT)


def traced_chart(audit: Audit, *, fpr: float, fnr: float) -> Chart:
    """The measured curve beside the promise, with one threshold's point on it."""
    assert audit.scores
    theory, lines = _theory(audit.claim)
    kept = {name: line for name, line in lines.items() if name.startswith(("Implied", "Chance"))}
    measured = empirical.tradeoff_curve(audit.scores, audit.analysis.confidence)[["fpr", "fnr"]]
    frame = pd.concat([measured.assign(line="Measured"), theory[theory["line"].isin(kept)]])
    drawn = _curves(frame, {"Measured": (style.MEASURED, style.SOLID), **kept}, None, ("Measured",))
    point = alt.Chart(pd.DataFrame({"fpr": [fpr], "fnr": [fnr], "y": [fnr], "line": "Your threshold"}))
    dot = point.mark_circle(size=260, color=style.MEASURED, opacity=1).encode(*_axes(None), tooltip=_CURVE_TIPS)
    return (drawn + dot).properties(height=style.HEIGHT)


def noisy_counts_chart(counts: pd.DataFrame) -> Chart:
    cell = alt.Y("cell:N", title=None, sort=None, axis=alt.Axis(labelOverlap=False))
    true = counts.rename(columns={"out": style.WITHOUT, "in": style.WITH}).melt(["cell", "noisy"], var_name="side")
    noisy_label = "Released"
    colours = style.colours("side", {noisy_label: style.MEASURED, **style.SIDE_COLOURS}, 3)
    tips = [alt.Tooltip("side:N", title="Count"), tip("value", "Value", ".2f")]
    x = alt.X("value:Q", title="Count", axis=alt.Axis(tickCount=6))
    bars = alt.Chart(counts.assign(side=noisy_label, value=counts["noisy"])).mark_bar(height={"band": 0.5})
    ticks = alt.Chart(true).mark_tick(thickness=3, opacity=1)
    return (bars.encode(x, cell, colours, tooltip=tips) + ticks.encode(x, cell, colours, tooltip=tips)).properties(
        height=120 + 22 * len(counts)
    )
