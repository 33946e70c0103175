"""The matrix that a learned attack sees: the features of its threat model, errors and probes."""

import numpy as np

from audit_core.analysis import Analysis
from audit_core.arrays import Bools, Floats
from audit_core.checks import InputError
from audit_core.game.runs import PREFIXES, Runs

_LARGEST = 1e30  # the tree libraries work in single precision
_MOST_ERROR_KINDS = 20


def finest_bit(values: Floats) -> Floats:
    """The k for which each value is an odd multiple of 2^k; NaN for zero, infinity and NaN."""
    usable = np.isfinite(values) & (values != 0)
    mantissa, exponent = np.frexp(np.where(usable, values, 1.0))
    digits = (np.abs(mantissa) * 2.0**53).astype(np.int64)
    return np.where(usable, exponent - 53 + np.log2(digits & -digits), np.nan)


def attack_inputs(runs: Runs, analysis: Analysis, training: Bools) -> Floats:
    names = sorted(runs.visible_to(analysis.threat))
    if not names and not runs.failed.any():
        needed = " or ".join(f"{prefix}*" for prefix in PREFIXES[analysis.threat])
        raise InputError(f"A {analysis.threat} attack needs {needed} features, and these runs have none.")
    features = runs.columns(names)
    # Which columns exist is part of the attack, so only the training runs decide it.
    present = ~np.isnan(features[training]).all(axis=0)
    features = features if present.all() else features[:, present]
    centred = np.clip(features, -_LARGEST, _LARGEST)
    centred -= np.nanmedian(centred[training], axis=0)  # or single precision would round a large count's leak away
    blocks = [centred.astype(np.float32), runs.failed[:, np.newaxis]]
    if analysis.probe == "float":
        blocks.append(finest_bit(features[:, (features[training] != np.round(features[training])).any(axis=0)]))
    kinds = np.unique(runs.errors[training & runs.failed])[:_MOST_ERROR_KINDS]
    blocks += [(runs.errors == kind)[:, np.newaxis] for kind in kinds]
    return np.hstack(blocks, dtype=np.float32)
