"""A hunt's typed values in words: events, doubts and remedies."""

import math

import numpy as np

from audit_core.hunting.events import Event
from audit_core.hunting.findings import WHEREVER, Finding
from audit_core.observe.doubts import Doubt, MostlyBlank, MostlyFailed, NothingVisible, TooFewRuns, TooWeak, Unread
from audit_core.observe.features import (
    FINEST_BIT,
    LEARNED,
    RAISED,
    SAVED_VALUE,
    SELECTION,
    Feature,
    Form,
    feature_named,
)
from audit_core.observe.runs import RAISED_WORD
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import Cause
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


def remedy(finding: Finding, cause: Cause | None) -> str:
    """That of its known cause, or else the general advice for its kind of leak."""
    needs_no_odd_record = finding.kind in (*WHEREVER, LeakKind.SAVED_VALUES, LeakKind.FLOAT_BITS)
    if finding.trial.pair.outside_domain and not needs_no_odd_record:
        return _CLIP
    return cause.remedy if cause else REMEDIES[finding.kind]


def _feature_words(feature: Feature) -> str:
    return feature.kind.words.format(feature.of.replace("_", " ") if feature.is_of_our_own else feature.of)


def event_words(event: Event, pair: Pair) -> str:
    """As a clause. On a private Pair it quotes no threshold on an amount, which may be somebody's value."""
    feature, kind = event.feature, event.feature.kind
    if kind is RAISED:
        return kind.words.format(feature.of.removeprefix(RAISED_WORD))
    if kind is LEARNED:
        return f"{kind.words} is high"
    words = _feature_words(feature_named(feature.of) if kind is FINEST_BIT else feature)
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
