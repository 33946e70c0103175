"""The plots of one result. They are drawn from its fields alone, so a saved result has them too."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from audit_core.present import style
from audit_core.present.plot import BOLD, Axis, Band, Line, Marker, Plot
from audit_core.privacy import curves
from audit_core.privacy.claims import Claim

if TYPE_CHECKING:
    from audit_core.present.saved import Plots
    from audit_core.questions.audit.budget_steps import BudgetStep
    from audit_core.questions.audit.result import AttackResult, Result

Columns = Mapping[str, Any]
_FPR = Axis("False-positive rate (FPR)", (0, 1))
_FNR = Axis("False-negative rate (FNR)", (0, 1))
_SHOWN = (curves.FPR_NODES > 1e-7) & (curves.FPR_NODES < 0.9999) & (np.arange(len(curves.FPR_NODES)) % 3 == 0)
_MOST_NAMED_STEPS = 13
CHANCE = Line("Chance", [0, 1], [1, 0], style.NEUTRAL, style.DOTTED)


@lru_cache(maxsize=64)
def theory_lines(claim: Claim, *, mark_claim: bool = True) -> list[Line]:
    """The claim's own curve and the weaker ones that follow from it. A Gaussian one only where that is claimed."""
    fpr = curves.FPR_NODES[_SHOWN]
    kinds = {
        "gdp": ("Implied μ", style.SOLID),
        "zcdp": ("ρ-zCDP", style.DASH_DOT),
        "approx": ("(ε, δ)-DP", style.DASHED),
    }
    strongest_first = list(kinds)
    lines = []
    for kind in strongest_first[strongest_first.index(claim.kind) :]:
        label, dash = kinds[kind]
        fnr = replace(claim, kind=kind).least_fnr(fpr)
        if kind == claim.kind:
            own_label = f"{label} (claim)" if mark_claim else label
            lines.append(Line(own_label, fpr, fnr, style.PROMISED))
        else:
            lines.append(Line(label, fpr, fnr, style.WEAKER, dash))
        if kind == "gdp":
            lines.append(Line("Direct μ", fpr, curves.gdp_fnr(fpr, mu=claim.mu_direct), style.PROMISED, style.DASHED))
    return lines


def curves_plot(lines: list[Line], bands: tuple[Band, ...] = (), legend_columns: int = 3) -> Plot:
    """Tradeoff curves on axes of FPR and FNR, with the diagonal that guessing reaches."""
    return Plot(_FPR, _FNR, [*lines, CHANCE], bands, legend_columns=legend_columns)


def source(engine: str, claim: Claim, runs: int | None = None) -> str:
    """What every chart of runs names: their engine, their budget and, if it is one number, how many they are."""
    words = f"Engine: {engine} · ε = {claim.epsilon:.4g}, δ = {claim.delta:.4g}"
    return words if runs is None else f"{words} · {runs:,} runs"


def tradeoff_plot(result: Result, *, log_axes: bool = False) -> Plot:
    """An audit's measured curve and its confidence band, beside the curves that were promised.

    With `log_axes` it shows the true-positive rate in place of the FNR, so that a rare leak stands out.
    """
    curve = result.tradeoff
    assert curve
    fpr, fnr, low, high = map(np.array, (curve.fpr, curve.fnr, curve.fnr_low, curve.fnr_high))
    colour = style.METHOD_COLOURS.get(result.settings.get("method", ""), style.MEASURED)
    lines = [Line("Measured", fpr, fnr, colour, width=BOLD), *theory_lines(result.tested_claim)]
    low = np.append(low[1:], 0)  # between two rates the band is as wide as both ends allow
    if not log_axes:
        plot = curves_plot(lines, (Band(fpr, low, high, colour, stepped=True),))
        return replace(plot, source=result.source)
    least, seen = min(fpr[fpr > 0].min(), 0.1), fpr > 0
    decades = [10.0**power for power in range(math.ceil(math.log10(least) - 1e-9), 1)]
    x, y = (
        Axis(title, (least, 1), log=True, ticks=decades, form="~g")
        for title in (_FPR.title, "True-positive rate (1 − FNR)")
    )

    def flipped(line: Line) -> Line:
        rates, misses = np.asarray(line.x), np.asarray(line.y)
        hits = np.maximum(1 - misses[rates > 0], least / 10)
        return Line(line.label, rates[rates > 0], hits, line.colour, line.dash, line.width)

    chance = Line(CHANCE.label, [least, 1], [least, 1], CHANCE.colour, CHANCE.dash)
    band = Band(fpr[seen], np.maximum(1 - high[seen], least), np.maximum(1 - low[seen], least), colour, stepped=True)
    return Plot(x, y, [*map(flipped, lines), chance], (band,), source=result.source)


