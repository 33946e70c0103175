"""A trace's record as a table, lines, a chart and text. All are made from the record alone."""

from audit_core.report import charts, style, text
from audit_core.report.plot import Axis, Line, Plot
from audit_core.report.records import Record
from audit_core.report.shapes import Columns, IfPresent, OrNull, about_a_claim
from audit_core.report.trace_words import STEP_NAMES, UNBOUNDED, place, places, share_cell, share_words
from audit_core.report.wording import VERDICT_TITLES

_STANDINGS = {"violation": "Violation", "finding": "Overspent", "lead": "Lead"}
_MOST_DOTS = 40
_HIGHEST_SHOWN = 1000.0  # times the budget

_PROOF = {"event": str, "visible_in": str, **dict.fromkeys(("count_out", "count_in", "runs_each"), int)}
SHAPE = {
    **about_a_claim(),
    "fits": int,
    "spent": OrNull(float),
    "tables": OrNull(str),
    "running_total": OrNull(Columns(("calls", "share"))),
    "steps": [
        {
            **{"where": [str], "source": str, "kind": {str(kind) for kind in STEP_NAMES}, "calls": int},
            **{"scale": OrNull([float]), "moved": OrNull(float), "share": float, "doubtful": bool},
        }
    ],
    "findings": [
        {
            **dict.fromkeys(("title", "source", "pair", "tables", "remedy"), str),
            **dict.fromkeys(("outside_domain", "on_rare_path", "at_branch"), bool),
            **{"standing": set(_STANDINGS), "where": [str], "also_at": [str], "spent": OrNull(float)},
            **{"cause": OrNull(str), "proof": OrNull(_PROOF)},
        }
    ],
    "pairs": [{"kind": str, "planned": int, "traced": int, "failed": int, "leads": int, "spent": OrNull(float)}],
    "hunt": IfPresent(OrNull(dict)),
}


def unit(record: Record) -> str:
    """What its shares are shares of."""
    return "ε" if record["claim"] == "approx" else "ρ"


def _noise(step: Record) -> str:
    name = STEP_NAMES[step["kind"]]
    if not step["scale"]:
        return name
    low, high = (f"{scale:.3g}" for scale in step["scale"])
    return f"{name}, scale {low}" if low == high else f"{name}, scale {low} to {high}"


def ledger_rows(record: Record) -> list[dict[str, str]]:
    """Each step's cells, by their column's title. A line that is reached in several ways says from where."""
    lines = [step["where"][:1] for step in record["steps"]]
    rows = []
    for step in record["steps"]:
        share = share_cell(step["share"])
        rows.append(
            {
                "Line": places(step["where"], _depth_that_tells(step, record["steps"]))
                if lines.count(step["where"][:1]) > 1
                else place(step["where"]),
                "Share": f"{share} at most" if step["doubtful"] else share,
                "Calls": f"{step['calls']:,}",
                "Noise": _noise(step),
                "Moved by": "" if step["moved"] is None else f"{step['moved']:.3g}",
                "Code": step["source"],
            }
        )
    return rows


def _depth_that_tells(step: Record, steps: list[Record]) -> int:
    """How many of its calls must be named to tell it from every other step."""
    where = step["where"]
    others = [other["where"] for other in steps if other["where"] != where]
    return next((n for n in range(1, len(where)) if all(other[:n] != where[:n] for other in others)), len(where))


def finding_title(finding: Record) -> str:
    """Its standing, its line and what happens there."""
    return f"{_STANDINGS[finding['standing']]} at {place(finding['where'])}: {finding['title']}"


