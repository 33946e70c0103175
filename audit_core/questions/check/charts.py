"""The plots of a check, made from its result alone."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from audit_core.present import style
from audit_core.present.plot import Axis, Line, Plot
from audit_core.present.saved import Plots
from audit_core.privacy.claims import REPLACE
from audit_core.questions.check.check import RowAttack
from audit_core.questions.check.words import ATTACK_NAMES

if TYPE_CHECKING:
    from audit_core.questions.check.result import CheckResult, GuessShares, ScoreShares


def _scores_plot(scores: ScoreShares, attack: RowAttack) -> Plot:
    sides = (
        ("Training rows", scores.members, style.MEMBER, style.SOLID),
        ("Holdout", scores.others, style.NEUTRAL, style.DASHED),
    )
    lines = []
    for label, reaching, colour, dash in sides:
        shares = np.array(reaching)
        if shares.any():  # a log axis has no 0
            lines.append(Line(label, np.array(scores.score)[shares > 0], shares[shares > 0], colour, dash, 2.5))
    decades = int(np.ceil(-np.log10(min(np.min(line.y) for line in lines)))) or 1
    ticks = [10.0**-power for power in range(decades + 1)]
    shown = Axis("Share of rows that reach it", (ticks[-1], 1), log=True, ticks=ticks, form="~g")
    return Plot(Axis(f"Score by {ATTACK_NAMES[attack]}"), shown, lines)


def _guesses_plot(result: CheckResult, guesses: GuessShares, held_out: int) -> Plot:
    ends = (guesses.count[0], guesses.count[-1])
    odds = result.training_rows / held_out
    lines = [
        Line("The attack", guesses.count, guesses.share_right, style.MEASURED, width=2.5),
        Line("Blind guesses", ends, [odds / (1 + odds)] * 2, style.NEUTRAL, style.DOTTED),
    ]
    # Under replace, the limit moves with the number of guesses, and so is no straight line.
    if result.claim == "approx" and result.epsilon is not None and result.relation != REPLACE:
        allowed = odds * np.exp(result.epsilon)
        lines.append(
            Line("What ε allows, but for luck", ends, [allowed / (1 + allowed)] * 2, style.PROMISED, style.DASHED)
        )
    ticks = [10**power for power in range(7) if ends[0] <= 10**power <= ends[1]]
    x = Axis("Top-scoring rows that are called members", ends, log=True, ticks=ticks)
    return Plot(x, Axis("Share that were trained on", (0, 1.02)), lines, legend_columns=2)


def plots_of(result: CheckResult, attack: RowAttack) -> Plots:
    """The charts of one attack, by name and each with its caption."""
    shown = {each.attack: each for each in result.attacks}[attack]
    scores = replace(_scores_plot(shown.scores, attack), source=_source_of(result))
    if not result.holdout:
        caption = "The scores of the training rows. Without a holdout there is nothing to hold them against."
        return {"scores": (caption, scores)}
    guesses = replace(_guesses_plot(result, shown.guesses, result.holdout.rows), source=_source_of(result))
    return {
        "scores": ("A leak lifts the training rows' curve above the holdout's.", scores),
        "guesses": ("How often the surest guesses are right.", guesses),
    }


def _source_of(result: CheckResult) -> str:
    """What a check's charts name. It has no engine and no runs, so the claim and the tables' sizes stand for them."""
    claim = f"ε = {result.epsilon:.4g}, δ = {result.delta:.4g}" if result.epsilon is not None else "no claim"
    rows = f"{result.synthetic_rows:,} synthetic, {result.training_rows:,} training"
    if result.holdout:
        rows += f", {result.holdout.rows:,} held out"
    return f"One release, no fit · {claim} · rows: {rows}"