def threshold_plot(result: Result) -> Plot | None:
    """Both error rates and the advantage on the validation runs, by threshold, with the chosen one marked.

    None unless the result has the paper's bound, as its own or beside it.
    """
    paper = result.paper or result
    if not (paper.threshold_curve and paper.threshold):
        return None
    curve, chosen = paper.threshold_curve, paper.threshold.value
    lines = [
        Line(label, curve.threshold, rates, colour, dash)
        for label, rates, colour, dash in (
            ("FPR", curve.fpr, style.NEUTRAL, style.DASHED),
            ("FNR", curve.fnr, style.MEMBER, style.DASH_DOT),
            ("Advantage", curve.advantage, style.PAPER, style.SOLID),
        )
    ]
    markers = [] if chosen is None else [Marker(chosen, f"τ* = {chosen:.3g}", style.PAPER)]
    x, y = Axis("Threshold on the score"), Axis("Rate on validation runs")
    return Plot(x, y, lines, markers=markers, source=result.source)


def budget_plot(result: Result) -> Plot:
    """The budget spent and the leak measured after each step. Both are on the scale of ρ, where steps add up."""
    steps = result.steps
    turns = np.arange(len(steps) + 1)
    spent, leaked = [0, *(step.rho_so_far for step in steps)], [0, *(step.mu_so_far for step in steps)]
    lines = [
        Line("The whole budget", turns[[0, -1]], np.full(2, result.rho), style.PROMISED, style.DASHED),
        Line("Spent so far", turns, spent, style.MEMBER, dot_size=50),
        Line("White-box leak, μ²/2", turns, np.square(leaked) / 2, style.MEASURED, width=3, dot_size=50),
    ]
    return Plot(_steps_axis(steps), Axis("ρ"), lines, source=result.source)


def _steps_axis(steps: list[BudgetStep]) -> Axis:
    """Where there is no room to name every step, it names those that spend most."""
    names = [step.step.replace("Selected marginals", "Marginals").replace(", round", "") for step in steps]
    if len(steps) <= _MOST_NAMED_STEPS:
        return Axis("After the step", ticks=list(range(len(steps) + 1)), labels=["", *names])
    room = math.ceil(len(steps) / _MOST_NAMED_STEPS)
    labels = [""] * (len(steps) + 1)
    for at in sorted(range(len(steps)), key=lambda at: -steps[at].rho):
        if not any(labels[max(0, at + 2 - room) : at + 1 + room]):
            labels[at + 1] = names[at]
    return Axis("After the step", ticks=list(range(len(labels))), labels=labels)


def evidence_plot(result: AttackResult) -> Plot:
    """Each test's stake as a share of the way to its own line, so that one line serves all."""
    longest = max(path.runs[-1] for path in result.paths)
    series = [(colour, dash) for colour, dash in style.SERIES if colour != style.PROMISED]  # which the line has
    lines = [
        Line(path.label, np.maximum(path.runs, 2), np.clip(path.progress, -0.25, 1.2), colour, dash, width=2.5)
        for path, (colour, dash) in zip(result.paths, series, strict=False)
    ]
    end = max(longest * 1.3, 20)
    lines.append(Line("The line that decides", [2, end], [1, 1], style.PROMISED, style.DASHED))
    x = Axis(
        "Runs on that pair",
        (2, end),
        log=True,
        ticks=[lead * 10.0**power for power in range(7) for lead in (1, 3) if 2 <= lead * 10**power <= end],
    )
    return Plot(x, Axis("Evidence against the claim", (-0.25, 1.2)), lines, legend_columns=2, source=result.source)


def evidence_plots(result: AttackResult) -> Plots:
    """The plot of its sequential tests with its caption, if it has any."""
    caption = "How the evidence grew. A curve that reaches the line is a violation."
    return {"evidence": (caption, evidence_plot(result))} if result.paths else {}


def plots_of(result: Result) -> Plots:
    """Every plot that the result has figures for."""
    plots = {}
    if result.tradeoff:
        band = f"The band holds everywhere at once with {100 * result.confidence:.6g}% confidence."
        plots["tradeoff"] = f"The tradeoff curve. Lower is leakier. {band}", tradeoff_plot(result)
        plots["tradeoff_log"] = (
            "The same on log axes, where a rare leak shows. Higher is leakier.",
            tradeoff_plot(result, log_axes=True),
        )
    if threshold := threshold_plot(result):
        plots["threshold"] = "The paper's recipe chooses its threshold τ* on validation runs.", threshold
    if result.steps:
        plots["budget"] = "The budget spent up to each step, and the leak measured up to it.", budget_plot(result)
    return plots | evidence_plots(result)
