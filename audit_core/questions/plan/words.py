"""The sentences and tables of a plan, made from its result alone."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from audit_core.present.text import aligned, printable, section
from audit_core.present.words import delta_warning
from audit_core.privacy.claims import REPLACE, difference

if TYPE_CHECKING:
    from audit_core.questions.plan.result import GroupError, MarginalCell, PlanPoint, PlanResult, WorstMarginal

RISK_TITLE, ACCURACY_TITLE = "The risk to a person", "The accuracy of the synthetic table"
_TEACHING_DELTA = 1e-3  # and above: large for any table of more than a hundred rows


def percent(share: float) -> str:
    """To a tenth of a percent or, for a small share, to two digits."""
    if 0 < share < 0.01:
        return f"{100 * share:.{1 - math.floor(math.log10(100 * share))}f}%"
    return f"{share:.1%}"


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _for_whom(plan: PlanResult) -> str:
    rows = "all their rows" if plan.per_person else _count(plan.rows_per_person, "row")
    return f"a person with {rows}, over {_count(plan.releases, 'release')}"


def summary(plan: PlanResult) -> str:
    """The plan in a sentence or two."""
    words = (
        f"At ε = {plan.epsilon:g} and δ = {plan.delta:g}, an attacker can tell whether a person is in the "
        f"table at most {percent(plan.accuracy)} of the time (a coin: 50%), if the generator keeps its promise."
    )
    if point := plan.own_point:
        words += f" The synthetic table's marginals are off by {percent(point.error)} on average."
    elif plan.table_rows:
        words += " No synthetic table was made at this ε, so its accuracy is not known."
    return words


def risk_lines(plan: PlanResult) -> list[str]:
    """What the guarantee allows an attacker, what it rests on, and the ε for a tolerable risk."""
    without = "with other rows in that person's place" if plan.relation == REPLACE else "without that person"
    lines = [
        f"Membership: an attacker who knows all other rows tells whether a person is in the table at most "
        f"{percent(plan.accuracy)} of the time (a coin: 50%). One who accuses {plan.false_alarms:.0%} of "
        f"non-members finds at most {percent(plan.members_found)} of members.",
        f"Singling out: a description that would fit a given person by chance, 1 time in "
        f"{1 / plan.singling_out_base_rate:,.0f} ({percent(plan.singling_out_base_rate)}), can be made to "
        f"fit at most {percent(plan.singling_out)} of the time.",
        f"Inferring an attribute: a guess that would be right {percent(plan.base_rate)} of the time, from a "
        f"release made {without}, is right at most {percent(plan.inference)} of the time. What a release "
        "teaches about people in general is part of that base rate.",
        _guarantee_line(plan),
    ]
    if plan.claim != "approx":
        lines.append(_advertised_line(plan))
    if plan.tolerable:
        lines.append(tolerable_line(plan))
    return lines


def _guarantee_line(plan: PlanResult) -> str:
    if plan.claim == "gdp":
        promise = f"μ-GDP with μ = {plan.mu:.3g}, which holds only where every step adds Gaussian noise"
    elif plan.claim == "zcdp":
        promise = f"ρ-zCDP with ρ = {plan.rho:.3g}"
    else:
        advertised = plan.advertised
        promise = (
            f"ε = {advertised.epsilon:.4g} and δ = {advertised.delta:.4g} for each "
            f"{'person' if plan.per_person else 'row'} and release"
        )
    return (
        f"These are upper bounds for {_for_whom(plan)}, where tables differ by "
        f"{difference(plan.relation, per_person=plan.per_person)}. "
        f"They follow from {promise}. They assume that the code keeps that promise, which a plan does not test."
    )


def _advertised_line(plan: PlanResult) -> str:
    advertised = plan.advertised
    alone = (
        f"Read alone, ε = {advertised.epsilon:.4g} and δ = {advertised.delta:.4g} would allow an attacker to be "
        f"right {percent(advertised.accuracy)} of the time, because they also cover the worst mechanism with that "
        "budget."
    )
    if plan.composed:
        return (
            f"The pipeline's binning and its model are composed in ρ: binning's ε costs ε²/2, which adds to the "
            f"model's ρ. That assumes that binning keeps to its ε, and dpmm 0.1.9's has known leaks, such as missing "
            f"values and constant columns. An audit tests the sum of the two ε. {alone}"
        )
    if not plan.engine:
        return f"MST and AIM account in ρ. For a generator that does not, choose the claim approx (--claim). {alone}"
    return alone


def tolerable_line(plan: PlanResult) -> str:
    """The largest ε for the tolerable risk, or that there is none."""
    tolerable, aims = plan.tolerable, []
    assert tolerable
    if tolerable.accuracy is not None:
        aims.append(f"membership to {100 * tolerable.accuracy:g}%")
    if tolerable.inference is not None:
        aims.append(f"inference to {100 * tolerable.inference:g}%")
    aim = f"{' and '.join(aims)}, for {_for_whom(plan)}"
    if tolerable.epsilon is None:
        return f"No ε is small enough to hold {aim}. Lower δ, or tolerate more."
    return f"The largest ε that holds {aim}, is {tolerable.epsilon:g}."


def _named(columns: list[str]) -> str:
    return " × ".join(columns)


def _sizes(band: GroupError) -> str:
    return f"{band.least:,} or more" if band.most is None else f"{band.least:,} to {band.most:,}"


def accuracy_lines(plan: PlanResult) -> list[str]:
    """What the error at the plan's own ε means, and how far the fits got. Empty without a table."""
    if not plan.table_rows:
        return []
    lines = []
    if point := plan.own_point:
        lines += _error_lines(plan, point)
    return [*lines, *_progress_lines(plan), _engine_line(plan)]


