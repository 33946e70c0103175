"""The plots of one result. They are drawn from its record alone, so a saved result has them too."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from audit_core.privacy import curves
from audit_core.privacy.claims import Claim
from audit_core.report import style
from audit_core.report.plot import BOLD, Axis, Band, Line, Marker, Plot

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


def source_of(record: Columns) -> str:
    """The `source` of a result's charts."""
    if "fits" in record:  # a trace, whose chart owes nothing to runs
        return f"{source(record['engine'], claim_of(record))} · {record['fits']:,} fits"
    return source(record["engine"], claim_of(record), record.get("runs"))


def claim_of(record: Columns) -> Claim:
    """The Claim that a result tested, rebuilt from its record."""
    return Claim(kind=record["claim"], epsilon=record["epsilon"], delta=record["delta"], relation=record["relation"])


def tradeoff_plot(record: Columns, *, log_axes: bool = False) -> Plot:
    """An audit's measured curve and its confidence band, beside the curves that were promised.

    With `log_axes` it shows the true-positive rate in place of the FNR, so that a rare leak stands out.
    """
    fpr, fnr, low, high = (np.array(record["curve"][name], float) for name in ("fpr", "fnr", "fnr_low", "fnr_high"))
    colour = style.METHOD_COLOURS.get(record["settings"].get("method"), style.MEASURED)
    lines = [Line("Measured", fpr, fnr, colour, width=BOLD), *theory_lines(claim_of(record))]
    low = np.append(low[1:], 0)  # between two rates the band is as wide as both ends allow
    if not log_axes:
        plot = curves_plot(lines, (Band(fpr, low, high, colour, stepped=True),))
        return replace(plot, source=source_of(record))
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
    return Plot(x, y, [*map(flipped, lines), chance], (band,), source=source_of(record))


def threshold_plot(record: Columns) -> Plot | None:
    """Both error rates and the advantage on the validation runs, by threshold, with the chosen one marked.

    None unless the result has the paper's bound, as its own or beside it.
    """
    paper = record.get("paper") or record
    if not paper.get("threshold_curve"):
        return None
    curve, chosen = paper["threshold_curve"], paper["threshold"]["value"]
    lines = [
        Line(label, curve["threshold"], curve[name], colour, dash)
        for label, name, colour, dash in (
            ("FPR", "fpr", style.NEUTRAL, style.DASHED),
            ("FNR", "fnr", style.MEMBER, style.DASH_DOT),
            ("Advantage", "advantage", style.PAPER, style.SOLID),
        )
    ]
    markers = [] if chosen is None else [Marker(chosen, f"τ* = {chosen:.3g}", style.PAPER)]
    x, y = Axis("Threshold on the score"), Axis("Rate on validation runs")
    return Plot(x, y, lines, markers=markers, source=source_of(record))


def budget_plot(record: Columns) -> Plot:
    """The budget spent and the leak measured after each step. Both are on the scale of ρ, where steps add up."""
    steps = record["steps"]
    turns = np.arange(len(steps) + 1)
    spent, leaked = ([0, *(step[key] for step in steps)] for key in ("rho_so_far", "mu_so_far"))
    lines = [
        Line("The whole budget", turns[[0, -1]], [record["rho"]] * 2, style.PROMISED, style.DASHED),
        Line("Spent so far", turns, spent, style.MEMBER, dot_size=50),
        Line("White-box leak, μ²/2", turns, np.square(leaked) / 2, style.MEASURED, width=3, dot_size=50),
    ]
    return Plot(_steps_axis(steps), Axis("ρ"), lines, source=source_of(record))


def _steps_axis(steps: list[Columns]) -> Axis:
    """Where there is no room to name every step, it names those that spend most."""
    names = [step["step"].replace("Selected marginals", "Marginals").replace(", round", "") for step in steps]
    if len(steps) <= _MOST_NAMED_STEPS:
        return Axis("After the step", ticks=list(range(len(steps) + 1)), labels=["", *names])
    room = math.ceil(len(steps) / _MOST_NAMED_STEPS)
    labels = [""] * (len(steps) + 1)
    for at in sorted(range(len(steps)), key=lambda at: -steps[at]["rho"]):
        if not any(labels[max(0, at + 2 - room) : at + 1 + room]):
            labels[at + 1] = names[at]
    return Axis("After the step", ticks=list(range(len(labels))), labels=labels)


def evidence_plot(paths: list[Columns]) -> Plot:
    """Each test's stake as a share of the way to its own line, so that one line serves all."""
    longest = max(path["runs"][-1] for path in paths)
    series = [(colour, dash) for colour, dash in style.SERIES if colour != style.PROMISED]  # which the line has
    lines = [
        Line(path["label"], np.maximum(path["runs"], 2), np.clip(path["progress"], -0.25, 1.2), colour, dash, width=2.5)
        for path, (colour, dash) in zip(paths, series, strict=False)
    ]
    end = max(longest * 1.3, 20)
    lines.append(Line("The line that decides", [2, end], [1, 1], style.PROMISED, style.DASHED))
    x = Axis(
        "Runs on that pair",
        (2, end),
        log=True,
        ticks=[lead * 10.0**power for power in range(7) for lead in (1, 3) if 2 <= lead * 10**power <= end],
    )
    return Plot(x, Axis("Evidence against the claim", (-0.25, 1.2)), lines, legend_columns=2)


def plots_of(record: Columns) -> dict[str, tuple[str, Plot]]:
    """Every plot that the record has figures for, by name, each with its caption. The first is the main one."""
    plots = {}
    if record.get("curve"):
        band = f"The band holds everywhere at once with {100 * record['settings']['confidence']:.6g}% confidence."
        plots["tradeoff"] = f"The tradeoff curve. Lower is leakier. {band}", tradeoff_plot(record)
        plots["tradeoff_log"] = (
            "The same on log axes, where a rare leak shows. Higher is leakier.",
            tradeoff_plot(record, log_axes=True),
        )
    if threshold := threshold_plot(record):
        plots["threshold"] = "The paper's recipe chooses its threshold τ* on validation runs.", threshold
    if record.get("steps"):
        plots["budget"] = "The budget spent up to each step, and the leak measured up to it.", budget_plot(record)
    if record.get("paths"):
        plots["evidence"] = (
            "How the evidence grew. A curve that reaches the line is a violation.",
            replace(evidence_plot(record["paths"]), source=source_of(record)),
        )
    return plots
