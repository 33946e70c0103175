"""The aspects of a release, where each can be seen, and what usually mends a leak in it."""

from dataclasses import dataclass

from audit_core.attacks.online import RAISED
from audit_core.observe.names import meaning_of

ROWS, MODEL, MEASUREMENTS, FLOAT_BITS, FILES = "rows", "model", "raw measurements", "float bits", "files"
# Each channel has a test of its own on every pair, with this share of the pair's level. The most visible is first.
CHANNELS = {ROWS: 0.35, MODEL: 0.15, MEASUREMENTS: 0.3, FILES: 0.1, FLOAT_BITS: 0.1}
NOISE = "noise"


@dataclass(frozen=True)
class Aspect:
    channel: str
    remedy: str


_FRESH = "The same table gave the same release every time. Do not fix the seed, and check that noise is added at all."
_DOMAIN = "Declare the domain in advance, and let no value reach the release but through the noise."
# In order of preference, where several aspects show the same leak.
ASPECTS = {
    "exception": Aspect(ROWS, "Make every table in the domain succeed: no step may fail because of the data."),
    "row count": Aspect(ROWS, "Release a public number of rows, or one estimated from noisy counts."),
    "repeated output": Aspect(ROWS, _FRESH),
    "missing values": Aspect(ROWS, "Declare missing as a level in advance, whether or not the data has any."),
    "types": Aspect(ROWS, "Take columns and their types from a public schema, not from the data."),
    "constant column": Aspect(ROWS, "Treat every column alike, whatever its values; declare its domain in advance."),
    "values": Aspect(ROWS, _DOMAIN),
    "row order": Aspect(
        ROWS, "Shuffle the synthetic rows, reset their index, and do not build them from the real ones."
    ),
    "graph": Aspect(MODEL, "Check the sensitivity of the score by which marginals are selected."),
    "model shape": Aspect(MODEL, "Fix sizes and bin counts in advance, or derive them from noisy values."),
    "model values": Aspect(MODEL, "Take bounds and bin edges from public knowledge, or pay budget for them."),
    "measurement shape": Aspect(MEASUREMENTS, "Take the number of cells from a public domain."),
    "repeated numbers": Aspect(MEASUREMENTS, _FRESH),
    "measurements": Aspect(MEASUREMENTS, f"{_DOMAIN} A threshold for rare values must pay for its δ."),
    "files": Aspect(FILES, "Save only what was computed from noisy values, never the table or objects that keep it."),
    "float bits": Aspect(
        FLOAT_BITS, "Let the noise library take the count itself, or round noisy values to a coarse grid."
    ),
}
MORE_NOISE = "Check the noise scale, and that all steps together stay within the budget."
CLIP = "Check or clip records before the private step, so that none outside the domain can reach it."


def aspect_of(name: str) -> str:
    return "exception" if name.startswith(RAISED) else meaning_of(name).aspect


def channel_of(name: str) -> str:
    return ASPECTS[aspect_of(name)].channel