def _error_lines(plan: PlanResult, point: PlanPoint) -> list[str]:
    columns = len(plan.columns)
    words = (
        f"At ε = {point.epsilon:g} the error is {percent(point.error)}: that share of the synthetic rows would "
        "have to move to make "
    )
    if columns == 1:
        words += "the column's counts right."
    elif plan.independent_error is not None:
        words += (
            f"the counts of two columns right, on average over any two of the {columns}. A table with each column "
            f"exact and no relation between them has {percent(plan.independent_error)}."
        )
    lines = [
        f"{words} It is from {_count(point.fits, 'fit')} to {plan.table_rows:,} real rows, with "
        f"{point.synthetic_rows:,} synthetic rows in each."
    ]
    if columns > 2:
        worst = (f"{_named(each.columns)} ({percent(each.error)})" for each in point.worst_marginals)
        lines.append(f"The worst two-way marginals are {', '.join(worst)}.")
    if point.groups:
        sizes = (f"{percent(band.error)} for groups of {_sizes(band)}" for band in point.groups)
        lines.append(
            f"A group is the rows in one cell of a marginal. On average its share of the table is off, relative to "
            f"that share, by {'; '.join(sizes)}."
        )
    return lines


def _progress_lines(plan: PlanResult) -> list[str]:
    """What was planned and not done, and why."""
    lines = []
    if plan.fits < plan.fits_planned:
        made = f"{plan.fits:,} of the {plan.fits_planned:,} planned fits"
        lines.append(f"Time ran out after {made}." if plan.out_of_time else f"Only {made} have been made.")
    if plan.halt:
        lines.append(plan.halt)
    if plan.fits_failed:
        lines.append(
            f"{_count(plan.fits_failed, 'fit')} raised {' or '.join(plan.failures)}, and the errors leave "
            "them out. The message is not shown, since it may quote your table."
        )
    if plan.fits_unreadable:
        lines.append(
            f"{_count(plan.fits_unreadable, 'fit')} gave no rows with the table's columns, which the errors leave out."
        )
    reached = {point.epsilon for point in plan.points}
    if missing := [f"{epsilon:g}" for epsilon in plan.epsilons if epsilon not in reached]:
        lines.append(f"There is no figure for ε = {', '.join(missing)}.")
    return lines


def _engine_line(plan: PlanResult) -> str:
    """What made the synthetic tables."""
    generator = f" ({plan.generator.upper()})" if plan.generator else ""
    return f"The engine is {plan.engine}{generator}, which is evidence about {plan.evidence_about}."


def notes(plan: PlanResult) -> list[str]:
    """What else a reader must know of the budget and the table."""
    lines, rows = [], plan.table_rows
    if rows and (warning := delta_warning(plan.advertised.delta, rows)):
        lines.append(warning)
    if not rows and plan.delta >= _TEACHING_DELTA:
        lines.append(
            f"δ = {plan.delta:g} suits teaching. For a real release, keep δ well below one over the table's rows."
        )
    if limited := [f"{point.epsilon:g}" for point in plan.points if point.model_limited]:
        lines.append(
            f"At ε = {', '.join(limited)} the simulation kept AIM's model smaller than dpmm would, to save time. "
            "dpmm's own error may be lower there."
        )
    if rows:
        lines.append(
            "Errors are measured on binned columns (--bins), so they do not show how values spread within a bin. They "
            "depend on the real rows and are not private: do not publish them. Nor is an ε that is chosen by them "
            "covered by the guarantee."
        )
    return lines


def point_rows(plan: PlanResult) -> list[dict[str, str]]:
    """The curve as a table, with a row for each ε."""

    def shown(share: float | None) -> str:
        return "–" if share is None else percent(share)

    return [
        {
            "ε": f"{point.epsilon:g}",
            "Membership": shown(point.accuracy),
            "Inference": shown(point.inference),
            "Error": percent(point.error),
            "Worst marginal": percent(point.worst_marginals[0].error),
            "Smallest groups": shown(point.groups[0].error if point.groups else None),
            "Fits": f"{point.fits:,}",
        }
        for point in plan.points
    ]


def marginal_title(marginal: WorstMarginal, epsilon: float) -> str:
    """Of the real and the synthetic marginal side by side."""
    return (
        f"The worst marginal, {_named(marginal.columns)}, in one synthetic table at ε = {epsilon:g}: "
        f"off by {percent(marginal.error)}"
    )


def cell_name(cell: MarginalCell) -> str:
    """A cell of that marginal. Those that are too small or too many to show are pooled."""
    return "all other cells" if cell.levels is None else _named(cell.levels)


def _marginal_rows(marginal: WorstMarginal) -> list[dict[str, str]]:
    return [
        {"Cell": cell_name(cell), "Real": f"{cell.real:.1%}", "Synthetic": f"{cell.synthetic:.1%}"}
        for cell in marginal.cells
    ]


def plan_text(plan: PlanResult) -> str:
    """The plan as the command prints it."""
    lines = [plan.summary, *section(RISK_TITLE, risk_lines(plan)), *section(ACCURACY_TITLE, accuracy_lines(plan))]
    if plan.points:
        lines += ["", "What each ε buys", *aligned(point_rows(plan))]
    if plan.marginal:
        lines += ["", marginal_title(plan.marginal, plan.epsilon), *aligned(_marginal_rows(plan.marginal))]
    return printable([*lines, *section("Notes", plan.notes)])
