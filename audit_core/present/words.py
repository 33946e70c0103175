"""Sentences that several questions share. All are plain text; whoever shows one escapes it."""

import re
from collections.abc import Collection
from decimal import ROUND_CEILING, Context

from audit_core.game.observe.doubts import Doubt, MostlyBlank, MostlyFailed, NothingVisible, TooFewRuns, TooWeak, Unread
from audit_core.game.observe.features import RANDOM_STATE
from audit_core.privacy.claims import Claim
from audit_core.privacy.risk import Guarantee, default_delta, is_large_delta
from audit_core.subjects.base import Subject
from audit_core.tables.pair import Pair

VERDICT_TITLES = {
    "violation": "Violation",
    "none-found": "No violation found",
    "inconclusive": "Inconclusive",
    "overspent": "Overspent",
}
ROW_COUNT_CAVEAT = (
    "The release shows how many rows the table has. That would be no leak under a claim for replacing one record, "
    "where the number of rows is public (--relation replace)."
)
FLOAT_BITS_UNTESTED = "The low-order bits of released numbers. The float probe reads those."


def percent(share: float) -> str:
    """To three significant digits."""
    return f"{100 * share:.3g}%"


def multiple_words(multiple: float, claim_kind: str) -> str:
    """Rounded up, since it is the least that would be caught."""
    rounded = Context(3, ROUND_CEILING).create_decimal(f"{multiple:.6f}")
    return f"{rounded:f} times the claimed {'ε' if claim_kind == 'approx' else 'μ'}"


def caught(multiple: float | None, claim: Claim) -> str:
    """What every pass opens with. Empty if there is no such multiple."""
    if not multiple:
        return ""
    return f"These runs would have caught {multiple_words(multiple, claim.kind)}, and may have missed anything less."


def catchable(mu: float | None, share: float | None) -> str:
    """The faintest leak in every run, and the rarest total one. Empty if neither would be caught."""
    if share is None:
        return "" if mu is None else f"a leak of μ = {mu:.3g} in every run"
    rare = f"gives the target away in {percent(share)} of its runs"
    return f"a leak that {rare}" if mu is None else f"a leak of μ = {mu:.3g} in every run, or one that {rare}"


def claim_risk(claim: Claim) -> str:
    """What the promise itself allows an attacker."""
    accuracy = Guarantee.of(claim).accuracy
    return (
        f"The claim lets the best attacker be right {accuracy:.1%} of the time (a coin: 50%) and find "
        f"{1 - float(claim.least_fnr(0.01)):.1%} of members at 1% false alarms."
    )


def privacy_notes(pair: Pair, *, binned: bool) -> list[str]:
    """What a user must know if the tables came from their own."""
    notes = []
    if pair.schema.from_table:
        what = (
            "The binning is treated as public: it was"
            if binned
            else "The schema (labels, ranges and gaps) is assumed public: it was"
        )
        notes.append(f"{what} read once from your table and given to both sides alike.")
    if pair.private:
        notes.append("The audit itself is not private: its figures, and any runs that you save, depend on real rows.")
    return notes


def delta_warning(delta: float, rows: int) -> str | None:
    """For a δ that is not well below one over the table's rows. None for one that is."""
    if not is_large_delta(delta, rows):
        return None
    return (
        f"δ = {delta:g} is too large for a table of {rows:,} rows. As (ε, δ)-DP it would allow a generator to publish "
        f"each row as it is with that chance, or {delta * rows:,.4g} rows on average. For a real release, keep δ well "
        f"below one over the rows, such as {default_delta(rows):g}."
    )


def about_release(subject: Subject, pair: Pair, features: Collection[str]) -> list[str]:
    """Where what was audited may differ from what will be published, or holds more than a game can use."""
    notes, rows = [], len(pair.values)
    if pair.synthetic_rows:
        most = "your table has" if pair.synthetic_rows == rows else "an audit can read"
        notes.append(
            f"The first exposed pairs ask for releases of {pair.synthetic_rows:,} rows, as many as {most}. All "
            f"other pairs ask for {subject.synthetic_rows:,} (--synthetic-rows)."
        )
    elif pair.real_rows and subject.synthetic_rows < rows and "synthetic_rows" in subject.settings():
        notes.append(
            f"Each release was asked for {subject.synthetic_rows:,} rows, though your table has {rows:,}. A larger "
            "release can show more to an attacker who sees only the rows (--synthetic-rows)."
        )
    if RANDOM_STATE.key in features:
        notes.append(
            "The saved files hold the state of a random generator. If it drew any of the noise, that noise can be "
            "worked out from them. No game tests this."
        )
    return notes


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def doubt_words(doubt: Doubt, last_error: str = "") -> str:
    """Why there is no pass. `last_error` is an exception that some run raised, as far as it may be shown."""
    little = "so there was next to nothing to test"
    match doubt:
        case TooWeak(must_catch, runs_needed):
            needs = f"about {runs_needed:,} runs" if runs_needed else "more runs than any game may have"
            return f"A pass needs runs that would catch {must_catch:g} times the claim. That takes {needs}."
        case TooFewRuns(pair_kinds):
            return f"These runs could not have caught even a total leak on these pairs: {', '.join(pair_kinds)}."
        case Unread(count, runs, holding):
            words = f"{count:,} of {runs:,} releases could not be read: they hold {holding}."
        case MostlyBlank(count, runs):
            words = f"{count:,} of {runs:,} releases hold no value at all, {little}."
        case MostlyFailed(count, runs, commonest):
            words = f"{count:,} of {runs:,} runs failed (most {commonest}), {little}."
        case NothingVisible(threat):
            words = f"These runs hold nothing that a {threat} attacker sees."
    return f"{words} The last error: {last_error}" if last_error else words


def place(where: list[str]) -> str:
    """The innermost line, without its folders."""
    name = where[0].replace("\\", "/").rpartition("/")[2] if where else "an unknown line"
    return re.sub(r"( cell \d+):", r"\1, line ", name)


def places(where: list[str], most: int = 3) -> str:
    """The innermost line, and those that called it. A comprehension is called from its own line, which stands once."""
    lines = list(dict.fromkeys(place([each]) for each in where))[:most] or [place([])]
    return f"{lines[0]}, called from {' and that from '.join(lines[1:])}" if lines[1:] else lines[0]
