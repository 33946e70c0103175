"""A hunt in plain words: its events, remedies, summary and notes."""

import math

import numpy as np

from audit_core.game.observe.doubts import TooWeak
from audit_core.game.observe.features import (
    FINEST_BIT,
    LEARNED,
    RAISED,
    SAVED_VALUE,
    SELECTION,
    Feature,
    Form,
    feature_named,
)
from audit_core.game.observe.runs import RAISED_WORD
from audit_core.present.words import FLOAT_BITS_UNTESTED, about_release, caught, doubt_words, privacy_notes
from audit_core.questions.hunt.events import FeatureEvent
from audit_core.questions.hunt.findings import WHEREVER, Proof
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.power import Power
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import Cause, PublicLibrary
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair

_CLIP = "Check or clip records before the private step, so that none outside the domain can reach it."
_DOMAIN = "Declare the domain in advance, and let no value reach the release but through the noise."
_SAVE_LESS = "Save only what was computed from noisy values, never the table or objects that keep it."
REMEDIES = {
    LeakKind.EXCEPTION: "Make every table in the domain succeed: no step may fail because of the data.",
    LeakKind.ROW_COUNT: "Release a public number of rows, or one estimated from noisy counts.",
    LeakKind.REPEATED_OUTPUT: "The same table gave the same release every time. Do not fix the seed, and check that "
    "noise is added at all.",
    LeakKind.MISSING_VALUES: "Declare missing as a level in advance, whether or not the data has any.",
    LeakKind.TYPES: "Take columns and their types from a public schema, not from the data.",
    LeakKind.CONSTANT_COLUMN: "Treat every column alike, whatever its values; declare its domain in advance.",
    LeakKind.VALUES: _DOMAIN,
    LeakKind.ROW_ORDER: "Shuffle the synthetic rows, reset their index, and do not build them from the real ones.",
    LeakKind.GRAPH: "Check the sensitivity of the score by which marginals are selected.",
    LeakKind.MODEL_SHAPE: "Fix sizes and bin counts in advance, or derive them from noisy values.",
    LeakKind.MODEL_VALUES: "Take bounds and bin edges from public knowledge, or pay budget for them.",
    LeakKind.MEASUREMENT_SHAPE: "Take the number of cells from a public domain.",
    LeakKind.MEASUREMENTS: f"{_DOMAIN} A threshold for rare values must pay for its δ.",
    LeakKind.TOO_LITTLE_NOISE: "Check the noise scale, and that all steps together stay within the budget.",
    LeakKind.SAVED_VALUES: _SAVE_LESS,
    LeakKind.FILE_CONTENTS: _SAVE_LESS,
    LeakKind.FLOAT_BITS: "Let the noise library take the count itself, or round noisy values to a coarse grid.",
}


def remedy(finding: Proof, cause: Cause | None) -> str:
    """That of its known cause, or else the general advice for its kind of leak."""
    needs_no_odd_record = finding.kind in (*WHEREVER, LeakKind.SAVED_VALUES, LeakKind.FLOAT_BITS)
    if finding.trial.pair.outside_domain and not needs_no_odd_record:
        return _CLIP
    return cause.remedy if cause else REMEDIES[finding.kind]


def _feature_words(feature: Feature, pair: Pair) -> str:
    if feature.kind.words_without_cell and not disclosure.may_name_cells(pair):
        words = feature.kind.words_without_cell.format(feature.without_cell).strip()
    else:
        words = feature.kind.words.format(feature.of.replace("_", " ") if feature.is_of_our_own else feature.of)
    return disclosure.without_hash(words)


def event_words(event: FeatureEvent, pair: Pair) -> str:
    """As a clause. On a private Pair it quotes no threshold on an amount, which may be somebody's value."""
    feature, kind = event.feature, event.feature.kind
    if kind is RAISED:
        return kind.words.format(feature.of.removeprefix(RAISED_WORD))
    if kind is LEARNED:
        return f"{kind.words} is high"
    words = _feature_words(feature_named(feature.of) if kind is FINEST_BIT else feature, pair)
    if kind.form == Form.STATEMENT:
        return words
    if event.is_mere_existence:
        return f"the marginal {feature.of} is selected" if kind is SELECTION else f"{words} exists at all"
    if kind.form == Form.FINGERPRINT:
        return f"{words} is one and the same, run after run"
    if kind is FINEST_BIT:
        return f"{words} is no multiple of 2^{math.floor(event.high) + 1}"
    if kind.form == Form.COUNT:
        low, high = float(np.ceil(event.low)), float(np.floor(event.high))
        if kind is SAVED_VALUE and (low, high) == (1, math.inf):
            return f"the saved files hold the target's {feature.of}"
        return f"{words} is {_range_words(low, high)}"
    if disclosure.may_quote(pair):
        return f"{words} is {_range_words(event.low, event.high)}"
    return f"{words} is {_vague_words(event.low, event.high)}"


