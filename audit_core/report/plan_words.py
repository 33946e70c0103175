"""The sentences and tables of a plan, made from its record alone."""

import math

from audit_core.privacy.claims import RELATIONS, REPLACE
from audit_core.report.records import Record
from audit_core.report.text import printable
from audit_core.report.wording import delta_warning

RISK_TITLE, ACCURACY_TITLE = "The risk to a person", "The accuracy of the synthetic table"
_TEACHING_DELTA = 1e-3  # and above: large for any table of more than a hundred rows


def percent(share: float) -> str:
    """To a tenth of a percent or, for a small share, to two digits."""
    if 0 < share < 0.01:
        return f"{100 * share:.{1 - math.floor(math.log10(100 * share))}f}%"
    return f"{share:.1%}"


def own_point(record: Record) -> Record | None:
    """The point at the plan's own ε, if a fit has reached it."""
    return next((point for point in record["points"] if point["epsilon"] == record["epsilon"]), None)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _for_whom(record: Record) -> str:
    return f"a person with {_count(record['rows_per_person'], 'row')}, over {_count(record['releases'], 'release')}"


def summary(record: Record) -> str:
    """The plan in a sentence or two."""
    words = (
        f"At ε = {record['epsilon']:g} and δ = {record['delta']:g}, an attacker can tell whether a person is in the "
        f"table at most {percent(record['accuracy'])} of the time (a coin: 50%), if the generator keeps its promise."
    )
    if point := own_point(record):
        words += f" The synthetic table's marginals are off by {percent(point['error'])} on average."
    elif record["table_rows"]:
        words += " No synthetic table was made at this ε, so its accuracy is not known."
    return words


def risk_lines(record: Record) -> list[str]:
    """What the guarantee allows an attacker, what it rests on, and the ε for a tolerable risk."""
    without = "with other rows in that person's place" if record["relation"] == REPLACE else "without that person"
    lines = [
        f"Membership: an attacker who knows all other rows tells whether a person is in the table at most "
        f"{percent(record['accuracy'])} of the time (a coin: 50%). One who accuses {record['false_alarms']:.0%} of "
        f"non-members finds at most {percent(record['members_found'])} of members.",
        f"Singling out: a description that would fit a given person by chance, 1 time in "
        f"{1 / record['singling_out_base_rate']:,.0f} ({percent(record['singling_out_base_rate'])}), can be made to "
        f"fit at most {percent(record['singling_out'])} of the time.",
        f"Inferring an attribute: a guess that would be right {percent(record['base_rate'])} of the time, from a "
        f"release made {without}, is right at most {percent(record['inference'])} of the time. What a release "
        "teaches about people in general is part of that base rate.",
        _guarantee_line(record),
    ]
    if record["claim"] != "approx":
        lines.append(_advertised_line(record))
    if record["tolerable"]:
        lines.append(tolerable_line(record))
    return lines


def _guarantee_line(record: Record) -> str:
    if record["claim"] == "gdp":
        promise = f"μ-GDP with μ = {record['mu']:.3g}, which holds only where every step adds Gaussian noise"
    elif record["claim"] == "zcdp":
        promise = f"ρ-zCDP with ρ = {record['rho']:.3g}"
    else:
        advertised = record["advertised"]
        promise = f"ε = {advertised['epsilon']:.4g} and δ = {advertised['delta']:.4g} for each row and release"
    return (
        f"These are upper bounds for {_for_whom(record)}, where tables differ by {RELATIONS[record['relation']]}. "
        f"They follow from {promise}. They assume that the code keeps that promise, which a plan does not test."
    )


def _advertised_line(record: Record) -> str:
    advertised = record["advertised"]
    alone = (
        f"Read alone, ε = {advertised['epsilon']:.4g} and δ = {advertised['delta']:.4g} would allow an attacker to be "
        f"right {percent(advertised['accuracy'])} of the time, because they also cover the worst mechanism with that "
        "budget."
    )
    if record["composed"]:
        return (
            f"The pipeline's binning and its model are composed in ρ: binning's ε costs ε²/2, which adds to the "
            f"model's ρ. That assumes that binning keeps to its ε, and dpmm 0.1.9's has known leaks, such as missing "
            f"values and constant columns. An audit tests the sum of the two ε. {alone}"
        )
    if not record["engine"]:
        return f"MST and AIM account in ρ. For a generator that does not, choose the claim approx (--claim). {alone}"
    return alone


def tolerable_line(record: Record) -> str:
    """The largest ε for the tolerable risk, or that there is none."""
    tolerable, aims = record["tolerable"], []
    if tolerable["accuracy"] is not None:
        aims.append(f"membership to {100 * tolerable['accuracy']:g}%")
    if tolerable["inference"] is not None:
        aims.append(f"inference to {100 * tolerable['inference']:g}%")
    aim = f"{' and '.join(aims)}, for {_for_whom(record)}"
    if tolerable["epsilon"] is None:
        return f"No ε is small enough to hold {aim}. Lower δ, or tolerate more."
    return f"The largest ε that holds {aim}, is {tolerable['epsilon']:g}."


def _named(columns: list[str]) -> str:
    return " × ".join(columns)


def _sizes(band: Record) -> str:
    return f"{band['least']:,} or more" if band["most"] is None else f"{band['least']:,} to {band['most']:,}"


def accuracy_lines(record: Record) -> list[str]:
    """What the error at the plan's own ε means, and how far the fits got. Empty without a table."""
    if not record["table_rows"]:
        return []
    lines = []
    if point := own_point(record):
        lines += _error_lines(record, point)
    return [*lines, *progress_lines(record), engine_line(record)]


