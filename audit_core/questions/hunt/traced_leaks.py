"""What a trace and a hunt can tell each other about one leak: the trace knows its line, and the hunt its proof."""

from collections.abc import Sequence

from audit_core.subjects.leaks import LeakKind
from audit_core.tracer.ledger import ESCAPES, SUSPICIONS, Finding, Symptom

_IN_FILES = (LeakKind.SAVED_VALUES, LeakKind.FILE_CONTENTS)
_OF_NOISE = (LeakKind.TOO_LITTLE_NOISE, LeakKind.MEASUREMENTS, LeakKind.VALUES, LeakKind.GRAPH)
_OF_AN_ESCAPE = tuple(kind for kind in LeakKind if kind not in (*_IN_FILES, LeakKind.FLOAT_BITS))

_KINDS_BY_SYMPTOM: dict[Symptom, tuple[LeakKind, ...]] = {
    **dict.fromkeys(ESCAPES, _OF_AN_ESCAPE),
    **dict.fromkeys((Symptom.OVERSPENT, Symptom.DOUBTFUL_STEP, Symptom.DEAR_PATH), _OF_NOISE),
    **dict.fromkeys((Symptom.REUSED_NOISE, Symptom.EXPOSED_NOISE, Symptom.DEPENDENT_NOISE), _OF_NOISE),
    Symptom.FILE: _IN_FILES,
    Symptom.FIXED_SEED: (LeakKind.REPEATED_OUTPUT, *_OF_NOISE),
    Symptom.FLOATING_POINT: (LeakKind.FLOAT_BITS,),
}


def kinds_of_leak(traced: Finding) -> tuple[LeakKind, ...]:
    """Those that a hunt could see of it. None for randomness that was merely not followed."""
    return _KINDS_BY_SYMPTOM.get(traced.symptom, ())


def may_hide_more(traced: Finding) -> bool:
    """Whether the trace saw nothing beyond it: the fits parted there, or it could not follow the code."""
    return traced.symptom in ESCAPES or traced.symptom not in (*SUSPICIONS, Symptom.OVERSPENT, Symptom.FLOATING_POINT)


def behind(kind: LeakKind, traced: Sequence[Finding]) -> Finding | None:
    """Of a trace's findings on the same Pair, the first that can give this kind of leak."""
    return next((finding for finding in traced if kind in kinds_of_leak(finding)), None)
