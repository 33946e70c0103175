"""A TraceResult as a table, lines, a chart and text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit_core.present import style, text
from audit_core.present.plot import Axis, Line, Plot
from audit_core.present.words import place, places
from audit_core.questions.audit import charts
from audit_core.questions.trace.words import RULE_WORDS, STEP_NAMES, UNBOUNDED, share_cell, share_words
from audit_core.tracer.ledger import RuleName, Standing

if TYPE_CHECKING:
    from audit_core.present.saved import Plots
    from audit_core.questions.trace.result import LedgerStep, RunningTotal, TraceFinding, TraceResult

_STANDINGS = {
    Standing.VIOLATION: "Violation",
    Standing.FINDING: "Overspent",
    Standing.LEAD: "Lead",
    Standing.NOTE: "Note",
}
_MOST_DOTS = 40
_HIGHEST_SHOWN = 1000.0  # times the budget


def _noise(step: LedgerStep) -> str:
    name = STEP_NAMES[step.kind]
    if not step.scale:
        return name
    low, high = (f"{scale:.3g}" for scale in step.scale)
    return f"{name}, scale {low}" if low == high else f"{name}, scale {low} to {high}"


def ledger_rows(result: TraceResult) -> list[dict[str, str]]:
    """Each step's cells, by their column's title. A line that is reached in several ways says from where."""
    lines = [step.where[:1] for step in result.steps]
    rows = []
    for step in result.steps:
        share = share_cell(step.share)
        rows.append(
            {
                "Line": places(step.where, _depth_that_tells(step, result.steps))
                if lines.count(step.where[:1]) > 1
                else place(step.where),
                "Share": f"{share} at most" if step.doubtful else share,
                "Calls": f"{step.calls:,}",
                "Noise": _noise(step),
                "Moved by": "" if step.moved is None else f"{step.moved:.3g}",
                "Charged by": RULE_WORDS[step.rule] if step.rule and step.moved_calls else "",
                "Code": step.source,
            }
        )
    return rows


def narrow_row(row: dict[str, str]) -> dict[str, str]:
    """The same in three cells, which fit on a phone."""
    moved = f", moved by {row['Moved by']}" if row["Moved by"] else ""
    charged = f" Charged by {row['Charged by']}." if row["Charged by"] else ""
    return {
        "Share": row["Share"],
        "Step": f"{row['Calls']} × {row['Noise']}{moved}.{charged}",
        "Code": f"{row['Code']} ({row['Line']})",
    }


def _depth_that_tells(step: LedgerStep, steps: list[LedgerStep]) -> int:
    """How many of its calls must be named to tell it from every other step."""
    where = step.where
    others = [other.where for other in steps if other.where != where]
    return next((n for n in range(1, len(where)) if all(other[:n] != where[:n] for other in others)), len(where))


def finding_title(finding: TraceFinding) -> str:
    """Its standing, its line and what happens there."""
    return f"{_STANDINGS[finding.standing]} at {place(finding.where)}: {finding.title}"


def finding_lines(finding: TraceFinding) -> list[str]:
    """All but its title and its source line, in words."""
    lines = []
    if finding.at_branch:
        lines.append(f"Where: the two fits went different ways there, and it shows at {places(finding.where[1:])}.")
    elif len(finding.where) > 1:
        lines.append(f"Where: {places(finding.where)}.")
    if finding.also_at:
        lines.append(f"The other use is at {places(finding.also_at)}.")
    lines.append(f"Tables: {finding.tables} (the {finding.pair} pair).")
    if finding.spent is not None:
        lines.append(f"On these tables the ledger comes to {share_words(finding.spent)} the budget.")
    if finding.on_rare_path:
        lines.append("It showed only when a draw was forced to a rare outcome, so it may happen in few fits.")
    if finding.outside_domain:
        lines.append("It needs a record outside the declared domain.")
    if proof := finding.proof:
        lines.append(
            f"The hunt's proof: {proof.event}, in {proof.count_out:,} of {proof.runs_each:,} runs without "
            f"the target and {proof.count_in:,} with it. It matters if you release the {proof.visible_in}."
        )
    if finding.cause:
        lines.append(f"Cause: {finding.cause}")
    return [*lines, f"What to change: {finding.remedy}"]


def pair_lines(result: TraceResult) -> list[str]:
    """What each kind of pair was given, and what it showed."""
    lines = []
    for kind in result.pairs:
        seen = [] if kind.spent is None else [f"{share_words(kind.spent)} the budget"]
        if kind.leads:
            seen.append(f"a lead on {kind.leads}")
        if kind.failed:
            seen.append(f"the code failed on {kind.failed}")
        nothing = "no charge could be made" if kind.traced else "not reached"
        lines.append(f"{kind.kind} ({kind.traced} of {kind.planned}): {'; '.join(seen) or nothing}.")
    if result.searched:
        lines.append(f"A random search looked at {result.searched:,} more, and its worst count as climbed.")
    return lines


def spread_line(result: TraceResult, *, is_growing: bool) -> str:
    """Why the figure differs between tables, and so may rise while a trace `is_growing`."""
    words = "The pairs of tables differ in their values and their number of columns, and the dearest pair counts"
    spent = {kind.kind: kind.spent for kind in result.pairs if kind.spent is not None}
    if is_growing:
        return f"{words}. The figure may rise as more are tried." if spent else ""
    if len(set(map(share_cell, spent.values()))) < 2:
        return ""
    least, most = min(spent, key=spent.__getitem__), max(spent, key=spent.__getitem__)
    return f"{words}: {share_cell(spent[most])} on the {most} pair, against {share_cell(spent[least])} on the {least}."


def running_total_plot(total: RunningTotal, result: TraceResult) -> Plot:
    """What has been spent after each noisy call, against the budget."""
    calls, shares = total.calls, total.share
    finite = [share for share in shares if share < UNBOUNDED]
    top = min(1.08 * max(1.0, *finite), _HIGHEST_SHOWN) if len(finite) == len(shares) else max(2.0, *finite)
    spent = [100 * min(share, top) for share in shares]
    lines = [
        Line("Spent so far", calls, spent, style.MEASURED, width=3, dot_size=50 if len(calls) <= _MOST_DOTS else 0),
        Line("The budget", [0, calls[-1]], [100, 100], style.PROMISED, style.DASHED),
    ]
    x = Axis("Noisy calls that the target moved", ticks=calls if len(calls) <= 12 else ())
    y = Axis(f"Share of the claimed {result.unit} (%)", (0, 100 * top))
    source = f"{charts.source(result.engine, result.tested_claim)} · {result.fits:,} fits"
    return Plot(x, y, lines, legend_columns=2, source=source)


def ledger_plots(result: TraceResult) -> Plots:
    """The running total with its caption, if anything was spent."""
    if not result.running_total:
        return {}
    caption = "The running total on the pair of tables that spends most."
    return {"ledger": (caption, running_total_plot(result.running_total, result))}


def ledger_heading(result: TraceResult) -> str:
    """What stands above the ledger."""
    heading = f"The ledger: {share_words(result.spent or 0)} the claimed {result.unit}"
    if result.spent_at_least is not None and any(step.doubtful for step in result.steps):
        return f"{heading} at most, and {share_cell(result.spent_at_least)} at least"
    return heading


def ledger_text(result: TraceResult) -> list[str]:
    """The ledger for a terminal, with each line's code beneath it."""
    rows = ledger_rows(result)
    if not rows:
        return []
    titles = ("Share", "Calls", "Moved by", "Noise", "Line")
    heading, *cells = text.aligned([{title: row[title] for title in titles} for row in rows])
    lines = ["", ledger_heading(result), heading]
    for line, row, step in zip(cells, rows, result.steps, strict=True):
        lines += [line, f"      {step.source}"]
        if row["Charged by"] and step.rule != RuleName.HELD:
            lines.append(f"      Charged by {row['Charged by']}.")
    return lines


def trace_text(result: TraceResult) -> str:
    """The verdict, each finding with its line of code, the ledger, and what was not tested."""
    lines = [f"{result.title} ({result.verdict}). {result.summary}"]
    lines += [f"  {name:<10} {words}" for name, words in result.scope.items()]
    lines.append(f"  {'Fits':<10} {result.fits:,}")
    for finding in result.findings:
        lines += ["", finding_title(finding), f"      {finding.source}"]
        lines += [f"  - {line}" for line in finding_lines(finding)]
    lines += ledger_text(result)
    return text.printable([*lines, *text.section("The pairs of tables", pair_lines(result)), *text.ending(result)])