def _error_lines(record: Record, point: Record) -> list[str]:
    columns = len(record["columns"])
    words = (
        f"At ε = {point['epsilon']:g} the error is {percent(point['error'])}: that share of the synthetic rows would "
        "have to move to make "
    )
    if columns == 1:
        words += "the column's counts right."
    else:
        words += (
            f"the counts of two columns right, on average over any two of the {columns}. A table with each column "
            f"exact and no relation between them has {percent(record['independent_error'])}."
        )
    lines = [
        f"{words} It is from {_count(point['fits'], 'fit')} to {record['table_rows']:,} real rows, with "
        f"{point['synthetic_rows']:,} synthetic rows in each."
    ]
    if columns > 2:
        worst = (f"{_named(each['columns'])} ({percent(each['error'])})" for each in point["worst_marginals"])
        lines.append(f"The worst two-way marginals are {', '.join(worst)}.")
    if point["groups"]:
        sizes = (f"{percent(band['error'])} for groups of {_sizes(band)}" for band in point["groups"])
        lines.append(
            f"A group is the rows in one cell of a marginal. On average its share of the table is off, relative to "
            f"that share, by {'; '.join(sizes)}."
        )
    return lines


def progress_lines(record: Record) -> list[str]:
    """What was planned and not done, and why."""
    lines = []
    if record["fits"] < record["fits_planned"]:
        made = f"{record['fits']:,} of the {record['fits_planned']:,} planned fits"
        lines.append(f"Time ran out after {made}." if record["out_of_time"] else f"Only {made} have been made.")
    if record["halt"]:
        lines.append(record["halt"])
    if record["fits_failed"]:
        lines.append(
            f"{_count(record['fits_failed'], 'fit')} raised {' or '.join(record['failures'])}, and the errors leave "
            "them out. The message is not shown, since it may quote your table."
        )
    if record["fits_unreadable"]:
        lines.append(
            f"{_count(record['fits_unreadable'], 'fit')} gave no rows with the table's columns, which the errors "
            "leave out."
        )
    reached = {point["epsilon"] for point in record["points"]}
    if missing := [f"{epsilon:g}" for epsilon in record["epsilons"] if epsilon not in reached]:
        lines.append(f"There is no figure for ε = {', '.join(missing)}.")
    return lines


def engine_line(record: Record) -> str:
    """What made the synthetic tables."""
    generator = f" ({record['generator'].upper()})" if record["generator"] else ""
    return f"The engine is {record['engine']}{generator}, which is evidence about {record['evidence_about']}."


def notes(record: Record) -> list[str]:
    """What else a reader must know of the budget and the table."""
    lines, rows = [], record["table_rows"]
    if rows and (warning := delta_warning(record["advertised"]["delta"], rows)):
        lines.append(warning)
    if not rows and record["delta"] >= _TEACHING_DELTA:
        lines.append(
            f"δ = {record['delta']:g} suits teaching. For a real release, keep δ well below one over the table's rows."
        )
    if limited := [f"{point['epsilon']:g}" for point in record["points"] if point["model_limited"]]:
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


def point_rows(record: Record) -> list[dict[str, str]]:
    """The curve as a table, with a row for each ε."""

    def shown(share: float | None) -> str:
        return "–" if share is None else percent(share)

    return [
        {
            "ε": f"{point['epsilon']:g}",
            "Membership": shown(point["accuracy"]),
            "Inference": shown(point["inference"]),
            "Error": percent(point["error"]),
            "Worst marginal": percent(point["worst_marginals"][0]["error"]),
            "Smallest groups": shown(point["groups"][0]["error"] if point["groups"] else None),
            "Fits": f"{point['fits']:,}",
        }
        for point in record["points"]
    ]


def marginal_title(record: Record) -> str:
    """Of the real and the synthetic marginal side by side."""
    marginal = record["marginal"]
    return (
        f"The worst marginal, {_named(marginal['columns'])}, in one synthetic table at ε = {record['epsilon']:g}: "
        f"off by {percent(marginal['error'])}"
    )


def cell_name(cell: Record) -> str:
    """A cell of that marginal. Those that are too small or too many to show are pooled."""
    return "all other cells" if cell["levels"] is None else _named(cell["levels"])


def marginal_rows(record: Record) -> list[dict[str, str]]:
    """That marginal as a table, with a row for each cell."""
    return [
        {"Cell": cell_name(cell), "Real": f"{cell['real']:.1%}", "Synthetic": f"{cell['synthetic']:.1%}"}
        for cell in record["marginal"]["cells"]
    ]


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    return [
        "  " + "  ".join(row[name].ljust(width) for name, width in widths.items()).rstrip()
        for row in (dict(zip(widths, widths, strict=True)), *rows)
    ]


def plan_text(record: Record) -> str:
    """The plan as the command prints it."""
    lines = [record["summary"]]
    for title, items in ((RISK_TITLE, risk_lines(record)), (ACCURACY_TITLE, accuracy_lines(record))):
        if items:
            lines += ["", title, *(f"  - {item}" for item in items)]
    if record["points"]:
        lines += ["", "What each ε buys", *_aligned(point_rows(record))]
    if record["marginal"]:
        lines += ["", marginal_title(record), *_aligned(marginal_rows(record))]
    if record["notes"]:
        lines += ["", "Notes", *(f"  - {note}" for note in record["notes"])]
    return printable(lines)
