"""The matrix that a learned attack sees: the features of its threat model, errors and probes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from audit_core.arrays import Floats, Ints
from audit_core.game.observe.features import LIKE_TARGET, RATIO, RELEASED_NUMBER, Form, kind_of
from audit_core.game.observe.rows import finest_bit
from audit_core.game.observe.runs import Runs

_LARGEST = 1e30  # the tree libraries work in single precision
_MOST_KINDS = 20


def repeated_values(values: Floats, most: int) -> Floats:
    """The commonest values that occur more than once."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    return distinct[commonest[counts[commonest] > 1]]


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Which columns exist, and how they are centred, is part of the attack. So only training runs decide it."""

    amounts: list[str]
    centres: Floats
    probed: list[str]
    fingerprints: dict[str, Floats]
    errors: list[str]

    @classmethod
    def learn(cls, training: Runs, names: list[str], *, probe: bool = False) -> Self:
        """From the named features of the training runs. With `probe`, fractions give their finest bit too."""
        values = dict(zip(names, training.columns(names).T, strict=True))
        varied = [
            name
            for name in sorted(names)
            if not (np.isnan(values[name]).all() or (values[name] == values[name][0]).all())
        ]
        amounts = [name for name in varied if kind_of(name).form != Form.FINGERPRINT]
        return cls(
            amounts=amounts,
            centres=np.array([np.nanmedian(np.clip(values[name], -_LARGEST, _LARGEST)) for name in amounts]),
            probed=[name for name in amounts if probe and (values[name] != np.round(values[name])).any()],
            fingerprints={name: repeated_values(values[name], _MOST_KINDS) for name in varied if name not in amounts},
            errors=np.unique(training.errors[training.failed])[:_MOST_KINDS].tolist(),
        )

    def of(self, runs: Runs) -> Floats:
        """The matrix for any runs, with a row for each."""
        # Centred, or single precision would round a large count's leak away.
        centred = np.clip(runs.columns(self.amounts), -_LARGEST, _LARGEST) - self.centres
        blocks = [centred.astype(np.float32), runs.failed[:, np.newaxis], finest_bit(runs.columns(self.probed))]
        blocks += [runs.columns([name]) == known for name, known in self.fingerprints.items()]
        blocks += [(runs.errors == kind)[:, np.newaxis] for kind in self.errors]
        return np.hstack(blocks, dtype=np.float32)

    @property
    def likely(self) -> list[Ints]:
        """Small sets of columns that often hold the whole of a faint leak, the likeliest first."""
        kinds = list(map(kind_of, self.amounts))
        sets = [np.flatnonzero([kind is likely for kind in kinds]) for likely in (RATIO, RELEASED_NUMBER, LIKE_TARGET)]
        return [columns for columns in sets if 0 < len(columns) < len(kinds)]