def _range_words(low: float, high: float) -> str:
    if low == high:
        return f"exactly {low:.5g}"
    if math.isinf(high):
        return f"at least {low:.5g}"
    if math.isinf(low):
        return f"at most {high:.5g}"
    return f"between {low:.5g} and {high:.5g}"


def _vague_words(low: float, high: float) -> str:
    if math.isinf(high):
        return "high"
    return "low" if math.isinf(low) else "in a certain range"


def cause_words(cause: Cause | None) -> str:
    """Where a leak lies in a public library's source. Empty if that has not been traced."""
    return f"{cause.source} {cause.warning}".strip() if cause else ""


def on_stock(finding: Proof, library: PublicLibrary) -> str:
    """What the untouched library showed of a finding."""
    if not library.untouched():
        return "found there"
    if not (seen := finding.on_stock):
        return "not tried"
    outcome = "not confirmed for lack of time" if seen.out_of_time else "not confirmed"
    if not seen.runs_each:
        return outcome
    counts = f"{seen.count_out:,} of {seen.runs_each:,} runs without the target, {seen.count_in:,} with it"
    return f"{'confirmed' if seen.confirmed else outcome} ({counts})"


def summary(hunt: Hunt, powers: list[Power]) -> str:
    """What was found, or else what would have been."""
    claim, breaking = hunt.plan.claim.label, sum(finding.breaks_claim for finding in hunt.findings)
    early = "" if hunt.complete else hunt.plays.halt or "The hunt was stopped before its end."
    if breaking:
        found = f"{breaking} findings contradict" if breaking > 1 else "1 finding contradicts"
        return f"{found} {claim}. {early}".strip()
    if early:
        return f"{early} Nothing so far contradicts {claim}."
    reach = caught(hunt.would_catch, hunt.plan.claim)
    if doubt := hunt.doubt:
        why = doubt_words(doubt, hunt.plays.last_error)
        return f"{reach if isinstance(doubt, TooWeak) else ''} {why} Nothing so far contradicts {claim}.".strip()
    words = f"{reach} Nothing in {hunt.runs:,} runs contradicts {claim}. That is not proof that it holds.".strip()
    if failed := [power.kind for power in powers if power.is_unplayable]:
        words += f" Next to every run failed on these pairs: {', '.join(failed)}."
    return words


def notes(hunt: Hunt) -> list[str]:
    """The caveats, and then all else that helps to understand the result."""
    subject, plays = hunt.plan.subject, hunt.plays
    scope = subject.scope(hunt.plan.claim.relation)
    found = [*scope.caveats, *hunt.warnings, *plays.warnings, *scope.notes]
    if plays.timed_out:
        found.append("Time ran out before every pair had its runs. Give it more (--minutes) to catch a smaller leak.")
    if plays.cached:
        found.append(f"{plays.cached:,} of the runs came from the cache.")
    if hunt.trials:
        most_private = max((trial.pair for trial in hunt.trials), key=lambda pair: (pair.real_rows, pair.private))
        seen = {name for trial in hunt.trials for attack in trial.attacks.values() for name in attack.names.copy()}
        found += about_release(subject, most_private, seen)
        found += privacy_notes(most_private, binned=subject.takes_codes)
    return found


def not_tested(hunt: Hunt, *, has_found: bool) -> list[str]:
    """Where a leak could still hide."""
    gaps = [
        *hunt.plan.subject.scope(hunt.plan.claim.relation).not_tested,
        "Other pairs of tables, and leaks that are fainter or rarer than those that would have been caught.",
    ]
    if has_found:
        gaps.append("Other leaks that the findings may hide. Hunt again after a fix.")
    if hunt.plan.probe == "none":
        gaps.append(FLOAT_BITS_UNTESTED)
    return gaps
