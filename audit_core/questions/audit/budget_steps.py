"""Where MST and AIM spend their budget, what each step reveals, and which marginals they select."""

from typing import Annotated

import numpy as np
from pydantic import Field

from audit_core.game.bounds.rank import mu_lower_bound
from audit_core.game.observe.runs import WHITE_BOX, Runs
from audit_core.present.saved import Part
from audit_core.subjects.marginals.evidence import FIRST, MEASUREMENT, MOST_ROUNDS, SELECTION
from audit_core.subjects.releases import REVEALED, SELECTED, SPENT

_MOST_MARGINALS = 12
ROUNDING = 1.001  # a figure within this factor of a limit is at the limit


class BudgetStep(Part):
    """One step of MST or AIM."""

    step: str
    rho: float
    """What it spends, on average."""
    rho_so_far: float
    mu_so_far: float
    """A lower bound on the white-box μ of all steps up to it."""


class SelectedMarginal(Part):
    """The share of the runs that select a marginal, without the target and with it."""

    marginal: str
    without: float
    with_target: Annotated[float, Field(alias="with")]


def overspend(steps: list[BudgetStep], rho: float) -> bool:
    """Whether the steps together spend more than this budget."""
    return steps[-1].rho_so_far / rho > ROUNDING


def rho_spent(runs: Runs) -> float:
    """By all steps together, on average. 0 where the runs do not say."""
    names = [name for name in runs.names if name.startswith(WHITE_BOX + SPENT)]
    return float(np.nansum(runs.columns(names)[~runs.failed]) / max(np.count_nonzero(~runs.failed), 1))


def _which_round(turn: int, rounds: int) -> str:
    """The end of a step's label. MST has a single round, which needs no number."""
    if rounds == 1:
        return ""
    if turn == MOST_ROUNDS:
        return f", round {turn} and later"
    return f", round {turn}"


def steps(runs: Runs, confidence: float) -> list[BudgetStep]:
    """The mean ρ of each step, and a lower bound on the μ of all steps up to it. Each bound holds on its own."""
    turns = [turn for turn in range(1, MOST_ROUNDS + 1) if f"{WHITE_BOX}{SPENT}{SELECTION}_{turn}" in runs.names]
    labels = {FIRST: "First marginals"} if WHITE_BOX + SPENT + FIRST in runs.names else {}
    for turn in turns:
        which = _which_round(turn, len(turns))
        labels |= {f"{SELECTION}_{turn}": f"Selection{which}", f"{MEASUREMENT}_{turn}": f"Selected marginals{which}"}
    spent, ratios = (
        np.nan_to_num(runs.columns([WHITE_BOX + key + step for step in labels])) for key in (SPENT, REVEALED)
    )
    means = spent[~runs.failed].mean(axis=0)
    return [
        BudgetStep(
            step=label,
            rho=rho,
            rho_so_far=so_far,
            mu_so_far=mu_lower_bound(ratio[~runs.member], ratio[runs.member], confidence),
        )
        for label, rho, so_far, ratio in zip(
            labels.values(), means, means.cumsum(), ratios.cumsum(axis=1).T, strict=True
        )
    ]


def selected(runs: Runs) -> list[SelectedMarginal]:
    """The share of each side's runs that selected a marginal at all, for those selected most often."""
    names = sorted(name for name in runs.names if name.startswith(WHITE_BOX + SELECTED))
    chosen = runs.columns(names) > 0
    without, within = (chosen[runs.member == member].mean(axis=0) for member in (False, True))
    most_often = np.argsort(-(without + within), kind="stable")[:_MOST_MARGINALS]
    return [
        SelectedMarginal(
            marginal=names[at].removeprefix(WHITE_BOX + SELECTED), without=without[at], with_target=within[at]
        )
        for at in sorted(most_often)
        if chosen[:, at].any()
    ]