def finding_lines(finding: Record) -> list[str]:
    """All but its title and its source line, in words."""
    lines = []
    if finding["at_branch"]:
        lines.append(f"Where: the two fits went different ways there, and it shows at {places(finding['where'][1:])}.")
    elif len(finding["where"]) > 1:
        lines.append(f"Where: {places(finding['where'])}.")
    if finding["also_at"]:
        lines.append(f"The other use is at {places(finding['also_at'])}.")
    lines.append(f"Tables: {finding['tables']} (the {finding['pair']} pair).")
    if finding["spent"] is not None:
        lines.append(f"On these tables the ledger comes to {share_words(finding['spent'])} the budget.")
    if finding["on_rare_path"]:
        lines.append("It showed only when the noise was made very large, so it may happen in few fits.")
    if finding["outside_domain"]:
        lines.append("It needs a record outside the declared domain.")
    if proof := finding["proof"]:
        lines.append(
            f"The hunt's proof: {proof['event']}, in {proof['count_out']:,} of {proof['runs_each']:,} runs without "
            f"the target and {proof['count_in']:,} with it. It matters if you release the {proof['visible_in']}."
        )
    if finding["cause"]:
        lines.append(f"Cause: {finding['cause']}")
    return [*lines, f"What to change: {finding['remedy']}"]


def pair_lines(record: Record) -> list[str]:
    """What each kind of pair was given, and what it showed."""
    lines = []
    for kind in record["pairs"]:
        seen = [] if kind["spent"] is None else [f"{share_words(kind['spent'])} the budget"]
        if kind["leads"]:
            seen.append(f"a lead on {kind['leads']}")
        if kind["failed"]:
            seen.append(f"the code failed on {kind['failed']}")
        lines.append(f"{kind['kind']} ({kind['traced']} of {kind['planned']}): {'; '.join(seen) or 'no ledger'}.")
    return lines


def running_total_plot(record: Record) -> Plot:
    """What has been spent after each noisy call, against the budget."""
    calls, shares = record["running_total"]["calls"], record["running_total"]["share"]
    finite = [share for share in shares if share < UNBOUNDED]
    top = min(1.08 * max(1.0, *finite), _HIGHEST_SHOWN) if len(finite) == len(shares) else max(2.0, *finite)
    spent = [100 * min(share, top) for share in shares]
    lines = [
        Line("Spent so far", calls, spent, style.MEASURED, width=3, dot_size=50 if len(calls) <= _MOST_DOTS else 0),
        Line("The budget", [0, calls[-1]], [100, 100], style.PROMISED, style.DASHED),
    ]
    x = Axis("Noisy calls that the target moved", ticks=calls if len(calls) <= 12 else ())
    y = Axis(f"Share of the claimed {unit(record)} (%)", (0, 100 * top))
    return Plot(x, y, lines, legend_columns=2, source=charts.source_of(record))


def plots_of(record: Record) -> dict[str, tuple[str, Plot]]:
    """As `charts.plots_of`, for a trace."""
    if not record["running_total"]:
        return {}
    return {"ledger": ("The running total on the pair of tables that spends most.", running_total_plot(record))}


def ledger_heading(record: Record) -> str:
    """What stands above the ledger."""
    return f"The ledger: {share_words(record['spent'])} the claimed {unit(record)}"


def ledger_text(record: Record) -> list[str]:
    """The ledger for a terminal, with each line's code beneath it."""
    rows = ledger_rows(record)
    if not rows:
        return []
    titles = ("Share", "Calls", "Moved by", "Noise", "Line")
    widths = [max(len(title), *(len(row[title]) for row in rows)) for title in titles]
    lines = ["", ledger_heading(record), "  " + "  ".join(map(str.ljust, titles, widths)).rstrip()]
    for row in rows:
        lines.append("  " + "  ".join(map(str.ljust, (row[title] for title in titles), widths)).rstrip())
        lines.append(f"      {row['Code']}")
    return lines


def trace_text(record: Record) -> str:
    """The verdict, each finding with its line of code, the ledger, and what was not tested."""
    lines = [f"{VERDICT_TITLES[record['verdict']]} ({record['verdict']}). {record['summary']}"]
    lines += [f"  {name:<10} {words}" for name, words in text.scope(record).items()]
    lines.append(f"  {'Fits':<10} {record['fits']:,}")
    for finding in record["findings"]:
        lines += ["", finding_title(finding), f"      {finding['source']}"]
        lines += [f"  - {line}" for line in finding_lines(finding)]
    lines += ledger_text(record)
    return text.printable([*lines, *text.section("The pairs of tables", pair_lines(record)), *text.ending(record)])
